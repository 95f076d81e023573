"""How far a model expects a measurement to lie from its prediction. A risk has no such spread."""

import numpy as np

from adaptive_core import progress
from adaptive_core.evaluation.comparators import Equation
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.study.cohort import Cohort

_ROWS_AT_ONCE = 250


def posterior_spreads(fit: Fit, matrices: Array, weights: Array | None = None) -> Array | None:
    """Each encoded row's predictive SD, from the draws with these `weights`."""
    errors = fit.family.error_variance(fit.hyperparameters)
    if errors is None:
        return None
    variances = []
    for start in range(0, matrices.shape[1], _ROWS_AT_ONCE):
        progress.report()
        means = fit.risks_of(matrices[:, start : start + _ROWS_AT_ONCE])
        squares = (means - np.average(means, 0, weights)) ** 2
        variances.append(np.average(squares + errors[:, None], 0, weights))
    return np.sqrt(np.concatenate(variances))


def residual_spreads(equation: Equation, training: Cohort, matrices: Array) -> Array | None:
    """A fixed equation's RMSE in the `training` patients, for each encoded row.

    For a patient from a new centre, it is the RMSE without the centres' own intercepts.
    """
    if training.family.is_risk:
        return None
    own = training.encoder.matrices_of(training.values)
    is_centre = np.isin(training.terms, training.design.centre_terms)
    with_centres, without = (
        np.sqrt(np.mean((training.y - equation.risks_of(x).mean(axis=0)) ** 2))
        for x in (own, own * ~is_centre)
    )
    is_known = matrices[0][:, is_centre & own[0].any(axis=0)].any(axis=1)
    return np.where(is_known, with_centres, without)
