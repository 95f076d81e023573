"""What the results mean, for a clinician: no Greek letters and no sampler terms."""

import numpy as np
import pandas as pd

from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.borrowing.robustness import Robustness, in_words
from adaptive_core.data.cohort import Cohort
from adaptive_core.data.names import counted
from adaptive_core.data.study import Study
from adaptive_core.evaluation.effects import Effects
from adaptive_core.evaluation.patient import PatientRisk, Risk
from adaptive_core.evaluation.reclassification import Reclassification
from adaptive_core.evaluation.validation import Validation
from adaptive_core.report.tables import percent

DISCLAIMER = "This is a research tool, not a medical device. Do not base a patient's care on it."
UNRELIABLE = (
    "The calculation behind the updated model failed its own checks. Do not rely on its numbers; "
    "ask a statistician to look at it."
)
SOME_UNRELIABLE = "Some of the test calculations failed their own checks; tell a statistician."
NOT_CAUSES = (
    "Over 1 means higher risk, and an interval that includes 1 leaves the effect unclear. The "
    "updated odds ratios also allow for the added predictors, so an old one can change without "
    "having been wrong. They describe who is at risk, not what a treatment would do."
)
DRIVERS = (
    "Each bar is how far that value moves the updated risk, compared with a typical value. The "
    "bars need not add up."
)


def event_name(cohort: Cohort) -> str:
    is_flag = str(cohort.event).casefold() in ("1", "yes", "true")
    return cohort.outcome if is_flag else f"{cohort.outcome}: {cohort.event}"


def old_model_note(study: Study) -> str | None:
    if isinstance(study.historical, Cohort) or study.historical.intercept is not None:
        return None
    return (
        "The old model came without a baseline risk (an intercept), so “old” here means its odds "
        "ratios with a baseline fitted to the new patients."
    )


def who_was_studied(study: Study) -> str:
    new, old = study.current, study.historical
    text = (
        f"{len(new.y):,} new patients, of whom {new.y.sum():,.0f} ({percent(new.y.mean())}) had "
        f"the event “{event_name(new)}”."
    )
    if isinstance(old, Cohort):
        text += (
            f" The old model was built on {len(old.y):,} earlier patients, of whom "
            f"{percent(old.y.mean())} had it."
        )
    else:
        text += " The old model was taken from its table of results."
    if gaps := int(np.isnan(new.values).any(axis=1).sum()):
        text += f" Missing values in {counted(gaps, 'patient')} were estimated from the others."
    return text


def _direction(table: pd.DataFrame) -> pd.Series:
    return (table["q05"] > 0).astype(int) - (table["q95"] < 0)


def what_changed(study: Study, fit: BorrowingFit, effects: Effects) -> str:
    names, updated = pd.Series(effects.predictors), effects.updated
    direction, old = _direction(updated), effects.old
    added = names[~names.isin(names[old.index])]
    sentences = []
    if len(added):
        sentences.append(f"The update adds {counted(added.nunique(), 'predictor')}.")
        clear = added[direction[added.index] != 0]
        for sign, words in ((1, "rises"), (-1, "falls")):
            if len(labels := clear.index[direction[clear.index] == sign]):
                sentences.append(
                    f"Risk {words} with {in_words(map(_as_change, labels, clear[labels]))}."
                )
        if len(unclear := added[~added.isin(clear)]):
            sentences.append(f"No clear effect was found for {in_words(unclear)}.")
    now = updated.loc[old.index]
    # Apart when each estimate lies outside the other's interval.
    moved = ~old["mean"].between(now["q05"], now["q95"]) & ~now["mean"].between(
        old["q05"], old["q95"]
    )
    reversed_ = moved & (_direction(now) * _direction(old) < 0)
    stronger = moved & (now["mean"] / old["mean"] > 1)
    for which, words in [
        (reversed_, "The effect of {} now points the other way."),
        (stronger, "The effect of {} is now stronger."),
        (moved & ~reversed_ & ~stronger, "The effect of {} is now weaker."),
    ]:
        if which.any():
            sentences.append(words.format(in_words(names[old.index][which])))
    if not moved.all():
        others = "other " if moved.any() else ""
        sentences.append(f"The {others}old predictors show no clear change.")
    return " ".join([*sentences, _borrowed(study, fit)])


def _as_change(label: str, name: str) -> str:
    change = label.removeprefix(f"{name}, ")
    return f"higher {name}" if change.startswith("per ") else f"{name} ({change})"


def _borrowed(study: Study, fit: BorrowingFit) -> str:
    if not fit.prior.borrows:
        return "By the chosen settings, the update takes nothing from the old model."
    worth = float(f"{fit.patients_borrowed:.2g}")
    if worth < 0.1 * len(study.current.y):
        return "The update takes almost nothing from the old model."
    return f"What it takes from the old model is worth about {worth:,.0f} more patients."


def how_sure(validation: Validation) -> str:
    line, scores = validation.lineup, validation.scores()["estimate"]
    old, updated = (round(100 * scores[key, "auc"]) for key in (line.old, line.chosen))
    _, lower, upper = 100 * validation.differences(line.old).loc[line.chosen, "auc"]
    tested = "patients whom it had not seen"
    if validation.scheme.kind == "validation file":
        tested = f"{len(validation.patients.y):,} separate patients"
    text = (
        f"The update was tested on {tested}. Of two patients, one with the event and one without, "
        f"it gives the first the higher risk {updated} times in 100; the old model does so "
        f"{old} times."
    )
    if not np.isnan(lower):
        ends = [f"{abs(end):.0f} {'fewer' if round(end) < 0 else 'more'}" for end in (lower, upper)]
        text += f" Allowing for chance, the difference lies between {ends[0]} and {ends[1]}."
    means = [percent(validation.risks(key).mean()) for key in (line.chosen, line.old)]
    return (
        f"{text} On average the update predicts a risk of {means[0]} and the old model "
        f"{means[1]}; {percent(validation.patients.y.mean())} had the event."
    )


def dependence_on_prior(study: Study, found: Robustness) -> str:
    tried, table = found.curves.sweep.points["ok"], found.table
    if not tried.iloc[0]:
        return "This cannot be judged, because the calculation failed its own checks."
    names = pd.Series(study.current.encoder.groups, study.terms)[table.index]
    fragile = names[~table["holds"]]
    steady = names[table["holds"] & (table["conclusion"] != "unclear") & ~names.isin(fragile)]
    opening = (
        f"The update was redone under {tried.sum()} sets of starting assumptions (the “prior”), "
        "some of them extreme."
    )
    if not len(fragile):
        return f"{opening} No predictor's effect went from clear to unclear, or the other way."
    held = (
        f" The effect of {in_words(steady)} stayed clear under all of them." if len(steady) else ""
    )
    return (
        f"{opening}{held} Whether there is a clear effect of {in_words(fragile)} depends on them."
    )


def risk_range(risk: Risk) -> str:
    if np.isnan(risk.q05):
        return "no interval can be had from its table"
    return f"90% interval: {percent(risk.q05)} to {percent(risk.q95)}"


def patient_cautions(result: PatientRisk) -> list[str]:
    return [
        f"{variable.name} is outside the range in the data ({variable.low:g} to "
        f"{variable.high:g}). Check the value and its unit; the risk may be far off."
        for variable in result.outside
    ]


def at_threshold(found: Reclassification) -> str:
    old, updated = found.per_100["old"], found.per_100["updated"]
    _, _, _, lower, upper = found.per_100.loc["net_benefit"]
    if not found.moves["patients"].iloc[:2].any():
        balance = "No patient is reclassified."
    elif lower > 0 or upper < 0:
        balance = f"On balance, that favours the {'updated' if lower > 0 else 'old'} model."
    else:
        balance = "On balance, neither model is clearly ahead at this threshold."
    return (
        f"Per 100 patients, the updated model catches {updated['caught']:.1f} events and misses "
        f"{updated['missed']:.1f}, with {updated['false_alarms']:.1f} false alarms. The old model "
        f"catches {old['caught']:.1f} and misses {old['missed']:.1f}, with "
        f"{old['false_alarms']:.1f} false alarms. {balance}"
    )


def who_moved(study: Study, found: Reclassification) -> list[str]:
    levels = {term.name for term in study.current.design.terms if term.expression[0] == "level"}

    def trait(term: str, theirs: float, overall: float) -> str:
        if term in levels:
            return f"{term} in {theirs:.0%} (all patients: {overall:.0%})"
        return f"an average {term} of {theirs:.3g} (all patients: {overall:.3g})"

    return [
        f"Those {move} have {' and '.join(trait(*each) for each in traits)}."
        for move, traits in found.traits.items()
        if traits
    ]
