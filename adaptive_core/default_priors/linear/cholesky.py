"""An upper Cholesky factor whose terms can leave and join in quadratic time.

For p terms the array is (p + 1, p + 1). Its leading `size` rows and columns hold the factor of
the terms in `order`, its last column the solved right-hand side, and its last row is scratch.
"""

import math

from adaptive_core.default_priors.linear.compiled import inner
from adaptive_core.numerics.types import Array, IntArray


@inner
def remove(upper: Array, order: IntArray, size: int, term: int) -> None:
    """Take `term` out of a factor of `size` terms, by Givens rotations."""
    position = 0
    while order[position] != term:
        position += 1
    for column in range(position, size - 1):
        order[column] = order[column + 1]
        upper[-1, column + 1] = upper[position, column + 1]
        for row in range(position):
            upper[row, column] = upper[row, column + 1]
    spilled_side = upper[position, -1]
    for row in range(position + 1, size):
        old, new, spilled = upper[row, row:size], upper[row - 1, row - 1 :], upper[-1, row:size]
        length = math.sqrt(old[0] * old[0] + spilled[0] * spilled[0])
        cosine, sine = old[0] / length, spilled[0] / length
        for index in range(len(old)):
            kept, lost = old[index], spilled[index]
            new[index] = cosine * kept + sine * lost
            spilled[index] = cosine * lost - sine * kept
        upper[row - 1, -1] = cosine * upper[row, -1] + sine * spilled_side
        spilled_side = cosine * spilled_side - sine * upper[row, -1]


@inner
def append(
    upper: Array, order: IntArray, size: int, term: int, solved: Array, pivot: float, side: float
) -> None:
    """Add `term` last, given its solved column, its squared pivot and its unexplained side."""
    order[size] = term
    for row in range(size):
        upper[row, size] = solved[row]
    upper[size, size] = math.sqrt(pivot)
    upper[size, -1] = side / upper[size, size]
