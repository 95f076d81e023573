"""The joint prior density of two slopes, with the noise and the global scale fixed at 1."""

from functools import cache

import numpy as np

from adaptive_core.default_priors.linear.priors import LEAVES, TREE_DEPTH, ShrinkagePrior
from adaptive_core.numerics.types import Array

# An even count keeps zero, where the horseshoe's density is infinite, off the grid.
SLOPES = np.linspace(-6, 6, 80)
_STEP = 0.06
_NODES_PER_LEAF = 24


def leaf_pairs(concentration: float = 1.0) -> Array:
    """Under a Pólya tree, two scales' joint density in each pair of leaves, over independence."""
    density = np.ones((LEAVES, LEAVES))
    for level in range(1, TREE_DEPTH + 1):
        node, weight = np.arange(LEAVES) >> (TREE_DEPTH - level), concentration * level**2
        shared = 2 * (weight + np.equal.outer(node, node)) / (2 * weight + 1)
        density *= np.where(np.equal.outer(node // 2, node // 2), shared, 1.0)
    return density


def _distance(first: Array, second: Array, correlation: float) -> Array:
    return first[:, None] ** 2 + 2 * correlation * np.outer(first, second) + second**2


def _normal(distance: Array, correlation: float) -> Array:
    """The normal density whose precision is the predictors' correlation matrix."""
    return np.sqrt(1 - correlation**2) / (2 * np.pi) * np.exp(-distance / 2)


def _scale_mixture(correlation: float, hyper_g: bool) -> Array:
    """Each slope is its own scale times a normal deviate. Integrate over the two deviates."""
    sizes = np.exp(np.arange(-13, 3.6, _STEP))
    deviates = np.concatenate([-sizes, sizes])
    scales = np.maximum(SLOPES[:, None] / deviates, 0)
    density = 2 * scales / (1 + scales**2) ** 2 if hyper_g else 2 / np.pi / (1 + scales**2)
    kernel = _STEP * density * (scales > 0)
    return kernel @ _normal(_distance(deviates, deviates, correlation), correlation) @ kernel.T


@cache
def _tree_mixture() -> Array:
    nodes, weights = np.polynomial.legendre.leggauss(_NODES_PER_LEAF)
    scales = np.tan(np.pi / 2 * (np.arange(LEAVES)[:, None] + (nodes + 1) / 2) / LEAVES)
    normal = np.exp(-0.5 * (SLOPES[:, None, None] / scales) ** 2) / (np.sqrt(2 * np.pi) * scales)
    by_leaf = normal @ weights / (2 * LEAVES)
    return by_leaf @ leaf_pairs() @ by_leaf.T


def prior_density(prior: ShrinkagePrior, correlation: float) -> Array:
    """The density at each pair of `SLOPES`; under the directional g-prior, with both included."""
    if prior is ShrinkagePrior.polya_tree:
        return _tree_mixture()
    if prior is ShrinkagePrior.horseshoe:
        return _scale_mixture(0.0, hyper_g=False)
    if prior in (ShrinkagePrior.correlated, ShrinkagePrior.directional_g):
        return _scale_mixture(correlation, hyper_g=prior is ShrinkagePrior.directional_g)
    distance = _distance(SLOPES, SLOPES, correlation)
    if prior is ShrinkagePrior.g:
        return _normal(distance, correlation)
    variances = np.exp(np.arange(-14, 12, 0.5))
    return _normal(distance[..., None] / variances, correlation) @ (0.5 / (1 + variances) ** 2)
