"""Files in, a cohort or a study out."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from adaptive_core import progress
from adaptive_core.design.new_rows import new_row_notes, read_values
from adaptive_core.errors import InputError
from adaptive_core.files.choices import DEFAULT_IMPUTATIONS, Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.names import quote, require
from adaptive_core.files.options import load_options
from adaptive_core.files.papers.paper import Paper, as_model, open_paper
from adaptive_core.files.questions import ask
from adaptive_core.files.tables import Source, Upload, open_table
from adaptive_core.study.checks.cautions import history_warnings
from adaptive_core.study.checks.event_rate import event_rate_warning
from adaptive_core.study.checks.leaks import confirm_use, with_follow_up_found, without_leaks
from adaptive_core.study.checks.origin import mark_of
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
    return model if rows is None else rows


def _file_name(source: object, role: str) -> str:
    if isinstance(source, str | os.PathLike):
        return Path(source).name
    return source.name if isinstance(source, Upload | Table) else f"{role}.csv"


def build_cohort(table: Table, choices: Choices, *, continuous_outcome: bool = False) -> Cohort:
    _check_names(choices, table)
    patients = read_patients(table, choices, continuous=continuous_outcome)
    # Data that separate the outcome are what some of the one-table methods are for.
    patients = without_leaks(patients, choices, by_values=False)
    predictors = Predictors.read(patients, predictor_kinds(patients, choices), choices)
    predictors, terms = predictors.varying(predictors.terms())
    cohort = predictors.cohort(terms)
    confirm_use(patients, cohort.design.positions, choices)
    return cohort


def _marks(history: Cohort | HistoricalModel) -> str:
    if isinstance(history, HistoricalModel):
        return history.origin
    return mark_of(history.variables, history.values, history.y)


def _with_own_patients(study: Study, choices: Choices, history_name: str) -> Study:
    """A patient in both roles would be borrowed from themselves, and be tested on when known."""
    current, history = study.current, study.historical
    if isinstance(history, HistoricalModel):
        confirm_unmarked(current, history, history_name, choices, "shared-patients")
        return study
    parts = {"historical": history, "current": current}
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
    doubts = list(history_warnings(study.current, study.historical))
    # Other units or another coding would explain an odd rate as well.
    rate = None if doubts else event_rate_warning(study.current, study.historical)
    name = f"{current.name}, with history from {history.name}"
    notes = tuple(note for note in study.current.notes if note not in patients.warnings)
    return replace(
        study,
        current=replace(study.current, notes=notes, builds_on=_marks(study.historical)),
        name=name,
        warnings=(*doubts, *filter(None, [rate]), *patients.warnings, *study.warnings),
    )


def load_cohort(
    source: Source,
    outcome: str,
    *,
    continuous_outcome: bool = False,
    sheet: str | None = None,
    decimal: str | None = None,
    **choices: Any,
) -> Cohort:
    """One table, ready to model. Takes the keywords of `load_study` that concern one table."""
    chosen = Choices(outcome=outcome, **choices)
    table = open_table(source, sheet=sheet, decimal=decimal, name="The table")
    return build_cohort(table, chosen, continuous_outcome=continuous_outcome)


def _read_like(cohort: Cohort, table: Table, choices: Choices) -> Patients:
    if cohort.event is None:
        return read_patients(table, choices, continuous=True, part="validation")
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


def load_like(
    cohort: Cohort,
    source: Source,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    answers: Mapping[str, Any] | None = None,
) -> Cohort:
    """Other patients with their outcomes, under the terms, outcome and event of `cohort`."""
    table = open_table(source, sheet=sheet, decimal=decimal, name="The new rows")
    codes = set.intersection(*(set(variable.gap_codes) for variable in cohort.variables))
    choices = Choices(outcome=cohort.outcome, gap_codes=sorted(codes), answers=answers or {})
    patients = _read_like(cohort, table, choices)
    values = read_values(cohort.design, patients.table)
    notes = (f"{table.name}: {note}" for note in new_row_notes(cohort.design, values))
    return replace(
        cohort,
        values=values,
        y=patients.y,
        name=table.name,
        notes=(*patients.table.notes, *notes),
        rows_without_outcome=patients.rows_without_outcome,
        warnings=patients.warnings,
        identifiers=patients.identifiers,
    )


def load_study(
    current: Source,
    outcome: str,
    *,
    historical: Source | None = None,
    historical_model: Source | HistoricalModel | None = None,
    event: object = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    numeric: Sequence[str] = (),
    references: Mapping[str, object] | None = None,
    terms: Sequence[str] = (),
    missing: str = "impute",
    imputations: int = DEFAULT_IMPUTATIONS,
    gap_codes: Sequence[object] = (),
    detection_limits: str = "refuse",
    historical_event: object = None,
    match: Mapping[str, str] | None = None,
    drop_historical: Sequence[str] = (),
    interval_level: float | None = None,
    correlations: str = "current",
    standardize: bool = True,
    answers: Mapping[str, object] | None = None,
    sheet: str | None = None,
    historical_sheet: str | None = None,
    decimal: str | None = None,
) -> Study:
    """The current patients with their history: `historical` rows or a `historical_model` table.

    Each is a path or a DataFrame. Read `Study.notes` to see what was inferred.

    event, historical_event: the outcome's value that is the event, where usage does not say.
    ignore, categorical, numeric: columns whose inferred role should change.
    references: the reference level of a category, by column.
    terms: derived terms, such as "log(crp)", "age^2", "age>65", "rcs(age,4)" or "age:sex".
    missing: "impute" (`imputations` times) or "complete" cases.
    gap_codes: values that mean a gap, such as 999, or "age=999" for one column.
    detection_limits: "refuse" a cell such as <0.01, or use its "limit" or "half" of it.
    match: current names by historical ones, for columns or for levels ("sex=M": "male").
    drop_historical: columns to leave out of the historical rows only.
    interval_level: the level of a paper's intervals, if not 95.
    correlations: a paper's estimates are correlated as in the "current" data, or "diagonal".
    standardize: whether the fit centres and scales the terms. Results are in natural units.
    answers: by topic, the answer to each `Question` that an earlier call raised.
    sheet, historical_sheet, decimal: for files that leave these in doubt.
    """
    given: dict[str, Any] = dict(locals())
    choices = Choices(**{name: given[name] for name in Choices.__dataclass_fields__})
    source = check_one_history(historical, historical_model)
    is_model = historical is None
    with progress.span(0, 0.4):
        table = open_table(current, sheet=sheet, decimal=decimal, name="Current data")
    with progress.span(0.4, 0.8):
        source = source.to_frame() if isinstance(source, HistoricalModel) else source
        history = (
            open_paper(source, historical_sheet)
            if is_model
            else open_table(
                source,
                sheet=historical_sheet,
                sheet_keyword="historical_sheet",
                decimal=decimal,
                name="Historical data",
            )
        )
    study = build_study(table, history, choices)
    role = "historical_model" if is_model else "historical"
    files = {"current": _file_name(current, "current"), role: _file_name(source, role)}
    reading = {"sheet": sheet, "historical_sheet": historical_sheet, "decimal": decimal}
    return replace(study, options=load_options(choices, **files, **reading))
