"""A regression reduced to its sums of products, and the ways back to the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from adaptive_core.default_priors.linear.columns import standardize
from adaptive_core.default_priors.linear.least_squares import triangle_of
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array

# The sampler's sums of squares resolve no less noise than this, in SDs of the outcome.
LEAST_NOISE = 1e-5
EXACT_FIT = (
    "The predictors fit the outcome exactly, so there is no noise to shrink against. "
    "Leave out any predictor that was computed from the outcome."
)
# A singular correlation matrix is moved this far toward the identity.
RIDGE = 0.1
_SINGULAR = 1e-8


@dataclass(frozen=True, eq=False)
class Regression:
    """`triangle` is the QR factor of the standardized terms and, last, the outcome."""

    n: int
    terms: tuple[str, ...]
    triangle: Array
    means: Array
    spreads: Array

    @classmethod
    def of(cls, x: Array, y: Array, terms: Sequence[str]) -> "Regression":
        if len(y) < 4:
            raise InputError(f"A linear model needs at least 4 rows, and there are {len(y)}.")
        values, means, spreads = standardize(np.column_stack([x, y]))
        for name, spread in zip([*map(repr, terms), "The outcome"], spreads, strict=True):
            if np.isinf(spread):
                raise InputError(f"{name} is the same in every row, so it cannot be modelled.")
        regression = cls(len(y), tuple(terms), triangle_of(values), means, spreads)
        regression._check_noise()
        return regression

    def _check_noise(self) -> None:
        x, y = self.triangle[:, :-1], self.triangle[:, -1]
        slopes, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-10)
        if rank < self.n - 1 and np.linalg.norm(y - x @ slopes) < LEAST_NOISE * np.sqrt(self.n):
            raise InputError(EXACT_FIT)

    @cached_property
    def gram(self) -> Array:
        return self.triangle[:, :-1].T @ self.triangle[:, :-1]

    @cached_property
    def cross(self) -> Array:
        return self.triangle[:, :-1].T @ self.triangle[:, -1]

    @cached_property
    def singular(self) -> bool:
        return bool(np.linalg.eigvalsh(self.gram)[0] < _SINGULAR * self.n)

    @property
    def regular_correlation(self) -> Array:
        ridge = RIDGE if self.singular else 0.0
        return (1 - ridge) * self.gram / self.n + ridge * np.eye(len(self.gram))

    @property
    def least_squares(self) -> Array:
        """The standardized slopes; the shortest solution if there are many."""
        return np.linalg.lstsq(self.triangle[:, :-1], self.triangle[:, -1])[0]

    def natural_slopes(self, slopes: Array) -> Array:
        return slopes * (self.spreads[-1] / self.spreads[:-1])

    def natural_draws(self, draws: Array, rng: np.random.Generator) -> Array:
        """Put draws of the slopes, sigma and one more in the user's units, after an intercept."""
        slopes, sigma = self.natural_slopes(draws[..., :-2]), draws[..., -2] * self.spreads[-1]
        level = self.means[-1] + sigma * rng.standard_normal(sigma.shape) / np.sqrt(self.n)
        return np.dstack([level - slopes @ self.means[:-1], slopes, sigma, draws[..., -1]])
