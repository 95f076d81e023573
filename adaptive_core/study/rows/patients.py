"""The rows of a table that have an outcome, with a role for each column."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from adaptive_core.errors import InputError
from adaptive_core.files.categories import Labels, labels_of
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.measurements import recorded, with_gaps
from adaptive_core.files.names import counted, listing, quote
from adaptive_core.files.questions import Answer, Question
from adaptive_core.numerics.types import Array
from adaptive_core.study.checks.horizon import check_horizon, horizon_problem
from adaptive_core.study.checks.repeats import one_row_each
from adaptive_core.study.cohort import Cohort, Endings
from adaptive_core.study.rows import outcome as outcomes
from adaptive_core.study.rows.follow_up import read_times, unit_factor
from adaptive_core.study.rows.roles import (
    CENTRE,
    CHOSEN,
    FREE_TEXT,
    IDENTIFIER,
    Role,
    infer_role,
    role_of,
)
from adaptive_core.study.rows.status import as_two_values, endings_of, possible_times


@dataclass(frozen=True, eq=False)
class Patients:
    """`labels` are the outcome's two values, and are None when it is continuous.

    Only patients `in_study` are offered other designs, which the one-table methods cannot fit.
    """

    table: Table
    y: Array
    outcome: str
    event: str | None
    labels: Labels | None
    roles: dict[str, Role]
    rows_without_outcome: int
    warnings: tuple[str, ...] = ()
    time: Array | None = None
    endings: Endings | None = None
    part: str = "current"
    in_study: bool = True

    @property
    def takes_offers(self) -> bool:
        return self.in_study and self.part == "current"

    @property
    def kinds(self) -> dict[str, str]:
        """Whether each predictor is numeric or a category."""
        return {name: role.kind for name, role in self.roles.items() if role.is_predictor}

    @property
    def identifiers(self) -> tuple[Column, ...]:
        """The columns that may say who a row is, even if the user ignores them."""
        return tuple(
            column
            for column in self.table.columns
            if self.roles[column.name].kind == "ignored"
            and column.distinct_count > column.is_filled.sum() / 2
            and infer_role(column).reason in (IDENTIFIER, FREE_TEXT)
        )

    def keeping(self, rows: np.ndarray, why: str) -> "Patients":
        """These rows, with a note that counts the others and says `why` they were dropped."""
        if rows.all():
            return self
        y, dropped = self.y[rows], counted(int((~rows).sum()), "row")
        if len(np.unique(y)) < 2:
            raise InputError(
                f"{self.table.name}: after dropping {dropped} {why}, too few are left to fit."
            )
        table = self.table.take(rows).with_notes(f"dropped {dropped} {why}.")
        return replace(self, table=table, y=y, time=None if self.time is None else self.time[rows])

    def complete_cases(self, kinds: Mapping[str, str]) -> "Patients":
        keep = np.ones(len(self.y), bool)
        for name, kind in kinds.items():
            column = self.table[name]
            keep &= (recorded(column) if kind == "numeric" else column).is_filled
        for name, role in self.roles.items():
            if role.kind == "centre" and self.part == "current":
                keep &= recorded(self.table[name]).is_filled
        return self.keeping(keep, "with a gap (complete cases)")

    def ignoring(self, name: str, reason: str) -> "Patients":
        return replace(self, roles=self.roles | {name: Role("ignored", reason)})

    def notes(self, used: Collection[str]) -> tuple[str, ...]:
        """The table's notes, and the columns left out without the user's saying so."""
        reasons: dict[str, list[str]] = {}
        for name, role in self.roles.items():
            if role.kind == "ignored" and role.reason != CHOSEN and name not in used:
                reasons.setdefault(role.reason, []).append(name)
        parts = "; ".join(f"{listing(names, 20)} ({reason})" for reason, names in reasons.items())
        notes = [f"not used as predictors: {parts}."] if parts else []
        if CENTRE in reasons and self.part == "current":
            repair = "the centre (--centre)" if self.in_study else "a category (--categorical)"
            notes.append(
                f"a centre's code is not a number to take a slope of, so the model does not allow "
                f"for differences between centres. To give each its own intercept, make "
                f"{listing(reasons[CENTRE])} {repair}."
            )
        return self.table.with_notes(*notes).notes


def with_declared_gaps(table: Table, choices: Choices) -> Table:
    columns = (with_gaps(column, choices.gap_codes_of(column.name)) for column in table.columns)
    return replace(table, columns=tuple(columns))


def _event(
    table: Table, choices: Choices, like: Patients | Cohort | None, part: str
) -> tuple[Labels, str, Endings | None]:
    column = recorded(table[choices.outcome])
    if choices.time and not outcomes.looks_measured(column):
        labels = labels_of(column)
        if endings := endings_of(labels, table.name, choices, part, like.endings if like else None):
            return as_two_values(labels, endings), endings.event, endings
    name, labels = column.name, outcomes.outcome_labels(table, column)
    if like is None or choices.historical_event is not None:
        given = choices.event if like is None else choices.historical_event
        event = outcomes.choose_event(table.name, name, labels, given, historical=like is not None)
        return labels, event, None
    assert like.event is not None
    theirs = like.labels or Labels(np.arange(2), ("0", "1"))
    return labels, outcomes.historical_event(table, name, labels, theirs, like.event), None


def _offer_other_outcomes(table: Table, choices: Choices) -> None:
    column = recorded(table[choices.outcome])
    if choices.continuous or choices.time or choices.prevalence:
        return
    found = (
        f"The outcome {quote(column.name)} in {table.name} has {column.distinct_count:,} "
        "different values, and a yes/no outcome must have two."
    )
    if outcomes.looks_measured(column) and not choices.event:
        measured = Answer("Yes: predict its value", {"continuous": True})
        raise Question(f"{found} Is it a measurement?", [measured])
    if times := possible_times(table, column):
        raise Question(
            f"{found} Is it the status at the end of follow-up? If not, correct the file, or "
            "declare the odd value a gap (--gap-code).",
            [Answer(f"Yes, and the time is {quote(name)}", {"time": name}) for name in times],
        )


def _measured(table: Table, choices: Choices, part: str, in_study: bool) -> Array:
    column = table[choices.outcome]
    where, count = (
        f"The outcome {quote(column.name)} in {table.name}",
        recorded(column).distinct_count,
    )
    if count < 2:
        raise InputError(f"{where} does not vary.")
    if count == 2 and in_study:
        raise InputError(f"{where} has just two values, so it is no measurement (--continuous).")
    return outcomes.measured_values(table, column, choices, part)


def read_patients(
    table: Table,
    choices: Choices,
    *,
    like: Patients | Cohort | None = None,
    part: str = "current",
    in_study: bool = True,
) -> Patients:
    """`like` is the current data when `table` is another `part` of the study.

    Its event and its unit of time must then correspond to theirs.
    """

    def events(rows: Table) -> np.ndarray:
        if choices.continuous:
            return np.zeros(len(rows), bool)
        labels, event, _ = _event(rows, choices, like, part)
        return labels.rows_of([event])

    name, table = table[choices.outcome].name, with_declared_gaps(table, choices)
    if in_study and part == "current":
        _offer_other_outcomes(table, choices)
    table = one_row_each(table, choices, part, events)
    has_outcome = recorded(table[name]).is_filled
    dropped = int((~has_outcome).sum())
    if dropped and has_outcome.any():
        table = table.take(has_outcome)
        table = table.with_notes(f"dropped {counted(dropped, 'row')} without an outcome.")
    labels, event, endings = None, None, None
    if choices.continuous:
        y = _measured(table, choices, part, in_study)
    else:
        labels, event, endings = _event(table, choices, like, part)
        y = labels.rows_of([event]).astype(float)
        if event != "1" or set(labels.levels) != {"0", "1"}:
            table = table.with_notes(f"the event is {quote(name)} = {quote(event)}.")
    roles = {column.name: role_of(column, choices) for column in table.columns}
    patients = Patients(table, y, name, event, labels, roles, dropped)
    patients = replace(patients, endings=endings, part=part, in_study=in_study)
    return patients if choices.time is None else _followed(patients, choices, like)


def _followed(patients: Patients, choices: Choices, like: Patients | Cohort | None) -> Patients:
    table, time = read_times(patients.table, choices, patients.part)
    usable = ~np.isnan(time)
    patients = replace(patients, table=table).keeping(usable, "without a usable follow-up time")
    table, time, y = patients.table, time[usable], patients.y
    if like is None or like.time is None:
        check_horizon(time, y, choices.horizon, table.name)
        return replace(patients, time=time)
    factor = unit_factor((time, y), (like.time, like.y), table.name, choices, patients.part)
    if factor != 1:
        table = table.with_notes(f"the times were multiplied by {factor:.4g}, to match the unit.")
    problem = choices.horizon and horizon_problem(factor * time, y, choices.horizon)
    if problem and patients.part == "validation":
        raise InputError(f"{table.name} cannot test the risks: {problem}.")
    return replace(patients, table=table, time=factor * time)
