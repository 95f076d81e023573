"""Add, drop and swap the terms of the directional g-prior's model."""

import math

import numpy as np

from adaptive_core.default_priors.linear.cholesky import append, remove
from adaptive_core.default_priors.linear.compiled import inner
from adaptive_core.default_priors.linear.marginal import Chain, Posterior, border, join, log_gain
from adaptive_core.default_priors.linear.scales import scale_at
from adaptive_core.numerics.model_space import MOVES_PER_PREDICTOR, NO_PREDICTOR, propose_move
from adaptive_core.numerics.triangular import solve_transposed
from adaptive_core.numerics.types import Array

# A term with less than this share of its variance unexplained by a model cannot join it.
_COLLINEAR = 1e-8


@inner
def _unexplained(target: Posterior, chain: Chain, size: int, term: int) -> float:
    """The factor by which `term` would change the determinant of C."""
    for row in range(size):
        chain.data_column[row] = target.correlation[term, chain.prior_order[row]]
    return 1 - solve_transposed(chain.prior_upper, size, chain.data_column)


@inner
def _log_odds_of_joining(
    target: Posterior, chain: Chain, size: int, term: int, scale: float
) -> float:
    if term == NO_PREDICTOR:
        return 0.0
    unexplained = _unexplained(target, chain, size, term)
    if unexplained < _COLLINEAR or size + 1 > target.n - 2:
        return -math.inf
    log_prior_odds = target.log_model_prior[size + 1] - target.log_model_prior[size]
    gain = log_gain(border(target, chain, size, term), scale)
    return log_prior_odds + 0.5 * math.log(unexplained) + gain


@inner
def _include(target: Posterior, chain: Chain, size: int, term: int, scale: float) -> None:
    """Put `term` in a model of `size` terms."""
    pivot = max(_unexplained(target, chain, size, term), _COLLINEAR)
    append(chain.prior_upper, chain.prior_order, size, term, chain.data_column, pivot, 0.0)
    join(chain, size, term, border(target, chain, size, term), scale)
    chain.included[term] = True


@inner
def move_model(
    target: Posterior, chain: Chain, size: int, guide: Array, rng: np.random.Generator
) -> int:
    """Births draw their scale from the prior, and a swap hands the scale on. Returns the size."""
    for move in range(MOVES_PER_PREDICTOR * len(chain.scales)):
        first, second, hastings = propose_move(move, chain.included, guide, target.partners, rng)
        if first == NO_PREDICTOR:
            continue
        leaving, joining = (first, second) if chain.included[first] else (second, first)
        if leaving == NO_PREDICTOR:
            scale = scale_at(rng.random(), target.hyper_g)
        else:
            scale = chain.scales[leaving]
            remove(chain.upper, chain.order, size, leaving)
            remove(chain.prior_upper, chain.prior_order, size, leaving)
            chain.included[leaving] = False
            size -= 1
        log_ratio = hastings + _log_odds_of_joining(target, chain, size, joining, scale)
        log_ratio -= _log_odds_of_joining(target, chain, size, leaving, scale)
        winner = joining if math.log(1 - rng.random()) < log_ratio else leaving
        if winner != NO_PREDICTOR:
            _include(target, chain, size, winner, scale)
            size += 1
    return size
