"""A chain of the probit factor model, whose factors come and go by way of a ladder.

No single jump can add a sizeable factor. Latent responses drawn under k factors show no sign of
another, and neither do fresh scores. So a factor is born too small to matter, and its prior
variance climbs a ladder of rungs, up or down at random, while its loadings and scores keep pace.
From the ladder it either dies or takes the place of a candidate (simulated tempering). A candidate
whose prior keeps it slight is also born, and dies, in one jump.

Only states with no factor on the ladder are kept, and those have the exact posterior whatever the
rungs' weights are. Warm-up sets the weights so that the chain neither shuns a rung nor stays on it.
"""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np
from numpy import float32
from scipy.special import logit, ndtr, ndtri

from adaptive_core import progress
from adaptive_core.default_priors.latent.factor_state import MEAN_VARIANCE
from adaptive_core.default_priors.latent.hmc import compiled
from adaptive_core.default_priors.latent.probit_cells import gradient, log_likelihood, probit_slope
from adaptive_core.default_priors.latent.probit_path import (
    Point,
    ProbitModel,
    row_on_ladder,
    travel,
)
from adaptive_core.numerics.types import Array

_VECTOR_WIDTH = 32
_RETURNS_A_DRAW, _MOVES_A_CALL, _MOST_CALLS = 5, 20, 100
_PATH_SHARE, _TARGET_ACCEPTANCE = 0.6, 0.75
# Moves on the way to one more factor, or to one fewer, for each move off the ladder.
_LADDER_TIME = 4.0
_FIRST_GAIN, _LAST_GAIN = 0.5, 0.005


def _model(values: Array, variances: Array, inclusions: Array) -> ProbitModel:
    people, items = values.shape
    # People with no answers change nothing, and fill out the last vector.
    signs = np.pad(np.nan_to_num(2 * values.T - 1), [(0, 0), (0, -people % _VECTOR_WIDTH)])
    answers = np.abs(signs).sum(axis=1)
    cuts = ndtri(((signs > 0).sum(axis=1) + 0.5) / (answers + 1))
    information = answers * probit_slope(cuts) * probit_slope(-cuts)
    # On the lowest rung a factor moves the log-likelihood by about 1, and neighbours overlap.
    lowest = min(4 / information.sum(), variances.min(), 0.1)
    rungs = np.exp(np.arange(np.log(lowest), np.log(0.7), 2 / np.sqrt(items)))
    # The high rungs are little different from a candidate's place, and need less time.
    shares = 1 / (1 + rungs * np.sqrt(information.mean()) / 2)
    shares *= _LADDER_TIME / shares.sum()
    weights = np.r_[0, logit(inclusions), np.log(shares)]
    return ProbitModel(
        signs=np.ascontiguousarray(signs, float32),
        masses=information / 12 + 1,
        precisions=1 / np.r_[MEAN_VARIANCE, variances, rungs],
        log_weights=np.tile(weights, (len(variances) + 1, 1)),
        first_rung=len(variances) + 1,
        shares=shares,
        curvatures=0.7 * information / people,
    )


def _start(model: ProbitModel, rng: np.random.Generator) -> Point:
    """Any number of factors, from none to all, is equally likely."""
    rows, (items, people) = 1 + rng.integers(model.first_rung), model.signs.shape
    loadings = rng.normal(0, 0.3, (rows, items)) / model.precisions[:rows, None].clip(1) ** 0.5
    scores = rng.standard_normal((rows, people), float32)
    scores[0] = 1
    return Point(loadings, scores, np.arange(rows), log_likelihood(model.signs, loadings, scores))


def _slight_candidates(model: ProbitModel) -> list[int]:
    """The labels of candidates whose prior is so narrow that they need no ladder."""
    effect = model.curvatures.sum() * math.sqrt(model.signs.shape[1])
    return [label for label in range(1, model.first_rung) if effect < 6 * model.precisions[label]]


@compiled
def _with_last(model: ProbitModel, at: Point, label: int, rng: np.random.Generator) -> Point:
    """A copy whose last row has `label`. If none had it, its loadings come from their prior."""
    rows, (items, people) = len(at.labels), model.signs.shape
    found = rows
    for row in range(rows):
        found = row if at.labels[row] == label else found
    size, sd = rows + (found == rows), model.precisions[label] ** -0.5
    loadings, scores = np.zeros((size, items)), np.zeros((size, people), float32)
    labels = np.full(size, label)
    for row in range(size):
        old = found if row == size - 1 else row + (found <= row)
        for j in range(items):
            loadings[row, j] = at.loadings[old, j] if old < rows else sd * rng.standard_normal()
        if old < rows:
            labels[row] = at.labels[old]
            for i in range(people):
                scores[row, i] = at.scores[old, i]
    return Point(loadings, scores, labels, at.log_likelihood)


@compiled
def _flip(model: ProbitModel, at: Point, label: int, rng: np.random.Generator) -> Point:
    """Try the death of the factor with `label`, or its birth with scores near their posterior."""
    loadings, scores, labels, _ = _with_last(model, at, label, rng)
    is_birth, last = len(labels) > len(at.labels), len(labels) - 1
    own, pulls, precision = scores[last].copy(), scores.copy(), 1.0
    scores[last] = 0
    gradient(model.signs, loadings, scores, loadings.copy(), pulls)
    for j in range(len(model.curvatures)):
        precision += model.curvatures[j] * loadings[last, j] ** 2
    # The birth's log ratio, but for the likelihood.
    log_ratio = model.log_weights[last, label] - len(own) * math.log(precision) / 2
    for i in range(len(own)):
        centre = pulls[last, i] / precision
        scores[last, i] = centre + rng.standard_normal() / precision**0.5 if is_birth else own[i]
        log_ratio += (precision * (scores[last, i] - centre) ** 2 - scores[last, i] ** 2) / 2
    if not is_birth:
        loadings, scores, labels = loadings[:last], scores[:last], labels[:last]
        log_ratio = -log_ratio
    fit = log_likelihood(model.signs, loadings, scores)
    if log_ratio + fit - at.log_likelihood > -rng.standard_exponential():
        return Point(loadings, scores, labels, fit)
    return at


@compiled
def _climb(
    model: ProbitModel, at: Point, step: float, most: int, rng: np.random.Generator
) -> tuple[Point, float]:
    """Reversible moves, until no factor is on the ladder or `most` are made.

    Also returns by how much the paths' acceptance beat its target.
    """
    surplus, lowest = 0.0, model.first_rung
    for _ in range(most):
        climber = row_on_ladder(model, at.labels)
        if rng.random() < _PATH_SHARE:
            end, log_ratio = travel(model, at, step, rng)
            surplus += math.exp(min(log_ratio, 0.0)) - _TARGET_ACCEPTANCE
            at = end if log_ratio > -rng.standard_exponential() else at
        elif at.labels[climber] == lowest if climber else len(at.labels) < lowest:
            at = _flip(model, at, lowest, rng)
        if not row_on_ladder(model, at.labels):
            break
    return at, surplus


def _reweigh(model: ProbitModel, at: Point, gain: float) -> None:
    """Lower the rung that the chain is on; or, off the ladder, raise those on either side."""
    rungs, factors = model.log_weights[:, model.first_rung :], len(at.labels) - 1
    # Falls and rises balance when each rung has its share. The seldom visited fall furthest.
    falls = gain * np.minimum(model.shares.mean() / model.shares, 3)
    if (rung := at.labels.max() - model.first_rung) >= 0:
        rungs[factors, rung] -= falls[rung]
    else:
        near = rungs[factors : factors + 2]
        # The ceiling spares the chain the way to a number of factors that the data rule out.
        near[:] = np.minimum(near + falls * model.shares, np.log(2 * model.shares))


def _warm_up(
    model: ProbitModel, at: Point, step: float, gain: float, rng: np.random.Generator
) -> tuple[Point, float]:
    """Tune until no factor is on the ladder, pushing harder the longer that takes."""
    for taken in count():
        progress.report()
        at, surplus = _climb(model, at, step, 1, rng)
        step *= math.exp(surplus * gain / 2)
        _reweigh(model, at, gain * (1 + taken / 300))
        if not row_on_ladder(model, at.labels):
            break
    return at, step


def _next_return(model: ProbitModel, start: Point, step: float, rng: np.random.Generator) -> Point:
    """Rejecting a climb that lasts too long keeps the posterior, as its reverse lasts as long."""
    at = start
    for _ in range(_MOST_CALLS):
        progress.report()
        at = _climb(model, at, step, _MOVES_A_CALL, rng)[0]
        if not row_on_ladder(model, at.labels):
            return at
    return start


def probit_chain(
    values: Array, variances: Array, inclusions: Array, warmup: int, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Endless draws, as `gaussian_chain` gives them. The first `warmup` tune the chain."""
    model = _model(values, variances, inclusions)
    at, step, (people, items) = _start(model, rng), 0.1, values.shape
    slight = _slight_candidates(model)
    for index in count():
        for _ in range(_RETURNS_A_DRAW):
            for label in slight:
                at = _flip(model, at, label, rng)
            if index < warmup:
                gain = _FIRST_GAIN * (_LAST_GAIN / _FIRST_GAIN) ** (index / warmup)
                at, step = _warm_up(model, at, step, gain, rng)
            else:
                at = _next_return(model, at, step, rng)
        loadings = np.zeros((model.first_rung, items))
        loadings[at.labels] = at.loadings
        state = np.r_[len(at.labels) - 1, loadings[0], np.ones(items), loadings[1:].ravel()]
        yield state, ndtr(at.scores[:, :people].T @ at.loadings)
