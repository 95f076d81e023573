"""A measured outcome."""

from typing import Any

import numpy as np

from adaptive_core.families.family import Family
from adaptive_core.numerics.types import Array


class Continuous(Family):
    link, model, prediction = "identity", "linear regression", "expected outcome"
    effect, coefficient, nuisance = "difference", "coefficient", "sigma"

    @staticmethod
    def mean(linear: Array) -> Array:
        return linear

    @staticmethod
    def linear(mean: Any) -> Array:
        return mean

    @property
    def information(self) -> float:
        return len(self.y)

    def log_likelihood(self, linear: Array, nuisance: Any = 1.0) -> Array:
        return -0.5 * ((self.y - linear) / nuisance) ** 2 - np.log(nuisance * np.sqrt(2 * np.pi))

    def slopes(self, linear: Array, variance: Array | float = 0.0) -> tuple[Array, Array]:
        return self.y - linear, np.ones_like(linear)

    def rough_posterior(
        self, design: Array, precision: Array, start: Array | None, random: np.random.Generator
    ) -> tuple[Array, Array, Any]:
        unscaled, y = np.linalg.inv(design.T @ design + np.diag(precision)), self.y - self.y.mean()
        mode = unscaled @ (design.T @ y)
        squares = np.sum((y - design @ mode) ** 2) + precision @ mode**2
        sigma = float(np.sqrt(squares / random.chisquare(len(y) - 1)))
        mode[0] += self.y.mean()
        return mode, sigma**2 * unscaled, sigma
