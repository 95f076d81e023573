"""Files in, a cohort or a study out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from adaptive_core import progress
from adaptive_core.design.new_rows import new_row_notes, read_values
from adaptive_core.files.choices import OPTIONS, TABLE_OPTIONS, Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.names import quote
from adaptive_core.files.options import takes_options
from adaptive_core.files.papers.opening import open_paper
from adaptive_core.files.questions import ask
from adaptive_core.files.tables import Source, open_table
from adaptive_core.study.build import build_cohort, build_study
from adaptive_core.study.checks.leaks import with_follow_up_found
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.given import Given, given_histories, study_options
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.rows.outcome import UnknownEvent
from adaptive_core.study.rows.patients import Patients, read_patients
from adaptive_core.study.study import Study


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


def _opened(history: Given, choices: Choices) -> Given:
    source, sheet = history.source, choices.historical_sheet
    if history.is_model:
        return replace(history, source=open_paper(source, sheet))
    where = {"sheet": sheet, "decimal": choices.decimal}
    table = open_table(source, **where, sheet_keyword="historical_sheet", name="Historical data")
    return replace(history, source=table)


def load_given(current: Source, given: Sequence[Given], choices: Choices) -> Study:
    with progress.span(0, 0.4):
        table = open_table(
            current, sheet=choices.sheet, decimal=choices.decimal, name="Current data"
        )
    with progress.span(0.4, 0.8):
        opened = [_opened(each, each.chosen(choices, 0)) for each in progress.track(given)]
    study = build_study(table, opened, choices)
    return replace(study, options=study_options(current, given, choices))


@takes_options(OPTIONS)
def load_study(
    current: Source,
    outcome: str,
    *,
    historical: Source | Sequence[Source] | None = None,
    historical_model: Source | HistoricalModel | Sequence[Source | HistoricalModel] | None = None,
    histories: Sequence[Mapping[str, Any]] = (),
    **choices: Any,
) -> Study:
    """Read the current patients with their histories: rows, models, both or none.

    Args:
        current: A path or a DataFrame, with one row a patient.
        outcome: The outcome's column.
        historical: The historical patients, likewise, or a list of such cohorts.
        historical_model: The old model (a table, an equation or a score), or a list of them.
        histories: Histories in an order of your own, each a dictionary with `historical` or
            `historical_model`, and any options that are for it alone.
        **choices: The fields of `Choices`.
    Returns:
        A `Study`. Its `notes` say what was inferred.
    Example:
        >>> study = ac.load_study("current.csv", "died", historical_model="paper.csv")
    """
    chosen = Choices(outcome=outcome, **choices)
    return load_given(current, given_histories(historical, historical_model, histories), chosen)
