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


def residual_spreads(equation: Equation, training: Cohort, rows: int) -> Array | None:
    """A fixed equation has one SD for all `rows`: its RMSE in the `training` patients."""
    if training.family.is_risk:
        return None
    predicted = equation.risks_of(training.encoder.matrices_of(training.values)).mean(axis=0)
    return np.full(rows, np.sqrt(np.mean((training.y - predicted) ** 2)))
