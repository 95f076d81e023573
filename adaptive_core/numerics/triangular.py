"""Cholesky factors and their solves, in place, for matrices too small to repay a LAPACK call.

The factor U of a matrix U'U is the upper triangle of the first `size` rows and columns of `upper`.
Indices are unsigned in the inner loops, which spares Numba its test for a negative one.
"""

import math

import numpy as np

from adaptive_core.numerics.compiling import compiled
from adaptive_core.numerics.types import Array


@compiled
def solve(upper: Array, size: int, vector: Array) -> None:
    """Overwrite `vector` with the solution of Ux = vector."""
    for row in range(size - 1, -1, -1):
        rest = vector[row]
        for later in range(np.uint64(row + 1), np.uint64(size)):
            rest -= upper[row, later] * vector[later]
        vector[row] = rest / upper[row, row]


@compiled
def solve_transposed(upper: Array, size: int, vector: Array) -> float:
    """Overwrite `vector` with the solution of U'x = vector, and return x'x."""
    squares = 0.0
    for row in range(size):
        value = vector[row] = vector[row] / upper[row, row]
        squares += value * value
        for later in range(np.uint64(row + 1), np.uint64(size)):
            vector[later] -= value * upper[row, later]
    return squares


@compiled
def factorize(matrix: Array) -> float:
    """Overwrite `matrix` with its factor. Returns its log determinant, or NaN if it is singular."""
    log_determinant = 0.0
    for column in range(len(matrix)):
        pivot = matrix[column, column] - solve_transposed(matrix, column, matrix[column])
        for row in range(column):
            matrix[row, column] = matrix[column, row]
        matrix[column, column] = math.sqrt(pivot) if pivot > 0 else math.nan
        log_determinant += 2 * math.log(matrix[column, column])
    return log_determinant


@compiled
def draw_normal(upper: Array, size: int, vector: Array, rng: np.random.Generator) -> None:
    """Overwrite `vector`, which is U times a mean, with a normal draw of precision U'U."""
    for row in range(size):
        vector[row] += rng.standard_normal()
    solve(upper, size, vector)
