"""Opened tables in, a cohort or a study out."""

from collections.abc import Sequence
from dataclasses import replace

from adaptive_core.errors import InputError
from adaptive_core.files.choices import OF_ONE_HISTORY, Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.measurements import with_gaps
from adaptive_core.files.names import listing, quote, require
from adaptive_core.files.options import flag
from adaptive_core.files.papers.opening import as_model
from adaptive_core.files.papers.paper import Paper
from adaptive_core.study.checks.cautions import opposite_signs
from adaptive_core.study.checks.event_rate import event_rate_warning
from adaptive_core.study.checks.independence import apart_from_current, apart_from_each_other
from adaptive_core.study.checks.leaks import confirm_use, without_leaks
from adaptive_core.study.checks.outcome_doubts import follow_up_warnings
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.given import Given, asking_about
from adaptive_core.study.history import History
from adaptive_core.study.published.from_paper import study_from_model
from adaptive_core.study.published.study_size import with_study_sizes
from adaptive_core.study.rows.from_rows import study_from_rows
from adaptive_core.study.rows.matching import column_matches
from adaptive_core.study.rows.patients import Patients, read_patients
from adaptive_core.study.rows.predictors import Predictors, predictor_kinds
from adaptive_core.study.several import about, combined
from adaptive_core.study.study import Study


def _check_names(choices: Choices, *tables: Table) -> None:
    """A misspelt column must not be passed over, leaving the real one in the model."""
    names = list(dict.fromkeys(name for table in tables for name in table.names))
    owners = [code.rpartition("=")[0] for code in choices.gap_codes if "=" in code]
    roles = (*choices.ignore, *choices.categorical, *choices.numeric, *choices.references)
    for name in (*roles, *owners):
        require(name, names, tables[0].name)


def _cohort_of(patients: Patients, choices: Choices) -> Cohort:
    predictors = Predictors.read(patients, predictor_kinds(patients, choices), choices)
    predictors, terms = predictors.varying(predictors.terms())
    return predictors.cohort(terms)


def build_cohort(table: Table, choices: Choices, *, continuous_outcome: bool = False) -> Cohort:
    _check_names(choices, table)
    if continuous_outcome:
        choices = replace(choices, continuous=True, event=None)
    patients = read_patients(table, choices, in_study=False)
    # Data that separate the outcome are what some of the one-table methods are for.
    patients = without_leaks(patients, choices, by_values=False)
    cohort = _cohort_of(patients, choices)
    confirm_use(patients, cohort.design.positions, choices)
    return cohort


def _named_apart(current: Table, given: Sequence[Given]) -> tuple[Table, list[Given]]:
    names = [each.source.name for each in given]
    if current.name in names:
        names = [f"{name} (historical)" if name == current.name else name for name in names]
        current = replace(current, name=f"{current.name} (current)")
    names = [f"{n} ({at})" if names.count(n) > 1 else n for at, n in enumerate(names, 1)]
    pairs = zip(given, names, strict=True)
    return current, [replace(each, source=replace(each.source, name=name)) for each, name in pairs]


def _among_several(choices: Choices, own: Table | Paper, rows: list[Table], new: Table) -> Choices:
    """A column that one history is to lose or to rename need not be in the others."""
    known = [*new.names, *(name for table in rows for name in table.names)]
    drops = [require(name, known, "Each history") for name in choices.drop_historical if rows]
    if isinstance(own, Paper):
        return replace(choices, drop_historical=() if rows else choices.drop_historical)
    columns = column_matches(choices, new)
    match = {old: name for old, name in choices.match.items() if old not in columns or own.get(old)}
    renamed = [columns[old] for old in match if old in columns]
    drops = [name for name in drops if own.get(name) or name in renamed]
    return replace(choices, match=match, drop_historical=drops)


def _without_unmeasured(current: Table, choices: Choices) -> Table:
    """An export from a shared form has such a column, but empty."""
    columns = [column for name in choices.unmeasured_values if (column := current.get(name))]
    for column in columns:
        if with_gaps(column, choices.gap_codes_of(column.name)).is_filled.any():
            raise InputError(
                f"{current.name} does record {quote(column.name)}, so it is not unmeasured "
                "(--unmeasured). To do without it, remove that column from the file."
            )
    names = {column.name for column in columns}
    return replace(current, columns=tuple(c for c in current.columns if c.name not in names))


def _from_recorded_rows(patients: Patients, rows: Table, choices: Choices) -> Study:
    """With the rows at hand, the old model can be fitted again without what is not recorded."""
    names = tuple(name for name in choices.unmeasured_values if rows.get(name))
    study = study_from_rows(patients, rows, choices.answered({"drop_historical": names}))
    remarks = [
        f"On your word, this site does not record {quote(name)}, so the old model is fitted to "
        f"{rows.name} without it, and needs no typical value."
        for name in names
    ]
    return replace(study, remarks=(*study.remarks, *remarks), unmeasured=names)


def _with_histories(patients: Patients, given: Sequence[Given], choices: Choices) -> Study:
    studies, rows = [], [each.source for each in given if not each.is_model]
    for number, each in enumerate(given, 1):
        history, own = each.source, each.chosen(choices, number)
        if len(given) > 1:
            own = _among_several(own, history, rows, patients.table)
        with asking_about(number, given):
            if each.is_model:
                studies.append(study_from_model(patients, history, own))
            elif not history.get(choices.outcome) and as_model(history):
                raise InputError(
                    f"{history.name} holds a model, not patients (--historical-model)."
                )
            else:
                studies.append(_from_recorded_rows(patients, history, own))
    if choices.missing == "complete" and len(studies) > 1:
        # Histories may need different columns, and all must see the same patients.
        kinds = {v.name: v.kind for study in studies for v in study.current.variables}
        complete = patients.complete_cases(kinds)
        if any(len(study.current.y) != len(complete.y) for study in studies):
            return _with_histories(complete, given, choices)
    return combined(studies)


def _without_history(patients: Patients, choices: Choices) -> Study:
    for name in choices.changed().keys() & {
        *OF_ONE_HISTORY,
        "match",
        "drop_historical",
        "unmeasured",
    }:
        raise InputError(
            f"An option is about the history ({flag(name)} ...), but there is none. Give its rows "
            "(--historical) or its model (--historical-model)."
        )
    return Study(_cohort_of(patients, choices), None, choices.standardize)


def _doubts(current: Cohort, old: History) -> list[str]:
    signs = opposite_signs(current.only(old.source.terms), old.equation[1])
    doubts = [*old.in_other_units(current), *signs]
    # Other units or another coding would explain an odd rate as well.
    return doubts or list(filter(None, [event_rate_warning(current, old)]))


def build_study(current: Table, given: Sequence[Given], choices: Choices) -> Study:
    """The source of each history is open: a `Table` of rows, or a `Paper`."""
    _check_names(choices, current, *(each.source for each in given if not each.is_model))
    current, given = _named_apart(_without_unmeasured(current, choices), given)
    patients = without_leaks(read_patients(current, choices), choices)
    study = (
        _with_histories(patients, given, choices) if given else _without_history(patients, choices)
    )
    if unknown := [name for name in choices.unmeasured_values if name not in study.unmeasured]:
        raise InputError(f"No history has {listing(unknown)}, to be unmeasured (--unmeasured).")
    confirm_use(patients, study.current.design.positions, choices)
    for number, each in enumerate(given, 1):
        with asking_about(number, given):
            study = apart_from_current(study, number - 1, each.chosen(choices, number))
    study = apart_from_each_other(study, choices)
    study = with_study_sizes(study, given, choices)
    doubts = [
        about(old.source.name, doubt) if len(given) > 1 else doubt
        for old in study.histories
        for doubt in _doubts(study.current, old)
    ]
    follow_up = follow_up_warnings(study.current)
    names = " and ".join(each.source.name for each in given)
    notes = tuple(note for note in study.current.notes if note not in patients.warnings)
    marks = " ".join(filter(None, (old.marks for old in study.histories)))
    return replace(
        study,
        current=replace(study.current, notes=notes, builds_on=marks),
        name=f"{current.name}, with " + (f"history from {names}" if given else "no history"),
        warnings=(*doubts, *patients.warnings, *study.warnings, *follow_up),
    )
