"""The kinds of outcome and design that a table's columns call for."""

from dataclasses import dataclass

from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.names import find, key
from adaptive_core.study.checks.event_rate import ASKS_FOR_THE_RATE
from adaptive_core.study.rows.name_hints import Hint, follow_up_hint, names_a_centre, names_an_end
from adaptive_core.study.rows.outcome import looks_measured
from adaptive_core.study.rows.roles import CENTRE, DATE, infer_role
from adaptive_core.study.study import Study


@dataclass(frozen=True)
class Offers:
    """Columns to choose from, with any that is already chosen. All are empty for a plain table."""

    times: list[str]
    starts: list[str]
    centres: list[str]
    continuous: bool


def _is_date(column: Column) -> bool:
    return infer_role(column).reason == DATE


def _may_be_time(column: Column, table: Table, choices: Choices) -> bool:
    if find(column.name, choices.numeric):
        return False
    if answered := find(column.name, choices.answers):
        return key(choices.answers[answered]) == "follow-up"
    if names_an_end(column.name, choices.outcome) and _is_date(column):
        return any(other is not column and _is_date(other) for other in table.columns)
    hint = follow_up_hint(column.name, choices.outcome)
    return hint >= Hint.LIKELY and len(column.distinct_numbers) > 2


def _may_be_centre(column: Column) -> bool:
    return names_a_centre(column.name) and infer_role(column).reason in ("", CENTRE)


def may_be_sampled(study: Study) -> bool:
    """Whether the population's rate has been given, or a warning asks for it."""
    return bool(study.current.prevalence) or any(ASKS_FOR_THE_RATE in w for w in study.warnings)


def offers(table: Table, choices: Choices) -> Offers:
    def with_chosen(chosen: str | None, found: list[Column]) -> list[str]:
        own = table.get(chosen) if chosen else None
        return list(dict.fromkeys(column.name for column in [*found, *filter(None, [own])]))

    outcome, time = table.get(choices.outcome), table.get(choices.time or "")
    if outcome is None:
        return Offers([], [], [], False)
    others = [column for column in table.columns if column is not outcome]
    continuous = choices.continuous or looks_measured(outcome)
    times = [] if continuous else [c for c in others if _may_be_time(c, table, choices)]
    dates = [c for c in others if c is not time and _is_date(c)] if time and _is_date(time) else []
    centres = [column for column in others if _may_be_centre(column)]
    return Offers(
        with_chosen(choices.time, times),
        with_chosen(choices.time_from, dates),
        with_chosen(choices.centre, centres),
        continuous,
    )
