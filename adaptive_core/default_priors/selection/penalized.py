"""LASSO, SCAD and MCP logistic regression, each at its cross-validation minimum.

skglm solves weighted LASSO problems. SCAD and MCP reweight them until the weights settle (the
local linear approximation), which compiles one solver for all three, lets forced terms go
unpenalized, and takes milliseconds where skglm's non-convex solvers stall on logistic data.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.special import expit

from adaptive_core import progress
from adaptive_core.default_priors.selection.candidates import SearchSpace
from adaptive_core.default_priors.selection.methods import Method
from adaptive_core.errors import InputError
from adaptive_core.families import Binary
from adaptive_core.numerics.types import Array

FOLDS = 10

_STRENGTHS = np.geomspace(1, 0.002, 60)
_TOLERANCE = 1e-5
_WEIGHT_TOLERANCE = 0.005
_REWEIGHTINGS = 50
# The path ends this many strengths past its best, before the fits near saturation.
_PATIENCE = 8

_compiling = threading.Lock()


@dataclass(frozen=True, eq=False)
class PenalizedSolution:
    """`theta` is in the design's standard units."""

    theta: Array
    strength: float


@cache
def _solver() -> Any:
    from skglm.solvers import ProxNewton

    # The intercept is a column of weight zero: skglm's own does not work with weights.
    solver = ProxNewton(tol=_TOLERANCE, max_iter=100, max_pn_iter=50, fit_intercept=False)
    x = np.asfortranarray([[1.0, -1.0], [1.0, 0.0], [1.0, 1.0]])
    with progress.announce("Compiling the penalized solver (once a session, about 10 s)"):
        _solve(solver, x, np.array([0.0, 1.0, 1.0]), 0.1, np.array([0.0, 1.0]), np.zeros(2))
    return solver


def _solve(solver: Any, x: Array, y: Array, strength: float, weights: Array, start: Array) -> Array:
    from skglm.datafits import Logistic
    from skglm.penalties import WeightedL1

    penalty = WeightedL1(strength, weights)
    return solver.solve(x, 2 * y - 1, Logistic(), penalty, start.copy(), x @ start)[0]


def _path(x: Array, y: Array, free: Array, penalty: Method, strengths: Array) -> Iterator[Array]:
    """Warm-started solutions. As in ncvreg, a coefficient's size is scaled by its curvature."""
    with _compiling:
        solver = _solver()
    assert penalty.traits.taper
    x = np.asfortranarray(x)
    squares, weights = x**2 / len(y), free
    theta: Array = np.zeros(len(free))
    for strength in strengths:
        for _ in range(_REWEIGHTINGS):
            theta = _solve(solver, x, y, strength, weights, theta)
            risks = expit(x @ theta)
            size = (risks * (1 - risks)) @ squares * np.abs(theta) / strength
            previous, weights = weights, free * np.interp(size, penalty.traits.taper, (1.0, 0.0))
            if np.abs(weights - previous).max() < _WEIGHT_TOLERANCE:
                break
        yield theta


def solve_penalized(design: SearchSpace, penalty: Method, seed: int) -> PenalizedSolution:
    from sklearn.model_selection import StratifiedKFold

    x, y, free = design.x.T, design.y, (design.owners >= 0).astype(float)
    rarer = int(min(y.sum(), len(y) - y.sum()))
    if rarer < 3:
        raise InputError(
            f"{penalty.name} chooses its strength by cross-validation, which needs at least "
            f"3 rows with each outcome. These data have {rarer}."
        )
    base = Binary(y).mode(x[:, free == 0])
    if not base.converged:
        raise InputError(
            f"{penalty.name} leaves forced predictors unpenalized, and these separate the "
            "outcomes, so their estimates would be infinite. Force fewer, or use LPEP."
        )
    gradient = x.T @ (y - expit(x[:, free == 0] @ base.coefficients)) / len(y)
    strengths = _STRENGTHS * max(np.abs(gradient).max() * 1.001, _TOLERANCE)

    shuffling = np.random.RandomState(np.random.MT19937(seed))
    folds = list(
        StratifiedKFold(min(FOLDS, rarer), shuffle=True, random_state=shuffling).split(x, y)
    )
    paths = [_path(x[train], y[train], free, penalty, strengths) for train, _ in folds]
    scores: list[float] = []
    for thetas in zip(*paths, strict=True):
        progress.report(len(scores) / len(strengths))
        scores.append(
            sum(
                float(Binary(y[test]).log_likelihood(x[test] @ theta).sum())
                for theta, (_, test) in zip(thetas, folds, strict=True)
            )
        )
        if len(scores) - np.argmax(scores) > _PATIENCE:
            break
    best = int(np.argmax(scores))
    *_, theta = _path(x, y, free, penalty, strengths[: best + 1])
    return PenalizedSolution(theta, float(strengths[best]))
