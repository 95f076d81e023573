"""Where a chain stands, and how probable that is."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive_core.default_priors.selection.kernels import Quadratic, dot
from adaptive_core.default_priors.selection.target import (
    Rules,
    delta_at,
    integrate,
    log_position_prior,
    log_reference,
    remainder,
)
from adaptive_core.numerics.compiling import compiled
from adaptive_core.numerics.triangular import draw_normal
from adaptive_core.numerics.types import Array, IntArray


class Problem(NamedTuple):
    """What is fixed in a run. `x` is (terms, rows), the intercept first.

    A fresh imaginary sample draws its number of events from `event_count_cumulative`, and
    `log_fresh_sample` is the log probability of any one sample with that number.
    """

    x: Array
    y: Array
    owners: IntArray
    scores: Array
    gram: Array
    log_model_prior: Array
    partners: Array
    event_count_cumulative: Array
    log_fresh_sample: Array


class Model(NamedTuple):
    """A subset of predictors, with the quadratics of its likelihood and of its prior."""

    included: NDArray[np.bool_]
    terms: IntArray
    real: Quadratic
    anchor: Quadratic


class State(NamedTuple):
    """`position` fixes δ, and `score` is what moves are accepted on."""

    model: Model
    imaginary: Array
    position: float
    theta: Array
    score: float


@compiled
def accepts(log_ratio: float, rng: np.random.Generator) -> bool:
    return math.log(rng.random()) < log_ratio


@compiled
def scored(
    rules: Rules,
    problem: Problem,
    model: Model,
    imaginary: Array,
    position: float,
    theta: Array,
    rng: np.random.Generator,
) -> State:
    """The state with these parts. An empty `theta` is drawn from its normal conditional.

    The score is then the marginal likelihood times the priors, times the remainder at `theta`
    of any Laplace approximation that only proposes.
    """
    delta = delta_at(rules, position, len(model.terms))
    score, factor, whitened = integrate(rules, model.real, model.anchor, delta)
    score += log_position_prior(position) + log_reference(rules, dot(imaginary, imaginary), delta)
    if not len(theta):
        theta = whitened
        draw_normal(factor, len(theta), theta, rng)
    if rules.power_likelihood:
        score += remainder(problem.x, model.terms, imaginary, model.anchor, theta) / delta
    if rules.corrected:
        score += remainder(problem.x, model.terms, problem.y, model.real, theta)
    return State(model, imaginary, position, theta, score)
