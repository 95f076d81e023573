"""Calibration, ROC and decision curves, on grids that hold no patient's own values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from adaptive_core import progress
from adaptive_core.design.matrix import OPERATIONS
from adaptive_core.errors import InputError
from adaptive_core.evaluation.bootstrap import resample_count, resamples, with_interval
from adaptive_core.evaluation.validation import Validation
from adaptive_core.families.scores.scorer import Scorer
from adaptive_core.numerics.types import Array

SMALLEST_GROUP = 10
_GRID_POINTS = 40
_RESAMPLES = 400
_SIZE_FOR_FOUR_KNOTS = 100
# Holds the curve finite where a resample has no events at one end.
_RIDGE = 0.02


def calibration_curve(scorer: Scorer, risk: Array, seed: int = 1) -> pd.DataFrame:
    """Observed against predicted, with a pointwise 95% bootstrap band.

    The curve is a fit to a restricted cubic spline of the predictions; for risks, of the log odds.
    """
    linked, patients = scorer.link(risk), len(risk)
    low, high = scorer.rounded_range(*np.quantile(risk, [0.02, 0.98]))
    predicted = np.linspace(low, high, _GRID_POINTS)
    many = scorer.size.number >= _SIZE_FOR_FOUR_KNOTS
    knots = np.unique(np.quantile(linked, [0.05, 0.35, 0.65, 0.95] if many else [0.1, 0.5, 0.9]))

    def basis(at: Array) -> Array:
        bends = [OPERATIONS["spline"](at, k, *knots) for k in range(1, len(knots) - 1)]
        return np.column_stack([at, *bends])

    x, grid = basis(linked), basis(scorer.link(predicted))
    centre, spread = x.mean(axis=0), x.std(axis=0)
    spread = np.where(spread > 1e-9 * scorer.unit, spread, np.inf)
    x, grid = (np.c_[np.ones(len(part)), (part - centre) / spread] for part in (x, grid))
    blocks = resamples(patients, seed, min(_RESAMPLES, resample_count(patients)))
    fits = np.vstack([scorer.regress(x, scorer.weights(counts), _RIDGE) for counts in blocks])
    band = with_interval(scorer.unlink(fits @ grid.T))
    return pd.DataFrame(np.c_[predicted, band], columns=["predicted", "observed", "lower", "upper"])


def calibration_curves(
    validation: Validation, methods: Sequence[str], seed: int = 1
) -> dict[str, pd.DataFrame]:
    scorer = validation.scorer
    return {
        k: calibration_curve(scorer, validation.risks(k), seed) for k in progress.track(methods)
    }


def calibration_groups(scorer: Scorer, risk: Array) -> pd.DataFrame:
    """Mean prediction and outcome in up to ten groups of equal size."""
    count = int(np.clip(len(risk) // (4 * SMALLEST_GROUP), 1, 10))
    # Equal risks share a group, or a file sorted by outcome would split them unfairly.
    group = np.searchsorted(np.quantile(risk, np.arange(1, count) / count), risk)
    rows = [
        (scorer[members].average(risk[members]), scorer[members].observed, members.sum())
        for members in group == np.arange(count)[:, None]
        if members.sum() >= SMALLEST_GROUP
    ]
    return pd.DataFrame(rows, columns=["predicted", "observed", "patients"]).dropna()


def require_risks(scorer: Scorer, what: str) -> None:
    if not scorer.of_risks:
        raise InputError(
            f"{what} needs risks, and a continuous outcome has none. Use its scores and its "
            "calibration, or model a yes/no outcome, such as whether it passes a cut-off."
        )


def roc_curve(scorer: Scorer, risk: Array) -> pd.DataFrame:
    """The sensitivity at each whole percent of false positives."""
    from sklearn.metrics import roc_curve as corners

    require_risks(scorer, "A ROC curve")
    weights = scorer.weights(scorer.once)[0]
    false_positive, sensitivity, _ = corners(scorer.y, risk, sample_weight=weights)
    grid = np.linspace(0, 1, 101)
    curve = np.r_[0.0, np.interp(grid, false_positive, sensitivity)]
    return pd.DataFrame({"false_positive_rate": np.r_[0.0, grid], "sensitivity": curve})


def net_benefit(scorer: Scorer, risk: Array, thresholds: Array) -> Array:
    """True positives per patient, less false positives weighted by each threshold's odds."""
    require_risks(scorer, "A decision curve")
    flagged, true = np.hstack([scorer.tally(risk >= each, scorer.once) for each in thresholds])
    return (true - (flagged - true) * thresholds / (1 - thresholds)) / len(risk)


def decision_thresholds(scorer: Scorer) -> Array:
    """Thresholds up to three times the event rate, where decisions are made."""
    require_risks(scorer, "A decision curve")
    highest = float(np.clip(np.ceil(30 * scorer.observed) / 10, 0.1, 0.9))
    return np.linspace(highest / 50, highest, 50)
