"""LPEP's moves for separated data, whose posterior reaches far along a ray where Gibbs steps crawl.

They use the exact likelihood, with the Pólya-Gamma variables integrated out.
"""

import math

import numpy as np

from adaptive_core.default_priors.selection.kernels import (
    likelihood_at,
    log_odds,
    moved,
    squared_distance,
)
from adaptive_core.default_priors.selection.state import Model, State, accepts
from adaptive_core.default_priors.selection.target import (
    FIXED,
    Rules,
    delta_at,
    log_position_prior,
)
from adaptive_core.numerics.compiling import compiled
from adaptive_core.numerics.types import Array

_STRETCHES = 3


@compiled
def _log_density(
    rules: Rules, x: Array, y: Array, model: Model, theta: Array, position: float
) -> float:
    delta = delta_at(rules, position, len(theta))
    prior = -(squared_distance(theta, model.anchor) / delta + len(theta) * math.log(delta)) / 2
    likelihood = likelihood_at(log_odds(x, model.terms, theta), y)[0]
    return likelihood + prior + log_position_prior(position)


@compiled
def travel(rules: Rules, x: Array, y: Array, state: State, rng: np.random.Generator) -> State:
    """Tilt each coefficient, then stretch them all, with δ or without."""
    theta, position, (_, terms, _, anchor) = state.theta, state.position, state.model
    size = len(terms)
    current = _log_density(rules, x, y, state.model, theta, position)
    for turn in range(1, size + _STRETCHES):
        delta, trial_position, factor = delta_at(rules, position, size), position, 1.0
        if turn >= size and rules.delta_prior != FIXED and rng.random() < 0.5:
            trial_position += rng.standard_normal()
            factor = math.sqrt(delta_at(rules, trial_position, size) / delta)
        elif turn >= size:
            factor = math.exp(rng.standard_normal() / math.sqrt(size))
        trial = moved(anchor.centre, moved(theta, anchor.centre, -1.0), factor)
        if turn < size:
            # Tilting about a row's value leaves alone all who share it, as in a category.
            step = rng.standard_normal() * math.sqrt(delta / anchor.curvature[turn, turn])
            trial[turn] += step
            trial[0] -= step * x[terms[turn], int(rng.random() * len(y))]
        proposed = _log_density(rules, x, y, state.model, trial, trial_position)
        if accepts(proposed - current + size * math.log(factor), rng):
            theta, position, current = trial, trial_position, proposed
    return State(state.model, state.imaginary, position, theta, math.nan)
