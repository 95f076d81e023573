"""A fitted regression: equally weighted draws in the user's own units, and no patient rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from adaptive_core import progress
from adaptive_core.design.encoder import Encoder
from adaptive_core.families import FAMILIES, Binary, Family
from adaptive_core.files.names import INTERCEPT
from adaptive_core.files.notebook import notebook_html
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.inference.monte_carlo import ERRORS, Noise
from adaptive_core.numerics.types import Array
from adaptive_core.results.curves import survival_curves
from adaptive_core.results.summary import describe, summarize
from adaptive_core.study.outcome_words import OutcomeWords

_CELLS_AT_ONCE = 2_000_000


def _labels(rows: Any, count: int) -> pd.Index:
    is_labelled = isinstance(rows, pd.DataFrame) and len(rows) == count
    return rows.index if is_labelled else pd.RangeIndex(count)


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted regression, with `summary()` and `predict(rows)`. Draws are (chains, draws, ...).

    Attributes:
        intercept: Its draws.
        coefficients: Their draws in natural units, with a last axis of `terms`.
        hyperparameters: Their draws, by name.
        diagnostics: Whether the draws are `ok`, and if not, the `problem`.
        settings: How the fit was made.
        old_equation: The old model's intercept and coefficients, if `with_old_model` added them.
    Example:
        >>> ac.load_fit("model.json").summary()
    """

    encoder: Encoder
    intercept: Array
    coefficients: Array
    hyperparameters: dict[str, Array]
    diagnostics: Diagnostics
    settings: dict[str, Any]
    link: str = Binary.link
    old_equation: Array | None = None

    @property
    def family(self) -> type[Family]:
        return FAMILIES[self.link]

    @property
    def words(self) -> OutcomeWords:
        return OutcomeWords.of(self.family, self.settings)

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(self.encoder.terms)

    @property
    def flat_coefficients(self) -> Array:
        """The coefficients' draws as (draws, terms), chain after chain."""
        return self.coefficients.reshape(-1, len(self.terms))

    @property
    def noise(self) -> Noise:
        return Noise(self.settings.get("imputations", 1))

    def with_total_ess(self) -> Self:
        """The fit, with checks that also count any error that does not come from its chains."""
        noise = self.noise
        if noise.imputations == 1 and noise.history is None:
            return self
        total = float(noise.effective_draws(self.parameters).min())
        return replace(self, diagnostics=replace(self.diagnostics, min_ess_total=total))

    @property
    def parameters(self) -> Array:
        """The intercept's draws, then the coefficients'."""
        return np.concatenate([self.intercept[..., None], self.coefficients], axis=-1)

    @property
    def _equation(self) -> tuple[Array, list[str]]:
        design = self.encoder.design
        kept = self.parameters.compress(np.r_[True, design.is_predictor], axis=-1)
        return kept, [INTERCEPT, *design.predictor_terms]

    def summary(self) -> pd.DataFrame:
        """One row for the intercept and one for each term, other than those of `centres`."""
        return self._summarize(*self._equation)

    def centres(self) -> pd.DataFrame:
        """What each centre adds to the intercept, and last a new one. Empty without centres."""
        design = self.encoder.design
        if not design.centre:
            return self.summary().iloc[:0]
        names = [term.expression[2] for term in design.terms if term.name in design.centre_terms]
        draws = self.coefficients.compress(~design.is_predictor, axis=-1)
        return self._summarize(draws, names).rename_axis("centre")

    def errors(self) -> pd.DataFrame:
        """The Monte Carlo standard errors of `summary`'s mean, SD and interval ends."""
        draws, names = self._equation
        return pd.DataFrame(self.noise.errors(draws), pd.Index(names, name="term"), list(ERRORS))

    def monte_carlo_errors(self, draws: Array) -> Array:
        """`errors` as an array, for any (draws, quantities) computed from this fit's draws."""
        return self.noise.errors(draws.reshape(*self.intercept.shape, draws.shape[-1]))

    def hyperparameter_summary(self) -> pd.DataFrame:
        """Kept apart from `summary`, since a predictor may be named like a hyperparameter."""
        if not self.hyperparameters:
            return self.summary().iloc[:0]
        draws = np.stack(list(self.hyperparameters.values()), axis=-1)
        return self._summarize(draws, list(self.hyperparameters))

    def _summarize(self, draws: Array, names: list[str]) -> pd.DataFrame:
        return summarize(draws, names, self.noise)

    def risk_draws(self, rows: Any) -> Array:
        """Draws (draws, rows) of the risk, or of the mean under the identity link."""
        return self.risks_of(self.encoder.matrices(rows))

    def risks_of(self, matrices: Array) -> Array:
        """`risk_draws` for encoded rows."""
        return self.family.mean(self.linear_of(matrices))

    def linear_of(self, matrices: Array) -> Array:
        """The linear predictor (draws, rows). The draws take the imputations in turn."""
        linear = np.empty((self.intercept.size, matrices.shape[1]))
        for index, matrix in enumerate(matrices):
            turn = slice(index, None, len(matrices))
            linear[turn] = self.flat_coefficients[turn] @ matrix.T
        linear += self.intercept.reshape(-1, 1)
        return linear

    def batches(self, values: Array) -> Iterator[Array]:
        """The encoded rows, few enough at a time for their draws to fit in memory."""
        step = max(1, _CELLS_AT_ONCE // self.intercept.size)
        for start in progress.track(range(0, len(values), step), "Predicting"):
            yield self.encoder.matrices_of(values[start : start + step])

    def predict(self, rows: Any) -> pd.DataFrame:
        """Each row's mean risk and 90% interval. `rows` is a DataFrame or a file.

        For a time to an event that is the risk by the horizon. For a measurement it is the
        expected value, and `prediction_q05` to `prediction_q95` is where the patient's own may be.
        """
        values = self.encoder.read(rows)
        parts = [self._predictions(matrices) for matrices in self.batches(values)]
        return pd.concat(parts).set_axis(_labels(rows, len(values)))

    def _predictions(self, matrices: Array) -> pd.DataFrame:
        means = self.risks_of(matrices)
        table = describe(means).drop(columns="sd")
        if (outcomes := self.family.new_outcomes(means, self.hyperparameters)) is None:
            return table
        return table.join(describe(outcomes)[["q05", "q95"]].add_prefix("prediction_"))

    def survival(self, rows: Any, times: Any = None) -> pd.DataFrame:
        """By row and time, the chance of no event yet with its 90% interval.

        The default `times` run from 0 to the end of follow-up.
        """
        values = self.encoder.read(rows)
        return survival_curves(self, values, _labels(rows, len(values)), times)

    def _repr_html_(self) -> str:
        rows = self.settings.get("rows")
        title = f"Bayesian {self.family.model}{f' of {rows:,} patients' if rows else ''}"
        scale = f"{self.family.coefficient.capitalize()}s, for one unit of each term."
        tables = self.summary(), self.hyperparameter_summary()
        return notebook_html(title, [self.diagnostics.verdict, scale], *tables)

    def to_dict(self) -> dict[str, Any]:
        summary = self.summary()
        return {
            "intercept": summary.iloc[0].to_dict(),
            "coefficients": summary.iloc[1:].to_dict("index"),
            **({"centres": self.centres().to_dict("index")} if self.encoder.design.centre else {}),
            "hyperparameters": self.hyperparameter_summary().to_dict("index"),
            "monte_carlo_errors": self.errors().to_dict("index"),
            "diagnostics": self.diagnostics.to_dict(),
            "settings": self.settings,
        }
