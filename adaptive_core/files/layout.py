"""Find the table among the titles, units, totals and empty rows that surround it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from adaptive_core.errors import InputError
from adaptive_core.files.cells import GAP_WORDS, looks_like_number
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.limits import check_shape
from adaptive_core.files.names import key, quote, tidy
from adaptive_core.numerics.types import IntArray

HEAD_ROWS = 80
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average|median|sd):?")
_FOOTER_ROWS = 10
# REDCap ends every form with a column of this name.
_FORM_STATUS = "complete?"


def _is_word(cell: str) -> bool:
    return cell.casefold() not in GAP_WORDS and not looks_like_number(cell)


def find_header(head: Sequence[Sequence[str]], name: str) -> int:
    """The position of the header among the first rows: the first with the most words."""
    rows = {at: cells for at, row in enumerate(head) if any(cells := [tidy(c) for c in row])}
    if not rows:
        raise InputError(f"{name} is empty.")
    lower = list(rows.values())[len(rows) // 2 :]
    used = {index for row in lower for index, cell in enumerate(row) if cell}
    words: dict[int, int] = {}
    for at, row in rows.items():
        cells = [row[index] for index in used if index < len(row)]
        if sum(map(bool, cells)) * 2 > len(used) or not row[0]:
            # A column of row numbers often has no name.
            unnamed_first = min(used) < len(row) and not row[min(used)] and not words
            words[at] = sum(map(_is_word, cells)) + (unnamed_first and all(cells[1:]))
    if not words:
        return next(iter(rows))
    best = [at for at, count in words.items() if count == max(words.values())]
    if not words[best[0]]:
        numbers = [cell for cell in rows[best[0]] if cell]
        if numbers not in ([str(n + first) for n in range(len(numbers))] for first in (0, 1)):
            raise InputError(f"{name} has no header. Its first row must name the columns.")
    for at, following in pairwise(best):
        is_detail = rows[at][0].endswith(":") or (rows[at][0].startswith("# ") and len(used) < 3)
        if not is_detail and not _groups_columns(rows, at, following):
            return at
    return best[-1]


def _groups_columns(rows: dict[int, list[str]], at: int, following: int) -> bool:
    """Whether a row repeats group names above a row of names that occur nowhere below."""
    groups, names = ([cell for cell in rows[row] if cell] for row in (at, following))
    below = [row for position, row in rows.items() if position > following]
    return (
        len(set(groups)) < len(groups)
        and len(set(names)) == len(names)
        and any(looks_like_number(cell) for row in below for cell in row)
    )


def assemble(
    name: str, headers: Sequence[object], columns: Sequence[Column], lines: IntArray
) -> Table:
    """Name the columns, leave out those with no name and no cells, and refuse repeated names."""
    named, forms = [], 0
    for position, (header, column) in enumerate(zip(headers, columns, strict=True), start=1):
        title = tidy(header)
        if key(title) == _FORM_STATUS:
            forms += 1
            title += f" ({forms})" * (forms > 1)
        if title or column.is_filled.any():
            unnamed = not title or bool(re.fullmatch(r"Unnamed: \d+", title))
            named.append(replace(column, name=title or f"Column {position}", is_unnamed=unnamed))
    repeats = Counter(key(column.name) for column in named)
    for column in named:
        if repeats[key(column.name)] > 1:
            raise InputError(
                f"{name} has duplicate headers: {repeats[key(column.name)]} columns are named "
                f"{quote(column.name)}. Rename or delete all but one."
            )
    if not named or not len(lines):
        raise InputError(f"{name} has no rows of data.")
    return Table(name, tuple(named), lines)


def without_empty_rows(table: Table) -> Table:
    filled = np.logical_or.reduce([column.is_filled for column in table.columns])
    if not filled.any():
        raise InputError(f"{table.name} has no rows of data.")
    return table.take(filled)


def patient_rows(table: Table) -> Table:
    """`table` without a row of units at its top, and totals or footnotes at its foot."""
    keep, notes = np.ones(len(table), bool), []
    if _holds_units(table):
        keep[0] = False
        notes.append(f"row {table.lines[0]} holds units or descriptions, and was skipped.")
    for row in range(len(table) - 1, max(len(table) - _FOOTER_ROWS, 1), -1):
        if not _is_footer(table, row):
            break
        keep[row] = False
        notes.append(f"row {table.lines[row]} is a total or a footnote, and was skipped.")
    check_shape(int(keep.sum()), len(table.columns), table.name)
    return table.take(keep).with_notes(*notes)


def _holds_units(table: Table) -> bool:
    if len(table) < 3 or any(not np.isnan(column.numbers[0]) for column in table.columns):
        return False
    above_numbers = [
        column.text(0)
        for column in table.columns
        if column.has_word[0] and not column.has_word[1:].any() and column.is_filled[1:].any()
    ]
    measured = any(re.match(r"[<>≤≥~]|\d+([.,]\d+)? ?[a-z%]*$", text) for text in above_numbers)
    return bool(above_numbers) and not measured and len(table.columns) > 1


def _is_footer(table: Table, row: int) -> bool:
    filled = [column for column in table.columns if column.is_filled[row]]
    labels = [
        column.text(row)
        for column in filled
        if column.has_word[row] and column.rows_with([column.text(row)]).sum() == 1
    ]
    if any(_SUMMARY.fullmatch(key(label)) for label in labels):
        return filled[0].text(row) == labels[0] or len(filled) < len(table.columns)
    is_sentence = bool(labels) and len(labels[0].split()) > 2
    return len(filled) == 1 and is_sentence and len(table.columns) > 1
