"""A Hamiltonian path of the probit factor model, through the loadings and every score at once.

Between its steps come the moves that only the prior can tell: factors rotate, and change label.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from adaptive_core.default_priors.latent.factor_state import inner, invert
from adaptive_core.default_priors.latent.hmc import compiled, inlined
from adaptive_core.default_priors.latent.probit_cells import gradient, log_likelihood
from adaptive_core.numerics.types import Array, IntArray

_STEPS, _PRIOR_MOVES = 16, 3
# Along an axis whose loadings have length s, a score's SD is about 0.12 + 0.88 / (1 + s²/4).
_LEAST_SD, _HALVING_SQUARE = 0.12, 4.0


class ProbitModel(NamedTuple):
    """A row's label sets the prior precision of its loadings.

    Label 0 is for the means, the next are the candidate factors, and those from `first_rung` on
    are the ladder's rungs. `log_weights[rows − 1, label]` is a label's prior weight in a state of
    so many rows: the odds of inclusion for a candidate, and any number for a rung. `shares` is
    the time that each rung should get, for each move off the ladder. `curvatures` is roughly the
    information in one answer to each item.
    """

    signs: Array
    masses: Array
    precisions: Array
    log_weights: Array
    first_rung: int
    shares: Array
    curvatures: Array


class Point(NamedTuple):
    loadings: Array
    scores: Array
    labels: IntArray
    log_likelihood: float


@compiled
def row_on_ladder(model: ProbitModel, labels: IntArray) -> int:
    """At most one row is. If none is, 0."""
    for row in range(len(labels)):
        if labels[row] >= model.first_rung:
            return row
    return 0


@inlined
def _squares(array: Array, row: int) -> float:
    total = 0.0
    for i in range(array.shape[1]):
        total += float(array[row, i]) ** 2
    return total


@compiled
def _relabel(model: ProbitModel, at: Point, rng: np.random.Generator) -> float:
    """Offer a row another label. Returns the change in its prior's exponent, as an energy."""
    precisions, labels, factors = model.precisions, at.labels, len(at.labels) - 1
    row = row_on_ladder(model, labels) or 1 + int(factors * rng.random())
    old, size, items = labels[row], _squares(at.loadings, row), at.loadings.shape[1]
    new, peak = old, -np.inf
    for label in range(1, len(precisions)):
        is_free = True
        for other in range(len(labels)):
            is_free &= other == row or labels[other] != label
        if is_free:
            weight = model.log_weights[factors, label] + items / 2 * math.log(precisions[label])
            weight -= precisions[label] * size / 2
            # A row on the ladder is always the one picked, and any other only once in `factors`.
            weight += math.log(factors) if label >= model.first_rung else 0.0
            if weight > peak - 30:
                weight -= math.log(rng.standard_exponential())
                if weight > peak:
                    new, peak = label, weight
    labels[row] = new
    return (precisions[new] - precisions[old]) * size / 2


@compiled
def _turn(array: Array, first: int, second: int, cosine: Any, sine: Any) -> None:
    for i in range(array.shape[1]):
        one, other = array[first, i], array[second, i]
        array[first, i], array[second, i] = cosine * one + sine * other, cosine * other - sine * one


@compiled
def _rotate(model: ProbitModel, at: Point, momenta: Point, rng: np.random.Generator) -> float:
    """Try to rotate two factors. Returns the change in the prior's energy."""
    factors = len(at.labels) - 1
    first = row_on_ladder(model, at.labels) or 1 + int(factors * rng.random())
    second = 1 + int(factors * rng.random())
    if first == second:
        return 0.0
    angle = rng.standard_normal() * rng.random() ** 2
    cosine, sine, growth = math.cos(angle), math.sin(angle), -_squares(at.loadings, first)
    for j in range(at.loadings.shape[1]):
        growth += (cosine * at.loadings[first, j] + sine * at.loadings[second, j]) ** 2
    heat = growth * (model.precisions[at.labels[first]] - model.precisions[at.labels[second]]) / 2
    if not heat < rng.standard_exponential():
        return 0.0
    for point in (at, momenta):
        _turn(point.loadings, first, second, cosine, sine)
        _turn(point.scores, first, second, float32(cosine), float32(sine))
    return heat


@compiled
def _move_priors(model: ProbitModel, at: Point, momenta: Point, rng: np.random.Generator) -> float:
    heat = 0.0
    for _ in range(_PRIOR_MOVES if len(at.labels) > 1 else 0):
        heat += _relabel(model, at, rng) if rng.random() < 0.4 else _rotate(model, at, momenta, rng)
    return heat


@compiled
def _score_scales(loadings: Array) -> Array:
    """Roughly the root of a person's posterior covariance, which turns with the factors."""
    precision = inner(loadings[1:], loadings[1:])
    for k in range(len(precision)):
        precision[k, k] += _HALVING_SQUARE
    scales = invert(precision)[0]
    for k in range(len(scales)):
        for other in range(len(scales)):
            scales[k, other] *= (1 - _LEAST_SD) * _HALVING_SQUARE
        scales[k, k] += _LEAST_SD
    return scales


@compiled
def _add_scores(to: Array, change: Array, scales: Array, time: float) -> None:
    for k in range(len(scales)):
        for other in range(len(scales)):
            weight = float32(time * scales[k, other])
            for i in range(to.shape[1]):
                to[k + 1, i] += weight * change[other + 1, i]


@compiled
def _add_loadings(to: Array, change: Array, model: ProbitModel, at: Point, time: float) -> None:
    for k in range(len(to)):
        precision = model.precisions[at.labels[k]]
        for j in range(to.shape[1]):
            to[k, j] += time * change[k, j] / math.sqrt(model.masses[j] + precision / 4)


@compiled
def _leapfrog(model: ProbitModel, at: Point, momenta: Point, forces: Point, step: float) -> None:
    """Every part is a shear, and they read the same backwards, so scales may follow the state."""
    _add_loadings(at.loadings, momenta.loadings, model, at, step / 2)
    scales = _score_scales(at.loadings)
    _add_scores(at.scores, momenta.scores, scales, step / 2)
    gradient(model.signs, at.loadings, at.scores, forces.loadings, forces.scores)
    for k in range(len(at.labels)):
        for j in range(len(model.masses)):
            forces.loadings[k, j] -= model.precisions[at.labels[k]] * at.loadings[k, j]
        for i in range(at.scores.shape[1]):
            forces.scores[k, i] -= at.scores[k, i]
    _add_loadings(momenta.loadings, forces.loadings, model, at, step)
    _add_scores(momenta.scores, forces.scores, scales, step)
    _add_scores(at.scores, momenta.scores, scales, step / 2)
    _add_loadings(at.loadings, momenta.loadings, model, at, step / 2)


@compiled
def _energy(model: ProbitModel, at: Point, momenta: Point) -> float:
    total = 0.0
    for k in range(len(at.labels)):
        total += model.precisions[at.labels[k]] * _squares(at.loadings, k) + _squares(at.scores, k)
        total += _squares(momenta.loadings, k) + _squares(momenta.scores, k)
    return total / 2 - at.log_likelihood


@compiled
def _copy(point: Point) -> Point:
    loadings, scores, labels, fit = point
    return Point(loadings.copy(), scores.copy(), labels.copy(), fit)


@compiled
def travel(
    model: ProbitModel, start: Point, step: float, rng: np.random.Generator
) -> tuple[Point, float]:
    """The end of a path, and the log of its Metropolis ratio."""
    at, momenta, forces = _copy(start), _copy(start), _copy(start)
    for k in range(len(at.labels)):
        for j in range(at.loadings.shape[1]):
            momenta.loadings[k, j] = rng.standard_normal()
        for i in range(at.scores.shape[1] if k else 0):
            momenta.scores[k, i] = rng.standard_normal()
    # The prior's moves keep the posterior by themselves, so the energy that they add is excused.
    allowed = _energy(model, at, momenta) + _move_priors(model, at, momenta, rng)
    step *= 0.7 + 0.6 * rng.random()
    for _ in range(int(_STEPS * (0.5 + rng.random()))):
        _leapfrog(model, at, momenta, forces, step)
        allowed += _move_priors(model, at, momenta, rng)
    fit = log_likelihood(model.signs, at.loadings, at.scores)
    end = Point(at.loadings, at.scores, at.labels, fit)
    log_ratio = allowed - _energy(model, end, momenta)
    return end, log_ratio if abs(log_ratio) < np.inf else -np.inf
