"""Compiled linear algebra and logistic fits for the small models that a chain visits.

A design is held transposed, one contiguous row a term, and a model is a list of its rows.
At these sizes plain loops beat BLAS calls, and they compile faster than array expressions.
"""

import math
from typing import NamedTuple

import numpy as np

from adaptive_core.numerics.compiling import compiled
from adaptive_core.numerics.triangular import factorize, solve, solve_transposed
from adaptive_core.numerics.types import Array, IntArray

_MAX_NEWTON_STEPS = 60
# A last step of under 0.003 standard errors leaves an error of about its square.
_SQUARED_STEP_TOLERANCE = 1e-5
_MIN_STEP_LENGTH = 1e-6


class Quadratic(NamedTuple):
    """height + slope'd - d' curvature d / 2, where d is the distance from `centre`."""

    centre: Array
    height: float
    slope: Array
    curvature: Array


@compiled
def zeros(size: int) -> Array:
    return np.zeros(size)


@compiled
def square(size: int) -> Array:
    return np.zeros((size, size))


@compiled
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled
def squared_distance(point: Array, quadratic: Quadratic) -> float:
    """From the quadratic's centre, in the metric of its curvature."""
    centre, curvature, total = quadratic.centre, quadratic.curvature, 0.0
    for a in range(len(point)):
        for b in range(len(point)):
            total += (point[a] - centre[a]) * curvature[a, b] * (point[b] - centre[b])
    return total


@compiled
def log_odds(x: Array, terms: IntArray, coefficients: Array) -> Array:
    result = zeros(x.shape[1])
    for a in range(len(terms)):
        column, coefficient = x[terms[a]], coefficients[a]
        for i in range(len(result)):
            result[i] += coefficient * column[i]
    return result


@compiled
def likelihood_at(linear: Array, y: Array) -> tuple[float, Array, Array]:
    """The log likelihood, the residuals and the weights at these log odds."""
    residuals, weights = zeros(len(y)), zeros(len(y))
    for i in range(len(y)):
        weights[i] = math.exp(-abs(linear[i]))
    total = 0.0
    # One logarithm serves 1,000 rows: each factor is at most 2, so the product stays finite.
    for start in range(0, len(y), 1000):
        product = 1.0
        for row in range(start, min(start + 1000, len(y))):
            at = np.uint64(row)  # Unsigned, so Numba does not test for a negative index.
            odds = weights[at]
            product *= 1 + odds
            likelier = 1 / (1 + odds)
            surprising = (linear[at] > 0) != (y[at] > 0)
            total -= abs(linear[at]) if surprising else 0.0
            residuals[at] = (2 * y[at] - 1) * likelier * (1.0 if surprising else odds)
            weights[at] = odds * likelier * likelier
        total -= math.log(product)
    return total, residuals, weights


@compiled
def newton_step(
    x: Array, terms: IntArray, residuals: Array, weights: Array
) -> tuple[Array, Array, float]:
    """The step, the information, and twice the gain that the step promises (NaN if singular)."""
    information, step, weighted = square(len(terms)), zeros(len(terms)), zeros(len(weights))
    for a in range(len(terms)):
        column = x[terms[a]]
        step[a] = dot(column, residuals)
        for i in range(len(weights)):
            weighted[i] = weights[i] * column[i]
        for b in range(a + 1):
            information[a, b] = information[b, a] = dot(weighted, x[terms[b]])
    factor = information.copy()
    factorize(factor)
    gain = solve_transposed(factor, len(terms), step)
    solve(factor, len(terms), step)
    return step, information, gain


@compiled
def moved(start: Array, step: Array, length: float) -> Array:
    result = zeros(len(start))
    for a in range(len(start)):
        result[a] = start[a] + length * step[a]
    return result


@compiled
def maximize(x: Array, terms: IntArray, y: Array, start: Array) -> Quadratic:
    """The log likelihood's expansion at its maximum, by damped Newton steps from `start`.

    The outcomes must be unseparated. A failure gives a NaN height, which no move accepts.
    """
    cold = zeros(len(terms))
    point, step, length, best = start, cold, 0.0, -math.inf
    for _ in range(_MAX_NEWTON_STEPS):
        trial = moved(point, step, length)
        height, residuals, weights = likelihood_at(log_odds(x, terms, trial), y)
        if length == 0 and height < -0.7 * len(y):
            # This start is worse than a coin toss, and may be too flat to climb from.
            point = cold
            continue
        if not height >= best:
            length /= 2
            if length < _MIN_STEP_LENGTH:
                break
            continue
        step, information, gain = newton_step(x, terms, residuals, weights)
        if gain < _SQUARED_STEP_TOLERANCE * min(1.0, information[0, 0]):
            return Quadratic(moved(trial, step, 1.0), height + gain / 2, cold, information)
        point, length, best = trial, 1.0, height
    return Quadratic(cold, math.nan, cold, square(len(terms)))
