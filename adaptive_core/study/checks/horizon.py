"""Whether the follow-up can support a risk by the horizon."""

import numpy as np

from adaptive_core.errors import InputError
from adaptive_core.files.names import counted, quote
from adaptive_core.files.questions import Answer, Question
from adaptive_core.numerics.types import Array

_FEWEST_AT_RISK, _FEW_AT_RISK, _FEW_EVENTS = 5, 20, 5
# Usual horizons in years, months and days.
_ROUND = (0.5, 1, 2, 3, 5, 10, 12, 20, 24, 30, 36, 60, 90, 120, 180, 365, 730, 1095, 1825, 3650)
_OFFERED = 3


def usable_horizons(time: Array, y: Array) -> list[float]:
    """A few round ones, with some events before them and enough patients still at risk."""
    events = np.sort(time[y == 1])
    first = events[min(_FEW_EVENTS, len(events)) - 1]
    last = np.sort(time)[-min(len(time), max(_FEWEST_AT_RISK, len(time) // 5))]
    found = [float(horizon) for horizon in _ROUND if max(first, last / 8) <= horizon <= last]
    return found[-_OFFERED:] or [float(last)] * bool(events[0] <= last)


def check_horizon(time: Array, y: Array, horizon: float | None, name: str, owner: str) -> None:
    """Refuse a horizon at which these patients say nothing, and offer others."""
    span = f"In {owner}, {quote(name)} runs from {time.min():g} to {time.max():g}."
    if horizon is None:
        problem = "By what time is the risk wanted?"
    elif horizon > time.max():
        problem = f"The horizon, {horizon:g}, is past the end of follow-up."
    elif (at_risk := int((time >= horizon).sum())) < _FEWEST_AT_RISK:
        problem = f"Follow-up reaches the horizon, {horizon:g}, for {counted(at_risk, 'patient')}."
    elif horizon < (first := time[y == 1].min()):
        problem = f"The horizon, {horizon:g}, is before the first event, at {first:g}."
    else:
        return
    text = f"{problem} {span} Give a horizon in that unit (--horizon)."
    offers = [Answer(f"The risk by {at:g}", {"horizon": at}) for at in usable_horizons(time, y)]
    raise Question(text, offers) if offers else InputError(text)
