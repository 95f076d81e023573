"""Leave-one-out risks from a single fit, by Pareto-smoothed importance sampling."""

from dataclasses import dataclass

import numpy as np

from adaptive_core import progress
from adaptive_core.errors import InputError
from adaptive_core.inference.arviz import array_stats
from adaptive_core.inference.weights import MAX_PARETO_K, smoothed_weights
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.study.cohort import Cohort

_ROWS_AT_ONCE = 250
# A row whose draws all weigh less than this has no tail that smoothing could change.
_LIGHT_WEIGHT = 0.005
_TOLERATED_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Each patient's risk had they been left out, or their mean under the identity link.

    `log_score` is minus the mean log probability, or density, of the outcomes. `pareto_k` is 0
    where no tail was smoothed.
    """

    risks: Array
    pareto_k: Array
    log_score: float

    @property
    def ok(self) -> bool:
        """At most one row in a hundred may have unreliable weights."""
        return bool(np.mean(self.pareto_k > MAX_PARETO_K) <= _TOLERATED_SHARE)


def leave_one_out(fit: Fit, cohort: Cohort) -> LeaveOneOut:
    """Estimate each patient's held-out risk from one fit, by importance sampling.

    Args:
        fit: A fitted model.
        cohort: The patients that it was fitted to, who must have no gaps.
    Returns:
        The `risks`, their `pareto_k`, the `log_score`, and whether it is `ok` to rely on.
    Example:
        >>> ac.leave_one_out(fit, study.current).log_score
    """
    if cohort.has_gaps:
        raise InputError("Leave-one-out needs complete data, since imputation used the outcomes.")
    results = [
        _left_out(*_by_draw(fit, cohort, slice(start, start + _ROWS_AT_ONCE)))
        for start in progress.track(range(0, len(cohort.y), _ROWS_AT_ONCE))
    ]
    risks, pareto_k, log_density = np.hstack(results)
    return LeaveOneOut(risks, pareto_k, -float(log_density.mean()))


def _by_draw(fit: Fit, cohort: Cohort, rows: slice) -> tuple[Array, Array]:
    """The outcomes' means and their log likelihoods, each (rows, draws)."""
    linear = fit.flat_coefficients @ cohort.matrix[rows].T + fit.intercept.reshape(-1, 1)
    density = cohort.family[rows].log_density(linear, fit.hyperparameters, fit.settings)
    return fit.family.mean(linear).T, density.T


def _left_out(means: Array, log_likelihood: Array) -> Array:
    """Each row's mean, Pareto k and log density.

    arviz-stats takes a millisecond a row, so it gets those whose weights have a tail to smooth.
    """
    lowest = log_likelihood.min(axis=1)
    ratios = np.exp(lowest[:, None] - log_likelihood)
    totals = ratios.sum(axis=1)
    mean, pareto_k = np.einsum("ij,ij->i", ratios, means) / totals, np.zeros(len(means))
    log_density = lowest + np.log(ratios.shape[1] / totals)
    for row in np.flatnonzero(_LIGHT_WEIGHT * totals < 1):
        weights, k = smoothed_weights(-log_likelihood[row])
        log_weights = np.log(np.maximum(weights, np.finfo(float).tiny))[None]
        log_density[row], pareto_k[row], _ = array_stats().loo(
            log_likelihood[row][None], log_weights=log_weights, pareto_k=np.array(k)
        )
        mean[row] = array_stats().loo_expectation(means[row][None], log_weights, "mean")
    return np.array([mean, pareto_k, log_density])
