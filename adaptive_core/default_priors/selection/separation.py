"""Whether outcomes are separated, decided by certificates and without a linear program.

By Stiemke's lemma, the MLE is finite exactly when some vector orthogonal to every column has
the sign of each outcome. A direction that misclassifies no row proves the opposite. And a
full-rank subset of rows that is unseparated stays so, whatever the other rows do.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive_core.default_priors.selection.kernels import (
    dot,
    likelihood_at,
    log_odds,
    moved,
    newton_step,
    zeros,
)
from adaptive_core.numerics.compiling import compiled
from adaptive_core.numerics.types import Array, IntArray

_PROJECTIONS = 40
_NEWTON_STEPS = 40
_ROUNDING = 1e-9
_CORE_ROWS_PER_TERM = 3
_SPARE_CORE_ROWS = 100


class Geometry(NamedTuple):
    """Orthonormal bases (terms, rows) of the full design and of a core subset of its rows."""

    basis: Array
    core_basis: Array
    core_rows: IntArray
    every_term: IntArray


def geometry_of(x: Array) -> Geometry:
    """`x` is (terms, rows) and of full rank."""
    from scipy.linalg import qr

    n_terms, n_rows = x.shape
    basis = np.linalg.qr(x.T)[0].T
    # Pivot rows give the core full rank, and high-leverage ones bring in the rare categories.
    priority = (basis**2).sum(axis=0)
    priority[qr(basis, mode="r", pivoting=True)[1][:n_terms]] = np.inf
    size = _CORE_ROWS_PER_TERM * n_terms + _SPARE_CORE_ROWS
    if 3 * size > 2 * n_rows:
        # Nearly every flip would touch so large a core, and it is no quicker to check.
        size = n_rows
    core_rows = np.sort(np.argsort(-priority, kind="stable")[:size])
    core_basis = np.linalg.qr(x.T[core_rows])[0].T
    return Geometry(basis.copy(), core_basis.copy(), core_rows, np.arange(n_terms))


def unseparated_outcomes(geometry: Geometry, rng: np.random.Generator) -> Array:
    """The signs of any residual vector are unseparated, the vector being their certificate."""
    noise = rng.standard_normal(geometry.basis.shape[1])
    return (noise > noise @ geometry.basis.T @ geometry.basis).astype(float)


def pinned_rows(geometry: Geometry) -> NDArray[np.bool_]:
    """Rows of leverage one, which some direction separates whatever the outcomes are."""
    return (geometry.basis**2).sum(axis=0) > 1 - _ROUNDING


@compiled
def _projection_certifies(basis: Array, y: Array) -> bool:
    """Seek Stiemke's vector by accelerated alternating projections. False decides nothing."""
    n, events = len(y), dot(y, y)
    current, previous = zeros(n), zeros(n)
    for i in range(n):
        current[i] = previous[i] = (y[i] - events / n) * n / max(1.0, min(events, n - events))
    for turn in range(_PROJECTIONS):
        momentum = turn / (turn + 3)
        for i in range(n):
            sign = 2 * y[i] - 1
            ahead = current[i] + momentum * (current[i] - previous[i])
            previous[i], current[i] = current[i], sign * max(sign * ahead, 1.0)
        for a in range(len(basis)):
            direction = basis[a]
            length = dot(direction, current)
            for i in range(n):
                current[i] -= length * direction[i]
        wrong = 0
        for i in range(n):
            wrong += (2 * y[i] - 1) * current[i] < 1e-6
        if wrong == 0:
            return True
    return False


@compiled
def _newton_certifies(basis: Array, terms: IntArray, y: Array) -> bool:
    """Climb the likelihood until its residuals or its step prove one case or the other."""
    linear = zeros(len(y))
    height, residuals, weights = likelihood_at(linear, y)
    for _ in range(_NEWTON_STEPS):
        step, _information, gain = newton_step(basis, terms, residuals, weights)
        if math.isnan(gain):
            break
        change = log_odds(basis, terms, step)
        # residuals - weights * change is orthogonal to every column. Separation forces some
        # row's ratio up to 1, so the margin of one half is ample against rounding.
        worst_ratio, worst_change, worst_margin = 0.0, 0.0, math.inf
        for i in range(len(y)):
            sign = 2 * y[i] - 1
            worst_ratio = max(worst_ratio, sign * change[i] * (1 - abs(residuals[i])))
            worst_change = min(worst_change, sign * change[i])
            worst_margin = min(worst_margin, sign * (linear[i] + change[i]))
        if worst_ratio < 0.5:
            return True
        if worst_change > -_ROUNDING or worst_margin > 0:
            break
        length, reached = 2.0, -math.inf
        while reached < height - _ROUNDING and length > _ROUNDING:
            length /= 2
            reached, residuals, weights = likelihood_at(moved(linear, change, length), y)
        linear, height = moved(linear, change, length), reached
    return False


@compiled
def is_unseparated(geometry: Geometry, y: Array) -> bool:
    return _projection_certifies(geometry.basis, y) or _newton_certifies(
        geometry.basis, geometry.every_term, y
    )


@compiled
def check_change(geometry: Geometry, old: Array, new: Array, certified: bool) -> tuple[bool, bool]:
    """Whether `new` is unseparated, and whether its core is. `certified` says so of `old`."""
    rows = geometry.core_rows
    core = zeros(len(rows))
    for a in range(len(rows)):
        core[a] = new[rows[a]]
        certified = certified and core[a] == old[rows[a]]
    if certified or (len(rows) < len(new) and _projection_certifies(geometry.core_basis, core)):
        return True, True
    return is_unseparated(geometry, new), False
