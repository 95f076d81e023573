"""One sweep of the sampler: the model, δ, the imaginary outcomes and the coefficients.

Every move draws the coefficients afresh from their normal conditional, so it is accepted on
the marginal likelihood, times the remainder of any Laplace approximation that only proposes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive_core.numerics.model_space import (
    MOVES_PER_PREDICTOR,
    NO_PREDICTOR,
    draw_index,
    propose_move,
    toggle,
)
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.selection.kernels import (
    Quadratic,
    compiled,
    dot,
    likelihood_at,
    log_odds,
    maximize,
    moved,
    square,
    squared_distance,
)
from adaptive_core.selection.separation import Geometry, check_change
from adaptive_core.selection.target import (
    FIXED,
    Rules,
    augmented_likelihood,
    carried_over,
    delta_at,
    draw_coefficients,
    integrate,
    log_position_prior,
    log_reference,
    remainder,
    rough_anchor,
    terms_of,
)

_FRESH_SAMPLE_RATE = 0.5
_DELTA_MOVES = 2
_STRETCHES = 3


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


class State(NamedTuple):
    """A chain's position. `real` and `anchor` are the current model's quadratics."""

    included: NDArray[np.bool_]
    terms: IntArray
    theta: Array
    position: float
    imaginary: Array
    certified: bool
    real: Quadratic
    anchor: Quadratic


@compiled
def _accepts(log_ratio: float, rng: np.random.Generator) -> bool:
    return math.log(rng.random()) < log_ratio


@compiled
def _propose_imaginary(
    cumulative: Array, log_fresh_sample: Array, current: Array, rng: np.random.Generator
) -> tuple[Array, float]:
    """New imaginary outcomes and the log Hastings term: a fresh sample, or a few flips."""
    n, proposal = len(current), moved(current, current, 0.0)
    if rng.random() >= _FRESH_SAMPLE_RATE:
        while True:
            row = int(rng.random() * n)
            proposal[row] = 1 - proposal[row]
            if rng.random() < 0.5:
                return proposal, 0.0
    events = left = draw_index(cumulative, rng)
    for row in range(n):
        chosen = rng.random() * (n - row) < left
        proposal[row] = chosen
        left -= chosen
    return proposal, log_fresh_sample[int(dot(current, current))] - log_fresh_sample[events]


@compiled
def _stretch(
    rules: Rules, x: Array, y: Array, state: State, rng: np.random.Generator
) -> tuple[Array, float]:
    """Rescale the coefficients and δ together, with the Pólya-Gamma variables integrated out.

    Under separation the posterior reaches far along a ray, where Gibbs steps crawl.
    """
    theta, position, anchor, size = state.theta, state.position, state.anchor, len(state.terms)
    trial, trial_position, current, log_jacobian = theta, position, -math.inf, 0.0
    for _ in range(_STRETCHES + 1):
        delta = delta_at(rules, trial_position, size)
        score = likelihood_at(log_odds(x, state.terms, trial), y)[0]
        score -= (squared_distance(trial, anchor) / delta + size * math.log(delta)) / 2
        score += log_position_prior(trial_position)
        score += log_reference(rules, dot(state.imaginary, state.imaginary), delta)
        if rules.power_likelihood:
            score += remainder(x, state.terms, state.imaginary, anchor, trial) / delta
        if delta <= rules.max_delta and _accepts(score - current + log_jacobian, rng):
            theta, position, current = trial, trial_position, score
        if rules.delta_prior != FIXED and rng.random() < 0.5:
            trial_position = position + rng.standard_normal()
            ratio = delta_at(rules, trial_position, size) / delta_at(rules, position, size)
            factor = math.sqrt(ratio)
        else:
            trial_position, factor = position, math.exp(rng.standard_normal() / math.sqrt(size))
        trial = moved(anchor.centre, moved(theta, anchor.centre, -1.0), factor)
        log_jacobian = size * math.log(factor)
    return theta, position


@compiled
def sweep(
    rules: Rules,
    problem: Problem,
    geometry: Geometry,
    state: State,
    omega: Array,
    guide: Array,
    rng: np.random.Generator,
) -> tuple[State, Array]:
    """The next state, and its log odds. `state.included` is updated in place.

    One loop makes every kind of move, so that the costly scoring is compiled only once.
    """
    x, y, n = problem.x, problem.y, rules.n
    included, terms, theta, position, imaginary, certified, real, anchor = state
    products = square(len(x))
    if rules.augmented:
        real = augmented_likelihood(x, terms, problem.scores, omega, products)
    elif rules.corrected:
        real = maximize(x, terms, y, theta) if rules.imaginary else anchor
    events, size = dot(imaginary, imaginary), 0
    for predictor in range(len(included)):
        size += included[predictor]
    current, rough = -math.inf, math.nan

    model_moves = MOVES_PER_PREDICTOR * len(included)
    imaginary_move = model_moves + _DELTA_MOVES
    # Move -2 scores the state as it stands, and move -1 redraws only the coefficients.
    for move in range(-2 if rules.power_likelihood or rules.corrected else -1, imaginary_move + 1):
        new_terms, new_position, new_imaginary, new_events = terms, position, imaginary, events
        new_real, new_anchor, new_size, new_rough = real, anchor, size, math.nan
        first, second, correction = NO_PREDICTOR, NO_PREDICTOR, 0.0

        if 0 <= move < model_moves:
            first, second, correction = propose_move(move, included, guide, problem.partners, rng)
            if first == NO_PREDICTOR:
                continue
            if second == NO_PREDICTOR:
                new_size += -1 if included[first] else 1
            correction += problem.log_model_prior[new_size] - problem.log_model_prior[size]
            toggle(included, first, second)
            new_terms = terms_of(problem.owners, included)
            toggle(included, first, second)
            if rules.augmented:
                new_real = augmented_likelihood(x, new_terms, problem.scores, omega, products)
            else:
                new_real = maximize(x, new_terms, y, carried_over(real.centre, terms, new_terms))
            if rules.imaginary:
                # Delayed acceptance: only a move that a rough anchor accepts earns a true fit.
                if math.isnan(rough):
                    guess = rough_anchor(problem.gram, terms, events / n)
                    rough = integrate(rules, real, guess, delta_at(rules, position, len(terms)))[0]
                guess = rough_anchor(problem.gram, new_terms, events / n)
                delta = delta_at(rules, position, len(new_terms))
                new_rough = integrate(rules, new_real, guess, delta)[0]
                if not _accepts(new_rough - rough + correction, rng):
                    continue
                correction = rough - new_rough
            if rules.imaginary or rules.augmented:
                start = carried_over(anchor.centre, terms, new_terms)
                new_anchor = maximize(x, new_terms, imaginary if rules.imaginary else y, start)
            else:
                new_anchor = new_real
        elif model_moves <= move < imaginary_move:
            if rules.delta_prior == FIXED:
                continue
            new_position += rng.standard_normal() * (3.0 if move == model_moves else 0.8)
        elif move == imaginary_move:
            if not rules.imaginary:
                continue
            new_imaginary, correction = _propose_imaginary(
                problem.event_count_cumulative, problem.log_fresh_sample, imaginary, rng
            )
            new_events = dot(new_imaginary, new_imaginary)
            if new_events == 0 or new_events == n:
                continue
            start = rough_anchor(problem.gram, terms, new_events / n).centre
            new_anchor = maximize(x, terms, new_imaginary, start)

        delta = delta_at(rules, new_position, len(new_terms))
        score, factor, whitened = integrate(rules, new_real, new_anchor, delta)
        score += log_position_prior(new_position) + log_reference(rules, new_events, delta)
        new_theta = theta if move == -2 else draw_coefficients(factor, whitened, rng)
        if rules.power_likelihood:
            score += remainder(x, new_terms, new_imaginary, new_anchor, new_theta) / delta
        if rules.corrected:
            score += remainder(x, new_terms, y, new_real, new_theta)
        if not _accepts(score - current + correction, rng):
            continue
        if move == imaginary_move:
            # The costliest check comes last, when nothing else stands in the way.
            unseparated, new_certified = check_change(geometry, imaginary, new_imaginary, certified)
            if not unseparated:
                continue
            certified = new_certified
        if first != NO_PREDICTOR:
            toggle(included, first, second)
        terms, theta, position, imaginary = new_terms, new_theta, new_position, new_imaginary
        real, anchor, size, events = new_real, new_anchor, new_size, new_events
        current, rough = score, new_rough

    if rules.separated:
        state = State(included, terms, theta, position, imaginary, certified, real, anchor)
        theta, position = _stretch(rules, x, y, state, rng)
    state = State(included, terms, theta, position, imaginary, certified, real, anchor)
    return state, log_odds(x, terms, theta)
