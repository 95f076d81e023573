"""Posterior means of two slopes as one of them grows, by quadrature over the priors' scales."""

from functools import cache

import numpy as np

from adaptive_core.default_priors.linear.contours import leaf_pairs
from adaptive_core.default_priors.linear.priors import LEAVES, ShrinkagePrior
from adaptive_core.numerics.types import Array

ROWS = 50
SIGNALS = np.geomspace(0.02, 30, 40)

_STEP = 0.25
_SCALES = np.exp(np.arange(-7, 8, _STEP))
# Each scale stands for a cell, and the outer cells take the tails.
_EDGES = np.concatenate([[0], _SCALES[:-1] * np.exp(_STEP / 2), [1e100]])
_ABSENT = 1e-9


def _half_cauchy_units(tau: float = 1.0) -> Array:
    return 2 / np.pi * np.arctan(_EDGES / tau)


@cache
def _global_local_weights(tree: bool) -> Array:
    """The probability of each pair of cells, with tau and any tree integrated out."""
    pairs, leaf_edges = leaf_pairs() if tree else 1.0, np.linspace(0, 1, LEAVES + 1)
    total = np.zeros((len(_SCALES), len(_SCALES)))
    for tau, weight in zip(_SCALES, np.diff(_half_cauchy_units()), strict=True):
        units = _half_cauchy_units(tau)[:, None]
        overlap = np.diff(np.clip(units, leaf_edges[:-1], leaf_edges[1:]), axis=0)
        total += weight * overlap @ np.broadcast_to(pairs, (LEAVES, LEAVES)) @ overlap.T
    return total.ravel()


def _components(prior: ShrinkagePrior, correlation: float) -> Array:
    """The prior as a mixture of normals. Rows: weight, the two scales, and C's off-diagonal."""

    def part(*rows: Array | float) -> Array:
        return np.array(np.broadcast_arrays(*map(np.atleast_1d, rows)))

    first, second = (grid.ravel() for grid in np.meshgrid(_SCALES, _SCALES))
    hyper_g = np.diff(_EDGES**2 / (1 + _EDGES**2))
    if prior is ShrinkagePrior.g:
        return part(1.0, 1.0, 1.0, correlation)
    if prior is ShrinkagePrior.hyper_g_n:
        return part(hyper_g, _SCALES, _SCALES, correlation)
    if prior is ShrinkagePrior.directional_g:
        return np.hstack(
            [
                part(1 / 3, _ABSENT, _ABSENT, 0.0),
                part(hyper_g / 6, _SCALES, _ABSENT, 0.0),
                part(hyper_g / 6, _ABSENT, _SCALES, 0.0),
                part(np.outer(hyper_g, hyper_g).ravel() / 3, first, second, correlation),
            ]
        )
    weights = _global_local_weights(prior is ShrinkagePrior.polya_tree)
    return part(weights, first, second, correlation * (prior is ShrinkagePrior.correlated))


def signal_path(prior: ShrinkagePrior, correlation: float, neighbour: float) -> Array:
    """Posterior means (signals, 2) when least squares gives each of `SIGNALS`, and `neighbour`.

    There are `ROWS` rows, and both predictors and the least-squares noise have an SD of 1.
    """
    weight, first, second, shape = _components(prior, correlation)
    top, bottom = ROWS + first**-2, ROWS + second**-2
    corner = ROWS * correlation + shape / (first * second)
    determinant = top * bottom - corner**2
    one = ROWS * (SIGNALS[:, None] + correlation * neighbour)
    two = ROWS * (correlation * SIGNALS[:, None] + neighbour)
    means = np.array([bottom * one - corner * two, top * two - corner * one]) / determinant
    residual = ROWS - 3 + one * (SIGNALS[:, None] - means[0]) + two * (neighbour - means[1])
    weight = weight * np.sqrt((1 - shape**2) / determinant) / (first * second)
    weight = weight * (residual / residual.min(axis=1, keepdims=True)) ** (-(ROWS - 1) / 2)
    return ((weight * means).sum(axis=-1) / weight.sum(axis=-1)).T


def shrinkage_paths(correlation: float, neighbour: float) -> tuple[dict[str, Array], ...]:
    """For each prior: how far the growing slope is pulled in, and where its neighbour ends up."""
    means = {prior: signal_path(prior, correlation, neighbour).T for prior in ShrinkagePrior}
    return (
        {prior: SIGNALS - mean[0] for prior, mean in means.items()},
        {prior: mean[1] for prior, mean in means.items()},
    )
