"""Cox regression with Breslow's ties and baseline, which shares no code with the product."""

from dataclasses import dataclass

import numpy as np

from adaptive_core.numerics.types import Array, IntArray

_PENALTIES = np.geomspace(3000, 0.3, 17)
_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Cox:
    """The patients are in order of time, the latest first."""

    x: Array
    time: Array
    event: Array

    @staticmethod
    def of(x: Array, time: Array, event: Array) -> "Cox":
        order = np.argsort(-time, kind="stable")
        return Cox(x[order], time[order], event[order])

    @property
    def _last_at_risk(self) -> IntArray:
        return np.searchsorted(-self.time, -self.time, "right") - 1

    def _at_risk(self, values: Array) -> Array:
        return np.cumsum(values, axis=0)[self._last_at_risk]

    def log_likelihood(self, slopes: Array) -> float:
        linear = self.x @ slopes
        return float(self.event @ (linear - np.log(self._at_risk(np.exp(linear)))))

    def fit(self, penalty: float = 1e-8, start: Array | None = None) -> tuple[Array, Array]:
        """The slopes and their covariance, by Newton's method."""
        x, size = self.x, self.x.shape[1]
        slopes = np.zeros(size) if start is None else start
        for _ in range(100):
            hazard = np.exp(x @ slopes)
            total = self._at_risk(hazard)
            means = self._at_risk(hazard[:, None] * x) / total[:, None]
            jumps = np.bincount(self._last_at_risk, self.event / total, len(x))
            expected = hazard * np.cumsum(jumps[::-1])[::-1]
            information = (x.T * expected) @ x - (means.T * self.event) @ means
            covariance = np.linalg.inv(information + penalty * np.eye(size))
            step = covariance @ ((self.event - expected) @ x - penalty * slopes)
            slopes = slopes + step / max(1, np.abs(x @ step).max() / 3)
            if np.abs(x @ step).max() < 1e-6:
                return slopes, covariance
        raise RuntimeError("The Cox regression did not converge.")

    def ridge(self) -> Array:
        """The slopes under the penalty with the best cross-validated partial likelihood."""
        gains = np.zeros(len(_PENALTIES))
        # Dealing the events out in turn gives each fold its share.
        folds = np.argsort(self.event, kind="stable").argsort() % _FOLDS
        for kept in folds != np.arange(_FOLDS)[:, None]:
            part, slopes = Cox(self.x[kept], self.time[kept], self.event[kept]), None
            for at, penalty in enumerate(_PENALTIES):
                slopes, _ = part.fit(penalty, slopes)
                gains[at] += self.log_likelihood(slopes) - part.log_likelihood(slopes)
        return self.fit(_PENALTIES[gains.argmax()])[0]

    def risks(self, slopes: Array, x: Array, horizon: float) -> Array:
        jumps = self.event / self._at_risk(np.exp(self.x @ slopes))
        return -np.expm1(-jumps[self.time <= horizon].sum() * np.exp(x @ slopes))
