"""Bands of a measurement as papers print them: <50, 50–64, 65+ or (50,65]."""

import re
from collections.abc import Sequence

from adaptive_core.design.matrix import Expression
from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import key
from adaptive_core.study.published.amounts import is_unit

_NUMBER = r"(\d+(?:[.,·]\d+)?)"
_WORDS = {
    r"≥|=>|at least ": ">=",
    r"≤|=<|up to ": "<=",
    r"(over|above|(more|older|greater) than) ": ">",
    r"(under|below|(less|younger) than) ": "<",
}
_ONE_SIDED = re.compile(rf"([<>]=?) ?{_NUMBER} ?(.*)")
_OPEN_ENDED = re.compile(
    rf"{_NUMBER} ?(.*?) ?(?:\+|(?:or|and) (?:more|over|older|above|higher)) ?(.*)"
)
_RANGE = re.compile(rf"(>=?)? ?{_NUMBER} ?(?:[-–—]|to) ?(<=?)? ?{_NUMBER} ?(.*)")
_BRACKETED = re.compile(r"([(\[])(-?[\d.]+|-inf), ?(-?[\d.]+|inf)([)\]])")


def _between(column: Expression, low: str, after: str, before: str, high: str) -> Expression:
    """`after` and `before` are < or <=. An infinite end leaves one comparison."""
    start, end = (("number", parse_number(text)) for text in (low, high))
    if start[1] is None or end[1] is None:
        return (
            (before, column, end) if start[1] is None else (after.replace("<", ">"), column, start)
        )
    return ("&", (after, start, column), (before, column, end))


def read_band(name: str, text: str) -> tuple[Expression, str] | None:
    """The band of the column `name` that `text` describes, and the unit that it names."""
    text, column = key(text), ("column", name)
    for words, sign in _WORDS.items():
        text = re.sub(words, sign, text)
    band: Expression
    if found := _BRACKETED.fullmatch(text):
        after, before = ("<=" if bracket in "[]" else "<" for bracket in (found[1], found[4]))
        band, unit = _between(column, found[2], after, before, found[3]), ""
    elif found := _RANGE.fullmatch(text):
        after = "<" if found[1] == ">" else "<="
        band, unit = _between(column, found[2], after, found[3] or "<=", found[4]), found[5]
    elif found := _ONE_SIDED.fullmatch(text):
        band, unit = (found[1], column, ("number", parse_number(found[2]))), found[3]
    elif found := _OPEN_ENDED.fullmatch(text):
        band, unit = (">=", column, ("number", parse_number(found[1]))), found[2] or found[3]
    else:
        return None
    return (band, unit) if not unit or is_unit(unit) else None


def _start(band: Expression) -> tuple[Expression, float, bool] | None:
    """A band's column, its lower end, and whether that end is in it."""
    if band[0] in (">", ">=") and band[2][0] == "number":
        return band[1], band[2][1], band[0] == ">="
    if band[0] == "&" and band[1][1][0] == "number":
        return band[1][2], band[1][1][1], band[1][0] == "<="
    return None


def adjoining(band: Expression, others: Sequence[Expression]) -> Expression:
    """`band` up to where the next starts, so that 50–64 holds 64.5, and 50–65 not 65 twice."""
    if band[0] != "&" or band[2][0] != "<=" or band[2][2][0] != "number":
        return band
    _, column, (_, end) = band[2]
    starts = [s for other in others if (s := _start(other)) and s[0] == column and other != band]
    following = min((s[1:] for s in starts if end <= s[1] <= end + 1), default=None)
    if following is None:
        return band
    return ("&", band[1], ("<" if following[1] else "<=", column, ("number", following[0])))
