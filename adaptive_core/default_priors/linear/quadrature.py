"""Many one-dimensional integrals at once, each on a grid that closes in on its own mass."""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

from adaptive_core.numerics.types import Array

_SEARCH_NODES = 33
_NEGLIGIBLE = 30.0


def fitted_grid(
    log_density: Callable[[Array], Array], low: Array, high: Array, nodes: int = 257
) -> Array:
    """For each pair of limits, even nodes (on a new last axis) over all but a trace of the mass."""
    while True:
        grid = np.linspace(low, high, _SEARCH_NODES, axis=-1)
        values = log_density(grid)
        matters = values >= values.max(axis=-1, keepdims=True) - _NEGLIGIBLE
        below = np.maximum(matters.argmax(axis=-1) - 1, 0)
        above = np.maximum(matters[..., ::-1].argmax(axis=-1) - 1, 0)
        step = (high - low) / (_SEARCH_NODES - 1)
        low, high = low + below * step, high - above * step
        if np.all((below + above < _SEARCH_NODES // 2) | (step < 1e-12)):
            return np.linspace(low, high, nodes, axis=-1)


def log_integral(
    log_density: Callable[[Array], Array], low: Array, high: Array, nodes: int = 257
) -> Array:
    """The trapezoid rule, which converges geometrically for smooth densities that die away."""
    grid = fitted_grid(log_density, low, high, nodes)
    return logsumexp(log_density(grid), axis=-1) + np.log(grid[..., 1] - grid[..., 0])
