"""Calibration, ROC and decision curves, on grids that hold no patient's own values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from adaptive_core import progress
from adaptive_core.design.matrix import OPERATIONS
from adaptive_core.evaluation.bootstrap import resample_count, resamples, with_interval
from adaptive_core.evaluation.metrics import safe_logit, weighted_logistic
from adaptive_core.evaluation.validation import Validation
from adaptive_core.numerics.types import Array

SMALLEST_GROUP = 10
_GRID_POINTS = 40
_RESAMPLES = 400
_EVENTS_FOR_FOUR_KNOTS = 100
# Holds the curve finite where a resample has no events at one end.
_RIDGE = 0.02


def calibration_curve(y: Array, risk: Array, seed: int = 1) -> pd.DataFrame:
    """Observed against predicted risk, with a pointwise 95% bootstrap band.

    The curve is a logistic fit to a restricted cubic spline of the predicted log odds.
    """
    log_odds = safe_logit(risk)
    low, high = np.quantile(risk, [0.02, 0.98])
    ends = np.clip([np.floor(low * 200) / 200, np.ceil(high * 200) / 200], high / 200, 0.995)
    predicted = np.linspace(ends[0], ends[1], _GRID_POINTS)
    many = min(y.sum(), len(y) - y.sum()) >= _EVENTS_FOR_FOUR_KNOTS
    knots = np.unique(np.quantile(log_odds, [0.05, 0.35, 0.65, 0.95] if many else [0.1, 0.5, 0.9]))

    def basis(at: Array) -> Array:
        bends = [OPERATIONS["spline"](at, k, *knots) for k in range(1, len(knots) - 1)]
        return np.column_stack([at, *bends])

    x, grid = basis(log_odds), basis(logit(predicted))
    centre, spread = x.mean(axis=0), np.where(x.std(axis=0) > 1e-9, x.std(axis=0), np.inf)
    x, grid = (np.c_[np.ones(len(part)), (part - centre) / spread] for part in (x, grid))
    blocks = resamples(len(y), seed, min(_RESAMPLES, resample_count(len(y))))
    fits = np.vstack([weighted_logistic(x, y, weights, ridge=_RIDGE) for weights in blocks])
    band = with_interval(expit(fits @ grid.T))
    return pd.DataFrame(np.c_[predicted, band], columns=["predicted", "observed", "lower", "upper"])


def calibration_curves(
    validation: Validation, methods: Sequence[str], seed: int = 1
) -> dict[str, pd.DataFrame]:
    y = validation.patients.y
    return {k: calibration_curve(y, validation.risks(k), seed) for k in progress.track(methods)}


def calibration_groups(y: Array, risk: Array) -> pd.DataFrame:
    """Mean predicted and observed risk in up to ten groups of equal size."""
    count = int(np.clip(len(y) // (4 * SMALLEST_GROUP), 1, 10))
    # Equal risks share a group, or a file sorted by outcome would split them unfairly.
    group = np.searchsorted(np.quantile(risk, np.arange(1, count) / count), risk)
    grouped = pd.DataFrame({"predicted": risk, "observed": y}).groupby(group)
    table = grouped.mean().assign(patients=grouped.size())
    return table[table["patients"] >= SMALLEST_GROUP]


def roc_curve(y: Array, risk: Array) -> pd.DataFrame:
    """The sensitivity at each whole percent of false positives."""
    from sklearn.metrics import roc_curve as corners

    false_positive, sensitivity, _ = corners(y, risk)
    grid = np.linspace(0, 1, 101)
    curve = np.r_[0.0, np.interp(grid, false_positive, sensitivity)]
    return pd.DataFrame({"false_positive_rate": np.r_[0.0, grid], "sensitivity": curve})


def net_benefit(y: Array, risk: Array, thresholds: Array) -> Array:
    """True positives per patient, less false positives weighted by each threshold's odds."""
    true, false = (
        len(group) - np.searchsorted(np.sort(group), thresholds)
        for group in (risk[y == 1], risk[y == 0])
    )
    return (true - false * thresholds / (1 - thresholds)) / len(y)


def decision_thresholds(y: Array) -> Array:
    """Thresholds up to three times the event rate, where decisions are made."""
    highest = float(np.clip(np.ceil(30 * y.mean()) / 10, 0.1, 0.9))
    return np.linspace(highest / 50, highest, 50)
