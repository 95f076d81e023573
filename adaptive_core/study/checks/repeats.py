"""One row a patient: stacked imputations, repeated identifiers and copied rows are asked about."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.names import counted, find, key, quote
from adaptive_core.files.questions import ask
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.study.checks import coincidence
from adaptive_core.study.rows.name_hints import names_a_person
from adaptive_core.study.rows.roles import (
    BOOKKEEPING,
    FREE_TEXT,
    IDENTIFIER,
    IMPUTATION_NUMBER,
    infer_role,
)

DIFFERENT = {"different": "They are different people: keep every row"}
_COMPARED_ROWS = 2000
_FEWEST_PEOPLE = 5
# An identifier under an ordinary name is looked for among these.
_LEADING_COLUMNS = 5
_MOST_ROWS_EACH = 50


def _cells(column: Column) -> Array:
    """A number for each cell, which equal cells share, and NaN at a gap."""
    if column.word_codes is None:
        return column.numbers
    return np.where(column.has_word, -1e15 - column.word_codes, column.numbers)


def _keeping(table: Table, rows: np.ndarray, what: str) -> Table:
    return table.take(rows).with_notes(f"kept {what}: {rows.sum():,} of {len(rows):,} rows.")


def _one_imputation(table: Table, choices: Choices, part: str) -> Table:
    for column in table.columns:
        if not IMPUTATION_NUMBER.fullmatch(column.name) and key(column.name) != "imp":
            continue
        numbers, counts = np.unique(column.numbers, return_counts=True)
        sizes = counts[numbers > 0]
        is_numbered = np.array_equal(numbers[numbers > 0], 1 + np.arange(len(sizes)))
        is_stacked = len(numbers) > 1 and column.is_filled.all() and (numbers >= 0).all()
        is_even = is_numbered and len(sizes) > 1 and np.ptp(sizes) == 0
        if not is_stacked or not (is_even or IMPUTATION_NUMBER.fullmatch(column.name)):
            continue
        first = numbers[0]
        label = (
            "Keep the original rows, whose gaps are then imputed here"
            if first == 0
            else "Keep the first imputation, as if its values had been measured"
        )
        text = (
            f"{table.name} stacks {counted(len(sizes), 'imputation')}, numbered by "
            f"{quote(column.name)}, so each patient would count several times. The file from "
            "before imputation is best, since gaps are imputed here. Which rows should be used?"
        )
        if ask(choices, f"{part}-imputations", text, {"first": label} | DIFFERENT) == "first":
            what = "the original data" if first == 0 else "one imputation, taken as measured"
            return _keeping(table, column.numbers == first, what)
    return table


def _first_rows(column: Column) -> IntArray:
    """For each row, the first with the same identifier. A row without one stands alone."""
    codes, rows = pd.factorize(_cells(column))[0], np.arange(len(column.numbers))
    first = np.zeros(codes.max() + 2, int)
    first[codes[::-1]] = rows[::-1]
    return np.where(codes < 0, rows, first[codes])


def _stays_within(table: Table, column: Column, first: IntArray) -> bool:
    """Whether other columns, such as age and sex, stay the same among rows that share a value."""
    later = np.flatnonzero(first != np.arange(len(first)))
    later = later[:: 1 + len(later) // _COMPARED_ROWS]
    chances = []
    for other in table.columns:
        own, theirs = _cells(other.take(later)), _cells(other.take(first[later]))
        seen = ~np.isnan(own + theirs)
        if other is column or seen.sum() < 2 * _FEWEST_PEOPLE or np.ptp(own[seen]) == 0:
            continue
        chance = coincidence.chance_of_agreeing(own[seen])
        stays = np.mean(own[seen] == theirs[seen]) > chance + 0.9 * (1 - chance)
        # An age group stays the same within an age too, but it follows the age.
        order = _cells(column.take(later))[seen].argsort(kind="stable")
        ranks = np.unique(own[seen], return_inverse=True)[1][order]
        if stays and abs(np.corrcoef(np.arange(len(ranks)), ranks)[0, 1]) < 0.5:
            chances.append(chance)
    return len(chances) >= 2 and min(chances) < 0.2


def _could_be_clashes(column: Column) -> bool:
    """Whether a few repeats are just what numbers drawn at random from a wide range would have."""
    filled, numbers = int(column.is_filled.sum()), column.distinct_numbers
    repeats = filled - column.distinct_count
    if column.word_counts or repeats > filled / 50:
        return False
    expected = coincidence.all_pairs(filled) / np.ptp(numbers)
    return bool(repeats / 3 < expected < filled / 50)


def _repeated_identifier(table: Table, choices: Choices) -> tuple[Column, IntArray] | None:
    for column in sorted(table.columns, key=lambda column: not names_a_person(column.name)):
        if not _FEWEST_PEOPLE <= column.distinct_count < column.is_filled.sum():
            continue
        if find(column.name, choices.design_columns.values()):
            continue
        reason = infer_role(column).reason
        is_label = reason in (IDENTIFIER, FREE_TEXT)
        if not is_label and (reason or column not in table.columns[:_LEADING_COLUMNS]):
            continue
        is_named = is_label and names_a_person(column.name) and not _could_be_clashes(column)
        is_plausible = len(table) <= _MOST_ROWS_EACH * column.distinct_count
        if is_named or (is_plausible and not (column.distinct_numbers % 1).any()):
            first = _first_rows(column)
            if is_named or _stays_within(table, column, first):
                return column, first
    return None


def _combined(table: Table, first: IntArray, choices: Choices, event: np.ndarray) -> Table:
    """Each patient's first recorded value of each column, and the event if any row has it.

    Follow-up runs to the first event, or else to the last row.
    """
    rows = np.arange(len(first))
    kept = first == rows

    def earliest(wanted: np.ndarray, otherwise: IntArray, order: IntArray = rows) -> IntArray:
        source, backwards = otherwise.copy(), order[wanted[order]][::-1]
        source[first[backwards]] = backwards
        return source

    columns = []
    for column in table.columns:
        source = earliest(column.is_filled, rows)
        if key(column.name) == key(choices.outcome):
            source = earliest(event, source)
        elif choices.time and key(column.name) == key(choices.time):
            order = np.argsort(column.numbers, kind="stable")
            last = earliest(column.is_filled, rows, order[::-1])
            source = earliest(event & column.is_filled, last, order)
        columns.append(column.take(source[kept]))
    note = f"combined {len(rows):,} rows into one for each of {counted(kept.sum(), 'patient')}."
    return replace(table, columns=tuple(columns), lines=table.lines[kept]).with_notes(note)


def _copies(columns: list[Array]) -> np.ndarray | None:
    """The rows that repeat earlier ones more often than different patients would."""
    keys = coincidence.row_keys(columns)
    distinct, counts = np.unique(keys, return_counts=True)
    repeated = int((counts > 1).sum())
    if repeated < max(3, len(distinct) / 100):
        return None
    turn = pd.Series(keys).groupby(keys).cumcount().to_numpy()
    is_doubled = len(distinct) > 3 and np.array_equal(
        keys[: len(keys) // 2], keys[len(keys) // 2 :]
    )
    # However coarse the rows, in a file that was pasted k times each occurs a multiple of k times.
    for times in sorted({*range(2, 11), max(2, int(np.gcd.reduce(counts)))}, reverse=True):
        whole = int((counts % times == 0).sum())
        if whole >= max(20, 0.9 * len(counts)) or (times == 2 and is_doubled and len(keys) >= 20):
            return turn * times >= counts[distinct.searchsorted(keys)]
    if min(map(coincidence.chance_of_agreeing, columns)) > 0.1:
        return None
    pairs = coincidence.all_pairs(len(keys))
    chance = coincidence.chance_of_equal_rows(columns, keys, repeated / pairs)
    return turn > 0 if coincidence.is_beyond_chance(repeated, 3 * chance * pairs) else None


def _without_copies(table: Table, choices: Choices, part: str) -> Table:
    columns = [
        _cells(column)
        for column in table.columns
        if column.distinct_count > 1 and infer_role(column).reason not in (IDENTIFIER, BOOKKEEPING)
    ]
    copies = _copies(columns) if len(columns) > 1 else None
    if copies is None:
        return table
    text = (
        f"In {table.name}, {copies.sum():,} of the {len(copies):,} rows repeat an earlier row, "
        "far more than chance would give. Were they entered or pasted twice?"
    )
    options = {"drop": "They are copies: count each patient once"} | DIFFERENT
    if ask(choices, f"{part}-copies", text, options) == "drop":
        return _keeping(table, ~copies, "one of each copied row")
    return table


def one_row_each(
    table: Table, choices: Choices, part: str, events: Callable[[Table], np.ndarray]
) -> Table:
    """`part` names the file in the topics of questions. `events` marks the rows with the event."""
    table = _one_imputation(table, choices, part)
    if found := _repeated_identifier(table, choices):
        column, first = found
        is_first = first == np.arange(len(first))
        spans = len(np.unique(first[~is_first]))
        some = "one of them spans" if spans == 1 else f"{spans:,} of them span"
        who = "each patient spans" if spans == is_first.sum() else some
        text = (
            f"{table.name} has {len(first):,} rows for {counted(is_first.sum(), 'patient')}: by "
            f"{quote(column.name)}, {who} several rows, as with repeated "
            "visits or events. The model needs one row a patient. Which should it use?"
        )
        options = {
            "first": "Keep each patient's first row in the file",
            "combine": "Combine the rows: each column's first value, and the event if any has it",
        }
        answer = ask(choices, f"{part}-repeats", text, options | DIFFERENT)
        if answer == "different":
            return table
        if answer == "first":
            return _keeping(table, is_first, "each patient's first row")
        return _combined(table, first, choices, events(table))
    return _without_copies(table, choices, part)
