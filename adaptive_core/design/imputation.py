"""Multiple imputation of the predictors of a cohort, with its outcome.

A gap is drawn from its distribution given the other predictors, times the likelihood of the row's
outcome under the model's own terms (Bartlett and others, 2015). Logs, splines and products
therefore keep their effects, which a regression of each column on the outcome would flatten.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from adaptive_core import progress
from adaptive_core.design.imputer import Completion, Imputer, margins_of, pick
from adaptive_core.design.matrix import Design
from adaptive_core.families import Family, with_intercept
from adaptive_core.numerics.types import Array

_BURN_IN_SWEEPS = 12
_SWEEPS_BETWEEN = 4
_CANDIDATES = 24


@dataclass(frozen=True)
class _OutcomeDraw:
    """One draw of the outcome's regression on the terms."""

    intercept: float
    slopes: Array
    nuisance: Any
    mode: Array


def _draw_outcome_model(
    matrix: Array, family: Family, start: Array | None, random: np.random.Generator
) -> _OutcomeDraw:
    centre, spread = matrix.mean(axis=0), matrix.std(axis=0)
    spread[np.ptp(matrix, axis=0) == 0] = np.inf
    x = with_intercept((matrix - centre) / spread)
    # Weak for a few terms, and firm enough to hold many terms or separated ones.
    precision = np.r_[0.01, np.full(len(centre), max(0.25, len(centre) / 25))]
    mode, covariance, nuisance = family.rough_posterior(x, precision, start, random)
    drawn = random.multivariate_normal(mode, covariance, method="eigh", check_valid="ignore")
    slopes = drawn[1:] / spread
    return _OutcomeDraw(float(drawn[0] - centre @ slopes), slopes, nuisance, mode)


def _redraw(
    state: Completion,
    column: int,
    imputer: Imputer,
    outcome: _OutcomeDraw,
    design: Design,
    matrix: Array,
    family: Family,
    random: np.random.Generator,
) -> None:
    """One Gibbs step for a column's gaps, which updates `state` and `matrix`."""
    rows, margin = state.gaps[column], state.margins[column]
    if margin.scores is None:
        candidates = np.tile(margin.values, (len(rows), 1))
        log_weights = np.log(imputer.level_probabilities(state, column) + 1e-300)
    else:
        candidates = imputer.numbers(state, column, random.random((len(rows), _CANDIDATES)))
        # With the present value among the candidates, the step is exact for any number of them.
        candidates[:, 0] = state.values[rows, column]
        log_weights = np.zeros(candidates.shape)
    columns = list(state.values[rows].T[:, :, None])
    columns[column] = candidates
    name = design.variables[column].name
    changed = {
        index: design.evaluate(term, columns)
        for index, term in enumerate(design.terms)
        if name in term.columns
    }
    linear = (outcome.intercept + matrix[rows] @ outcome.slopes)[:, None]
    for index, trial in changed.items():
        linear = linear + outcome.slopes[index] * (trial - matrix[rows, index, None])
    defined = np.isfinite(linear)
    log_weights += family[rows].log_likelihood(np.where(defined, linear, 0.0).T, outcome.nuisance).T
    weights = softmax(np.where(defined, log_weights, -1e300), axis=1)
    chosen = np.arange(len(rows)), pick(weights, random.random(len(rows)))
    state.fill(column, candidates[chosen])
    for index, trial in changed.items():
        matrix[rows, index] = np.nan_to_num(trial[chosen], posinf=0.0, neginf=0.0)


def impute(
    design: Design, values: Array, family: Family, *, count: int, seed: int
) -> tuple[Array, ...]:
    """`count` completed design matrices, from well-spaced sweeps of one chain."""
    random = np.random.default_rng(seed)
    state = Completion(margins_of(design.variables, values), values)
    state.start(lambda rows: random.random(len(rows)))
    matrix = np.nan_to_num(design.matrix(state.values), posinf=0.0, neginf=0.0)
    sweeps = _BURN_IN_SWEEPS + _SWEEPS_BETWEEN * (count - 1)
    completed, mode = [], None
    for sweep in range(1, sweeps + 1):
        # Bayesian-bootstrap weights carry the uncertainty of the predictors' model.
        imputer = Imputer(
            tuple(state.margins), *state.moments(random.exponential(size=len(values)))
        )
        outcome = _draw_outcome_model(matrix, family, mode, random)
        mode = outcome.mode
        for column in state.gaps:
            progress.report()
            _redraw(state, column, imputer, outcome, design, matrix, family, random)
        if sweep >= _BURN_IN_SWEEPS and (sweeps - sweep) % _SWEEPS_BETWEEN == 0:
            completed.append(matrix.copy())
    return tuple(completed)
