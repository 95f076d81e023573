"""How long each patient was followed."""

import numpy as np

from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.measurements import check_for_gap_codes, numbers_of
from adaptive_core.files.names import counted, find, number_text
from adaptive_core.files.questions import ask
from adaptive_core.numerics.types import Array


def _recorded_times(table: Table, choices: Choices) -> Array:
    column = table[choices.time or ""]
    times = numbers_of(table, column)
    if not find(column.name, choices.numeric):
        check_for_gap_codes(table, column)
    return times


def read_times(table: Table, choices: Choices, part: str) -> tuple[Table, Array]:
    """The times, which are above 0, or NaN in rows that the user has agreed to drop."""
    column, times = table[choices.time or ""], _recorded_times(table, choices).copy()
    shortest = times[times > 0].min(initial=np.inf)
    if np.isinf(shortest):
        raise table.cell_error(column, np.ones(len(table), bool), "is no follow-up time above 0.")
    half = {"half": f"Follow-up ended at once: count it as {number_text(shortest / 2)}"}
    faults = {
        "missing": (np.isnan(times), "is missing, and each patient needs a follow-up time", {}),
        "negative": (times < 0, "gives a negative follow-up time", {}),
        "zero": (times == 0, "gives a follow-up time of zero, and it must be above 0", half),
    }
    for fault, (rows, problem, repairs) in faults.items():
        if not rows.any():
            continue
        text = str(table.cell_error(column, rows, f"{problem}. Correct the file, or choose here."))
        these = counted(int(rows.sum()), "row")
        options = repairs | {"drop": f"Drop the {these}"}
        if ask(choices, f"{part}-{fault}-times", text, options) == "half":
            times[rows] = shortest / 2
            table = table.with_notes(f"a time of 0 counts as {shortest / 2:g} in {these}.")
        else:
            times[rows] = np.nan
    return table, times
