"""Moves of all the scales at once, along directions that single updates would only creep in."""

import math

import numpy as np

from adaptive_core.default_priors.linear.compiled import inner
from adaptive_core.default_priors.linear.marginal import Chain, Posterior, refactor
from adaptive_core.default_priors.linear.priors import LEAVES
from adaptive_core.default_priors.linear.scales import (
    draw_tree,
    leaf_of,
    log_scale_density,
    matching_unit,
    scale_at,
    unit_of,
)
from adaptive_core.numerics.types import Array

_STRETCHES, _REGROWTHS, _TAU_STEPS = 4, 2, 4


@inner
def _log_prior(target: Posterior, chain: Chain, scales: Array, tau: float) -> float:
    """The log prior of the logs of `scales` and `tau`."""
    total = log_scale_density(tau, False)
    for term in range(len(scales)):
        if chain.included[term]:
            total += log_scale_density(scales[term] / tau, target.hyper_g)
            if target.concentration > 0:
                total += chain.log_leaves[leaf_of(unit_of(scales[term] / tau, False))]
    return total


@inner
def _regrow(
    target: Posterior, chain: Chain, scales: Array, log_leaves: Array, rng: np.random.Generator
) -> float:
    """Propose a tree from its prior, the scales at their old quantiles of it, and return tau.

    Tau makes up for the change in the last leaf, so the large scales that the data pin down stay.
    """
    draw_tree(scales[:0], 1.0, target.concentration, log_leaves, rng)
    tau = chain.tau[0] * math.exp(chain.log_leaves[-1] - log_leaves[-1])
    for term in range(len(scales)):
        unit = unit_of(chain.scales[term] / chain.tau[0], False)
        scales[term] = tau * scale_at(matching_unit(unit, chain.log_leaves, log_leaves), False)
    return tau


@inner
def move_together(target: Posterior, chain: Chain, rng: np.random.Generator) -> None:
    """Stretch the scales and regrow their tree; then move tau and the tree beneath them."""
    scales, log_leaves = np.zeros(len(chain.scales)), np.zeros(LEAVES)
    current, accepted = refactor(target, chain, chain.scales), True
    # Keeping on until a rejection, and then turning round, goes further than a random walk.
    direction = 1.0 if rng.random() < 0.5 else -1.0
    for move in range(_STRETCHES + (_REGROWTHS if target.concentration > 0 else 0)):
        if move < _STRETCHES:
            ratio = math.exp(direction * 0.15 * 8 ** rng.random())
            tau = chain.tau[0] * (1.0 if target.selects else ratio)
            for term in range(len(scales)):
                scales[term] = chain.scales[term] * ratio
            log_ratio = _log_prior(target, chain, scales, tau)
            log_ratio -= _log_prior(target, chain, chain.scales, chain.tau[0])
        else:
            tau = _regrow(target, chain, scales, log_leaves, rng)
            log_ratio = log_scale_density(tau, False) - log_scale_density(chain.tau[0], False)
        proposed = refactor(target, chain, scales)
        accepted = math.log(1 - rng.random()) < log_ratio + proposed - current
        if not accepted:
            direction = -direction
            continue
        chain.tau[0], current = tau, proposed
        for term in range(len(scales)):
            chain.scales[term] = scales[term]
        for leaf in range(LEAVES if move >= _STRETCHES else 0):
            chain.log_leaves[leaf] = log_leaves[leaf]
    if not accepted:
        refactor(target, chain, chain.scales)
    if not target.selects:
        _move_tau(target, chain, rng)
    if target.concentration > 0:
        draw_tree(chain.scales, chain.tau[0], target.concentration, chain.log_leaves, rng)


@inner
def _move_tau(target: Posterior, chain: Chain, rng: np.random.Generator) -> None:
    current = _log_prior(target, chain, chain.scales, chain.tau[0])
    for _ in range(_TAU_STEPS):
        tau = chain.tau[0] * math.exp(3 * rng.standard_normal() / math.sqrt(len(chain.scales)))
        proposed = _log_prior(target, chain, chain.scales, tau)
        if math.log(1 - rng.random()) < proposed - current:
            chain.tau[0], current = tau, proposed
