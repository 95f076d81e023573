"""The probit factor model's log-likelihood and its gradient, as loops that run as vectors.

`signs` is (items, people): 1 for yes, −1 for no and 0 for a gap. `loadings` is (rows, items) and
`scores` (rows, people). Row 0 has the items' means, and scores of one; each other row is a factor.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import float32
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import erfcx, log_ndtr

from adaptive_core.default_priors.latent.hmc import compiled, inlined
from adaptive_core.numerics.types import Array


def _polynomial(function: Callable[[Array], Array], reach: float, degree: int) -> Array:
    """Coefficients in x / `reach`, the highest power first."""
    series = Chebyshev.interpolate(lambda unit: function(unit * reach), degree)
    return series.convert(kind=Polynomial).coef[::-1].astype(float)


def probit_slope(x: Array) -> Array:
    """The derivative of log Φ."""
    return math.sqrt(2 / math.pi) / erfcx(-x / math.sqrt(2))


_REACH, _SLOPE_REACH = 6.0, 5.0
_LOG_PROBIT = _polynomial(log_ndtr, _REACH, 36)
# The gradient only steers proposals, so single precision and an error of 0.0004 will do.
_ROOT_SLOPE = _polynomial(lambda x: probit_slope(x) ** 0.5, _SLOPE_REACH, 13).astype(float32)


@inlined
def _horner(coefficients: Array, x: Any) -> Any:
    total = coefficients[0]
    for power in range(1, len(coefficients)):
        total = total * x + coefficients[power]
    return total


@inlined
def _signed_predictors(signs: Array, loadings: Array, scores: Array, j: int, out: Array) -> None:
    mean = float32(loadings[0, j])
    for i in range(len(out)):
        out[i] = mean * signs[j, i]
    for k in range(1, len(scores)):
        loading = float32(loadings[k, j])
        for i in range(len(out)):
            out[i] += loading * scores[k, i] * signs[j, i]


@compiled
def log_likelihood(signs: Array, loadings: Array, scores: Array) -> float:
    """Each gap adds the constant log ½."""
    total, cells = 0.0, np.zeros(signs.shape[1], float32)
    for j in range(len(signs)):
        _signed_predictors(signs, loadings, scores, j, cells)
        beyond = 0
        for i in range(len(cells)):
            total += _horner(_LOG_PROBIT, min(max(cells[i] / _REACH, -1.0), 1.0))
            beyond += cells[i] < -_REACH
        for i in range(len(cells) if beyond else 0):
            if cells[i] < -_REACH:
                total += math.log(math.erfc(-cells[i] / 2**0.5) / math.erfc(_REACH / 2**0.5))
    return total


@compiled
def gradient(
    signs: Array, loadings: Array, scores: Array, by_loading: Array, by_score: Array
) -> None:
    """Fill the last two arrays. Row 0 of `by_score` is scratch space."""
    slopes, reach = by_score[0], float32(_SLOPE_REACH)
    for k in range(1, len(scores)):
        for i in range(len(slopes)):
            by_score[k, i] = 0
    for j in range(len(signs)):
        _signed_predictors(signs, loadings, scores, j, slopes)
        total = float32(0)
        for i in range(len(slopes)):
            inside = min(max(slopes[i], -reach), reach)
            root = _horner(_ROOT_SLOPE, inside / reach)
            slopes[i] = signs[j, i] * (root * root + max(inside - slopes[i], float32(0)))
            total += slopes[i]
        by_loading[0, j] = total
        for k in range(1, len(scores)):
            loading, total = float32(loadings[k, j]), float32(0)
            for i in range(len(slopes)):
                total += slopes[i] * scores[k, i]
                by_score[k, i] += slopes[i] * loading
            by_loading[k, j] = total
