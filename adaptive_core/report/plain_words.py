"""What the results mean, for a clinician: no Greek letters and no sampler terms."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.borrowing.sensitivity.clearness import (
    BORDERLINE,
    UNCLEAR,
    clear_words,
)
from adaptive_core.borrowing.sensitivity.robustness import Robustness, in_words, untested_sentence
from adaptive_core.evaluation.effects import Effects
from adaptive_core.evaluation.reclassification import Reclassification
from adaptive_core.evaluation.validation import Validation
from adaptive_core.files.names import counted
from adaptive_core.report import histories, outcome
from adaptive_core.report.tables import mean_form, percent
from adaptive_core.study.contrasts import Contrast
from adaptive_core.study.study import Study

DISCLAIMER = "This is a research tool, not a medical device. Do not base a patient's care on it."
UNRELIABLE = (
    "The calculation behind the updated model failed its own checks. Do not rely on its numbers; "
    "ask a statistician to look at it."
)
SOME_UNRELIABLE = "Some of the test calculations failed their own checks; tell a statistician."
_CANNOT_BE_JUDGED = "This cannot be judged, because the calculation failed its own checks."


def not_causes(effects: Effects) -> str:
    family, null = effects.family, f"{effects.family.null:g}"
    higher = "higher risk" if family.is_risk else "a higher outcome"
    who = "who is at risk" if family.is_risk else "how patients differ"
    against_old = (
        f" The updated {family.effect}s also allow for the added predictors and may be drawn "
        f"towards {null}, so an old one can change without having been wrong."
    )
    return (
        f"Over {null} means {higher}, and an interval that includes {null} leaves the effect "
        f"unclear.{against_old * bool(effects.histories)} The effects describe {who}, not what a "
        "treatment would do."
    )


def old_model_note(study: Study) -> str | None:
    if not study.histories:
        return "There is no history, so “old” here means a model with no predictors."
    first = study.histories[0]
    if first.table is not None and not first.table.has_size:
        return "The old score came as points alone, so “old” here means that score, recalibrated."
    if first.has_intercept:
        return None
    family = study.current.family
    return (
        f"The old model came without a baseline{' risk' * family.is_risk} (an intercept), so “old” "
        f"here means its {family.effect}s with a baseline fitted to the new patients."
    )


def who_was_studied(study: Study) -> str:
    new = study.current
    text = f"{outcome.patients(new)} {histories.introductions(study)}"
    if gaps := int(np.isnan(new.values).any(axis=1).sum()):
        text += f" Missing values in {counted(gaps, 'patient')} were estimated from the others."
    return text


def what_changed(study: Study, fit: BorrowingFit, effects: Effects) -> str:
    if not fit.diagnostics.ok:
        return _CANNOT_BE_JUDGED
    sentences = [
        *_added_effects(effects),
        *histories.changes_in_words(study, effects, fit.settings["seed"]),
        untested_sentence(effects.contrasts.untested_keys),
        *histories.borrowing_in_words(study, fit),
    ]
    return " ".join(filter(None, sentences))


def _added_effects(effects: Effects) -> Iterator[str]:
    each = effects.contrasts.each
    labels = {label for table in effects.histories.values() for label in table.index}
    old = {effect.predictor for effect in each if effect.label in labels}
    added = [effect for effect in each if effect.predictor not in old]
    if added:
        count = counted(len({each.predictor for each in added}), "predictor")
        yield f"The update adds {count}." if effects.histories else f"The model has {count}."
    told: set[str] = set()
    raises, lowers, varies = clear = clear_words(effects.contrasts)
    subject = effects.family.subject.capitalize()
    sentences = {
        raises: subject + " rises with {}.",
        lowers: subject + " falls with {}.",
        varies: subject + " rises over one part of the range of {}, and falls over another.",
        BORDERLINE: "The effect of {} is borderline.",
        UNCLEAR: "No clear effect was found for {}.",
    }
    for conclusion, words in sentences.items():
        found = [effect for effect in added if effects.conclusions[effect.label] == conclusion]
        names = [
            _as_change(effect) if conclusion in (raises, lowers) else effect.predictor
            for effect in found
            if conclusion in clear or effect.predictor not in told
        ]
        told |= {effect.predictor for effect in found}
        if names:
            yield words.format(in_words(names))


def _as_change(effect: Contrast) -> str:
    is_slope = effect.change.startswith("per ") or effect.halves
    return f"higher {effect.predictor}" if is_slope else f"{effect.predictor} ({effect.change})"


def how_sure(validation: Validation) -> str:
    line, scores = validation.contenders, validation.scores()["estimate"]
    if not validation.is_reliable(line.old, line.chosen):
        return _CANNOT_BE_JUDGED
    scorer, tested = validation.scorer, _tested_on(validation)
    if not scorer.of_risks:
        return f"The update was tested on {tested}. {_typical_errors(validation)}"
    old, updated = (round(100 * scores[key, "auc"]) for key in (line.old, line.chosen))
    _, lower, upper = 100 * validation.differences(line.old).loc[line.chosen, "auc"]
    text = (
        f"The update was tested on {tested}. Of two patients, one with the event and one without, "
        f"it gives the first the higher risk {updated} times in 100; the old model does so "
        f"{old} times."
    )
    if not np.isnan(lower):
        ends = [f"{abs(end):.0f} {'fewer' if round(end) < 0 else 'more'}" for end in (lower, upper)]
        text += f" Allowing for chance, the difference lies between {ends[0]} and {ends[1]}."
    means = [percent(scorer.average(validation.risks(key))) for key in (line.chosen, line.old)]
    return (
        f"{text} On average the update predicts a risk of {means[0]} and the old model "
        f"{means[1]}; {percent(scorer.observed)} had the event. {scorer.note}"
    ).rstrip()


def _tested_on(validation: Validation) -> str:
    return {
        "validation file": f"{len(validation.patients.y):,} separate patients",
        "leave-centres-out": "each centre in turn, without having seen any of its patients",
    }.get(validation.scheme.kind, "patients whom it had not seen")


def _typical_errors(validation: Validation) -> str:
    line, form = validation.contenders, mean_form(validation.scorer)
    old, updated = (validation.summary().loc[key] for key in (line.old, line.chosen))
    _, lower, upper = validation.differences(line.old).loc[line.chosen, "rmse"]
    ends = [f"{abs(end):{form}} {'less' if end < 0 else 'more'}" for end in (lower, upper)]
    shares = [f"{max(each['r2'], 0):.0%}" for each in (updated, old)]
    return (
        f"Its predictions are typically off by {updated['rmse']:{form}}, and the old model's by "
        f"{old['rmse']:{form}}. Allowing for chance, the difference lies between {ends[0]} and "
        f"{ends[1]}. It accounts for {shares[0]} of the differences between patients, and the old "
        f"model for {shares[1]}. Its 90% prediction intervals held {updated['coverage']:.0%} of "
        "the outcomes."
    )


def dependence_on_prior(found: Robustness) -> str:
    tried, kinds = found.curves.sweep.points["ok"], found.kinds
    if not tried.iloc[0]:
        return _CANNOT_BE_JUDGED
    names = pd.Series({effect.key: effect.predictor for effect in found.effects.each})
    fragile = names[kinds == "depends"]
    close = names[(kinds == BORDERLINE) & ~names.isin(fragile)]
    steady = names[kinds.isin(clear_words(found.effects)) & ~names.isin([*fragile, *close])]
    sentences = [
        f"The update was redone under {tried.sum()} sets of starting assumptions (the “prior”), "
        "some of them extreme."
    ]
    if not tried.all():
        sentences.append(f"{(~tried).sum()} more could not be calculated reliably.")
    if not len(fragile) + len(close):
        sentences.append("No predictor's effect went from clear to unclear, or the other way.")
    elif len(steady):
        sentences.append(f"The effect of {in_words(steady)} stayed clear under all of them.")
    if len(fragile):
        sentences.append(f"Whether there is a clear effect of {in_words(fragile)} depends on them.")
    if len(close):
        sentences.append(f"The effect of {in_words(close)} is borderline under at least one.")
    return " ".join(sentences)


def at_threshold(validation: Validation, found: Reclassification) -> str:
    if not validation.is_reliable(validation.contenders.old, validation.contenders.chosen):
        return _CANNOT_BE_JUDGED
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
