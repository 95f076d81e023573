"""The state of the Gaussian factor sampler, and small matrix routines that the samplers share.

Scores have unit variance here, and each column of loadings carries its factor's variance.
"""

from typing import NamedTuple

import numpy as np

from adaptive_core.default_priors.latent.hmc import compiled
from adaptive_core.numerics.triangular import factorize, solve_transposed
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
def invert(matrix: Array) -> tuple[Array, float]:
    """The inverse and the log determinant. `matrix` is overwritten with its Cholesky factor."""
    inverse, log_determinant = np.zeros(matrix.shape), factorize(matrix)
    for row in range(len(matrix)):
        inverse[row, row] = 1.0
        solve_transposed(matrix, len(matrix), inverse[row])
    return inner(inverse, inverse), log_determinant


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
