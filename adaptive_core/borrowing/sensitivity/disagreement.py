"""Which old predictors the current data disagree with, by more than chance would explain."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from adaptive_core.borrowing.carried import sampled_terms
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sensitivity.old_effects import gap_from_multiple, tested_points
from adaptive_core.numerics.types import Array
from adaptive_core.study.study import Study

# The chance of naming any change at all, when nothing has changed.
_FALSE_ALARMS = 0.05


def change_limit(comparisons: int) -> float:
    """The standard errors by which one of so many estimates must move, to be named."""
    return float(ndtri(1 - _FALSE_ALARMS / 2 / max(comparisons, 1)))


def disagreement_of(study: Study, problems: Sequence[Problem], history: int = 0) -> pd.DataFrame:
    """By tested old term: its `predictor`, its `difference` in standard errors, and `disagrees`.

    A category's or a spline's terms are correlated, so they are judged together.
    """
    table = study.histories[history].table
    points = tested_points(study, table) if table and not table.has_size else None
    gaps, covariances = zip(*(_standardized_gap(p, history, points) for p in problems), strict=True)
    gap, covariance = np.mean(gaps, axis=0), np.mean(covariances, axis=0)
    if len(gaps) > 1:
        covariance += (1 + 1 / len(gaps)) * np.cov(gaps, rowvar=False)
    named = pd.DataFrame({"predictor": study.current.design.groups}, list(study.terms))
    own = named.iloc[sampled_terms(study)[problems[0].histories[history].columns]]
    by_predictor = own.groupby("predictor").indices
    tested = own.assign(difference=gap / np.sqrt(np.diag(covariance)))
    tested = tested.drop(list(study.carried), errors="ignore")

    def disagrees(predictor: str) -> bool:
        at = by_predictor[predictor]
        distance = gap[at] @ np.linalg.solve(covariance[np.ix_(at, at)], gap[at])
        return bool(chdtrc(len(at), distance) < _FALSE_ALARMS / tested["predictor"].nunique())

    return tested.assign(disagrees=tested["predictor"].map(disagrees).astype(bool))


def _standardized_gap(problem: Problem, history: int, points: Array | None) -> tuple[Array, Array]:
    """The refitted old coefficients less the history's, and the covariance of that.

    A score's coefficients are the best multiple of its `points`.
    """
    (slopes, uncertainty), old = problem.refits[history], problem.histories[history]
    covariance: Array
    gap: Array
    if points is None:
        gap, covariance = slopes - old.m, uncertainty + old.S
    else:
        scaled = points[old.rows] * problem.scale[old.columns]
        gap, covariance = gap_from_multiple(scaled, slopes, uncertainty)
    errors = np.sqrt(np.diag(covariance))
    return gap / errors, covariance / np.outer(errors, errors)
