"""A covariance for a model that was published with standard errors alone."""

import numpy as np

from adaptive_core.families import Family
from adaptive_core.numerics.types import Array
from adaptive_core.study.checks.cautions import spaced_rows
from adaptive_core.study.cohort import Cohort

_SINGULAR = 1e-8


def completed_rows(current: Cohort) -> tuple[Array, Family]:
    rows = spaced_rows(len(current.y), len(current.terms))
    complete = current.encoder.one_completion if current.has_gaps else current.design.matrix
    return complete(current.values[rows]), current.family[rows]


def weighted_products(x: Array, weights: Array) -> Array:
    """The information on the slopes, with the intercept estimated."""
    centred = (x - np.average(x, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    return centred.T @ centred


def estimate_correlations(current: Cohort, mean: Array) -> Array | None:
    """The correlations that the published estimates would have in patients like the current ones.

    They come from the information matrix at the published coefficients, with an intercept that
    matches the current event rate. None if that matrix is singular.
    """
    x, family = completed_rows(current)
    offset = (x - x.mean(axis=0)) @ mean
    level = family.mode(np.ones((len(x), 1)), offset=offset, prior_precision=0.01)
    weights = family.slopes(offset + level.coefficients[0])[1] + 1e-6
    information = weighted_products(x, weights)
    if not (information.diagonal() > 0).all():
        return None
    information = _to_correlation(information)
    if np.linalg.eigvalsh(information)[0] < _SINGULAR:
        return None
    return _to_correlation(np.linalg.inv(information))


def _to_correlation(matrix: Array) -> Array:
    spread = np.sqrt(matrix.diagonal())
    return matrix / spread / spread[:, None]
