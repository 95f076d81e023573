"""One Gibbs sweep of the Gaussian factor model, with the included factors held fixed."""

import math

import numpy as np

from adaptive_core.default_priors.latent.factor_state import (
    MEAN_VARIANCE,
    NOISE_SCALE,
    NOISE_SHAPE,
    FactorState,
    inner,
    invert,
    score_precision,
)
from adaptive_core.default_priors.latent.hmc import compiled
from adaptive_core.numerics.triangular import draw_normal, factorize, solve, solve_transposed
from adaptive_core.numerics.types import Array


@compiled
def _draw_scores(state: FactorState, rng: np.random.Generator) -> Array:
    """(included factors + 1, people): the last row is ones, for the means."""
    weighted, precision = score_precision(state.loadings, state.included, state.noise)
    latent, count = state.latent, len(weighted)
    scores = np.zeros((count + 1, latent.shape[1]))
    covariance = invert(precision)[0]
    for k in range(count):
        for j in range(len(latent)):
            weight, mean = 0.0, state.means[j]
            for other in range(count):
                weight += covariance[k, other] * weighted[other, j]
            for i in range(latent.shape[1]):
                scores[k, i] += weight * (latent[j, i] - mean)
        # Everyone has the same covariance, so each column of its root is found once.
        root = np.zeros(count)
        root[k] = 1.0
        solve(precision, count, root)
        for i in range(latent.shape[1]):
            noise = rng.standard_normal()
            for other in range(k + 1):
                scores[other, i] += root[other] * noise
    for i in range(latent.shape[1]):
        scores[count, i] = 1.0
    return scores


@compiled
def _draw_latent(state: FactorState, scores: Array, rng: np.random.Generator) -> None:
    """The gaps, and then each item's noise variance."""
    values, latent, fitted, people = state.values, state.latent, state.fitted, scores.shape[1]
    for j in range(len(values)):
        mean, sd, row, squares = state.means[j], math.sqrt(state.noise[j]), 0, 0.0
        for i in range(people):
            fitted[j, i] = mean
        for k in range(len(state.included)):
            if state.included[k]:
                loading = state.loadings[k, j]
                for i in range(people):
                    fitted[j, i] += loading * scores[row, i]
                row += 1
        for i in range(people):
            if math.isnan(values[j, i]):
                latent[j, i] = fitted[j, i] + sd * rng.standard_normal()
            squares += (latent[j, i] - fitted[j, i]) ** 2
        state.noise[j] = (NOISE_SCALE + squares / 2) / rng.standard_gamma(NOISE_SHAPE + people / 2)


@compiled
def _draw_items(state: FactorState, scores: Array, rng: np.random.Generator) -> None:
    """Each item's loadings and mean."""
    gram, crossed, size = inner(scores, scores), inner(state.latent, scores), len(scores)
    precision, draw = np.zeros((size, size)), np.zeros(size)
    for j in range(len(state.means)):
        row = 0
        for a in range(size):
            draw[a] = crossed[j, a] / state.noise[j]
            for b in range(size):
                precision[a, b] = gram[a, b] / state.noise[j]
        for k in range(len(state.included)):
            if state.included[k]:
                precision[row, row] += 1 / state.variances[k]
                row += 1
        precision[row, row] += 1 / MEAN_VARIANCE
        factorize(precision)
        solve_transposed(precision, size, draw)
        draw_normal(precision, size, draw, rng)
        state.means[j], row = draw[row], 0
        for k in range(len(state.included)):
            if state.included[k]:
                state.loadings[k, j] = draw[row]
                row += 1


@compiled
def _shift_and_stretch(state: FactorState, scores: Array, rng: np.random.Generator) -> None:
    """Move each factor's origin and scale against the means and loadings: Gibbs alone creeps."""
    people, items, row = scores.shape[1], len(state.means), 0
    for k in range(len(state.included)):
        if not state.included[k]:
            continue
        total = squares = size = pull = 0.0
        for i in range(people):
            total += scores[row, i]
            squares += scores[row, i] ** 2
        for j in range(items):
            size += state.loadings[k, j] ** 2
            pull += state.loadings[k, j] * state.means[j] / MEAN_VARIANCE
        precision = people + size / MEAN_VARIANCE
        shift = (pull - total) / precision + rng.standard_normal() / math.sqrt(precision)
        squares += 2 * shift * total + people * shift**2
        log_stretch = 1.5 * rng.standard_normal() / math.sqrt(people + items)
        growth = math.exp(2 * log_stretch)
        gain = (people - items) * log_stretch - squares * (growth - 1) / 2
        gain -= size / state.variances[k] * (1 / growth - 1) / 2
        shrink = 1 / math.sqrt(growth) if gain > -rng.standard_exponential() else 1.0
        for j in range(items):
            state.means[j] -= shift * state.loadings[k, j]
            state.loadings[k, j] *= shrink
        row += 1


@compiled
def gibbs_sweep(state: FactorState, rng: np.random.Generator) -> None:
    scores = _draw_scores(state, rng)
    _draw_latent(state, scores, rng)
    _draw_items(state, scores, rng)
    _shift_and_stretch(state, scores, rng)
