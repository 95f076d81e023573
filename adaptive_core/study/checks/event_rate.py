"""Whether patients have the event about as often as an earlier model expects."""

import numpy as np
from scipy.special import expit, logit

from adaptive_core.study.checks.cautions import rough_model, spaced_rows
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel

# Populations differ, so the odds must differ by the first factor, and surely by the second.
# The bar is lower for too many events, which is what sampling by outcome gives.
_TOO_MANY, _TOO_FEW = np.log([2.5, 1.5]), np.log([3.0, 2.5])
_STANDARD_ERRORS = 3.0


def expected_rate(patients: Cohort, earlier: Cohort | HistoricalModel) -> float | None:
    """The mean risk that `earlier` gives these patients; None for a table with no intercept."""
    intercept, slopes = (
        rough_model(earlier) if isinstance(earlier, Cohort) else (earlier.intercept, earlier.mean)
    )
    if intercept is None:
        return None
    rows = spaced_rows(len(patients.y), len(slopes))
    x = np.ma.masked_invalid(patients.design.matrix(patients.values[rows])[:, : len(slopes)])
    filled = np.where(np.ma.getmaskarray(x), x.mean(axis=0).filled(0.0), x.data)
    return float(expit(intercept + filled @ slopes).mean())


def _percent(rate: float) -> str:
    if not 0.001 <= rate <= 0.999:
        return "under 0.1%" if rate < 0.5 else "over 99.9%"
    return f"{rate:.0%}" if 0.02 < rate < 0.98 else f"{rate:.1%}"


def event_rate_warning(
    patients: Cohort,
    earlier: Cohort | HistoricalModel,
    who: str = "current",
    model: str = "the old model",
) -> str | None:
    """What to say beside a verdict if the event rate is far from what `earlier` expects."""
    expected = expected_rate(patients, earlier)
    samples = [patients, earlier] if isinstance(earlier, Cohort) else [patients]
    if expected is None or not all(sample.y.var() for sample in samples):
        return None
    observed = float(patients.y.mean())
    far, surely = _TOO_MANY if observed > expected else _TOO_FEW
    gap = abs(logit(observed) - logit(expected))
    error = np.sqrt(sum(1 / (len(sample.y) * sample.y.var()) for sample in samples))
    if gap < far or gap - _STANDARD_ERRORS * error < surely:
        return None
    return (
        f"The event rate of the {who} patients is {_percent(observed)}, where {model} expects "
        f"{_percent(expected)} for them. If either sample was chosen by outcome, as in a "
        "case-control study, its risks do not hold for the population. Other possible causes are "
        "another definition of the outcome, another length of follow-up, and other units."
    )
