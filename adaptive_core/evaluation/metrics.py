"""Scores of predicted risks against outcomes.

Each takes `weights` (resamples, patients), so a whole bootstrap is one pass over an array.
"""

from collections.abc import Callable, Collection

import numpy as np
from scipy.special import logit

from adaptive_core.numerics.types import Array

METRIC_NAMES = {
    "auc": "AUC",
    "brier": "Brier score",
    "rmse": "RMSE of risk",
    "log_score": "Log score",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
}
# 1 where more is better and -1 where less is. The calibration measures have an ideal instead.
DIRECTIONS = {"auc": 1, "brier": -1, "rmse": -1, "log_score": -1}
IDEALS = {"calibration_intercept": 0.0, "calibration_slope": 1.0}

_SMALLEST_RISK = float(np.finfo(float).eps)
_NEWTON_STEPS = 60
_NEWTON_TOLERANCE = 1e-4
_LONGEST_STEP = 2.0


def scores(y: Array, risk: Array) -> dict[str, float]:
    """Every metric, NaN where it is undefined. The log score is a loss: less is better."""
    values = weighted_scores(np.asarray(y, float), np.asarray(risk, float), np.ones((1, len(y))))
    return dict(zip(METRIC_NAMES, values[0].tolist(), strict=True))


def weighted_scores(
    y: Array, risk: Array, weights: Array, metrics: Collection[str] = METRIC_NAMES
) -> Array:
    """(resamples, metrics). The calibration measures cost far more than the others."""
    if not np.isfinite(risk).all():
        return np.full((len(weights), len(metrics)), np.nan)
    log_odds = safe_logit(risk)
    losses = np.column_stack([(y - risk) ** 2, log_losses(y, risk)])
    with np.errstate(all="ignore"):
        brier, log_score = (weights @ losses).T / weights.sum(axis=1)
        ways: dict[str, Callable[[], Array]] = {
            "auc": lambda: _auc(y, risk, weights),
            "brier": lambda: brier,
            "rmse": lambda: np.sqrt(brier),
            "log_score": lambda: log_score,
            "calibration_intercept": lambda: _calibration_intercept(y, log_odds, weights),
            "calibration_slope": lambda: _calibration_slope(y, log_odds, weights),
        }
        return np.column_stack([ways[name]() for name in metrics])


def log_losses(y: Array, risk: Array) -> Array:
    """Each patient's share of the log score."""
    log_odds = safe_logit(risk)
    return np.logaddexp(0, log_odds) - y * log_odds


def safe_logit(risk: Array) -> Array:
    return logit(np.clip(risk, _SMALLEST_RISK, 1 - _SMALLEST_RISK))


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


def _calibration_intercept(y: Array, log_odds: Array, weights: Array) -> Array:
    """The shift in log odds that makes predicted events equal observed ones."""
    return weighted_logistic(np.ones((len(y), 1)), y, weights, offset=log_odds)[:, 0]


def _calibration_slope(y: Array, log_odds: Array, weights: Array) -> Array:
    spread = log_odds.std()
    if spread < 1e-9:
        return np.full(len(weights), np.nan)
    x = np.column_stack([np.ones(len(y)), (log_odds - log_odds.mean()) / spread])
    return weighted_logistic(x, y, weights)[:, 1] / spread


def _risks(coefficients: Array, x: Array, offset: Array | float) -> Array:
    """In place, and by NumPy's vectorized `exp`: several times as fast as SciPy's `expit`."""
    odds_against = np.dot(-coefficients, x.T)
    odds_against -= offset
    with np.errstate(over="ignore"):
        np.exp(odds_against, out=odds_against)
    odds_against += 1
    return np.reciprocal(odds_against, out=odds_against)


def weighted_logistic(
    x: Array, y: Array, weights: Array, *, offset: Array | float = 0.0, ridge: Array | float = 0.0
) -> Array:
    """One logistic fit for each row of `weights`, on a few columns of unit scale.

    A fit with no finite maximum, as under separation, is NaN.
    """
    size = x.shape[1]
    penalty = np.eye(size) * ridge
    products = (x[:, :, None] * x[:, None, :]).reshape(len(x), -1)
    coefficients = np.zeros((len(weights), size))
    if len(weights) > 1:
        whole = weighted_logistic(x, y, weights.mean(axis=0)[None], offset=offset, ridge=ridge)
        coefficients += np.nan_to_num(whole)
    observed = weights @ (x * y[:, None])
    active, longest = np.arange(len(weights)), np.full(len(weights), _LONGEST_STEP)
    previous = np.zeros_like(coefficients)
    for done in range(_NEWTON_STEPS):
        # Every fit starts from the same point, so the first step needs one row of risks.
        risk = _risks(coefficients[active if done else [0]], x, offset)
        expected = weights[active] * risk
        gradient = observed[active] - expected @ x - coefficients[active] @ penalty
        information = ((expected * (1 - risk)) @ products).reshape(-1, size, size) + penalty
        step = np.linalg.solve(information + 1e-10 * np.eye(size), gradient[..., None])[..., 0]
        length = np.abs(step).max(axis=1)
        # Newton's steps can leap to and fro across a far-off maximum; shorter ones settle.
        longest[active] /= np.where((step * previous[active]).sum(axis=1) < -1, 2, 1)
        previous[active] = step * (longest[active] / np.maximum(length, longest[active]))[:, None]
        coefficients[active] += previous[active]
        flat = np.linalg.eigvalsh(information)[:, 0] < 1e-8
        coefficients[active[flat & (length < _NEWTON_TOLERANCE)]] = np.nan
        active = active[length >= _NEWTON_TOLERANCE]
        if not len(active):
            break
    coefficients[active] = np.nan
    return coefficients
