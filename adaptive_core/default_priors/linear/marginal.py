"""The likelihood of the scales, with the coefficients and the noise integrated out.

Given scales s, the slopes' prior precision is C / ss' in units of the noise, for a correlation
matrix C (or the identity). A chain keeps the Cholesky factor of X'X + C / ss'. With one term
taken out of it, that term's scale can be tried at any value in constant time.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive_core.default_priors.linear.cholesky import append
from adaptive_core.default_priors.linear.compiled import ZERO, inner
from adaptive_core.numerics.triangular import solve_transposed
from adaptive_core.numerics.types import Array, IntArray

# Below this share of a column's sum of squares, rounding would decide the value.
_ROUNDING = 1e-13


class Posterior(NamedTuple):
    """A posterior. Columns and outcome have mean 0 and variance 1, so each sums squares to n."""

    n: float
    gram: Array
    cross: Array
    correlation: Array
    correlated: bool
    hyper_g: bool
    # A Pólya tree's concentration, or 0 for none.
    concentration: float
    # With selection there is no global scale.
    selects: bool
    log_model_prior: Array
    partners: Array


class Chain(NamedTuple):
    """A chain's state, changed in place. `scales` include the global scale `tau[0]`."""

    scales: Array
    tau: Array
    included: NDArray[np.bool_]
    log_leaves: Array
    upper: Array
    order: IntArray
    # The factor of C alone, whose determinant matters when the model changes.
    prior_upper: Array
    prior_order: IntArray
    data_column: Array
    prior_column: Array


class Border(NamedTuple):
    """What a term would add to the factor, as polynomials in the inverse of its scale."""

    pivot: tuple[float, float, float]
    side: tuple[float, float]
    residual: float
    n: float


@inner
def residual_squares(upper: Array, size: int, n: float) -> float:
    squares = n
    for row in range(size):
        squares -= upper[row, -1] * upper[row, -1]
    return max(squares, _ROUNDING * n)


@inner
def border(target: Posterior, chain: Chain, size: int, term: int) -> Border:
    """Prepare `term` to join the `size` terms in the factor."""
    data, prior, upper = chain.data_column, chain.prior_column, chain.upper
    for row in range(size):
        other = chain.order[row]
        data[row] = target.gram[term, other]
        prior[row] = target.correlation[term, other] / chain.scales[other]
    data_squares = solve_transposed(upper, size, data)
    prior_squares = solve_transposed(upper, size, prior) if target.correlated else 0.0
    product, data_side, prior_side = 0.0, 0.0, 0.0
    for row in range(size):
        product += data[row] * prior[row]
        data_side += data[row] * upper[row, -1]
        prior_side += prior[row] * upper[row, -1]
    return Border(
        (target.n - data_squares, -2 * product, 1 - prior_squares),
        (target.cross[term] - data_side, -prior_side),
        residual_squares(upper, size, target.n),
        target.n,
    )


@inner
def _pivot_and_side(edge: Border, scale: float) -> tuple[float, float]:
    pivot = edge.pivot[0] + (edge.pivot[1] + edge.pivot[2] / scale) / scale
    return max(pivot, _ROUNDING * edge.n), edge.side[0] + edge.side[1] / scale


@inner
def log_gain(edge: Border, scale: float) -> float:
    """The log likelihood ratio for adding the term at `scale`, but for the determinant of C."""
    pivot, side = _pivot_and_side(edge, scale)
    left = max(edge.residual - side * side / pivot, _ROUNDING * edge.n) / edge.residual
    return -0.5 * (math.log(pivot * scale * scale) + (edge.n - 1) * math.log(left))


@inner
def join(chain: Chain, size: int, term: int, edge: Border, scale: float) -> None:
    """Add the term that `border` prepared last."""
    chain.scales[term] = scale
    for row in range(size):
        chain.data_column[row] += chain.prior_column[row] / scale
    pivot, side = _pivot_and_side(edge, scale)
    append(chain.upper, chain.order, size, term, chain.data_column, pivot, side)


@inner
def refactor(target: Posterior, chain: Chain, scales: Array) -> float:
    """Factor afresh at `scales`. Returns the log likelihood, but for the determinant of C."""
    size, log_determinant, column = ZERO, 0.0, chain.data_column
    for term in range(len(chain.scales)):
        if not chain.included[term]:
            continue
        scale = scales[term]
        for row in range(size):
            other = chain.order[row]
            prior = target.correlation[term, other] / (scale * scales[other])
            column[row] = target.gram[term, other] + prior
        pivot = target.n + 1 / (scale * scale) - solve_transposed(chain.upper, size, column)
        pivot, side = max(pivot, _ROUNDING * target.n), target.cross[term]
        for row in range(size):
            side -= column[row] * chain.upper[row, -1]
        append(chain.upper, chain.order, size, term, column, pivot, side)
        log_determinant += math.log(pivot * scale * scale)
        size += 1
    residual = residual_squares(chain.upper, size, target.n)
    return -0.5 * (log_determinant + (target.n - 1) * math.log(residual))
