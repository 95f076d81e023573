"""The state of the Gaussian factor sampler, and small matrix routines that the samplers share.

Scores have unit variance here, and each column of loadings carries its factor's variance.
"""

import math
from typing import NamedTuple

import numpy as np

from adaptive_core.default_priors.latent.hmc import compiled
from adaptive_core.numerics.types import Array

MEAN_VARIANCE = 10.0
NOISE_SHAPE, NOISE_SCALE = 2.0, 1.0


class FactorState(NamedTuple):
    """`values` and `latent` are (items, people); `loadings` is (factors, items), zero if left out.

    `fitted` is the linear predictor of the last sweep.
    """

    values: Array
    variances: Array
    log_odds: Array
    included: Array
    loadings: Array
    means: Array
    noise: Array
    latent: Array
    fitted: Array


@compiled
def factorize(matrix: Array) -> float:
    """Overwrite the lower triangle with its Cholesky factor. Returns the log determinant."""
    log_determinant = 0.0
    for row in range(len(matrix)):
        for column in range(row + 1):
            value = matrix[row, column]
            for k in range(column):
                value -= matrix[row, k] * matrix[column, k]
            matrix[row, column] = value / matrix[column, column] if column < row else value**0.5
        log_determinant += 2 * math.log(matrix[row, row])
    return log_determinant


@compiled
def forward(factor: Array, columns: Array) -> None:
    """Overwrite `columns` with L⁻¹ times them."""
    for row in range(len(factor)):
        for k in range(row):
            weight = factor[row, k]
            for i in range(columns.shape[1]):
                columns[row, i] -= weight * columns[k, i]
        weight = 1 / factor[row, row]
        for i in range(columns.shape[1]):
            columns[row, i] *= weight


@compiled
def backward(factor: Array, columns: Array) -> None:
    """Overwrite `columns` with L⁻ᵀ times them."""
    for row in range(len(factor) - 1, -1, -1):
        for k in range(row + 1, len(factor)):
            weight = factor[k, row]
            for i in range(columns.shape[1]):
                columns[row, i] -= weight * columns[k, i]
        weight = 1 / factor[row, row]
        for i in range(columns.shape[1]):
            columns[row, i] *= weight


@compiled
def inner(left: Array, right: Array) -> Array:
    """left @ right.T, without the BLAS call that costs more than such small products do."""
    product = np.zeros((len(left), len(right)))
    for row in range(len(left)):
        for column in range(len(right)):
            total = 0.0
            for i in range(left.shape[1]):
                total += left[row, i] * right[column, i]
            product[row, column] = total
    return product


@compiled
def score_precision(loadings: Array, included: Array, noise: Array) -> tuple[Array, Array]:
    """For the included loadings W: WΨ⁻¹, and I + WΨ⁻¹Wᵀ."""
    count = 0
    for k in range(len(included)):
        count += int(included[k])
    kept, weighted = np.zeros((count, len(noise))), np.zeros((count, len(noise)))
    for k in range(len(included) - 1, -1, -1):
        if included[k]:
            count -= 1
            for j in range(len(noise)):
                kept[count, j], weighted[count, j] = loadings[k, j], loadings[k, j] / noise[j]
    precision = inner(kept, weighted)
    for k in range(len(precision)):
        precision[k, k] += 1
    return weighted, precision
