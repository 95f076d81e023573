"""Many small logistic regressions at once, one for each resample."""

import numpy as np

from adaptive_core.numerics.types import Array

_NEWTON_STEPS = 60
_NEWTON_TOLERANCE = 1e-4
_LONGEST_STEP = 2.0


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
