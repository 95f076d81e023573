"""Simulated data for the lessons."""

from functools import cache

import numpy as np

from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort

_MARKER_EFFECTS = [0, 6, 0, 0, 0, -4, 0, 0, 0, 2.5, 0, 0]
MARKER_TRUTH = {f"marker_{j:02}": float(b) for j, b in enumerate(_MARKER_EFFECTS, start=1)}


def correlated_predictors(n: int, p: int, correlation: float, rng: np.random.Generator) -> Array:
    """Standard normal columns, of which i and j have correlation `correlation` ** |i - j|."""
    matrix = correlation ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    return rng.standard_normal((n, p)) @ np.linalg.cholesky(matrix).T


@cache
def blood_pressure_example() -> Cohort:
    """40 patients' systolic pressure (mmHg), which depends on age and BMI alone."""
    rng = np.random.default_rng(5)
    spreads, means = np.array([11, 4, 0.9, 9, 0.9]), np.array([58, 27, 3.4, 72, 7])
    x = (means + spreads * correlated_predictors(40, 5, 0.3, rng)).round(1)
    y = 132 + (x - means) @ np.array([0.6, 1.2, 0, 0, 0]) + 9 * rng.standard_normal(40)
    names = ["age", "bmi", "sodium", "pulse", "sleep"]
    return Cohort.from_arrays(x, y.round(), names, outcome="systolic")


@cache
def biomarker_example() -> Cohort:
    """60 patients' kidney function (eGFR), which depends on 3 of 12 correlated markers."""
    rng = np.random.default_rng(2)
    x = correlated_predictors(60, len(MARKER_TRUTH), 0.7, rng).round(2)
    y = 75 + x @ np.array(_MARKER_EFFECTS) + 6 * rng.standard_normal(60)
    return Cohort.from_arrays(x, y.round(1), list(MARKER_TRUTH), outcome="egfr")
