"""Tell a response table's items from its names and groups, and turn answers into numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adaptive_core.errors import InputError
from adaptive_core.files.cells import parse_number
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.labelled_gaps import without_labelled_gaps
from adaptive_core.files.names import key, listing, number_text, quote, tidy
from adaptive_core.numerics.types import Array

_YES = "yes y true t yea aye for agree correct pass present ja oui sí si wahr vrai checked"
_NO = "no n false f nay against disagree incorrect wrong fail absent nein non falsch faux unchecked"
_WORDS = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys(_NO.split(), 0.0)
# Beside yeas and nays, "present" and "absent" mean that no vote was cast.
_ATTENDANCE = frozenset({"present", "absent"})
_NO_VOTE = frozenset({"abstain", "abstained", "not voting", "did not vote", "excused", "-", "–"})
_GAP_CODES = (-9999, -999, -99, -9, -8, -1, 7, 8, 9, 77, 88, 97, 98, 99, 999, 9999)
_LABEL_NAME = re.compile(
    r"(.*[ .-])?(id|name|icpsr)|(subject|patient|person|respondent|student|record|case|member"
    r"|legislator|participant|row)s?[ .]?(id|no\.?|number)?|index|mrn"
)
_GROUP_NAMES = ("party", "party code", "group", "bloc", "faction")


@dataclass(frozen=True)
class ResponseCoding:
    label: str | None = None
    group: str | None = None
    ignore: tuple[str, ...] = ()
    yes: str | None = None
    gap_codes: tuple[str, ...] = ()


def read_items(
    table: Table, coding: ResponseCoding
) -> tuple[Array, list[str], list[str], list[str] | None, list[str]]:
    """The values, the names of items and people, the groups, and notes on what was left out."""
    label, group = (None if name is None else table[name] for name in (coding.label, coding.group))
    taken = [label, group, *(table[name] for name in coding.ignore)]
    free = [column for column in table.columns if column not in taken]
    group = group or next((column for column in free if key(column.name) in _GROUP_NAMES), None)
    labels = [column for column in free if column is not group and _is_label(column)]
    # Names are better labels than numbers.
    label = label or max(labels, key=lambda column: bool(column.word_counts), default=None)
    candidates = [c for c in free if c is not group and c not in labels]
    candidates = [column.blanked(_rows_with(column, coding.gap_codes)) for column in candidates]
    candidates = [without_labelled_gaps(column, [coding.yes or ""]) for column in candidates]
    items = [column for column in candidates if _holds_answers(column, coding.yes)]
    unused = [c.name for c in (*labels, *candidates) if c is not label and c not in items]
    if not items:
        raise InputError(
            f"{table.name} has no column of numbers or of yes-or-no answers. If its answers are "
            "other words, say which means yes (--yes)."
        )
    for column in items:
        table.check_decimal_mark(column)
    values = _by_yes(table, items, coding.yes) if coding.yes else _as_numbers(table, items)
    if "none" not in map(key, coding.gap_codes):
        for column, answers in zip(items, values.T, strict=True):
            _refuse_gap_codes(table, column, answers)
    notes = [f"Left out as names or text, not answers: {listing(unused)}."] if unused else []
    if label is not None and coding.label is None:
        notes.append(f"The column {quote(label.name)} names the rows.")
    names = _names(label) if label else [""] * len(table)
    people = [name or f"Row {line}" for name, line in zip(names, table.lines, strict=True)]
    groups = None if group is None else _group_names(group)
    return values, [column.name for column in items], people, groups, notes


def _names(column: Column) -> list[str]:
    pairs = zip(column.as_typed(), column.is_filled, strict=True)
    return [tidy(text) if is_filled else "" for text, is_filled in pairs]


def _group_names(column: Column) -> list[str]:
    """Spellings of one name share the first."""
    spellings: dict[str, str] = {}
    texts = (column.text(row) or "Unknown" for row in range(len(column.numbers)))
    return [spellings.setdefault(key(text).rstrip("."), text) for text in texts]


def _rows_with(column: Column, values: Sequence[str]) -> np.ndarray:
    wanted = {key(value) for value in values}
    numbers = [number for value in values if (number := parse_number(value)) is not None]
    numbers += [number for number, text in column.value_labels.items() if key(text) in wanted]
    words = [word for word in column.word_counts if key(word) in wanted]
    return column.rows_with(words) | np.isin(column.numbers, numbers)


def _is_label(column: Column) -> bool:
    distinct, rows = column.distinct_count, len(column.numbers)
    if distinct <= 2:
        return False
    if column.is_date or _LABEL_NAME.fullmatch(key(column.name)):
        return True
    if column.word_counts:
        return len(column.word_counts) > max(rows / 2, 5)
    is_whole = bool((column.numbers % 1 == 0).all()) and distinct == rows
    return is_whole and (column.is_unnamed or (rows > 9 and np.ptp(column.numbers) == rows - 1))


def _holds_answers(column: Column, yes: str | None) -> bool:
    """Text is passed over, unless so much of it is answers that the rest must be slips."""
    spellings = {key(word) for word in column.word_counts}
    if spellings in ({"f", "m"}, {"f"}):
        return False
    words = [word for word in column.word_counts if key(word) in _WORDS.keys() | _NO_VOTE]
    answers = column.rows_with(words) | ~np.isnan(column.numbers)
    has_yes = yes is not None and _rows_with(column, [yes]).any()
    return bool(has_yes or answers.sum() >= column.is_filled.sum() / 4)


def _as_numbers(table: Table, items: list[Column]) -> Array:
    spellings = {key(word) for column in items for word in column.word_counts}
    is_vote = bool(spellings & (_WORDS.keys() - _ATTENDANCE))
    has_both = [{key(word) for word in column.word_counts} == _ATTENDANCE for column in items]
    values = np.column_stack([column.numbers for column in items])
    for j, column in enumerate(items):
        gaps = _NO_VOTE | (_ATTENDANCE if is_vote and not has_both[j] else frozenset())
        unknown = column.rows_with(
            w for w in column.word_counts if key(w) not in _WORDS.keys() | gaps
        )
        if unknown.any():
            problem = "is no number, yes or no. Correct it, or say that it is a gap (--gap-code)."
            raise table.cell_error(column, unknown, problem)
        for word in column.word_counts:
            values[column.rows_with([word]), j] = np.nan if key(word) in gaps else _WORDS[key(word)]
        labelled = {code: _WORDS.get(key(text)) for code, text in column.value_labels.items()}
        if {0.0, 1.0} <= set(labelled.values()):
            for code, meaning in labelled.items():
                values[column.numbers == code, j] = code if meaning is None else meaning
    levels = np.unique(values[~np.isnan(values)])
    if len(levels) == 2 and levels.tolist() != [0, 1]:
        raise InputError(
            f"The answers in {table.name} are {number_text(levels[0])} and "
            f"{number_text(levels[1])}. Say which of them means yes (--yes)."
        )
    return values


def _refuse_gap_codes(table: Table, column: Column, values: Array) -> None:
    """A 9 among 0s and 1s, or a −99 among ages, is a gap that would be fitted as an answer."""
    levels = np.unique(values[~np.isnan(values)])
    usual = levels[~np.isin(levels, _GAP_CODES)]
    if len(usual) < 2:
        return
    suspects = np.setdiff1d(levels, usual)
    reach = max(0.7 * np.ptp(usual), 3.5)
    # Step outwards, so that a scale from 0 to 9 keeps its 7, 8 and 9.
    low, high = usual[0], usual[-1]
    for code in suspects[np.argsort(np.abs(suspects - usual.mean()))]:
        if not low - reach < code < high + reach:
            problem = (
                "lies far from the other answers. If it marks a gap, say so (--gap-code). If it "
                "is a real answer, give 'none' as a gap code."
            )
            raise table.cell_error(column, values == code, problem)
        low, high = min(low, code), max(high, code)


def _by_yes(table: Table, items: list[Column], yes: str) -> Array:
    """One value is yes, and the commonest other is no."""
    items = [column.blanked(_rows_with(column, sorted(_NO_VOTE - {key(yes)}))) for column in items]
    is_yes = np.column_stack([_rows_with(column, [yes]) for column in items])
    is_other = np.column_stack([column.is_filled for column in items]) & ~is_yes
    if not is_yes.any():
        raise InputError(f"No answer in {table.name} is {quote(yes)}, the value given for yes.")
    cells = np.argwhere(is_other)[:1000]
    texts = [items[j].text(row) for row, j in cells]
    no = max(dict.fromkeys(texts), key=texts.count, default="")
    for j, column in enumerate(items):
        third = is_other[:, j] & ~_rows_with(column, [no])
        if third.any():
            raise table.cell_error(
                column,
                third,
                f"is neither {quote(yes)} nor {quote(no)}. Say that it is a gap (--gap-code), or "
                "leave the column out (--ignore).",
            )
    return np.where(is_yes | is_other, is_yes, np.nan)
