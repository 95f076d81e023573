"""The rows of a table that have an outcome, with a role for each column."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from adaptive_core.errors import InputError
from adaptive_core.files.categories import Labels
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.measurements import numbers_of, recorded, with_gaps
from adaptive_core.files.names import counted, listing, quote
from adaptive_core.numerics.types import Array
from adaptive_core.study.checks.horizon import check_horizon
from adaptive_core.study.checks.repeats import one_row_each
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.rows import outcome as outcomes
from adaptive_core.study.rows.follow_up import read_times
from adaptive_core.study.rows.roles import (
    CENTRE,
    CHOSEN,
    FREE_TEXT,
    IDENTIFIER,
    Role,
    infer_role,
    role_of,
)


@dataclass(frozen=True, eq=False)
class Patients:
    """`labels` are the outcome's two values, and are None when it is continuous."""

    table: Table
    y: Array
    outcome: str
    event: str | None
    labels: Labels | None
    roles: dict[str, Role]
    rows_without_outcome: int
    warnings: tuple[str, ...] = ()
    time: Array | None = None
    part: str = "current"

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

    def complete_cases(self, kinds: dict[str, str]) -> "Patients":
        keep = np.ones(len(self.y), bool)
        for name, kind in kinds.items():
            column = self.table[name]
            keep &= (recorded(column) if kind == "numeric" else column).is_filled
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
            notes.append(
                f"a centre's code is not a number to take a slope of, so the model does not allow "
                f"for differences between centres. To give each its own intercept, make "
                f"{listing(reasons[CENTRE])} the centre (--centre)."
            )
        return self.table.with_notes(*notes).notes


def with_declared_gaps(table: Table, choices: Choices) -> Table:
    columns = (with_gaps(column, choices.gap_codes_of(column.name)) for column in table.columns)
    return replace(table, columns=tuple(columns))


def _event(table: Table, choices: Choices, like: Patients | Cohort | None) -> tuple[Labels, str]:
    column = recorded(table[choices.outcome])
    name, labels = column.name, outcomes.outcome_labels(table, column)
    if like is None:
        return labels, outcomes.choose_event(table, name, labels, choices.event)
    if choices.historical_event is not None:
        given = choices.historical_event
        return labels, outcomes.choose_event(table, name, labels, given, historical=True)
    assert like.event is not None
    theirs = like.labels or Labels(np.arange(2), ("0", "1"))
    return labels, outcomes.historical_event(table, name, labels, theirs, like.event)


def read_patients(
    table: Table,
    choices: Choices,
    *,
    like: Patients | Cohort | None = None,
    part: str = "current",
) -> Patients:
    """`like` is the current data when `table` is another `part` of the study.

    Its event must then correspond to theirs.
    """

    def events(rows: Table) -> np.ndarray:
        if choices.continuous:
            return np.zeros(len(rows), bool)
        labels, event = _event(rows, choices, like)
        return labels.rows_of([event])

    name = table[choices.outcome].name
    table = one_row_each(with_declared_gaps(table, choices), choices, part, events)
    has_outcome = recorded(table[name]).is_filled
    dropped = int((~has_outcome).sum())
    if dropped and has_outcome.any():
        table = table.take(has_outcome)
        table = table.with_notes(f"dropped {counted(dropped, 'row')} without an outcome.")
    labels, event = None, None
    if choices.continuous:
        y = numbers_of(table, table[name], choices.detection_limits)
        if not has_outcome.any() or np.ptp(y) == 0:
            raise InputError(f"The outcome {quote(name)} in {table.name} does not vary.")
    else:
        labels, event = _event(table, choices, like)
        y = labels.rows_of([event]).astype(float)
        if event != "1" or set(labels.levels) != {"0", "1"}:
            table = table.with_notes(f"the event is {quote(name)} = {quote(event)}.")
    roles = {column.name: role_of(column, choices) for column in table.columns}
    patients = Patients(table, y, name, event, labels, roles, dropped, part=part)
    return patients if choices.time is None else _followed(patients, choices)


def _followed(patients: Patients, choices: Choices) -> Patients:
    table, time = read_times(patients.table, choices, patients.part)
    timed = replace(patients, table=table, time=time)
    timed = timed.keeping(~np.isnan(time), "without a usable follow-up time")
    if patients.part == "current":
        name = table[choices.time or ""].name
        check_horizon(time[~np.isnan(time)], timed.y, choices.horizon, name, table.name)
    return timed
