"""What the report and the pages say of the outcome, its baseline and the centres."""

import numpy as np
import pandas as pd

from adaptive_core.borrowing.priors.prior import CENTRE_SCALE
from adaptive_core.families.figures import difference_texts, figure_text
from adaptive_core.report.tables import percent
from adaptive_core.results.curves import baseline_of
from adaptive_core.results.fit import Fit
from adaptive_core.study.cohort import Cohort

# As multiples of the horizon.
_BASELINE_TIMES = (0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5)


def _centre_count(cohort: Cohort) -> str:
    count = len(cohort.design.centre_terms) - 1
    return f" at {count} centres" if count > 0 else ""


def patients(cohort: Cohort) -> str:
    """How many there are, and what became of them."""
    words, y = cohort.words, cohort.y
    start = f"{len(y):,} new patients{_centre_count(cohort)}"
    if not words.family.is_risk:
        spread = f"{figure_text(y.mean(), 4)} (SD {figure_text(y.std(ddof=1))})"
        return f"{start}, whose mean “{words.outcome}” was {spread}."
    if words.horizon:
        return (
            f"{start}, of whom {y.sum():,.0f} had the event “{words.name}” during follow-up. "
            f"Allowing for those who were not followed so long, the {words.prediction} was "
            f"{percent(cohort.family.scorer.observed)}."
        )
    had = f"{y.sum():,.0f} ({percent(y.mean())}) had the event “{words.name}”"
    return f"{start}, of whom {had}. {words.population}".strip()


def definition(cohort: Cohort) -> str:
    """The outcome and the size of the data, for the methods."""
    words, terms, count = cohort.words, len(cohort.design.predictor_terms), len(cohort.y)
    size = f"The current data have {count:,} patients{_centre_count(cohort)}"
    if not words.family.is_risk:
        return (
            f"The outcome is the measurement “{words.outcome}”. {size}, which is "
            f"{count / terms:.1f} patients a term."
        )
    event, events = f"The event is “{words.outcome}” = {words.event}.", cohort.y.sum()
    if words.horizon:
        since = f", counted in days from “{words.time_from}”" if words.time_from else ""
        event += (
            f" Follow-up is in “{words.time_name}”{since}, and is censored where it ended without "
            f"the event. Every risk is that of the event{words.by}."
        )
    return f"{event} {size} and {events:,.0f} events, which is {events / terms:.1f} events a term."


def assumptions(fit: Fit) -> str:
    """What the model has besides its coefficients, for the methods."""
    words, sentences = fit.words, [fit.family.in_methods]
    if fit.encoder.design.centre:
        sentences.append(
            "Each centre had its own intercept, from a normal distribution whose SD had a "
            f"half-normal prior with scale {CENTRE_SCALE:g}. A prediction for a new centre "
            "averages over that distribution."
        )
    if words.prevalence:
        sentences.append(
            f"{words.population} To that end the intercept was moved by the difference in "
            f"{fit.family.scale} between that rate and the sample's."
        )
    return " ".join(filter(None, sentences))


def between_centres(fit: Fit) -> str:
    sd = fit.hyperparameter_summary().loc["centre_sd", ["mean", "q05", "q95"]]
    family, (mean, low, high) = fit.family, difference_texts(*sd)
    ends = " to ".join(family.effect_texts(*fit.centres().iloc[-1][["q05", "q95"]]))
    return (
        f"The SD between centres is {mean} (90% interval {low} to {high}), in {family.scale}. "
        f"Nine in ten new centres would have their {family.effect} against the average in the "
        f"range {ends}. A small centre is drawn towards the average."
    )


def baseline_table(fit: Fit) -> pd.DataFrame:
    """What turns the equation for the horizon into one for another time."""
    times = np.multiply(_BASELINE_TIMES, fit.settings["horizon"])
    times = times[times <= fit.settings["last_time"]]
    factors = [f"{factor:.4g}" for factor in baseline_of(fit, times).mean(axis=0)]
    index = pd.Index([fit.words.when(time) for time in times], name="Risk by")
    return pd.DataFrame({"Multiply exp(score) by": factors}, index)
