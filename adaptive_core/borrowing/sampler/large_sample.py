"""With many rows the likelihood is nearly quadratic: sample with that, and correct by weighting.

The rows are then read once for each draw, not once for each of its gradients.
"""

import numpy as np

from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.chains import Draws, Target
from adaptive_core.engine.cores import core, parallel_map
from adaptive_core.numerics.types import Array

_FEWEST_ROWS = 1000
# The quadratic fails where the data leave any row's log odds less certain than this.
_LARGEST_LOG_ODDS_SD = 0.75
_ROWS_AT_ONCE = 128
_ROWS_A_TASK = 8192


def is_nearly_quadratic(problem: Problem) -> bool:
    if problem.n < _FEWEST_ROWS:
        return False
    spread = np.einsum("ij,ij->i", problem.design @ problem.ridge_fit.covariance, problem.design)
    return bool(spread.max() < _LARGEST_LOG_ODDS_SD**2)


def log_correction(target: Target, draws: Draws) -> Array:
    """The exact log likelihood of each draw, less the quadratic that stood in for it."""
    problem, quadratic, beta = target.problem, target.pilot.quadratic, draws.beta
    parameters = draws.parameters.T.copy()

    def log_normalizer(first_row: int) -> Array:
        rows, total = problem.design[first_row : first_row + _ROWS_A_TASK], np.zeros(len(draws))
        with core():
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                odds = rows[start : start + _ROWS_AT_ONCE] @ parameters
                np.exp(odds, out=odds)
                odds += 1
                total += np.log(odds, out=odds).sum(axis=0)
        return total

    normalizers = parallel_map(log_normalizer, range(0, problem.n, _ROWS_A_TASK))
    exact = problem.y @ problem.design @ parameters - np.sum(normalizers, axis=0)
    centred = draws.intercepts + beta @ quadratic.x_centre.T - quadratic.intercept_centre
    z = np.linalg.solve(quadratic.intercept_root, centred.T)
    stand_in = ((quadratic.g - 0.5 * beta @ quadratic.J) * beta).sum(axis=1)
    return exact - (stand_in - 0.5 * (z**2).sum(axis=0))
