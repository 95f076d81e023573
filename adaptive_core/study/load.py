"""Files in, a cohort or a study out."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from adaptive_core import progress
from adaptive_core.design.new_rows import new_row_notes, read_values
from adaptive_core.errors import InputError
from adaptive_core.files.choices import OPTIONS, TABLE_OPTIONS, Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.names import quote, require
from adaptive_core.files.options import takes_options
from adaptive_core.files.papers.paper import Paper, as_model, open_paper
from adaptive_core.files.questions import ask
from adaptive_core.files.tables import Source, Upload, open_table
from adaptive_core.study.checks.cautions import opposite_signs
from adaptive_core.study.checks.event_rate import event_rate_warning
from adaptive_core.study.checks.leaks import confirm_use, with_follow_up_found, without_leaks
from adaptive_core.study.checks.outcome_doubts import follow_up_warnings
from adaptive_core.study.checks.overlap import confirm_unmarked, kept_apart
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.published.from_paper import study_from_model
from adaptive_core.study.rows.from_rows import study_from_rows
from adaptive_core.study.rows.outcome import UnknownEvent
from adaptive_core.study.rows.patients import Patients, read_patients
from adaptive_core.study.rows.predictors import Predictors, predictor_kinds
from adaptive_core.study.study import Study


def _check_names(choices: Choices, *tables: Table) -> None:
    """A misspelt column must not be passed over, leaving the real one in the model."""
    names = list(dict.fromkeys(name for table in tables for name in table.names))
    owners = [code.rpartition("=")[0] for code in choices.gap_codes if "=" in code]
    roles = (*choices.ignore, *choices.categorical, *choices.numeric, *choices.references)
    for name in (*roles, *owners):
        require(name, names, tables[0].name)


def check_one_history(rows: Source | None, model: Source | HistoricalModel | None) -> Any:
    if (rows is None) == (model is None):
        raise InputError(
            "Give the history either as rows (--historical) or as a model (--historical-model)."
        )
    history = model if rows is None else rows
    return history.to_frame() if isinstance(history, HistoricalModel) else history


def _file_name(source: object, role: str) -> str:
    if isinstance(source, str | os.PathLike):
        return Path(source).name
    return source.name if isinstance(source, Upload | Table) else f"{role}.csv"


def build_cohort(table: Table, choices: Choices, *, continuous_outcome: bool = False) -> Cohort:
    _check_names(choices, table)
    if continuous_outcome:
        choices = replace(choices, continuous=True, event=None)
    patients = read_patients(table, choices, in_study=False)
    # Data that separate the outcome are what some of the one-table methods are for.
    patients = without_leaks(patients, choices, by_values=False)
    predictors = Predictors.read(patients, predictor_kinds(patients, choices), choices)
    predictors, terms = predictors.varying(predictors.terms())
    cohort = predictors.cohort(terms)
    confirm_use(patients, cohort.design.positions, choices)
    return cohort


def _with_own_patients(study: Study, choices: Choices, history_name: str) -> Study:
    """A patient in both roles would be borrowed from themselves, and be tested on when known."""
    (history,) = study.histories
    if history.rows is None:
        confirm_unmarked(study.current, history.marks, history_name, choices, "shared-patients")
        return study
    parts = {"historical": history.rows, "current": study.current}
    kept = kept_apart(parts, parts, choices, "shared-patients")
    return replace(study, current=kept["current"], historical=kept["historical"])


def build_study(current: Table, history: Table | Paper, choices: Choices) -> Study:
    _check_names(choices, current, *([history] if isinstance(history, Table) else []))
    if isinstance(history, Table) and not history.get(choices.outcome) and as_model(history):
        raise InputError(f"{history.name} holds a model, not patients (--historical-model).")
    if history.name == current.name:
        current = replace(current, name=f"{current.name} (current)")
        history = replace(history, name=f"{history.name} (historical)")
    patients = without_leaks(read_patients(current, choices), choices)
    if isinstance(history, Paper):
        study = study_from_model(patients, history, choices)
    else:
        study = study_from_rows(patients, history, choices)
    confirm_use(patients, study.current.design.positions, choices)
    study = _with_own_patients(study, choices, history.name)
    (old,) = study.histories
    signs = opposite_signs(study.current.only(old.source.terms), old.equation[1])
    doubts = [*old.in_other_units(study.current), *signs]
    # Other units or another coding would explain an odd rate as well.
    rate = None if doubts else event_rate_warning(study.current, old)
    name = f"{current.name}, with history from {history.name}"
    notes = tuple(note for note in study.current.notes if note not in patients.warnings)
    return replace(
        study,
        current=replace(study.current, notes=notes, builds_on=old.marks),
        name=name,
        warnings=(
            *doubts,
            *filter(None, [rate]),
            *patients.warnings,
            *study.warnings,
            *follow_up_warnings(study.current),
        ),
    )


@takes_options(TABLE_OPTIONS)
def load_cohort(
    source: Source, outcome: str, *, continuous_outcome: bool = False, **choices: Any
) -> Cohort:
    """Read one table of patients, ready to model.

    Args:
        source: A path or a DataFrame, with one row a patient.
        outcome: The outcome's column.
        continuous_outcome: Whether the outcome is a measurement, and not yes or no.
        **choices: The fields of `Choices`.
    Returns:
        A `Cohort`. Its `notes` say what was inferred.
    Example:
        >>> cohort = ac.load_cohort("current.csv", "died", terms=["log(crp)"])
    """
    chosen = Choices(outcome=outcome, **choices)
    table = open_table(source, sheet=chosen.sheet, decimal=chosen.decimal, name="The table")
    return build_cohort(table, chosen, continuous_outcome=continuous_outcome)


def _read_like(cohort: Cohort, table: Table, choices: Choices) -> Patients:
    if cohort.event is None:
        return read_patients(table, choices, part="validation")
    try:
        patients = read_patients(table, choices, like=cohort, part="validation")
    except UnknownEvent as unknown:
        text = (
            f"{table.name} codes the outcome {quote(cohort.outcome)} differently from "
            f"{cohort.name}, where the event is {quote(cohort.event)}. Which value is its event?"
        )
        options = {value: f"The event is {quote(value)}" for value in unknown.values}
        choices = replace(choices, historical_event=ask(choices, "validation-event", text, options))
        patients = read_patients(table, choices, like=cohort, part="validation")
    return with_follow_up_found(patients, cohort.design.positions)


def load_like(cohort: Cohort, source: Source, answers: Mapping[str, Any] | None = None) -> Cohort:
    """Other patients with their outcomes, under the terms, outcome and event of `cohort`."""
    table = open_table(source, name="The new rows")
    codes = set.intersection(*(set(variable.gap_codes) for variable in cohort.variables))
    choices = Choices(
        outcome=cohort.outcome,
        time=None if cohort.time is None else cohort.time_name,
        time_from=cohort.time_from,
        horizon=cohort.horizon,
        continuous=cohort.event is None,
        gap_codes=sorted(codes),
        answers=answers or {},
    )
    patients = _read_like(cohort, table, choices)
    values = read_values(cohort.design, patients.table)
    notes = (f"{table.name}: {note}" for note in new_row_notes(cohort.design, values))
    return replace(
        cohort,
        values=values,
        y=patients.y,
        time=patients.time,
        endings=patients.endings or cohort.endings,
        name=table.name,
        notes=(*patients.table.notes, *notes),
        rows_without_outcome=patients.rows_without_outcome,
        warnings=patients.warnings,
        identifiers=patients.identifiers,
    )


@takes_options(OPTIONS)
def load_study(
    current: Source,
    outcome: str,
    *,
    historical: Source | None = None,
    historical_model: Source | HistoricalModel | None = None,
    **choices: Any,
) -> Study:
    """Read the current patients with their history, which is either rows or a model.

    Args:
        current: A path or a DataFrame, with one row a patient.
        outcome: The outcome's column.
        historical: The historical patients, likewise.
        historical_model: The old model: a paper's table, or a mean with its covariance.
        **choices: The fields of `Choices`.
    Returns:
        A `Study`. Its `notes` say what was inferred.
    Example:
        >>> study = ac.load_study("current.csv", "died", historical_model="paper.csv")
    """
    chosen = Choices(outcome=outcome, **choices)
    source = check_one_history(historical, historical_model)
    is_model = historical is None
    with progress.span(0, 0.4):
        table = open_table(current, sheet=chosen.sheet, decimal=chosen.decimal, name="Current data")
    with progress.span(0.4, 0.8):
        history = (
            open_paper(source, chosen.historical_sheet)
            if is_model
            else open_table(
                source,
                sheet=chosen.historical_sheet,
                sheet_keyword="historical_sheet",
                decimal=chosen.decimal,
                name="Historical data",
            )
        )
    study = build_study(table, history, chosen)
    role = "historical_model" if is_model else "historical"
    files = {"current": _file_name(current, "current"), role: _file_name(source, role)}
    return replace(study, options=files | chosen.changed())
