"""Whether hazard ratios stay the same over follow-up.

This is Grambsch and Therneau's score test on the Schoenfeld residuals: for each term, does its
log hazard ratio change with the rank of the event time? Tied times are handled as by Breslow.
"""

import numpy as np
from scipy.special import ndtr

from adaptive_core.files.names import listing
from adaptive_core.numerics.types import Array
from adaptive_core.study.checks.cautions import filled_rows, spaced_rows
from adaptive_core.study.cohort import Cohort

_PRIOR_SD = 2.5
# For all the terms together.
_FALSE_ALARMS = 0.01
# From the first event to the last, in the log hazard ratio for one SD. A large study detects less.
_SMALLEST_CHANGE = 0.25
_FEWEST_EVENTS, _EVENTS_A_TERM = 20, 3


def trends(x: Array, time: Array, y: Array, slopes: Array) -> tuple[Array, Array]:
    """Each term's change in log hazard ratio from the first event to the last, and its z.

    `x` is standardized, and `slopes` need only be near the Cox estimates.
    """
    order = np.argsort(time, kind="stable")
    x, time, is_event = x[order], time[order], y[order] == 1
    risk, events = np.exp(x @ slopes - (x @ slopes).max()), time[is_event]
    first_at_risk, passed = time.searchsorted(events), events.searchsorted(time, "right")
    totals = np.cumsum(risk[::-1])[::-1][first_at_risk]
    means = np.cumsum((risk[:, None] * x)[::-1], axis=0)[::-1][first_at_risk] / totals[:, None]
    residuals = x[is_event] - means
    rank = (events.searchsorted(events) + passed[is_event]) / (2 * len(events)) - 0.5

    def information(weights: Array) -> Array:
        """The weighted sum, over the events, of the covariance of x among those at risk."""
        shares = risk * np.r_[0, np.cumsum(weights / totals)][passed]
        return (x.T * shares) @ x - (means.T * weights) @ means

    level, cross, trend = (information(rank**power) for power in range(3))
    adjustment = np.linalg.solve(level + np.eye(len(slopes)) / _PRIOR_SD**2, cross)
    score = rank @ residuals - adjustment.T @ (residuals.sum(axis=0) - slopes / _PRIOR_SD**2)
    variance = np.maximum(trend.diagonal() - (cross * adjustment).sum(axis=0), 1e-9)
    return score / variance, score / np.sqrt(variance)


def changing_effects(cohort: Cohort) -> list[str]:
    """The terms whose hazard ratios clearly change with time."""
    names = [term for term in cohort.terms if term not in cohort.design.centre_terms]
    x, family = filled_rows(cohort.only(names))
    if cohort.time is None or family.y.sum() < max(_FEWEST_EVENTS, _EVENTS_A_TERM * len(names)):
        return []
    time = cohort.time[spaced_rows(len(cohort.y), len(names))]
    x = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    change, z = trends(x, time, family.y, family.regress(x, _PRIOR_SD).slopes)
    is_clear = 2 * ndtr(-np.abs(z)) * len(names) < _FALSE_ALARMS
    return [names[at] for at in np.flatnonzero(is_clear & (np.abs(change) > _SMALLEST_CHANGE))]


def hazards_warning(cohort: Cohort) -> str | None:
    if not (names := changing_effects(cohort)):
        return None
    return (
        f"Hazards are clearly not proportional for {listing(names)}: the effect changes during "
        "follow-up. Such a hazard ratio is an average over the whole follow-up, and the risks by "
        "the horizon may be off. Check their calibration, or end follow-up at the horizon."
    )
