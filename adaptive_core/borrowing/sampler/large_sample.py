"""With many rows the likelihood is nearly quadratic: sample with that, and correct by weighting.

The rows are then read once for each draw, not once for each of its gradients.
"""

import numpy as np

from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.model import Draws
from adaptive_core.borrowing.sampler.tuning import Tuning
from adaptive_core.engine.cores import core, parallel_map
from adaptive_core.numerics.types import Array

_FEWEST_ROWS = 1000
# The quadratic fails where the data leave any row's log odds less certain than this.
_LARGEST_LOG_ODDS_SD = 0.75
_ROWS_AT_ONCE = 128
_ROWS_A_TASK = 8192


def is_nearly_quadratic(problem: Problem) -> bool:
    if problem.n < _FEWEST_ROWS or problem.rows.likely_sigmas:
        return False
    spread = np.einsum("ij,ij->i", problem.design @ problem.ridge_fit.covariance, problem.design)
    return bool(spread.max() < _LARGEST_LOG_ODDS_SD**2)


def log_likelihoods(problem: Problem, draws: Draws) -> Array:
    parameters, count = draws.parameters.T.copy(), len(problem.design)

    sigma = np.exp(draws.log_sigma)

    def of_rows(first: int) -> Array:
        total = np.zeros(len(draws))
        with core():
            for start in range(first, min(first + _ROWS_A_TASK, count), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                total += problem.rows[rows].total_log_likelihood(
                    problem.design[rows] @ parameters, sigma
                )
        return total

    return np.sum(parallel_map(of_rows, range(0, count, _ROWS_A_TASK)), axis=0)


def log_correction(tuning: Tuning, draws: Draws) -> Array:
    """The exact log likelihood of each draw, less the quadratic that stood in for it."""
    quadratic, beta = tuning.pilot.quadratic, draws.beta
    centred = draws.intercepts + beta @ quadratic.x_centre.T - quadratic.intercept_centre
    z = np.linalg.solve(quadratic.intercept_root, centred.T)
    stand_in = ((quadratic.g - 0.5 * beta @ quadratic.J) * beta).sum(axis=1)
    return log_likelihoods(tuning.model.problem, draws) - (stand_in - 0.5 * (z**2).sum(axis=0))
