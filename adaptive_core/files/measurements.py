"""A column as numbers. A cell that is no number is named, never turned silently into a gap."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adaptive_core.files.categories import level_key
from adaptive_core.files.cells import parse_number
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.labelled_gaps import doubtful_codes, unlabelled, without_labelled_gaps
from adaptive_core.files.names import key, number_text, quote
from adaptive_core.files.questions import Answer, Question
from adaptive_core.numerics.types import Array

# Among numbers these can only mean a gap. In a category they may be levels.
NOT_MEASURED = frozenset(
    {
        *("unknown", "unk", "not done", "not measured", "not recorded", "not available"),
        *("not known", "not applicable", "nk", "n/k", "not asked", "not answered", "no answer"),
        *("not tested", "not assessed", "not reported", "refused", "don't know"),
    }
)
CENSORED = re.compile(r"(<=|>=|[<>≤≥]) ?([-\d.,]+)")
_DASHES = frozenset({"-", "--", "–", "—"})
_TRUTHS = {"true": 1.0, "false": 0.0}
_YES_NO = {"yes": 1.0, "y": 1.0, "checked": 1.0, "no": 0.0, "n": 0.0, "unchecked": 0.0}
_HIGH_CODES = (9, 99, 999, 9999, 99999, 888, 8888)
_LOW_CODES = (-9, -99, -999, -9999, -99999)
# Squares and products of larger numbers overflow.
_LARGEST = 1e60


def with_gaps(column: Column, gap_codes: Sequence[str] = (), levels: Sequence[str] = ()) -> Column:
    """Blank the user's gap codes, labelled ones, and dashes unless they are the opposite of a plus.

    A label that is among a fitted model's `levels` stays.
    """
    column = without_labelled_gaps(column, levels)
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
    if column.is_date and column.word_counts:
        raise table.cell_error(column, column.has_word, "is a date, not a number.")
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
    codes: list[float] = [code for code in _HIGH_CODES if code - high > 3 * (high - low) > 0]
    codes += [*(_LOW_CODES if low >= 0 else ()), *doubtful_codes(column, low, high)]
    suspects = np.isin(column.numbers, codes)
    if not suspects.any():
        return
    code = column.numbers[suspects.argmax()]
    label = f"is labelled {quote(column.label(code))} and " if column.label(code) else ""
    error = table.cell_error(
        replace(column, value_labels={}),
        column.numbers == code,
        f"{label}looks like a code for a gap, since the usual values run from {number_text(low)} "
        f"to {number_text(high)}. {'Leave such a cell empty.' if fitted else 'Is it one?'}",
    )
    if fitted:
        raise error
    written = number_text(code)
    raise Question(
        str(error),
        [
            Answer(f"Yes, {written} is a gap", {"gap_codes": [f"{column.name}={written}"]}),
            Answer("No, every number in the column is a real value", {"numeric": [column.name]}),
        ],
    )


def check_for_gap_codes(table: Table, column: Column) -> None:
    column = recorded(column)
    usual = np.setdiff1d(unlabelled(column), [*_LOW_CODES, *_HIGH_CODES])
    if not 1 < len(usual) < len(column.distinct_numbers):
        return
    # A few rows say little about the usual range.
    is_labelled = bool(doubtful_codes(column, usual[0], usual[-1]))
    if is_labelled or np.isin(column.numbers, usual).sum() >= 20:
        refuse_gap_codes(table, column, usual[0], usual[-1])
