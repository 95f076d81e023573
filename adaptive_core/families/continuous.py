"""A measured outcome."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri, softmax

from adaptive_core.families.family import Family, with_intercept
from adaptive_core.families.figures import difference_texts
from adaptive_core.families.sample_size import for_measurements
from adaptive_core.families.scores.measurements import Measurements
from adaptive_core.numerics.types import Array

# The shares of its prior variance that an imputation's regression may keep, all equally likely.
_SHRINKAGES = np.geomspace(1e-4, 1, 25)


@dataclass(frozen=True, eq=False)
class Continuous(Family):
    """The outcome is `origin + spread * y`. `sigma` stands in for the errors' SD in quick work."""

    origin: float = 0.0
    spread: float = 1.0
    sigma: float = 1.0

    link, model, prediction = "identity", "linear regression", "expected outcome"
    effect, coefficient, stan_code = "difference", "difference", 3
    scale, subject, formula = "the outcome's units", "the outcome", "score"
    is_risk, has_ratios, null = False, False, 0.0
    in_methods = (
        "The errors were normal, with a half-t prior on their SD (sigma). The priors apply to the "
        "standardized outcome, and results are in its own units."
    )
    effect_texts = staticmethod(difference_texts)

    @staticmethod
    def mean(linear: Array) -> Array:
        return linear

    @staticmethod
    def linear(mean: Any) -> Array:
        return mean

    @staticmethod
    def as_effect(coefficients: Any) -> Any:
        return coefficients

    @staticmethod
    def as_coefficient(effects: Any) -> Any:
        return effects

    @property
    def information(self) -> float:
        return len(self.y)

    @property
    def scorer(self) -> Measurements:
        return Measurements(self.y)

    @property
    def largest_r2(self) -> float:
        return 1.0

    def patients_needed(self, terms: int, r2: float) -> dict[str, int]:
        return for_measurements(terms, r2)

    def adjusted_r2(self, x: Array) -> float:
        residuals = self.y - x @ self.regress(x, 100).slopes
        return float(1 - residuals.var(ddof=1 + x.shape[1]) / self.y.var(ddof=1))

    def log_likelihood(self, linear: Array, nuisance: Any = None) -> Array:
        sigma = self.sigma if nuisance is None else nuisance
        return -0.5 * ((self.y - linear) / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi))

    def slopes(self, linear: Array, variance: Array | float = 0.0) -> tuple[Array, Array]:
        return (self.y - linear) / self.sigma**2, np.full_like(linear, self.sigma**-2)

    def information_at(self, linear: Array, event_share: float) -> Array:
        return np.full(len(linear), 1 / (np.var(self.y - linear) or 1.0))

    def log_density(
        self, linear: Array, hyperparameters: Mapping[str, Array], settings: Mapping[str, Any]
    ) -> Array:
        return self.log_likelihood(linear, hyperparameters["sigma"].reshape(-1, 1))

    def intercept_information(self, linear: Array) -> Array:
        return np.full(len(linear), 1 / max(float(np.var(self.y - linear, ddof=1)), 1e-300))

    @staticmethod
    def new_outcomes(means: Array, hyperparameters: Mapping[str, Array]) -> Array:
        # Evenly spread errors in a fixed order add little noise, and need no seed.
        errors = ndtri((np.random.default_rng(0).permutation(len(means)) + 0.5) / len(means))
        return means + (hyperparameters["sigma"].ravel() * errors)[:, None]

    @staticmethod
    def error_variance(hyperparameters: Mapping[str, Array]) -> Array:
        return hyperparameters["sigma"].ravel() ** 2

    def laid_out(self, x: Array) -> tuple[Family, Array]:
        """The priors apply to the standardized outcome."""
        origin, spread = float(self.y.mean()), float(self.y.std(ddof=1)) or 1.0
        y = (self.y - origin) / spread
        return Continuous(y, origin, spread, _likely_sigma(x - x.mean(axis=0), y)), with_intercept(
            x
        )

    @property
    def unit(self) -> float:
        return self.spread

    @property
    def likely_sigmas(self) -> tuple[float, ...]:
        return (self.sigma,)

    def intercept(self, intercepts: Array) -> Array:
        return self.origin + self.spread * intercepts[..., 0]

    def hyperparameters(self, intercepts: Array, log_sigma: Array) -> dict[str, Array]:
        return {"sigma": self.spread * np.exp(log_sigma[:, 0])}

    def stan_data(self, intercepts: Array, x: Array) -> dict[str, Any]:
        # A triangular factor has the rows' sums of products, so Stan's time does not grow with n.
        rows = np.asarray(np.linalg.qr(np.column_stack([intercepts, x, self.y]), "r"))
        k = intercepts.shape[1]
        return super().stan_data(rows[:, :k], rows[:, k:-1]) | {"row_y": rows[:, -1]}

    def rough_posterior(
        self, design: Array, precision: Array, start: Array | None, random: np.random.Generator
    ) -> tuple[Array, Array, Any]:
        y = self.y - self.y.mean()
        # Under a fixed weak prior, many imputed terms would come to fit pure noise exactly.
        evidence, _ = _ridge_evidence(design[:, 1:] / np.sqrt(precision[1:]), y, _SHRINKAGES)
        shrinkage = random.choice(_SHRINKAGES, p=softmax(evidence))
        precision = np.r_[precision[0], precision[1:] / shrinkage]
        unscaled = np.linalg.inv(design.T @ design + np.diag(precision))
        mode = unscaled @ (design.T @ y)
        squares = np.sum((y - design @ mode) ** 2) + precision @ mode**2
        sigma = float(np.sqrt(squares / random.chisquare(len(y) - 1)))
        mode[0] += self.y.mean()
        return mode, sigma**2 * unscaled, sigma


def _ridge_evidence(x: Array, y: Array, variances: Array) -> tuple[Array, Array]:
    """The log evidence and the sum of squares under each prior variance of the slopes.

    The `variances` are multiples of the errors'. `x` and `y` are centred.
    """
    axes, sizes, _ = np.linalg.svd(x, full_matrices=False)
    along = (axes.T @ y) ** 2
    inflation = 1 + variances[:, None] * sizes**2
    squares = max(y @ y - along.sum(), 1e-12) + (along / inflation).sum(axis=1)
    return -((len(y) - 1) * np.log(squares) + np.log(inflation).sum(axis=1)) / 2, squares


def _likely_sigma(x: Array, y: Array) -> float:
    """That of the ridge regression with the most evidence. Both arguments are centred."""
    evidence, squares = _ridge_evidence(x, y, np.geomspace(1e-6, 1e10, 65))
    return float(np.sqrt(squares[evidence.argmax()] / (len(y) - 1)))
