"""A yes/no outcome."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from adaptive_core.families.family import Family
from adaptive_core.families.sample_size import for_events
from adaptive_core.families.scores.risks import Risks
from adaptive_core.families.scores.weighted import SampledRisks
from adaptive_core.numerics.types import Array

# A patient's information, if half of them have the event.
UNIT_INFORMATION = 0.25


@dataclass(frozen=True, eq=False)
class Binary(Family):
    """Patients who were sampled by outcome have log odds `shift` below the population's."""

    shift: float = 0.0

    link, model, scale = "logit", "logistic regression", "log odds"
    effect, coefficient, stan_code = "odds ratio", "log odds ratio", 1
    formula = "1 / (1 + exp(−score))"
    mean, linear = staticmethod(expit), staticmethod(logit)

    @staticmethod
    def of(y: Array, prevalence: float | None) -> "Binary":
        return Binary(y, float(logit(prevalence) - logit(y.mean())) if prevalence else 0.0)

    @property
    def information(self) -> float:
        return UNIT_INFORMATION * len(self.y)

    @property
    def scorer(self) -> Risks:
        return SampledRisks(self.y, self.shift) if self.shift else Risks(self.y)

    @property
    def largest_r2(self) -> float:
        rate = float(self.y.mean())
        return float(1 - (rate**rate * (1 - rate) ** (1 - rate)) ** 2)

    def patients_needed(self, terms: int, r2: float) -> dict[str, int]:
        return for_events(terms, r2, self.largest_r2, float(self.y.var()))

    def log_likelihood(self, linear: Array, nuisance: Any = None) -> Array:
        # logaddexp is several times as slow.
        return self.y * linear - np.maximum(linear, 0) - np.log1p(np.exp(-np.abs(linear)))

    def log_density(
        self, linear: Array, hyperparameters: Mapping[str, Array], settings: Mapping[str, Any]
    ) -> Array:
        return self.log_likelihood(linear - self.shift)

    def intercept_information(self, linear: Array) -> Array:
        return self.slopes(linear - self.shift)[1]

    def intercept(self, intercepts: Array) -> Array:
        return intercepts[..., 0] + self.shift

    def total_log_likelihood(self, linear: Array, nuisance: Any = None) -> Array:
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
