"""Priors over subsets of predictors, and Metropolis moves between subsets.

A sweep tries `MOVES_PER_PREDICTOR` moves for each predictor: a flip, and a swap with a
correlated partner. A guide learned in warm-up discards most hopeless moves before anything
is computed for them. That is delayed acceptance, so the target stays exact.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln

from adaptive_core.numerics.compiling import cached_njit
from adaptive_core.numerics.types import Array, IntArray

MOVES_PER_PREDICTOR = 2
NO_PREDICTOR = -1

# The guide's odds stop at this or the number of predictors, whichever is larger, so that every
# sweep still tries about one long shot.
_GUIDE_ODDS_BOUND = 20
# Skipping some moves stops a fixed order of certain flips from cycling.
_TRY_RATE = 0.9


def log_model_prior(n_predictors: int, *, uniform: bool = False) -> Array:
    """The log prior probability of one model of each size: beta-binomial(1, 1), or uniform."""
    sizes = np.arange(n_predictors + 1)
    if uniform:
        return np.full(len(sizes), -n_predictors * math.log(2))
    return betaln(sizes + 1, n_predictors - sizes + 1)


def swap_partners(x: Array, owners: IntArray) -> Array:
    """Row j: cumulative probabilities of j's partner in a swap, favouring correlated ones.

    `owners` numbers the predictor of each column of `x`, from zero.
    """
    membership = np.equal.outer(owners, np.arange(owners.max(initial=-1) + 1))
    centred = x - x.mean(axis=0)
    unit = centred / np.linalg.norm(centred, axis=0)
    weights = membership.T @ (unit.T @ unit) ** 4 @ membership
    np.fill_diagonal(weights, 0.0)
    cumulative = np.cumsum(weights + 1e-9, axis=1)
    return np.ascontiguousarray(cumulative / cumulative[:, -1:])


@cached_njit()
def draw_index(cumulative: Array, rng: np.random.Generator) -> int:
    """A draw from the discrete distribution with these cumulative probabilities."""
    target, low, high = rng.random(), 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        if cumulative[middle] > target:
            high = middle
        else:
            low = middle + 1
    return low


@cached_njit()
def propose_move(
    move: int, included: NDArray[np.bool_], guide: Array, partners: Array, rng: np.random.Generator
) -> tuple[int, int, float]:
    """The predictors to toggle in move number `move` of a sweep, and the log Hastings term.

    The first is `NO_PREDICTOR` if the move is skipped, and the second unless it is a swap.
    """
    first, second = move // MOVES_PER_PREDICTOR, NO_PREDICTOR
    gain = -guide[first] if included[first] else guide[first]
    if move % MOVES_PER_PREDICTOR:
        second = draw_index(partners[first], rng)
        if included[first] == included[second]:
            return NO_PREDICTOR, NO_PREDICTOR, 0.0
        gain += -guide[second] if included[second] else guide[second]
    if rng.random() > _TRY_RATE * math.exp(min(gain, 0.0)):
        return NO_PREDICTOR, NO_PREDICTOR, 0.0
    return first, second, -gain


@cached_njit()
def toggle(included: NDArray[np.bool_], first: int, second: int) -> None:
    """Make a proposed move in place. A second call undoes it."""
    included[first] = not included[first]
    if second != NO_PREDICTOR:
        included[second] = not included[second]


def guide_from(included: NDArray[np.bool_]) -> Array:
    """Bounded log odds of inclusion from warm-up draws (draws, predictors). Zeros guide nothing."""
    visits = included.sum(axis=0)
    log_odds = np.log((visits + 1) / (len(included) - visits + 1))
    bound = math.log(max(_GUIDE_ODDS_BOUND, included.shape[1]))
    return np.clip(log_odds, -bound, bound)


def visited_models(included: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], Array]:
    """The distinct rows of (draws, predictors), most visited first, and their shares."""
    packed = np.ascontiguousarray(np.packbits(included, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return included[first[order]], counts[order] / len(included)
