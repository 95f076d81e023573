"""The priors of the local scales, worked on the unit interval of their distribution function."""

import math

import numpy as np

from adaptive_core.default_priors.linear.compiled import inner
from adaptive_core.default_priors.linear.priors import LEAVES, TREE_DEPTH
from adaptive_core.numerics.compiling import compiled
from adaptive_core.numerics.types import Array


@inner
def scale_at(unit: float, hyper_g: bool) -> float:
    """The quantile function of a half-Cauchy scale, or of sqrt(g / n) under hyper-g/n."""
    unit = min(max(unit, 1e-15), 1 - 1e-15)
    return math.sqrt(unit / (1 - unit)) if hyper_g else math.tan(math.pi / 2 * unit)


@inner
def unit_of(scale: float, hyper_g: bool) -> float:
    return scale * scale / (1 + scale * scale) if hyper_g else 2 / math.pi * math.atan(scale)


@inner
def leaf_of(unit: float) -> int:
    return min(int(unit * LEAVES), LEAVES - 1)


@inner
def log_scale_density(scale: float, hyper_g: bool) -> float:
    """The log density of log(scale), up to a constant."""
    return -(2.0 if hyper_g else 1.0) * math.log(scale + 1 / scale)


@compiled
def draw_tree(
    scales: Array, tau: float, concentration: float, log_leaves: Array, rng: np.random.Generator
) -> None:
    """Draw a Pólya tree given the scales, as the log of its density over the half-Cauchy's."""
    # Node i has children 2i and 2i + 1, so the leaves are the last half.
    counts, log_density = np.zeros(2 * LEAVES), np.zeros(2 * LEAVES)
    for scale in scales:
        node = LEAVES + leaf_of(unit_of(scale / tau, False))
        while node:
            counts[node] += 1
            node //= 2
    for level in range(1, TREE_DEPTH + 1):
        for node in range(1 << (level - 1), 1 << level):
            weight = concentration * level * level
            left = rng.standard_gamma(weight + counts[2 * node]) + 1e-300
            right = rng.standard_gamma(weight + counts[2 * node + 1]) + 1e-300
            log_density[2 * node] = log_density[node] + math.log(2 * left / (left + right))
            log_density[2 * node + 1] = log_density[node] + math.log(2 * right / (left + right))
    for leaf in range(LEAVES):
        log_leaves[leaf] = log_density[LEAVES + leaf]


@inner
def matching_unit(unit: float, log_leaves: Array, new_log_leaves: Array) -> float:
    """The point that is the same quantile of a new tree as `unit` is of the old."""
    leaf = leaf_of(unit)
    mass = (unit * LEAVES - leaf) * math.exp(log_leaves[leaf])
    for earlier in range(leaf):
        mass += math.exp(log_leaves[earlier])
    for leaf in range(LEAVES):
        density = math.exp(new_log_leaves[leaf])
        if mass < density:
            return (leaf + mass / density) / LEAVES
        mass -= density
    return 1.0
