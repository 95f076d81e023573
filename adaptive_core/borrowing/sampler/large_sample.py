"""With many rows the likelihood is nearly quadratic: sample with that, and correct by weighting.

The rows are then read once for each draw, not once for each of its gradients. The few whose linear
predictor is uncertain, such as the carriers of a rare trait, keep their exact likelihood.
"""

from dataclasses import dataclass, replace

import numpy as np

from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.model import Draws
from adaptive_core.borrowing.sampler.pilot import Pilot, expected_quadratic
from adaptive_core.engine.cores import core, parallel_map
from adaptive_core.numerics.types import Array, IntArray

_FEWEST_ROWS = 1000
# The quadratic fails for a row whose linear predictor has the first SD, and is poor at the second.
_TOO_UNCERTAIN, _UNCERTAIN = 0.75, 0.5
_LARGEST_EXACT_SHARE = 0.1
_ROWS_AT_ONCE = 128
_ROWS_A_TASK = 8192


def exact_rows(problem: Problem) -> IntArray | None:
    """The rows of the patients whom a quadratic cannot stand in for, or None if they are many."""
    if problem.n < _FEWEST_ROWS or problem.rows.likely_sigmas:
        return None
    spread = np.einsum("ij,ij->i", problem.design @ problem.ridge_fit.covariance, problem.design)
    patients = np.arange(problem.n)[problem.rows.patients]
    for limit in (_UNCERTAIN, _TOO_UNCERTAIN):
        rows = np.flatnonzero(np.isin(patients, patients[spread > limit**2]))
        if len(rows) <= _LARGEST_EXACT_SHARE * len(patients):
            return rows
    return None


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


@dataclass(frozen=True, eq=False)
class StandIn:
    """The log likelihood of all but the `exact` rows, as a quadratic in all the parameters."""

    problem: Problem
    exact: IntArray
    information: Array
    linear: Array

    @staticmethod
    def of(problem: Problem, exact: IntArray, pilot: Pilot) -> "StandIn":
        centred, slopes = pilot.quadratic, pilot.slopes
        mean = np.r_[centred.intercept_centre - centred.x_centre @ slopes, slopes]
        whole, apart = (
            expected_quadratic(
                problem.rows[at], problem.design[at], mean, problem.ridge_fit.covariance
            )
            for at in (slice(None), exact)
        )
        return StandIn(problem, exact, whole[0] - apart[0], whole[1] - apart[1])

    def log_correction(self, draws: Draws) -> Array:
        """The true log likelihood of each draw, less the one that was sampled."""
        problem, at = self.problem, draws.parameters
        apart = replace(problem, rows=problem.rows[self.exact], design=problem.design[self.exact])
        quadratic = ((self.linear - 0.5 * at @ self.information) * at).sum(axis=1)
        return log_likelihoods(problem, draws) - log_likelihoods(apart, draws) - quadratic
