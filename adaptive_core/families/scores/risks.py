"""Scores of risks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, logit

from adaptive_core.families.scores.logistic import weighted_logistic
from adaptive_core.families.scores.scorer import Metric, Scorer, Size
from adaptive_core.numerics.types import Array

_SMALLEST_RISK = float(np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class Risks(Scorer):
    """`y` is 1 where the event happened."""

    metrics: ClassVar[dict[str, Metric]] = {
        "auc": Metric("AUC", 1),
        "brier": Metric("Brier score", -1),
        "rmse": Metric("RMSE of risk", -1),
        "log_score": Metric("Log score", -1),
        "calibration_intercept": Metric("Calibration intercept", ideal=0.0),
        "calibration_slope": Metric("Calibration slope", ideal=1.0),
    }
    loss, headline, squared_error = "log_score", "auc", "brier"
    of_risks, noun = True, "risk"
    guide = (
        "Higher is better for the AUC; lower is better for the Brier score, the RMSE of risk (its "
        "square root) and the log score. Perfect calibration has intercept 0 and slope 1."
    )

    @property
    def events(self) -> int:
        return int(self.y.sum())

    @property
    def non_events(self) -> int:
        return len(self.y) - self.events

    @property
    def size(self) -> Size:
        return min(Size(self.events, "event"), Size(self.non_events, "non-event"))

    @property
    def strata(self) -> Array:
        return self.y

    def link(self, predicted: Array) -> Array:
        return logit(np.clip(predicted, _SMALLEST_RISK, 1 - _SMALLEST_RISK))

    def unlink(self, linked: Array) -> Array:
        return expit(linked)

    def regress(self, x: Array, weights: Array, ridge: float = 0.0) -> Array:
        return weighted_logistic(x, self.y, weights, ridge=ridge)

    def rounded_range(self, low: float, high: float) -> Any:
        return np.clip([np.floor(low * 200) / 200, np.ceil(high * 200) / 200], high / 200, 0.995)

    def losses(self, predicted: Array) -> Array:
        log_odds = self.link(predicted)
        return np.logaddexp(0, log_odds) - self.y * log_odds

    def _ways(
        self, predicted: Array, weights: Array, spreads: Array | None
    ) -> dict[str, Callable[[], Array]]:
        losses = np.column_stack([(self.y - predicted) ** 2, self.losses(predicted)])
        brier, log_score = (weights @ losses).T / weights.sum(axis=1)
        return {
            "auc": lambda: _auc(self.y, predicted, weights),
            "brier": lambda: brier,
            "rmse": lambda: np.sqrt(brier),
            "log_score": lambda: log_score,
            "calibration_intercept": lambda: self._calibration_intercept(predicted, weights),
            "calibration_slope": lambda: self._calibration_slope(predicted, weights),
        }

    def _calibration_intercept(self, risk: Array, weights: Array) -> Array:
        """The shift in log odds that makes predicted events equal observed ones."""
        return weighted_logistic(self.once.T, self.y, weights, offset=self.link(risk))[:, 0]


def _auc(y: Array, risk: Array, weights: Array) -> Array:
    """The chance that an event outranks a non-event, with ties counting half."""
    cases, controls = np.flatnonzero(y == 1), np.flatnonzero(y == 0)
    controls = controls[np.argsort(risk[controls])]
    lower = np.zeros((len(weights), len(controls) + 1))
    np.cumsum(weights[:, controls], axis=1, out=lower[:, 1:])
    below = np.searchsorted(risk[controls], risk[cases], "left")
    not_above = np.searchsorted(risk[controls], risk[cases], "right")
    case_weights = weights[:, cases]
    wins = (case_weights * (lower[:, below] + lower[:, not_above])).sum(axis=1) / 2
    return wins / (case_weights.sum(axis=1) * lower[:, -1])
