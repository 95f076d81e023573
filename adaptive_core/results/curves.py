"""Survival curves, from a fit of a time to an event."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from adaptive_core.errors import InputError
from adaptive_core.families.survival import cumulative_baseline, survival_of
from adaptive_core.numerics.types import Array
from adaptive_core.results.summary import describe

if TYPE_CHECKING:
    from adaptive_core.results.fit import Fit

_STEPS = 40


def curve_times(fit: "Fit", times: Any = None) -> Array:
    """`times`, checked. The default runs over the follow-up, and has the horizon and every bend."""
    if not fit.words.horizon:
        raise InputError("Only a model of a time to an event has survival curves.")
    end = fit.settings["last_time"]
    if times is None:
        bends = np.r_[fit.settings["interval_starts"], fit.words.horizon]
        return np.union1d(np.linspace(0, end, _STEPS + 1), bends)
    try:
        given = np.asarray(times, float).ravel()
    except (TypeError, ValueError):
        given = np.zeros(0)
    if not len(given) or not ((given >= 0) & (given <= end)).all():
        raise InputError(
            f"Give times from 0 to {end:g}, where the follow-up behind this model ends, in the "
            "same unit."
        )
    return given


def baseline_of(fit: "Fit", times: Array) -> Array:
    return cumulative_baseline(times, fit.hyperparameters, fit.settings)


def curve_table(linear: Array, baseline: Array, times: Array) -> pd.DataFrame:
    """By time, from one patient's draws of the linear predictor."""
    table = describe(survival_of(linear, baseline)).drop(columns="sd")
    return table.set_axis(pd.Index(times, name="time"))


def survival_curves(fit: "Fit", values: Array, labels: pd.Index, times: Any) -> pd.DataFrame:
    """A `curve_table` for each row of `values`, under its label."""
    times = curve_times(fit, times)
    baseline = baseline_of(fit, times)
    tables = [
        curve_table(linear, baseline, times)
        for matrices in fit.batches(values)
        for linear in fit.linear_of(matrices).T
    ]
    return pd.concat(tables, keys=list(labels), names=["row"])
