"""The update as a scikit-learn classifier."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, DEFAULT_SLAB, Prior
from adaptive_core.borrowing.sampler.cohort_fit import DEFAULT_CHAINS, DEFAULT_DRAWS
from adaptive_core.errors import InputError
from adaptive_core.files.categories import match_level
from adaptive_core.files.names import find, listing, quote
from adaptive_core.numerics.types import Array
from adaptive_core.study.load import load_cohort, load_study
from adaptive_core.study.study import Study


class AdaptiveBayesClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of a yes/no outcome, which borrows from an old model.

    X is a DataFrame whose columns have the old model's names and units, and may hold categories and
    gaps. An array's columns are called x0, x1 and so on. Fitting sets `fit_`, the `BorrowingFit`,
    and `classes_`, `terms_`, `coef_`, `intercept_` and `notes_`. No patient rows are kept from X.

    Args:
        historical_model: The old model, as for `load_study`.
        historical: Or the historical patients, whose outcome's column is named as y is, or "y".
        method: As for `Prior`. With no history, it is the horseshoe.
        phi_mean: As for `Prior`.
        phi_sd: As for `Prior`.
        c: As for `Prior`.
        d: As for `Prior`.
        terms: Derived terms, such as "log(crp)".
        options: Any other keywords of `load_study`.
        chains: Chains to run.
        draws: Draws to keep from each chain.
        random_state: The seed.
    Example:
        >>> model = ac.AdaptiveBayesClassifier(historical_model="paper.csv", method="drift")
        >>> model.fit(cohort.rows, cohort.y).predict_proba(cohort.rows)
    """

    def __init__(
        self,
        historical_model: Any = None,
        *,
        historical: Any = None,
        method: str | None = None,
        phi_mean: float = Prior.phi_mean,
        phi_sd: float = Prior.phi_sd,
        c: float | None = None,
        d: float = DEFAULT_SLAB,
        terms: Sequence[str] = (),
        options: Mapping[str, Any] | None = None,
        chains: int = DEFAULT_CHAINS,
        draws: int = DEFAULT_DRAWS,
        random_state: int | np.random.RandomState | None = DEFAULT_SEED,
    ) -> None:
        self.historical_model, self.historical, self.method = historical_model, historical, method
        self.phi_mean, self.phi_sd, self.c, self.d = phi_mean, phi_sd, c, d
        self.terms, self.options = terms, options
        self.chains, self.draws, self.random_state = chains, draws, random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class, tags.input_tags.allow_nan = False, True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Sample the posterior. The event is the later of y's two values, `classes_[1]`."""
        name = y.name if isinstance(y, pd.Series) and isinstance(y.name, str) else "y"
        rows, labels = self._rows(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(rows, check_array(labels, ensure_2d=False, dtype=None))
        check_classification_targets(labels)
        classes = np.unique(labels)
        if len(classes) != 2:
            found = "one class" if len(classes) == 1 else f"{len(classes)} classes"
            raise InputError(f"Only binary classification is supported. y has {found}.")
        if find(name, rows.columns):
            raise InputError(
                f"X has a column with the outcome's name, {name!r}. Drop or rename it."
            )
        rows = rows.assign(**{name: labels})
        study = self._study(rows, name, str(classes[1]))
        prior = Prior(self.method or "", self.phi_mean, self.phi_sd, self.c, self.d)
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        self.fit_ = fit(study, prior, seed=int(seed), chains=self.chains, draws=self.draws)
        self.classes_, self.terms_, self.notes_ = classes, study.terms, study.notes
        self.coef_ = self.fit_.flat_coefficients.mean(axis=0)[None]
        self.intercept_ = self.fit_.intercept.mean().reshape(1)
        for warning in study.warnings:
            warnings.warn(warning, stacklevel=2)
        if problem := self.fit_.diagnostics.problem:
            warnings.warn(problem, ConvergenceWarning, stacklevel=2)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Each row's posterior mean probability of each of `classes_`."""
        check_is_fitted(self)
        rows = self._without_new_levels(self._rows(X, reset=False))
        risks = self.fit_.predict(rows)["mean"].to_numpy()
        return np.column_stack([1 - risks, risks])

    def predict(self, X: Any) -> np.ndarray:
        """Each row's more probable class."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def _rows(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            X = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
        else:
            validate_data(self, X, reset=reset, skip_check_array=True)
        unnamed = [f"x{at}" for at in range(X.shape[1])]
        names = list(getattr(self, "feature_names_in_", unnamed))
        return pd.DataFrame(X).set_axis(names, axis=1).reset_index(drop=True)

    def _without_new_levels(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A fold may lack a rare level, and that must not end a search."""
        design = self.fit_.encoder.design
        for variable in design.variables:
            name = find(variable.name, rows.columns)
            if not name or not variable.is_category or variable.name == design.centre:
                continue
            values, aliases = rows[name].dropna().unique(), dict(variable.aliases)
            if new := [v for v in values if not match_level(str(v), variable.levels, aliases)]:
                message = f"{quote(name)} had no {listing(new)} in fitting. It counts as a gap."
                warnings.warn(message, stacklevel=3)
                rows = rows.assign(**{name: rows[name].mask(rows[name].isin(new))})
        return rows

    def _study(self, rows: pd.DataFrame, outcome: str, event: str) -> Study:
        choices = {"event": event, "terms": list(self.terms), **(self.options or {})}
        if choices["event"] != event:
            raise InputError("The event is classes_[1]. To predict the other value, recode y.")
        if self.historical is None and self.historical_model is None:
            return Study(load_cohort(rows, outcome, **choices), None)
        history = {"historical": self.historical, "historical_model": self.historical_model}
        return load_study(rows, outcome, **history, **choices)
