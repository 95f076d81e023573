"""Whether patients have the event about as often as an earlier model expects."""

import numpy as np

from adaptive_core.files.names import quote
from adaptive_core.study.checks.cautions import filled_rows
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.history import History
from adaptive_core.study.kaplan_meier import observed_mean

# Populations differ, so the odds must differ by the first factor, and surely by the second.
# The bar is lower for too many events, which is what sampling by outcome gives.
_TOO_MANY, _TOO_FEW = np.log([2.5, 1.5]), np.log([3.0, 2.5])
_STANDARD_ERRORS = 3.0
_FAR_IN_SDS = 2.0
ASKS_FOR_THE_RATE = "If the current one was, give the population's rate"


def _percent(rate: float) -> str:
    if not 0.001 <= rate <= 0.999:
        return "under 0.1%" if rate < 0.5 else "over 99.9%"
    return f"{rate:.0%}" if 0.02 < rate < 0.98 else f"{rate:.1%}"


def _rate_error(cohort: Cohort, rate: float) -> float:
    """The variance of the observed rate, on the linear predictor's scale."""
    if cohort.time is None or cohort.horizon is None:
        return 1 / (len(cohort.y) * float(cohort.y.var()))
    return 1 / max(float(cohort.y[cohort.time <= cohort.horizon].sum()) * (1 - rate), 1e-9)


def _expected(patients: Cohort, earlier: History, intercept: float) -> float:
    """The mean prediction, weighted back to the population if the sample was chosen by outcome."""
    x, family = filled_rows(patients.only(earlier.source.terms))
    predictions = family.mean(intercept + x @ earlier.equation[1])
    if rate := patients.prevalence:
        own = patients.y.mean()
        weights = np.where(family.y == 1, rate / own, (1 - rate) / (1 - own))
        return float(np.average(predictions, weights=weights))
    return float(predictions.mean())


def _causes(patients: Cohort, who: str) -> str:
    if patients.time is not None:
        return "Possible causes are another definition of the event, and another unit of time."
    if patients.prevalence:
        return "Check that rate, and whether the old model's own sample was chosen by outcome."
    offer = f" {ASKS_FOR_THE_RATE} (--prevalence)." if who == "current" else ""
    return (
        "If either sample was chosen by outcome, as in a case-control study, its risks do not "
        f"hold for the population.{offer} Other possible causes are another definition of the "
        "outcome, another length of follow-up, and other units."
    )


def event_rate_warning(
    patients: Cohort,
    earlier: History,
    who: str = "current",
    model: str = "the old model",
) -> str | None:
    """What to say beside a verdict if the event rate, or the mean, is far from the expected."""
    intercept, family = earlier.equation[0], patients.family
    samples = [patients, *filter(None, [earlier.rows])]
    if intercept is None or not all(sample.y.var() for sample in samples):
        return None
    expected, observed = _expected(patients, earlier, intercept), observed_mean(patients)
    if patients.event is None:
        if abs(observed - expected) < _FAR_IN_SDS * patients.y.std():
            return None
        return (
            f"{quote(patients.outcome)} averages {observed:.3g} in the {who} patients, where "
            f"{model} expects {expected:.3g} for them. Check that the units are the same."
        )
    far, surely = _TOO_MANY if observed > expected else _TOO_FEW
    gap = float(np.ptp(family.linear(np.clip([observed, expected], 1e-12, 1 - 1e-12))))
    error = np.sqrt(sum(_rate_error(sample, observed) for sample in samples))
    if gap < far or gap - _STANDARD_ERRORS * error < surely:
        return None
    whose = f"the {who} patients" + "' population" * bool(patients.prevalence)
    return (
        f"The event rate of {whose}{patients.words.by} is {_percent(observed)}, where {model} "
        f"expects {_percent(expected)} for them. {_causes(patients, who)}"
    )
