"""A separate set of patients to test on, checked as the study's own files are."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from adaptive_core.design.variables import Variable, numeric_variable
from adaptive_core.errors import InputError
from adaptive_core.evaluation.folds import check_size
from adaptive_core.files.choices import Choices
from adaptive_core.files.names import counted, quote
from adaptive_core.files.questions import ask
from adaptive_core.files.tables import Source, open_table
from adaptive_core.numerics.types import Array
from adaptive_core.study.checks.cautions import in_other_units, opposes
from adaptive_core.study.checks.event_rate import event_rate_warning
from adaptive_core.study.checks.overlap import confirm_unmarked, kept_apart
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.history import history_of
from adaptive_core.study.load import load_like
from adaptive_core.study.study import Study

# Losing a quarter of a cohort to follow-up is ordinary.
_MANY_BLANK_OUTCOMES = 0.28
_MORE_THAN_CURRENT = 0.1
_MORE_GAPS_THAN_CURRENT = 0.4
_FEWEST_TO_COMPARE = 20
_NOW = "in the current data"


@dataclass(frozen=True, eq=False)
class _Checked(Cohort):
    """Patients whose questions are settled, for the study with this fingerprint."""

    study: str = field(default="", repr=False)


def validation_patients(
    study: Study,
    source: Source | Cohort,
    sheet: str | None = None,
    answers: Mapping[str, object] | None = None,
) -> Cohort:
    """New patients with outcomes, or a `Question` where scoring them could give a wrong verdict.

    `answers` add to those that the study was loaded with. Read the result's `notes`, and the
    `warnings` among them.
    """
    if isinstance(source, _Checked) and source.study == study.fingerprint:
        return source
    current, decimal = study.current, study.options.get("decimal")
    given: dict[str, Any] = {**study.options.get("answers", {}), **(answers or {})}
    choices = Choices(outcome=current.outcome, answers=given, match=study.options.get("match", {}))
    if isinstance(source, Cohort):
        patients = source
    else:
        table = open_table(
            source,
            sheet=sheet,
            decimal=decimal,
            name="Validation data",
            sheet_keyword="validation_sheet",
        )
        patients = load_like(current, table, answers=given)
    if patients.design.variables != current.design.variables:
        raise InputError("Pass the validation patients as a file or a DataFrame.")
    patients = _with_scale_settled(patients, current, choices)
    _check_events(patients)
    patients = _with_outcomes_settled(patients, current, choices)
    for name, at in current.design.positions.items():
        if name != current.design.centre:
            patients = _with_column_settled(patients, current, at, choices)
    patients = _with_coding_settled(patients, current, choices)
    patients = _without_seen(patients, study, choices)
    _check_events(patients)
    if rate := event_rate_warning(
        patients, history_of(current), "validation", "a model of the current data"
    ):
        patients = _warned(patients, rate)
    own = {about.name: getattr(patients, about.name) for about in fields(Cohort) if about.init}
    return _Checked(**own, study=study.fingerprint)


def _check_events(patients: Cohort) -> None:
    check_size(patients.family.scorer, "a validation file")


def _noted(patients: Cohort, note: str) -> Cohort:
    return replace(patients, notes=(*patients.notes, f"{patients.name}: {note}"))


def _warned(patients: Cohort, warning: str) -> Cohort:
    noted = _noted(patients, warning)
    return replace(noted, warnings=(*patients.warnings, noted.notes[-1]))


def _with_outcomes_settled(patients: Cohort, current: Cohort, choices: Choices) -> Cohort:
    share, usual = (
        cohort.rows_without_outcome / (cohort.rows_without_outcome + len(cohort.y))
        for cohort in (patients, current)
    )
    if share < max(_MANY_BLANK_OUTCOMES, usual + _MORE_THAN_CURRENT):
        return patients
    blank = f"{counted(patients.rows_without_outcome, 'patient')} ({share:.0%})"
    text = (
        f"In {patients.name}, the outcome {quote(patients.outcome)} is blank for {blank}. If a "
        "blank means no event, or depends on how the patient did, the others give a wrong "
        "verdict: fill in the outcomes. Should the others be scored all the same?"
    )
    options = {"drop": "The outcomes are missing by chance: score the other patients"}
    ask(choices, "validation-blank-outcomes", text, options)
    return _warned(patients, f"the scores leave out {blank} with a blank outcome.")


def _spread(values: Array) -> str:
    low, high = np.quantile(values, [0.05, 0.95], method="nearest")
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def _unlike(variable: Variable, ours: Array, theirs: Array) -> str | None:
    """How the new values differ from the current ones, if other units or codes would explain it."""
    if not len(theirs) or variable.low == variable.high:
        return None
    is_large = min(len(ours), len(theirs)) >= _FEWEST_TO_COMPARE
    if variable.is_category or (variable.binary and np.isin(theirs, ours).all()):
        usual = np.mean(ours == theirs[0])
        if np.ptp(theirs) == 0 and usual ** len(theirs) < 1e-6 and usual < 0.9:
            return "has the same value for every patient"
        shares = [np.mean(values == variable.high) for values in (theirs, ours)]
        if variable.binary and is_large and abs(shares[0] - shares[1]) > 0.5:
            return f"is {variable.high:g} for {shares[0]:.0%}, against {shares[1]:.0%} {_NOW}"
        return None
    margin = 0 if variable.binary else (variable.high - variable.low) / 2
    far = (theirs < variable.low - margin) | (theirs > variable.high + margin)
    is_odd = far.mean() > 0.1 and far.sum() >= 5
    if is_odd or (is_large and (in_other_units(ours, theirs, 3.0) or np.ptp(theirs) == 0)):
        return f"is mostly {_spread(theirs)}, against {_spread(ours)} {_NOW}"
    return None


def _with_scale_settled(patients: Cohort, current: Cohort, choices: Choices) -> Cohort:
    """A measured outcome may be in other units, as a predictor may."""
    outcome = numeric_variable(current.outcome, current.y)
    if current.family.is_risk or not (unlike := _unlike(outcome, current.y, patients.y)):
        return patients
    how = f"{quote(current.outcome)} {unlike}."
    text = (
        f"In {patients.name}, {how} If its units differ, the verdict would be wrong: convert the "
        "column. Are they the same in both files?"
    )
    ask(choices, "validation-outcome-units", text, {"same": "They are the same: use it as it is"})
    return _warned(patients, how)


def _with_column_settled(patients: Cohort, current: Cohort, at: int, choices: Choices) -> Cohort:
    variable, columns = current.variables[at], (current.values[:, at], patients.values[:, at])
    ours, theirs = (column[~np.isnan(column)] for column in columns)
    name, topic = quote(variable.name), f"validation-{variable.name}"
    usual, gaps = (np.isnan(column).mean() for column in columns)
    imputed = f"the scores do not show what {name} adds, since it was imputed and not measured."
    if not len(theirs) or gaps > usual + _MORE_GAPS_THAN_CURRENT:
        how = f"blank for {gaps:.0%} of patients" if len(theirs) else "empty"
        text = (
            f"In {patients.name}, the column {name} is {how}, so a model that uses it cannot be "
            "judged fairly. Fill it in, or leave it out of the model. Should it be imputed instead?"
        )
        ask(choices, topic, text, {"impute": "Impute it, and score the models without it"})
        patients = _warned(patients, imputed)
    if unlike := _unlike(variable, ours, theirs):
        text = (
            f"In {patients.name}, {name} {unlike}. If its units or coding differ, the verdict "
            "would be wrong: convert the column. Are they the same in both files?"
        )
        options = {
            "same": "They are the same, and these patients differ: use it as it is",
            "impute": "They differ: treat it as not measured, and impute it",
        }
        if ask(choices, f"{topic}-units", text, options) == "same":
            return _noted(patients, f"{name} {unlike}.")
        values = patients.values.copy()
        values[:, at] = np.nan
        patients = _warned(replace(patients, values=values), imputed)
    return patients


def _with_coding_settled(patients: Cohort, current: Cohort, choices: Choices) -> Cohort:
    if current.event is None or not opposes(current, patients):
        return patients
    text = (
        f"In {patients.name}, the patients who would be at higher risk in the current data have "
        f"fewer events. Is the outcome {quote(patients.outcome)} coded the other way round?"
    )
    options = {"reversed": "Yes: its other value is the event", "same": "No: it is coded alike"}
    if ask(choices, "validation-coding", text, options) == "same":
        return patients
    return _noted(replace(patients, y=1 - patients.y), "the outcome's coding was reversed.")


def _without_seen(patients: Cohort, study: Study, choices: Choices) -> Cohort:
    seen = [
        ("current", history_of(study.current)),
        *(("historical", old) for old in study.histories),
    ]
    for part, old in seen:
        topic = f"validation-in-{part}"
        if old.rows:
            pair = {"validation": patients, part: old.rows}
            patients = kept_apart(pair, ["validation"], choices, topic)["validation"]
        else:
            confirm_unmarked(patients, old.marks, "the historical model", choices, topic)
    return patients
