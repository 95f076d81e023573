"""How long each patient was followed."""

from itertools import permutations

import numpy as np

from adaptive_core.errors import InputError
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.dates import days_between
from adaptive_core.files.names import counted, find, quote
from adaptive_core.files.questions import ask
from adaptive_core.numerics.types import Array
from adaptive_core.study.rows.outcome import measured_values
from adaptive_core.study.rows.roles import DATE, infer_role

_DAYS_IN = {"hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
# Another unit changes both the length of follow-up and the time per event by the same factor.
_EACH_DIFFERS, _TOGETHER_DIFFER, _NEAR_A_UNIT = np.log([2.5, 4.5, 4.0])


def _recorded_times(table: Table, choices: Choices, part: str) -> tuple[Table, Array]:
    column, start = table[choices.time or ""], choices.time_from
    holds_dates = infer_role(column).reason == DATE and not find(column.name, choices.numeric)
    # Another part of the study may have the days already worked out.
    if start and (holds_dates or part == "current" or table.get(start)):
        note = f"follow-up is the days from {quote(table[start].name)} to {quote(column.name)}."
        return table.with_notes(note), days_between(table, start, column.name, choices, part)
    if holds_dates:
        raise InputError(
            f"{quote(column.name)} in {table.name} holds dates. Choose the column with the date "
            "on which follow-up began (--time-from)."
        )
    return table, measured_values(table, column, choices, part).copy()


def read_times(table: Table, choices: Choices, part: str) -> tuple[Table, Array]:
    """The times, which are above 0, or NaN in rows that the user has agreed to drop."""
    table, times = _recorded_times(table, choices, part)
    column, shortest = table[choices.time or ""], times[times > 0].min(initial=np.inf)
    if np.isinf(shortest):
        order = " Are its start and end the wrong way round?" if choices.time_from else ""
        raise InputError(f"{quote(column.name)} in {table.name} gives no time above 0.{order}")
    half = {"half": f"Follow-up ended at once: count it as {shortest / 2:g}"}
    faults = {
        "missing": (np.isnan(times), "gives no follow-up time, which each patient needs", {}),
        "negative": (times < 0, "gives a negative follow-up time", {}),
        "zero": (times == 0, "gives a follow-up time of zero, and it must be above 0", half),
    }
    for fault, (rows, problem, repairs) in faults.items():
        if not rows.any():
            continue
        text = str(table.cell_error(column, rows, f"{problem}. Correct the file, or choose here."))
        these = counted(int(rows.sum()), "row")
        options = repairs | {"drop": f"Drop {these}"}
        if ask(choices, f"{part}-{fault}-times", text, options) == "half":
            times[rows] = shortest / 2
            table = table.with_notes(f"a time of 0 counts as {shortest / 2:g} in {these}.")
        else:
            times[rows] = np.nan
    return table, times


def _scales(time: Array, y: Array) -> Array:
    return np.log([np.quantile(time, 0.9), time.sum() / max(y.sum(), 1)])


def unit_factor(
    theirs: tuple[Array, Array], ours: tuple[Array, Array], owner: str, choices: Choices, part: str
) -> float:
    """What turns another part's times into the current unit. Each pair is times and events."""
    gaps = _scales(*ours) - _scales(*theirs)
    differs = gaps.prod() > 0 and np.abs(gaps).min() > _EACH_DIFFERS
    if not differs or abs(gaps.mean()) < _TOGETHER_DIFFER:
        return 1.0
    factors = {(old, new): _DAYS_IN[old] / _DAYS_IN[new] for old, new in permutations(_DAYS_IN, 2)}
    likely = {
        pair: factor
        for pair, factor in factors.items()
        if abs(np.log(factor) - gaps.mean()) < _NEAR_A_UNIT
    }
    text = (
        f"Follow-up runs to {theirs[0].max():g} in {owner}, and to {ours[0].max():g} in the "
        "current data, and the event rates differ as much. Are the times in different units?"
    )
    options = {
        f"{old}-to-{new}": f"Those are {old} and the current ones are {new}: convert them"
        for old, new in likely
    }
    same = {"same": "They are in the same unit"}
    old, _, new = ask(choices, f"{part}-time-unit", text, options | same).partition("-to-")
    return factors.get((old, new), 1.0)
