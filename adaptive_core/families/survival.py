"""A time to an event, under proportional hazards.

The linear predictor is the log of a patient's cumulative hazard at the horizon.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp

from adaptive_core.families.family import Family
from adaptive_core.families.sample_size import for_events
from adaptive_core.families.scores.weighted import CensoredRisks
from adaptive_core.numerics.rounding import blurred_range
from adaptive_core.numerics.types import Array, IntArray

_MOST_INTERVALS, _EVENTS_AN_INTERVAL = 8, 10
# The logistic scale of each step in the baseline's random walk, which is an SD of 0.9.
_STEP_SCALE = 0.5


def time_in_intervals(time: Array, starts: Any) -> Array:
    """(patients, intervals). The last interval has no end."""
    return (time[:, None] - starts).clip(0, np.diff(starts, append=np.inf))


def cumulative_baseline(
    time: Array, hyperparameters: Mapping[str, Array], settings: Mapping[str, Any]
) -> Array:
    """A fit's draws (draws, times) of the cumulative hazard, as a multiple of the horizon's."""
    starts = settings["interval_starts"]
    return _hazards(hyperparameters, settings) @ time_in_intervals(time, starts).T


def survival_of(linear: Array, baseline: Array) -> Array:
    """The chance (draws, times) of no event yet, from draws and their `cumulative_baseline`."""
    return np.exp(-np.exp(np.minimum(linear, 600))[:, None] * baseline)


def _hazards(hyperparameters: Mapping[str, Array], settings: Mapping[str, Any]) -> Array:
    count = len(settings["interval_starts"])
    if count == 1:
        return np.full((1, 1), 1 / settings["horizon"])
    each = [hyperparameters[f"baseline_{at + 1}"].ravel() for at in range(count)]
    return np.column_stack(each) / settings["horizon"]


@dataclass(frozen=True, eq=False)
class Survival(Family):
    """`y` is 1 if follow-up ended in the event. `exposure` is the baseline's share until then."""

    time: Array
    exposure: Array
    horizon: float

    link, model, scale = "cloglog", "proportional hazards regression", "log hazard"
    effect, coefficient, stan_code = "hazard ratio", "log hazard ratio", 2
    formula = "1 − exp(−exp(score))"
    in_methods = (
        f"The baseline hazard was constant within each of up to {_MOST_INTERVALS} intervals, cut "
        "at quantiles of the event times, with a random-walk prior on its logarithm. It was "
        "estimated from the current patients alone."
    )

    @staticmethod
    def of(y: Array, time: Array, horizon: float) -> "Survival":
        """The shape of the Nelson-Aalen estimate stands in for the baseline's in quick work."""
        times, at, leaving = np.unique(time, return_inverse=True, return_counts=True)
        hazard = np.cumsum(np.bincount(at, y) / np.cumsum(leaving[::-1])[::-1])
        by_horizon = max(hazard[times <= horizon].max(initial=0), 1 / len(y))
        return Survival(y, time, hazard[at] / by_horizon, horizon)

    @staticmethod
    def mean(linear: Array) -> Array:
        return -np.expm1(-np.exp(np.minimum(linear, 700)))

    @staticmethod
    def linear(mean: Any) -> Array:
        return np.log(-np.log1p(-mean))

    @property
    def information(self) -> float:
        return max(float(self.y.sum()), 1.0)

    @property
    def scorer(self) -> CensoredRisks:
        return CensoredRisks(self.y * (self.time <= self.horizon), self.time, self.horizon)

    @property
    def largest_r2(self) -> float:
        share = float(self.y.mean())
        return float(-np.expm1(2 * share * (np.log(share) - 1)))

    def patients_needed(self, terms: int, r2: float) -> dict[str, int]:
        """The overall risk's variance is that under a constant hazard."""
        hazard = self.horizon * self.y.sum() / self.time.sum()
        variance = (hazard * np.exp(-hazard)) ** 2 / self.y.mean()
        return for_events(terms, r2, self.largest_r2, float(variance))

    def log_likelihood(self, linear: Array, nuisance: Any = None) -> Array:
        return self.y * linear - self.exposure * np.exp(np.minimum(linear, 600))

    def slopes(self, linear: Array, variance: Array | float = 0.0) -> tuple[Array, Array]:
        # A wide normal would put most of the exponential's mean where the data rule it out.
        expected = self.exposure * np.exp(np.minimum(linear + np.minimum(variance, 1) / 2, 30))
        return self.y - expected, expected

    @staticmethod
    def _information_of(risk: Array) -> Array:
        return risk

    def log_density(
        self, linear: Array, hyperparameters: Mapping[str, Array], settings: Mapping[str, Any]
    ) -> Array:
        last = np.searchsorted(settings["interval_starts"], self.time) - 1
        hazard = _hazards(hyperparameters, settings)[:, last]
        so_far = cumulative_baseline(self.time, hyperparameters, settings)
        return self.y * (linear + np.log(hazard)) - so_far * np.exp(linear)

    def intercept_information(self, linear: Array) -> Array:
        """From Breslow's estimate at the horizon, to which later events add nothing."""
        times, at = np.unique(self.time, return_inverse=True)
        hazard = np.exp(linear - linear.max())
        at_risk = np.cumsum(np.bincount(at, hazard)[::-1])[::-1]
        steps = np.bincount(at, self.y) * (times <= self.horizon) / at_risk
        variance = np.cumsum(steps / at_risk)
        return hazard * variance[at] * steps.sum() / variance[-1]

    def _interval_starts(self) -> Array:
        """Quantiles of the event times. One is moved to the horizon, where the risk is wanted."""
        events = self.time[self.y == 1]
        count = min(_MOST_INTERVALS, len(events) // _EVENTS_AN_INTERVAL)
        if count < 2:
            return np.zeros(1)
        cuts = np.quantile(events, np.arange(1, count) / count, method="lower")
        if self.horizon < events.max():
            cuts[np.abs(cuts - self.horizon).argmin()] = self.horizon
        return np.unique(np.r_[0.0, cuts[cuts < events.max()]])

    def laid_out(self, x: Array) -> tuple["Family", Array]:
        """A Poisson row for each patient and interval, the first interval's rows first."""
        starts = self._interval_starts()
        spent = time_in_intervals(self.time, starts)
        interval, patient = np.nonzero(spent.T)
        is_last = interval == np.count_nonzero(spent, axis=1)[patient] - 1
        rate = self.information / self.time.sum()
        rows = _Intervals(
            self.y[patient] * is_last,
            self.time[patient],
            rate * spent[patient, interval],
            self.horizon,
            patient,
            interval,
            tuple(starts.tolist()),
            rate,
        )
        return rows, np.column_stack([np.tri(len(starts))[interval], x[patient]])


@dataclass(frozen=True, eq=False)
class _Intervals(Survival):
    """The intercepts are the first interval's log hazard over the crude `rate`, then its steps."""

    patient: IntArray
    interval: IntArray
    starts: tuple[float, ...]
    rate: float

    @property
    def patients(self) -> IntArray:
        return self.patient

    @property
    def intercept_scales(self) -> tuple[float, ...]:
        return (*super().intercept_scales, *[_STEP_SCALE] * (len(self.starts) - 1))

    @property
    def settings(self) -> dict[str, Any]:
        ends = {"horizon": self.horizon, "last_time": blurred_range(0, float(self.time.max()))[1]}
        return ends | {"interval_starts": list(self.starts)}

    def intercept(self, intercepts: Array) -> Array:
        spans = self.rate * time_in_intervals(np.array([self.horizon]), self.starts)[0]
        return logsumexp(intercepts.cumsum(axis=-1), axis=-1, b=spans)

    def hyperparameters(self, intercepts: Array, log_sigma: Array) -> dict[str, Array]:
        """Each interval's hazard, as a multiple of the average up to the horizon."""
        levels = np.exp(intercepts.cumsum(axis=-1).T - self.intercept(intercepts))
        named = {f"baseline_{at + 1}": self.rate * self.horizon * h for at, h in enumerate(levels)}
        return named if len(named) > 1 else {}

    def stan_data(self, intercepts: Array, x: Array) -> dict[str, Any]:
        count, first = len(self.starts), self.interval == 0
        exposure = np.zeros((first.sum(), count))
        patient = np.unique(self.patient, return_inverse=True)[1]
        exposure[patient, self.interval] = self.exposure
        return super().stan_data(intercepts[first], x[first]) | {
            "row_y": np.bincount(patient, self.y),
            "n_intervals": count,
            "exposure": exposure,
            "interval_steps": np.tri(count, intercepts.shape[1]) - np.eye(1, intercepts.shape[1]),
            "interval_events": np.bincount(self.interval, self.y, count),
        }
