"""What was observed of a time to event, before any model."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort

_MOST_TICKS, _MOST_STEPS = 6, 500


class Curve(NamedTuple):
    """The share without the event, from each time until the next."""

    times: Array
    share: Array

    def at(self, time: float) -> float:
        return float(self.share[self.times.searchsorted(time, "right") - 1])

    def thinned(self) -> "Curve":
        """With few enough steps to draw."""
        kept = np.unique(np.linspace(0, len(self.times) - 1, _MOST_STEPS).astype(int))
        return Curve(self.times[kept], self.share[kept])


def kaplan_meier(time: Array, y: Array) -> Curve:
    from scipy.stats import CensoredData, ecdf

    curve = ecdf(CensoredData.right_censored(time, y == 0)).sf
    return Curve(np.r_[0.0, curve.quantiles], np.r_[1.0, curve.probabilities])


def observed_mean(cohort: Cohort) -> float:
    """What the predictions should average: the risk by the horizon, the rate, or the mean."""
    if cohort.time is not None and cohort.horizon is not None:
        return 1 - kaplan_meier(cohort.time, cohort.y).at(cohort.horizon)
    return cohort.prevalence or float(cohort.y.mean())


def median_follow_up(time: Array, y: Array) -> float:
    """By the reverse Kaplan-Meier curve; the longest time if that never falls to a half."""
    followed = kaplan_meier(time, 1 - y)
    return float(followed.times[followed.share <= 0.5].min(initial=time.max()))


def survival_curves(cohorts: dict[str, Cohort]) -> tuple[dict[str, Curve], pd.DataFrame]:
    """Each cohort's curve, and its numbers at risk, with a column for each of a few round times."""
    times = {name: cohort.time for name, cohort in cohorts.items() if cohort.time is not None}
    end = max(time.max() for time in times.values())
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(end / _MOST_TICKS))
    step = steps[steps * _MOST_TICKS > end][0]
    ticks = (step * np.arange(end // step + 1)).round(12)
    at_risk = {name: (time[:, None] >= ticks).sum(axis=0) for name, time in times.items()}
    curves = {name: kaplan_meier(time, cohorts[name].y).thinned() for name, time in times.items()}
    return curves, pd.DataFrame(at_risk, ticks).T
