"""One collapsed sampler for every prior with local scales.

Stan cannot run the choice of terms or the tree's step density, and no funnel is left here.
"""

import math

import numpy as np

from adaptive_core.default_priors.linear.cholesky import remove
from adaptive_core.default_priors.linear.compiled import ZERO, inner
from adaptive_core.default_priors.linear.joint_moves import move_together
from adaptive_core.default_priors.linear.marginal import (
    Chain,
    Posterior,
    border,
    join,
    log_gain,
    residual_squares,
)
from adaptive_core.default_priors.linear.model_moves import move_model
from adaptive_core.default_priors.linear.scales import leaf_of, scale_at, unit_of
from adaptive_core.numerics.compiling import compiled
from adaptive_core.numerics.triangular import solve
from adaptive_core.numerics.types import Array


@inner
def _move_scale(
    target: Posterior, chain: Chain, size: int, term: int, rng: np.random.Generator
) -> None:
    """Slice-sample a scale's prior quantile. Starting from all of (0, 1) crosses between modes."""
    remove(chain.upper, chain.order, size, term)
    edge, scale, tau = border(target, chain, size - 1, term), chain.scales[term], chain.tau[0]
    current, low, high = unit_of(scale / tau, target.hyper_g), 0.0, 1.0
    level = log_gain(edge, scale) + chain.log_leaves[leaf_of(current)] + math.log(1 - rng.random())
    while high - low > 1e-15:
        unit = low + (high - low) * rng.random()
        proposal = tau * scale_at(unit, target.hyper_g)
        if log_gain(edge, proposal) + chain.log_leaves[leaf_of(unit)] > level:
            scale = proposal
            break
        low, high = (unit, high) if unit < current else (low, unit)
    join(chain, size - 1, term, edge, scale)


@inner
def _record(
    target: Posterior, chain: Chain, size: int, row: Array, rng: np.random.Generator
) -> None:
    upper, slopes = chain.upper, chain.data_column
    residual = residual_squares(upper, size, target.n)
    sigma = math.sqrt(residual / (2 * rng.standard_gamma((target.n - 1) / 2)))
    for position in range(size - 1, -1, -1):
        slopes[position] = upper[position, -1] + sigma * rng.standard_normal()
    solve(upper, size, slopes)
    for position in range(size):
        row[chain.order[position]] = slopes[position]
    row[-2], row[-1] = sigma, size if target.selects else chain.tau[0]


@compiled
def advance(
    target: Posterior, chain: Chain, guide: Array, thin: int, out: Array, rng: np.random.Generator
) -> None:
    """Fill the zeroed rows of `out` with the slopes, sigma, and tau or the model's size."""
    size = ZERO
    for included in chain.included:
        size += included
    for draw in range(len(out)):
        for _ in range(thin):
            move_together(target, chain, rng)
            for term in range(len(chain.scales)):
                if chain.included[term]:
                    _move_scale(target, chain, size, term, rng)
            if target.selects:
                size = move_model(target, chain, size, guide, rng)
        _record(target, chain, size, out[draw], rng)
