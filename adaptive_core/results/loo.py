"""Leave-one-out risks from a single fit, by Pareto-smoothed importance sampling."""

from dataclasses import dataclass

import numpy as np

from adaptive_core import progress
from adaptive_core.data.cohort import Cohort
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array
from adaptive_core.numerics.weights import MAX_PARETO_K, smoothed_weights
from adaptive_core.results.fit import Fit

_ROWS_AT_ONCE = 250
# A row whose draws all weigh less than this has no tail that smoothing could change.
_LIGHT_WEIGHT = 0.005
_TOLERATED_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Each patient's risk had they been left out. `pareto_k` is 0 where no tail was smoothed."""

    risks: Array
    pareto_k: Array
    log_score: float

    @property
    def ok(self) -> bool:
        """At most one row in a hundred may have unreliable weights."""
        return bool(np.mean(self.pareto_k > MAX_PARETO_K) <= _TOLERATED_SHARE)


def leave_one_out(fit: Fit, cohort: Cohort) -> LeaveOneOut:
    """`cohort` is the data that `fit` was fitted to."""
    if cohort.has_gaps:
        raise InputError("Leave-one-out needs complete data, since imputation used the outcomes.")
    observed, pareto_k = np.empty(len(cohort.y)), np.zeros(len(cohort.y))
    for start in progress.track(range(0, len(cohort.y), _ROWS_AT_ONCE)):
        rows = slice(start, start + _ROWS_AT_ONCE)
        linear = cohort.matrix[rows] @ fit.flat_coefficients.T + fit.intercept.ravel()
        linear *= 1 - 2 * cohort.y[rows, None]
        ratios = 1 + np.exp(np.minimum(linear, 300))
        totals = ratios.sum(axis=1)
        observed[rows] = ratios.shape[1] / totals
        for row in np.flatnonzero(ratios.max(axis=1) > _LIGHT_WEIGHT * totals):
            weights, pareto_k[start + row] = smoothed_weights(np.log(ratios[row]))
            observed[start + row] = weights @ (1 / ratios[row])
    risks = np.where(cohort.y == 1, observed, 1 - observed)
    return LeaveOneOut(risks, pareto_k, -float(np.log(observed).mean()))
