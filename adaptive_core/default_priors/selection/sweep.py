"""One sweep of the sampler: the coefficients, the model, δ and the imaginary outcomes."""

import numpy as np

from adaptive_core.default_priors.selection.kernels import (
    Quadratic,
    dot,
    log_odds,
    maximize,
    moved,
    square,
)
from adaptive_core.default_priors.selection.separated_moves import travel
from adaptive_core.default_priors.selection.separation import Geometry, check_change
from adaptive_core.default_priors.selection.state import Model, Problem, State, accepts, scored
from adaptive_core.default_priors.selection.target import (
    FIXED,
    Rules,
    augmented_likelihood,
    carried_over,
    delta_at,
    integrate,
    rough_anchor,
    terms_of,
)
from adaptive_core.numerics.compiling import compiled
from adaptive_core.numerics.model_space import (
    MOVES_PER_PREDICTOR,
    NO_PREDICTOR,
    draw_index,
    propose_move,
    toggle,
)
from adaptive_core.numerics.types import Array, IntArray

_FRESH_SAMPLE_RATE = 0.5
_POSITION_STEPS = (3.0, 0.8)


@compiled
def _rough_evidence(
    rules: Rules, gram: Array, terms: IntArray, real: Quadratic, rate: float, position: float
) -> float:
    delta = delta_at(rules, position, len(terms))
    return integrate(rules, real, rough_anchor(gram, terms, rate), delta)[0]


@compiled
def _move_models(
    rules: Rules,
    problem: Problem,
    state: State,
    omega: Array,
    products: Array,
    guide: Array,
    rng: np.random.Generator,
) -> State:
    x, y, imaginary, position = problem.x, problem.y, state.imaginary, state.position
    included, terms, real, anchor = state.model
    rate, size = dot(imaginary, imaginary) / rules.n, 0
    for predictor in range(len(included)):
        size += included[predictor]
    rough = new_rough = _rough_evidence(rules, problem.gram, terms, real, rate, position)
    for move in range(MOVES_PER_PREDICTOR * len(included)):
        first, second, correction = propose_move(move, included, guide, problem.partners, rng)
        if first == NO_PREDICTOR:
            continue
        new_size = size if second != NO_PREDICTOR else size - 1 if included[first] else size + 1
        correction += problem.log_model_prior[new_size] - problem.log_model_prior[size]
        new_included = included.copy()
        toggle(new_included, first, second)
        new_terms = terms_of(problem.owners, new_included)
        if rules.augmented:
            new_real = augmented_likelihood(x, new_terms, problem.scores, omega, products)
        else:
            new_real = maximize(x, new_terms, y, carried_over(real.centre, terms, new_terms))
        if rules.imaginary:
            # Delayed acceptance: only a move that a rough anchor accepts earns a true fit.
            new_rough = _rough_evidence(rules, problem.gram, new_terms, new_real, rate, position)
            if not accepts(new_rough - rough + correction, rng):
                continue
            correction = rough - new_rough
        new_anchor = new_real
        if rules.imaginary or rules.augmented:
            start = carried_over(anchor.centre, terms, new_terms)
            new_anchor = maximize(x, new_terms, imaginary if rules.imaginary else y, start)
        model = Model(new_included, new_terms, new_real, new_anchor)
        trial = scored(rules, problem, model, imaginary, position, state.theta[:0], rng)
        if accepts(trial.score - state.score + correction, rng):
            state, size, rough = trial, new_size, new_rough
            included, terms, real, anchor = model
    return state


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
def _move_imaginary(
    rules: Rules,
    problem: Problem,
    geometry: Geometry,
    state: State,
    certified: bool,
    rng: np.random.Generator,
) -> tuple[State, bool]:
    imaginary, correction = _propose_imaginary(
        problem.event_count_cumulative, problem.log_fresh_sample, state.imaginary, rng
    )
    rate = dot(imaginary, imaginary) / rules.n
    if not 0 < rate < 1:
        return state, certified
    included, terms, real, _ = state.model
    anchor = maximize(problem.x, terms, imaginary, rough_anchor(problem.gram, terms, rate).centre)
    model = Model(included, terms, real, anchor)
    trial = scored(rules, problem, model, imaginary, state.position, state.theta[:0], rng)
    if accepts(trial.score - state.score + correction, rng):
        # The costliest check comes last, when nothing else stands in the way.
        unseparated, core_holds = check_change(geometry, state.imaginary, imaginary, certified)
        if unseparated:
            return trial, core_holds
    return state, certified


@compiled
def sweep(
    rules: Rules,
    problem: Problem,
    geometry: Geometry,
    state: State,
    certified: bool,
    omega: Array,
    guide: Array,
    rng: np.random.Generator,
) -> tuple[State, bool, Array]:
    """The next state, whether its core rows certify it as unseparated, and its log odds."""
    x, imaginary, products = problem.x, state.imaginary, square(len(problem.x))
    included, terms, real, anchor = state.model
    if rules.augmented:
        real = augmented_likelihood(x, terms, problem.scores, omega, products)
    elif rules.corrected:
        real = maximize(x, terms, problem.y, state.theta) if rules.imaginary else anchor
    model = Model(included, terms, real, anchor)
    state = scored(rules, problem, model, imaginary, state.position, state.theta, rng)

    # The first turn leaves δ alone and only redraws the coefficients.
    for turn in range(1 if rules.delta_prior == FIXED else 1 + len(_POSITION_STEPS)):
        step = _POSITION_STEPS[turn - 1] * rng.standard_normal() if turn else 0.0
        trial = scored(
            rules, problem, model, imaginary, state.position + step, state.theta[:0], rng
        )
        if accepts(trial.score - state.score, rng):
            state = trial
    state = _move_models(rules, problem, state, omega, products, guide, rng)
    if rules.imaginary:
        state, certified = _move_imaginary(rules, problem, geometry, state, certified, rng)
    if rules.separated:
        state = travel(rules, x, problem.y, state, rng)
    return state, certified, log_odds(x, state.model.terms, state.theta)
