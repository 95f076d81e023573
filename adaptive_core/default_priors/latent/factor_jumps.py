"""Moves that switch Gaussian factors on and off, with every score integrated out.

A birth takes a column of loadings out of the noise variances, along the direction that the other
factors explain worst, and may then reflect it among the other columns. A death undoes this, so it
first reflects the weakest combination of columns into the one that goes.
"""

import math

import numpy as np

from adaptive_core.default_priors.latent.factor_state import (
    NOISE_SCALE,
    NOISE_SHAPE,
    FactorState,
    inner,
    invert,
    score_precision,
)
from adaptive_core.default_priors.latent.hmc import compiled
from adaptive_core.numerics.types import Array

_POWER_STEPS = 8


@compiled
def _log_prior(state: FactorState, loadings: Array, included: Array, noise: Array) -> float:
    total = 0.0
    for j in range(len(noise)):
        total -= (NOISE_SHAPE + 1) * math.log(noise[j]) + NOISE_SCALE / noise[j]
        for k in range(len(included)):
            total -= included[k] * loadings[k, j] ** 2 / state.variances[k] / 2
    for k in range(len(included)):
        constant = len(noise) * math.log(2 * math.pi * state.variances[k]) / 2
        total += included[k] * (state.log_odds[k] - constant)
    return total


@compiled
def _log_posterior(
    state: FactorState, covariance: Array, loadings: Array, included: Array, noise: Array
) -> float:
    """`covariance` is that of the responses about the means."""
    weighted, precision = score_precision(loadings, included, noise)
    inverse, deviance = invert(precision)
    explained = inner(inner(inner(weighted, covariance), weighted), inverse)
    for k in range(len(explained)):
        deviance -= explained[k, k]
    for j in range(len(noise)):
        deviance += math.log(noise[j]) + covariance[j, j] / noise[j]
    return _log_prior(state, loadings, included, noise) - state.latent.shape[1] * deviance / 2


@compiled
def _worst_direction(covariance: Array, loadings: Array, included: Array, noise: Array) -> Array:
    """The leading direction of the covariance left unexplained, in units of the noise's SD."""
    items, left, vector = len(noise), np.zeros(covariance.shape), np.zeros((1, len(noise)))
    for j in range(items):
        vector[0, j] = math.cos(j * j)
        for other in range(j):
            value = covariance[j, other]
            for k in range(len(included)):
                value -= loadings[k, j] * loadings[k, other]
            left[j, other] = left[other, j] = value / math.sqrt(noise[j] * noise[other])
    shift = math.sqrt(inner(left.reshape(1, -1), left.reshape(1, -1))[0, 0]) / 3 + 1e-9
    for j in range(items):
        left[j, j] = shift
    size = 1.0
    for _ in range(_POWER_STEPS):
        vector = inner(vector, left)
        size = math.sqrt(inner(vector, vector)[0, 0]) + 1e-300
        for j in range(items):
            vector[0, j] /= size
    for j in range(items):
        vector[0, j] *= math.sqrt(size)
    return vector


@compiled
def _weakest_combination(loadings: Array, included: Array, noise: Array) -> Array:
    """The unit combination of the included columns that explains least, by inverse iteration."""
    precision = score_precision(loadings, included, noise)[1]
    vector = np.zeros((1, len(precision)))
    for k in range(len(precision)):
        vector[0, k] = 1.0
        precision[k, k] -= 1 - 1e-6
    inverse = invert(precision)[0]
    for _ in range(_POWER_STEPS):
        vector = inner(vector, inverse)
    return _unit(vector)


@compiled
def _unit(vector: Array) -> Array:
    size = math.sqrt(inner(vector, vector)[0, 0])
    for k in range(vector.shape[1]):
        vector[0, k] /= size
    return vector


@compiled
def _draw_along(axis: Array, spread: float, rng: np.random.Generator) -> Array:
    """A draw from N(0, axis·axisᵀ + spread²·I), as a row."""
    draw, along = np.zeros(axis.shape), rng.standard_normal()
    for k in range(axis.shape[1]):
        draw[0, k] = along * axis[0, k] + spread * rng.standard_normal()
    return draw


@compiled
def _log_density_along(axis: Array, spread: float, point: Array, direction: bool) -> float:
    """The density of `_draw_along`, or that of its `direction` relative to a uniform one."""
    size, length = axis.shape[1], inner(axis, axis)[0, 0] + spread**2
    quadratic = (inner(point, point)[0, 0] - inner(axis, point)[0, 0] ** 2 / length) / spread**2
    log_determinant = 2 * (size - 1) * math.log(spread) + math.log(length)
    kernel = size * math.log(quadratic) if direction else quadratic + size * math.log(2 * math.pi)
    return -(log_determinant + kernel) / 2


@compiled
def _reflect(loadings: Array, included: Array, first: Array, second: Array) -> None:
    """Reflect the included columns so that the unit combinations `first` and `second` swap."""
    gap = 1 - inner(first, second)[0, 0]
    if gap < 1e-12:
        return
    for j in range(loadings.shape[1]):
        along = 0.0
        for apply in (False, True):
            row = 0
            for k in range(len(included)):
                if included[k]:
                    normal = first[0, row] - second[0, row]
                    if apply:
                        loadings[k, j] -= along * normal / gap
                    else:
                        along += loadings[k, j] * normal
                    row += 1


@compiled
def _flip(state: FactorState, covariance: Array, k: int, rng: np.random.Generator) -> None:
    """Propose the birth of factor k, or its death."""
    items, root_people = len(state.noise), math.sqrt(state.latent.shape[1])
    loadings, included, noise = state.loadings.copy(), state.included.copy(), state.noise.copy()
    birth = not included[k]
    included[k] = 1.0
    count = place = 0
    for other in range(len(included)):
        count += int(included[other])
        place += int(included[other]) * (other < k)
    own, column = np.zeros((1, count)), np.zeros((1, items))
    own[0, place] = 1.0
    # The kind of move is drawn without a look at the state, so it cancels from the ratio.
    reflects, guided = rng.random() < 0.6, rng.random() < 0.7
    spread = math.exp(1.6 * rng.random()) / root_people
    aim = 0.5 / root_people + 0.3 * rng.random() ** 3
    scatter = 3 * state.variances[k] ** 0.5 if state.variances[k] < 1 else 30.0
    # `ratio` is the log of the death's proposal density over the birth's.
    ratio = 0.0
    if reflects and not birth:
        weakest = _weakest_combination(loadings, included, noise)
        chosen = _unit(_draw_along(weakest, aim, rng))
        ratio += _log_density_along(weakest, aim, chosen, True)
        ratio -= _log_density_along(own, scatter, chosen, True)
        _reflect(loadings, included, own, chosen)
    if not birth:
        included[k] = 0.0
        for j in range(items):
            noise[j] += loadings[k, j] ** 2
            column[0, j], loadings[k, j] = loadings[k, j] / math.sqrt(noise[j]), 0.0
    axis = _worst_direction(covariance, loadings, included, noise)
    if not guided:
        # One item may load heavily without adding to any covariance.
        axis = np.zeros((1, items))
        axis[0, int(items * rng.random())] = 0.4
    if birth:
        column = _draw_along(axis, spread, rng)
    ratio -= _log_density_along(axis, spread, column, False)
    for j in range(items):
        ratio += math.log(noise[j]) / 2
        if birth:
            if abs(column[0, j]) >= 1:
                return
            loadings[k, j] = column[0, j] * math.sqrt(noise[j])
            noise[j] -= loadings[k, j] ** 2
    if reflects and birth:
        chosen = _unit(_draw_along(own, scatter, rng))
        _reflect(loadings, included, own, chosen)
        ratio += _log_density_along(
            _weakest_combination(loadings, included, noise), aim, chosen, True
        )
        ratio -= _log_density_along(own, scatter, chosen, True)
    gain = _log_posterior(state, covariance, loadings, included, noise)
    gain -= _log_posterior(state, covariance, state.loadings, state.included, state.noise)
    if gain + (ratio if birth else -ratio) > -rng.standard_exponential():
        _adopt(state, loadings, included, noise)


@compiled
def _adopt(state: FactorState, loadings: Array, included: Array, noise: Array) -> None:
    for k in range(len(included)):
        state.included[k] = included[k]
        for j in range(len(noise)):
            state.loadings[k, j], state.noise[j] = loadings[k, j], noise[j]


@compiled
def _exchange(state: FactorState, first: int, second: int, rng: np.random.Generator) -> None:
    """Rotate two included factors, or pass one to an empty place. Only the prior can tell."""
    loadings, included = state.loadings.copy(), state.included.copy()
    cosine, sine = 0.0, 1.0
    if included[first] and included[second]:
        angle = math.pi * rng.standard_normal() * rng.random() ** 2
        cosine, sine = math.cos(angle), math.sin(angle)
    included[first], included[second] = included[second], included[first]
    for j in range(len(state.noise)):
        one, other = loadings[first, j], loadings[second, j]
        loadings[first, j], loadings[second, j] = (
            cosine * one + sine * other,
            cosine * other - sine * one,
        )
    gain = _log_prior(state, loadings, included, state.noise)
    gain -= _log_prior(state, state.loadings, state.included, state.noise)
    if gain > -rng.standard_exponential():
        _adopt(state, loadings, included, state.noise)


@compiled
def change_factors(state: FactorState, rng: np.random.Generator) -> None:
    """As many births or deaths, and as many exchanges, as there are candidate factors."""
    centred, factors = state.latent.copy(), len(state.included)
    root_people = math.sqrt(centred.shape[1])
    for j in range(len(centred)):
        for i in range(centred.shape[1]):
            centred[j, i] = (centred[j, i] - state.means[j]) / root_people
    covariance = inner(centred, centred)
    for k in range(factors):
        _flip(state, covariance, k, rng)
        other = int(factors * rng.random())
        if other != k and state.included[k] + state.included[other]:
            _exchange(state, k, other, rng)
