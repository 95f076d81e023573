"""Columns of dates as days."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.measurements import recorded
from adaptive_core.files.names import listing, quote
from adaptive_core.files.questions import ask
from adaptive_core.numerics.types import Array

_CLOCK = re.compile(r"[ T]\d{1,2}:\d\d.*")
_SEPARATORS = re.compile(r"[-/., ]+|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)")
_CLEAR = ("%Y-%m-%d", "%Y%m%d", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%d-%b-%y")
_ORDERS = {"day-first": ("%d-%m-%Y", "%d-%m-%y"), "month-first": ("%m-%d-%Y", "%m-%d-%y")}
_LABELS = {"day-first": "Day first: 03/04 is 3 April", "month-first": "Month first: it is March 4"}
# Numbers between these are days from a program's own origin. Larger ones are written as 20240131.
_SERIAL = (3000, 100_000)


def _parsed(texts: Sequence[str], formats: Sequence[str]) -> Array:
    plain = pd.Series([_SEPARATORS.sub("-", _CLOCK.sub("", text)) for text in texts], dtype="str")
    days = np.full(len(plain), np.nan)
    for form in formats:
        dates = pd.to_datetime(plain, format=form, errors="coerce")
        found = (dates - pd.Timestamp(0, unit="s")).dt.days.to_numpy(float)
        days = np.where(np.isnan(days), found, days)
    return days


def _written_dates(column: Column, order: str) -> Array:
    texts = [*column.words, *(f"{number:.0f}" for number in column.distinct_numbers)]
    codes = len(column.words) + column.distinct_numbers.searchsorted(column.numbers)
    if column.word_codes is not None:
        codes = np.where(column.has_word, column.word_codes, codes)
    return np.r_[_parsed(texts, [*_CLEAR, *_ORDERS[order]]), np.nan][codes]


def _is_serial(column: Column) -> bool:
    numbers = column.distinct_numbers
    is_numeric = len(numbers) > 0 and not column.word_counts
    return is_numeric and bool(_SERIAL[0] < np.median(numbers) < _SERIAL[1])


def days_between(table: Table, start: str, end: str, choices: Choices, part: str) -> Array:
    """Whole days, with NaN where a date is blank. Both columns put the day in the same place."""
    columns = [recorded(table[name]) for name in (start, end)]
    if all(map(_is_serial, columns)):
        return np.floor(columns[1].numbers) - np.floor(columns[0].numbers)
    read = {order: np.array([_written_dates(c, order) for c in columns]) for order in _ORDERS}
    filled = np.array([column.is_filled for column in columns])
    order, other = sorted(read, key=lambda order: np.isnan(read[order]).sum())
    for column, unread in zip(columns, filled & np.isnan(read[order]), strict=True):
        if unread.any():
            problem = "is not a date like the others. Write all the dates as 2024-01-31."
            raise table.cell_error(column, unread, problem)
    if not np.isnan(read[other][filled]).any() and (read[other] != read[order])[filled].any():
        names = listing(column.name for column in columns)
        text = f"In {quote(table.name)}, do the dates in {names} start with the day or the month?"
        order = ask(choices, f"{part}-dates", text, _LABELS)
    return read[order][1] - read[order][0]
