"""The rows of a table that have an outcome, with a role for each column."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from adaptive_core.data import outcome as outcomes
from adaptive_core.data.categories import Labels
from adaptive_core.data.choices import Choices
from adaptive_core.data.columns import Column, Table
from adaptive_core.data.measurements import numbers_of, recorded, with_gaps
from adaptive_core.data.names import counted, listing, quote
from adaptive_core.data.roles import CHOSEN, IDENTIFIER, Role, role_of
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array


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

    @property
    def kinds(self) -> dict[str, str]:
        """Whether each predictor is numeric or a category."""
        return {name: role.kind for name, role in self.roles.items() if role.is_predictor}

    @property
    def identifiers(self) -> tuple[Column, ...]:
        return tuple(c for c in self.table.columns if self.roles[c.name].reason == IDENTIFIER)

    def keeping(self, rows: np.ndarray, why: str) -> "Patients":
        """These rows, with a note that counts the others and says `why` they were dropped."""
        if rows.all():
            return self
        y, dropped = self.y[rows], counted(int((~rows).sum()), "row")
        if len(np.unique(y)) < 2:
            raise InputError(
                f"{self.table.name}: after dropping {dropped} {why}, too few are left to fit."
            )
        return replace(
            self, table=self.table.take(rows).with_notes(f"dropped {dropped} {why}."), y=y
        )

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
        return self.table.with_notes(
            *([f"not used as predictors: {parts}."] if parts else [])
        ).notes


def with_declared_gaps(table: Table, choices: Choices) -> Table:
    columns = (with_gaps(column, choices.gap_codes_of(column.name)) for column in table.columns)
    return replace(table, columns=tuple(columns))


def read_patients(
    table: Table, choices: Choices, *, continuous: bool = False, like: Patients | None = None
) -> Patients:
    """`like` is the current data when `table` is the history, whose event must correspond."""
    table = with_declared_gaps(table, choices)
    name = table[choices.outcome].name
    has_outcome = recorded(table[name]).is_filled
    dropped = int((~has_outcome).sum())
    if dropped and has_outcome.any():
        table = table.take(has_outcome)
        table = table.with_notes(f"dropped {counted(dropped, 'row')} without an outcome.")
    column, labels, event = table[name], None, None
    if continuous:
        y = numbers_of(table, column, choices.detection_limits)
        if not has_outcome.any() or np.ptp(y) == 0:
            raise InputError(f"The outcome {quote(name)} in {table.name} does not vary.")
    else:
        labels = outcomes.outcome_labels(table, column)
        if like is None:
            event = outcomes.choose_event(table, name, labels, choices.event)
        elif choices.historical_event is not None:
            event = outcomes.choose_event(
                table, name, labels, choices.historical_event, historical=True
            )
        else:
            assert like.labels is not None and like.event is not None
            event = outcomes.historical_event(table, name, labels, like.labels, like.event)
        y = labels.rows_of([event]).astype(float)
        if event != "1" or set(labels.levels) != {"0", "1"}:
            table = table.with_notes(f"the event is {quote(name)} = {quote(event)}.")
    roles = {column.name: role_of(column, choices) for column in table.columns}
    return Patients(table, y, name, event, labels, roles, dropped)
