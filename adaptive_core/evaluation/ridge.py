"""A ridge regression whose penalties are chosen by leave-one-out cross-validation."""

import numpy as np
from numpy.typing import NDArray

from adaptive_core import progress
from adaptive_core.families import Family
from adaptive_core.families.regression import Regression, Standardized
from adaptive_core.numerics.types import Array

# The prior SD for one SD of a column. The first is too weak to matter in a sound fit, but keeps a
# separated one finite. The others are the penalties tried, from one that leaves almost nothing.
WEAK = 2.5
PRIOR_SDS = np.geomspace(0.005, WEAK, 16)
# Each fit starts from its neighbour's, so it needs few Newton steps.
_WARM_STEPS = 2
# Once the held-out log likelihood is this far below its best, weaker penalties are not tried.
_HOPELESS = 5.0


def ridge(
    family: Family,
    x: Array,
    offset: Array,
    is_shrunk: NDArray[np.bool_],
    is_centre: NDArray[np.bool_],
) -> Regression:
    """Shrunk columns share a penalty once standardized, and the other columns are free.

    Centres share a penalty of their own, as random intercepts do. It is chosen first.
    """
    problem = Standardized.of(family, x, offset)
    sds = np.where(is_shrunk | is_centre, PRIOR_SDS[0], WEAK)
    for group, units in ((is_centre, problem.spread), (is_shrunk, 1.0)):
        if group.any():
            sds = _best(problem, [np.where(group, sd * units, sds) for sd in PRIOR_SDS])
    return problem.in_natural_units(problem.mode(sds))


def _best(problem: Standardized, path: list[Array]) -> Array:
    found = problem.mode(path[0])
    scores = [problem.left_out_log_likelihood(found)]
    for sds in path[1:]:
        progress.report()
        found = problem.mode(sds, start=found.coefficients, max_steps=_WARM_STEPS)
        scores.append(problem.left_out_log_likelihood(found))
        if not scores[-1] > max(scores) - _HOPELESS:
            break
    return path[int(np.nanargmax(scores))]
