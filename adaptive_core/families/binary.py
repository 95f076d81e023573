"""A yes/no outcome."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from adaptive_core.families.family import Family
from adaptive_core.numerics.types import Array

# A patient's information, if half of them have the event.
UNIT_INFORMATION = 0.25


class Binary(Family):
    link, model, prediction = "logit", "logistic regression", "risk"
    effect, coefficient = "odds ratio", "log odds ratio"
    mean, linear = staticmethod(expit), staticmethod(logit)

    @property
    def information(self) -> float:
        return UNIT_INFORMATION * len(self.y)

    def log_likelihood(self, linear: Array, nuisance: Any = None) -> Array:
        return self.y * linear - np.logaddexp(0.0, linear)

    def total_log_likelihood(self, linear: Array) -> Array:
        # In place and without logaddexp, which is several times as slow.
        fit = self.y @ linear
        np.exp(np.minimum(linear, 700, out=linear), out=linear)
        linear += 1
        return fit - np.log(linear, out=linear).sum(axis=0)

    def slopes(self, linear: Array, variance: Array | float = 0.0) -> tuple[Array, Array]:
        # An uncertain linear predictor flattens the logistic curve.
        flattening = 1 / np.sqrt(1 + np.pi / 8 * variance)
        risk = expit(flattening * linear)
        return self.y - risk, flattening * risk * (1 - risk)

    def stan_data(self, intercepts: Array, x: Array) -> dict[str, Any]:
        signs = 1 - 2 * self.y[:, None]
        return super().stan_data(signs * intercepts, signs * x)
