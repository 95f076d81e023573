"""Whether the follow-up can support a risk by the horizon."""

import numpy as np

from adaptive_core.errors import InputError
from adaptive_core.files.names import counted
from adaptive_core.files.questions import Answer, Question
from adaptive_core.numerics.types import Array

_FEWEST_AT_RISK, _FEW_AT_RISK, _FEW_EVENTS = 5, 20, 5
# Usual horizons in years, months and days, for follow-up that lasts no longer than the key.
_ROUND = {25: (0.5, 1, 2, 3, 5, 10, 20), 250: (6, 12, 24, 30, 60, 90, 120, 180)}
_ROUND_DAYS = (30, 60, 90, 180, 365, 730, 1095, 1825, 3650, 7300)
_OFFERED = 3


def usable_horizons(time: Array, y: Array) -> list[float]:
    """A few round ones, with some events before them and a fifth of the patients still at risk."""
    events = np.sort(time[y == 1])
    first = events[min(_FEW_EVENTS, len(events)) - 1]
    last = np.sort(time)[-min(len(time), max(_FEWEST_AT_RISK, len(time) // 5))]
    usual = next((own for end, own in _ROUND.items() if time.max() <= end), _ROUND_DAYS)
    found = [float(horizon) for horizon in usual if first <= horizon <= last][-_OFFERED:]
    return [at for at in found or [float(last)] if not horizon_problem(time, y, at)]


def horizon_problem(time: Array, y: Array, horizon: float) -> str | None:
    """Why these patients say nothing of the risk by then."""
    start = f"the horizon, {horizon:g},"
    if horizon > time.max():
        return f"{start} is past the end of follow-up, at {time.max():g}"
    if (at_risk := int((time >= horizon).sum())) < _FEWEST_AT_RISK:
        return f"{start} has only {counted(at_risk, 'patient')} still at risk"
    if horizon < (first := time[y == 1].min()):
        return f"{start} is before the first event, at {first:g}"
    return None


def check_horizon(time: Array, y: Array, horizon: float | None, owner: str) -> None:
    """Refuse a missing or unusable horizon, and offer others."""
    problem = "the risk needs a horizon" if horizon is None else horizon_problem(time, y, horizon)
    if problem is None:
        return
    text = (
        f"{owner}: {problem}. By what time is the risk wanted (--horizon)? Use the unit of the "
        f"follow-up times, which run from {time.min():g} to {time.max():g}."
    )
    offers = [Answer(f"By {at:g}", {"horizon": at}) for at in usable_horizons(time, y)]
    raise Question(text, offers) if offers else InputError(text)


def horizon_doubt(time: Array, y: Array, horizon: float) -> str | None:
    """What makes a usable horizon a poor one."""
    at_risk, events = int((time >= horizon).sum()), int(y[time <= horizon].sum())
    if at_risk < min(_FEW_AT_RISK, len(time) / 10):
        return (
            f"Only {counted(at_risk, 'patient')} are still at risk at the horizon, {horizon:g}, "
            "so the risk by then is poorly known. An earlier horizon is safer."
        )
    if events < min(_FEW_EVENTS, y.sum() / 4):
        return (
            f"The horizon, {horizon:g}, has only {counted(events, 'event')} before it, so the "
            "risk by then is poorly known. Is it in the unit of the follow-up times?"
        )
    return None
