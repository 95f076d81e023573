"""What sets one kind of outcome apart from the others."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from adaptive_core.families.newton import Mode, find_mode
from adaptive_core.numerics.types import Array, IntArray

_FLAT = 1e-4


def with_intercept(x: Array) -> Array:
    return np.column_stack([np.ones(len(x)), x])


class Regression(NamedTuple):
    """In natural units. `covariance` is that of the slopes."""

    intercept: float
    slopes: Array
    covariance: Array


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """The class is a kind of outcome, and an instance holds some patients' outcomes."""

    y: Array

    link: ClassVar[str]
    # The names of an effect, of its coefficient, of a prediction and of the model.
    effect: ClassVar[str]
    coefficient: ClassVar[str]
    prediction: ClassVar[str]
    model: ClassVar[str]
    # The hyperparameter that `log_likelihood` needs, if there is one.
    nuisance: ClassVar[str | None] = None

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

    @abstractmethod
    def log_likelihood(self, linear: Array, nuisance: Any = None) -> Array:
        """Each patient's, with the patients on the last axis."""

    @abstractmethod
    def slopes(self, linear: Array, variance: Array | float = 0.0) -> tuple[Array, Array]:
        """Its gradient and minus its curvature, averaged over a normal error in `linear`."""

    def stan_data(self, intercepts: Array, x: Array) -> dict[str, Any]:
        """The rows, as this family's function in stan/functions/families.stan wants them."""
        return {"row_intercepts": intercepts, "row_x": x}

    def total_log_likelihood(self, linear: Array) -> Array:
        """One sum for each column of `linear` (patients, draws), which may be overwritten."""
        return self.log_likelihood(linear.T).sum(axis=1)

    def __getitem__(self, rows: IntArray | slice) -> Self:
        return replace(self, y=self.y[rows])

    def mode(self, design: Array, **options: Any) -> Mode:
        """The keywords are those of `find_mode`."""
        return find_mode(self.log_likelihood, self.slopes, design, **options)

    def regress(self, x: Array, prior_sd: Array | float, offset: Array | float = 0.0) -> Regression:
        """Each slope has a normal prior with this SD for one SD of its column."""
        centre, shift = x.mean(axis=0), float(np.mean(offset))
        spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0)
        found = self.mode(
            with_intercept((x - centre) / spread),
            prior_precision=np.r_[_FLAT, np.ones(len(spread)) / np.square(prior_sd)],
            offset=offset - shift,
        )
        slopes = found.coefficients[1:] / spread
        covariance = found.covariance[1:, 1:] / np.outer(spread, spread)
        return Regression(
            float(found.coefficients[0] - centre @ slopes - shift), slopes, covariance
        )

    def rough_posterior(
        self, design: Array, precision: Array, start: Array | None, random: np.random.Generator
    ) -> tuple[Array, Array, Any]:
        """A mode and a covariance, given a draw of the nuisance, which is the third result."""
        # The mode moves little between an imputation's sweeps, so one Newton step finds it.
        steps = 50 if start is None else 1
        found = self.mode(design, prior_precision=precision, start=start, max_steps=steps)
        return found.coefficients, found.covariance, None
