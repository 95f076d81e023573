"""A column as numbers. A cell that is no number is named, never turned silently into a gap."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adaptive_core.data.categories import level_key
from adaptive_core.data.cells import parse_number
from adaptive_core.data.columns import Column, Table
from adaptive_core.data.names import key, number_text
from adaptive_core.numerics.types import Array

# Among numbers these can only mean a gap. In a category they may be levels.
NOT_MEASURED = frozenset(
    {
        *("unknown", "unk", "not done", "not measured", "not recorded", "not available"),
        *("not known", "not applicable", "nk", "n/k"),
    }
)
CENSORED = re.compile(r"(<=|>=|[<>≤≥]) ?([-\d.,]+)")
_DASHES = frozenset({"-", "--", "–", "—"})
_TRUTHS = {"true": 1.0, "false": 0.0}
_YES_NO = {"yes": 1.0, "y": 1.0, "no": 0.0, "n": 0.0}
_HIGH_CODES = (9, 99, 999, 9999, 99999, 888, 8888)
_LOW_CODES = (-9, -99, -999, -9999, -99999)
# Squares and products of larger numbers overflow.
_LARGEST = 1e60


def with_gaps(column: Column, gap_codes: Sequence[str] = ()) -> Column:
    """Blank the user's gap codes, and dashes unless they are the opposite of a plus sign."""
    if not gap_codes and not column.words:
        return column
    codes = set(map(level_key, gap_codes))
    dashes = set() if "+" in column.word_counts else _DASHES
    words = [w for w in column.word_counts if w in dashes or (codes and level_key(w) in codes)]
    numbers = [number for code in codes if (number := parse_number(code)) is not None]
    numbers += [code for code, label in column.value_labels.items() if level_key(label) in codes]
    return column.blanked(column.rows_with(words) | np.isin(column.numbers, numbers))


def recorded(column: Column) -> Column:
    """Blank the cells that say "unknown" or the like, in a word or in a value label."""
    words = [word for word in column.word_counts if word.casefold() in NOT_MEASURED]
    codes = [code for code, label in column.value_labels.items() if key(label) in NOT_MEASURED]
    if not words and not codes:
        return column
    return column.blanked(column.rows_with(words) | np.isin(column.numbers, codes))


def stray_words(column: Column) -> dict[str, int]:
    """The words that stand in the way of reading `column` as numbers, with their counts."""
    readable = NOT_MEASURED | set(_TRUTHS)
    return {w: count for w, count in column.word_counts.items() if w.casefold() not in readable}


def _limit(word: str, detection_limits: str) -> float | None:
    censored = CENSORED.fullmatch(word)
    limit = parse_number(censored[2]) if censored and detection_limits != "refuse" else None
    return limit / 2 if limit and detection_limits == "half" and word[0] in "<≤" else limit


def numbers_of(
    table: Table, column: Column, detection_limits: str = "refuse", *, yes_no: bool = False
) -> Array:
    """The column's numbers, with NaN at gaps. With `yes_no`, those words count as 1 and 0."""
    table.check_decimal_mark(column)
    if column.is_date:
        raise table.cell_error(column, column.is_filled, "is a date, not a number.")
    column = recorded(column)
    numbers = column.numbers
    if (np.abs(numbers) > _LARGEST).any():
        raise table.cell_error(column, np.abs(numbers) > _LARGEST, "is too large to be real.")
    if column.word_codes is None:
        return numbers
    known = _TRUTHS | (_YES_NO if yes_no else {})
    read = {w: known.get(w.casefold(), _limit(w, detection_limits)) for w in column.word_counts}
    unreadable = column.rows_with(word for word, number in read.items() if number is None)
    if unreadable.any():
        remedy = (
            "is a limit of detection, not a number. Correct the cell, or choose to use the limit "
            "or half of it (--detection-limits)."
            if CENSORED.fullmatch(column.text(int(unreadable.argmax())))
            else "is not a number. Correct the cell, declare it a gap (--gap-code), or make the "
            "column a category (--categorical)."
        )
        raise table.cell_error(column, unreadable, remedy)
    by_code = np.array([*(read.get(word, np.nan) for word in column.words), np.nan], float)
    return np.where(column.has_word, by_code[column.word_codes], numbers)


def refuse_gap_codes(
    table: Table, column: Column, low: float, high: float, *, fitted: bool = False
) -> None:
    """Refuse a code such as 999 or -99 that lies far from the usual range, `low` to `high`."""
    codes = [code for code in _HIGH_CODES if code - high > 3 * (high - low) > 0]
    suspects = np.isin(column.numbers, [*codes, *(_LOW_CODES if low >= 0 else ())])
    if suspects.any():
        remedy = "Declare it one (--gap-code), or confirm that the column is a number (--numeric)."
        raise table.cell_error(
            replace(column, value_labels={}),
            suspects,
            f"looks like a code for a gap, since the usual values run from {number_text(low)} to "
            f"{number_text(high)}. {'Leave such a cell empty.' if fitted else remedy}",
        )


def check_for_gap_codes(table: Table, column: Column) -> None:
    column = recorded(column)
    seen = column.distinct_numbers
    usual = seen[~np.isin(seen, [*_LOW_CODES, *_HIGH_CODES])]
    # A few rows say little about the usual range.
    if len(usual) > 1 and len(usual) < len(seen) and np.isin(column.numbers, usual).sum() >= 20:
        refuse_gap_codes(table, column, usual[0], usual[-1])
