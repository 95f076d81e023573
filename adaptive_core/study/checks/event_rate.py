"""Whether patients have the event about as often as an earlier model expects."""

import numpy as np

from adaptive_core.study.checks.cautions import filled_rows
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.history import History

# Populations differ, so the odds must differ by the first factor, and surely by the second.
# The bar is lower for too many events, which is what sampling by outcome gives.
_TOO_MANY, _TOO_FEW = np.log([2.5, 1.5]), np.log([3.0, 2.5])
_STANDARD_ERRORS = 3.0


def _percent(rate: float) -> str:
    if not 0.001 <= rate <= 0.999:
        return "under 0.1%" if rate < 0.5 else "over 99.9%"
    return f"{rate:.0%}" if 0.02 < rate < 0.98 else f"{rate:.1%}"


def event_rate_warning(
    patients: Cohort,
    earlier: History,
    who: str = "current",
    model: str = "the old model",
) -> str | None:
    """What to say beside a verdict if the event rate is far from what `earlier` expects."""
    (intercept, slopes), family = earlier.equation, patients.family
    samples = [patients, *filter(None, [earlier.rows])]
    if patients.event is None or patients.time is not None or patients.prevalence:
        return None
    if intercept is None or not all(sample.y.var() for sample in samples):
        return None
    x, _ = filled_rows(patients.only(earlier.source.terms))
    expected, observed = float(family.mean(intercept + x @ slopes).mean()), float(patients.y.mean())
    far, surely = _TOO_MANY if observed > expected else _TOO_FEW
    gap = abs(family.linear(observed) - family.linear(expected))
    error = np.sqrt(sum(1 / (len(sample.y) * sample.y.var()) for sample in samples))
    if gap < far or gap - _STANDARD_ERRORS * error < surely:
        return None
    return (
        f"The event rate of the {who} patients is {_percent(observed)}, where {model} expects "
        f"{_percent(expected)} for them. If either sample was chosen by outcome, as in a "
        "case-control study, its risks do not hold for the population. Other possible causes are "
        "another definition of the outcome, another length of follow-up, and other units."
    )
