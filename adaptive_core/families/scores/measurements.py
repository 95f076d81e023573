"""Scores of the expected values of a measured outcome."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtri

from adaptive_core.families.scores.scorer import Metric, Scorer, Size
from adaptive_core.numerics.types import Array

_COVERAGE = 0.9
_MOST_STRATA, _SMALLEST_STRATUM = 10, 50


@dataclass(frozen=True, eq=False)
class Measurements(Scorer):
    metrics: ClassVar[dict[str, Metric]] = {
        "r2": Metric("R²", 1),
        "mse": Metric("MSE", -1, power=2),
        "rmse": Metric("RMSE", -1, power=1),
        "calibration_intercept": Metric("Calibration intercept", ideal=0.0, power=1),
        "calibration_slope": Metric("Calibration slope", ideal=1.0),
        "coverage": Metric(f"Coverage of {_COVERAGE:.0%} intervals", ideal=_COVERAGE),
    }
    loss, headline, squared_error = "mse", "rmse", "mse"
    of_risks, noun = False, "mean"
    guide = (
        "Higher is better for R², the share of the outcome's variance that is predicted; lower is "
        "better for the mean squared error (MSE) and its square root, the RMSE. Perfect "
        f"calibration has intercept 0 and slope 1, and {_COVERAGE:.0%} of outcomes inside their "
        "prediction intervals."
    )

    @property
    def unit(self) -> float:
        return float(self.y.std()) or 1.0

    @property
    def events(self) -> None:
        return None

    @property
    def size(self) -> Size:
        return Size(len(self.y), "patient")

    @property
    def strata(self) -> Array:
        count = np.clip(len(self.y) // _SMALLEST_STRATUM, 1, _MOST_STRATA)
        return self.y.argsort(kind="stable").argsort() * count // len(self.y)

    def link(self, predicted: Array) -> Array:
        return predicted

    def unlink(self, linked: Array) -> Array:
        return linked

    def regress(self, x: Array, weights: Array, ridge: float = 0.0) -> Array:
        """Least squares needs no ridge to stay finite."""
        products = np.einsum("rn,ni,nj->rij", weights, x, x, optimize=True)
        sums = weights @ (x * self.y[:, None])
        return (np.linalg.pinv(products, hermitian=True) @ sums[..., None])[..., 0]

    def rounded_range(self, low: float, high: float) -> Any:
        step = 10 ** np.floor(np.log10(self.unit / 10))
        return step * np.floor(low / step), step * np.ceil(high / step)

    def losses(self, predicted: Array) -> Array:
        return (self.y - predicted) ** 2

    def _ways(
        self, predicted: Array, weights: Array, spreads: Array | None
    ) -> dict[str, Callable[[], Array]]:
        shares, errors = weights / weights.sum(axis=1, keepdims=True), self.y - predicted
        centred = self.y - self.y.mean()
        mse, variance = shares @ errors**2, shares @ centred**2 - (shares @ centred) ** 2
        reach = ndtri((1 + _COVERAGE) / 2) * (np.nan if spreads is None else spreads)
        return {
            "r2": lambda: np.where(variance > 1e-12 * self.unit**2, 1 - mse / variance, np.nan),
            "mse": lambda: mse,
            "rmse": lambda: np.sqrt(mse),
            "calibration_intercept": lambda: shares @ errors,
            "calibration_slope": lambda: self._calibration_slope(predicted, weights),
            "coverage": lambda: shares @ np.heaviside(reach - np.abs(errors), 1),
        }
