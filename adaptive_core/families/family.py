"""What sets one kind of outcome apart from the others."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from adaptive_core.families.newton import Mode, find_mode
from adaptive_core.families.regression import Regression, Standardized
from adaptive_core.families.scores.scorer import Scorer
from adaptive_core.families.wording import Wording
from adaptive_core.numerics.types import Array, IntArray

_INTERCEPT_SCALE, _BARELY_A_PRIOR = 5.0, 1e-4


def with_intercept(x: Array) -> Array:
    return np.column_stack([np.ones(len(x)), x])


@dataclass(frozen=True, eq=False)
class Family(Wording, ABC):
    """The class is a kind of outcome, and an instance holds some patients' outcomes.

    Every field that is an array has one entry a patient.
    """

    y: Array

    link: ClassVar[str]
    # Its branch in the Stan program.
    stan_code: ClassVar[int]

    @staticmethod
    @abstractmethod
    def mean(linear: Array) -> Array:
        """The prediction, from the linear predictor."""

    @staticmethod
    @abstractmethod
    def linear(mean: Any) -> Array:
        """The inverse of `mean`."""

    @property
    @abstractmethod
    def information(self) -> float:
        """Roughly what these outcomes tell of one standardized coefficient."""

    @property
    @abstractmethod
    def scorer(self) -> Scorer:
        """What judges predictions of these outcomes."""

    @abstractmethod
    def log_likelihood(self, linear: Array, nuisance: Any = None) -> Array:
        """Each patient's, with the patients on the last axis."""

    @abstractmethod
    def slopes(self, linear: Array, variance: Array | float = 0.0) -> tuple[Array, Array]:
        """Its gradient and minus its curvature, averaged over a normal error in `linear`."""

    def information_at(self, linear: Array, event_share: float) -> Array:
        """Each patient's, in a study of patients like these with this share of events."""
        from scipy.optimize import brentq

        def excess(level: float) -> float:
            return float(self.mean(linear + level).mean() - event_share)

        risk = self.mean(linear + brentq(excess, -linear.max() - 40, -linear.min() + 40))
        return self._information_of(risk) + 1e-12

    @staticmethod
    def _information_of(risk: Array) -> Array:
        return risk * (1 - risk)

    @property
    @abstractmethod
    def largest_r2(self) -> float:
        """The Cox-Snell R² of a perfect model."""

    @abstractmethod
    def patients_needed(self, terms: int, r2: float) -> dict[str, int]:
        """By each of Riley's criteria, for a model with this Cox-Snell R²."""

    def adjusted_r2(self, x: Array) -> float:
        """The Cox-Snell R² of a plain regression on `x`, less what overfitting adds."""
        problem = Standardized.of(self, x)
        full, null = (
            problem.rows.mode(columns, prior_precision=_BARELY_A_PRIOR).log_likelihood
            for columns in (problem.design, problem.design[:, : -x.shape[1]])
        )
        ratio = max(2 * (full - null), 1e-9)
        return float((1 - x.shape[1] / ratio) * -np.expm1(-ratio / len(x)))

    def log_density(
        self, linear: Array, hyperparameters: Mapping[str, Array], settings: Mapping[str, Any]
    ) -> Array:
        """`log_likelihood` (draws, patients) under a fit with these draws and settings."""
        return self.log_likelihood(linear)

    def intercept_information(self, linear: Array) -> Array:
        """What each patient tells of the intercept, if `linear` fits them."""
        return self.slopes(linear)[1]

    @staticmethod
    def new_outcomes(means: Array, hyperparameters: Mapping[str, Array]) -> Array | None:
        """Draws (draws, patients) of the outcome itself, unless its mean already says it all."""
        return None

    @staticmethod
    def error_variance(hyperparameters: Mapping[str, Array]) -> Array | None:
        """A fit's draws of an outcome's variance about its mean, unless the mean settles that."""
        return None

    def __getitem__(self, rows: IntArray | slice) -> Self:
        return replace(self, **{name: values[rows] for name, values in self._arrays().items()})

    def after(self, earlier: "Family") -> Self:
        """The `earlier` patients, then these."""
        theirs = earlier._arrays()
        return replace(self, **{k: np.r_[theirs[k], own] for k, own in self._arrays().items()})

    def _arrays(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def laid_out(self, x: Array) -> tuple["Family", Array]:
        """The rows of a regression on `x`: their outcomes, and the intercepts' columns before `x`.

        The first rows are the patients, in order. The members from here to `mode` are the rows'.
        """
        return self, with_intercept(x)

    @property
    def patients(self) -> IntArray | slice:
        return slice(None)

    @property
    def unit(self) -> float:
        """A step of 1 in the rows' linear predictor, in the patients' own."""
        return 1.0

    @property
    def intercept_scales(self) -> tuple[float, ...]:
        """Of their logistic priors."""
        return (_INTERCEPT_SCALE,)

    @property
    def likely_sigmas(self) -> tuple[float, ...]:
        """A guess at the SD of the errors, if the family has one to sample."""
        return ()

    @property
    def settings(self) -> dict[str, Any]:
        """What a fit must remember."""
        return {}

    def intercept(self, intercepts: Array) -> Array:
        """The one that predictions use, from the rows' on the last axis."""
        return intercepts[..., 0]

    def hyperparameters(self, intercepts: Array, log_sigma: Array) -> dict[str, Array]:
        """Draws of whatever else describes the outcome, in natural units."""
        return {}

    def stan_data(self, intercepts: Array, x: Array) -> dict[str, Any]:
        """The rows, as this family's function in stan/functions/families.stan wants them."""
        return {"n": len(x), "row_intercepts": intercepts, "row_x": x, "row_y": self.y[: len(x)]}

    def total_log_likelihood(self, linear: Array, nuisance: Any = None) -> Array:
        """One sum for each column of `linear` (rows, draws), which may be overwritten."""
        return self.log_likelihood(linear.T, nuisance).sum(axis=1)

    def mode(self, design: Array, **options: Any) -> Mode:
        """The keywords are those of `find_mode`."""
        return find_mode(self.log_likelihood, self.slopes, design, **options)

    def regress(self, x: Array, prior_sd: Array | float, offset: Array | float = 0.0) -> Regression:
        """Each slope has a normal prior with this SD for one SD of its column."""
        problem = Standardized.of(self, x, offset)
        return problem.in_natural_units(problem.mode(prior_sd))

    def rough_posterior(
        self, design: Array, precision: Array, start: Array | None, random: np.random.Generator
    ) -> tuple[Array, Array, Any]:
        """A mode and a covariance, given a draw of the nuisance, which is the third result."""
        # The mode moves little between an imputation's sweeps, so one Newton step finds it.
        steps = 50 if start is None else 1
        found = self.mode(design, prior_precision=precision, start=start, max_steps=steps)
        return found.coefficients, found.covariance, None
