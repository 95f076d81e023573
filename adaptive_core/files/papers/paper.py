"""Find a model's tables in a grid of cells, and keep the words around them."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, zip_longest

from adaptive_core.files.names import key, tidy
from adaptive_core.files.papers.baselines import without_baseline
from adaptive_core.files.papers.cells import PLAIN_NUMBER, read_cell
from adaptive_core.files.papers.headings import (
    EFFECTS,
    INTERCEPTS,
    STATISTICS,
    Holds,
    holds,
    names_an_effect,
)
from adaptive_core.files.papers.printout import Grid
from adaptive_core.files.papers.scores import Risks

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_SEARCHED_PROSE = 20_000
# A last row with such a cell is a term whose number is at fault, and no footnote.
_MISTYPED = re.compile(r" *\S?[\d.,]*\d[\d.,]*\S?")


@dataclass(frozen=True)
class PrintedTable:
    """`headings` holds each column's heading, top line first. `lines` are the rows' numbers."""

    headings: tuple[tuple[str, ...], ...]
    rows: tuple[tuple[str, ...], ...]
    lines: tuple[int, ...]


@dataclass(frozen=True)
class Paper:
    """The tables of effects in a file, and its `prose`: every line that holds no effect.

    If it `is_score`, its coefficients are points, and it may have their table of `risks`.
    """

    name: str
    tables: tuple[PrintedTable, ...]
    prose: tuple[str, ...]
    is_score: bool = False
    risks: Risks | None = None

    @cached_property
    def words(self) -> str:
        """The prose in lower case, to search in."""
        return key(" ".join(self.prose)[:_SEARCHED_PROSE])

    @property
    def is_model(self) -> bool:
        """Patients too can have columns named OR and CI, but among many others."""
        if not self.tables:
            return False
        table = self.tables[0]
        kinds = [holds(heading[-1]) if heading else Holds.TERM for heading in table.headings]
        is_laid_out = Holds.TERM in kinds[:2] or 2 * kinds.count(None) <= len(kinds)
        labels = {row[:3] for row in table.rows if any(read_cell(c).is_word for c in row[:3])}
        return is_laid_out and 2 * len(labels) > len(table.rows)


def _plain(cell: str) -> str:
    """A cell without its markup. Its indent stays, since that can show a level."""
    if PLAIN_NUMBER.fullmatch(cell):
        return cell
    cell = html.unescape(cell).replace("\xa0", " ") if "&" in cell or "\xa0" in cell else cell
    text = re.sub(r"^(\*\*|__)(.+)\1", r"\2", tidy(cell).translate(_FULL_WIDTH))
    return " " * (len(cell) - len(cell.lstrip())) + text if text else ""


def has_numbers(row: Sequence[str]) -> bool:
    return any(read_cell(cell).has_number for cell in row[1:])


def _is_value(text: str) -> bool:
    return read_cell(text).has_number or read_cell(text).is_reference


def _has_values(row: Sequence[str]) -> bool:
    return any(map(_is_value, row[1:]))


def _is_heading_row(row: Sequence[str]) -> bool:
    """Whether a row names statistics and holds none. The outcome's 0 and 1 may head counts."""
    named = row if len(row) > 1 and holds(row[0]) in EFFECTS else row[1:]
    others = (cell for cell in row[1:] if cell not in ("0", "1", "2") and not holds(cell))
    return not any(map(_is_value, others)) and any(holds(cell) in STATISTICS for cell in named)


def _heading_rows(grid: Grid) -> list[range]:
    """Where the headings of each table are. They may take a row above and a row below."""
    found: list[range] = []
    for at, row in enumerate(grid):
        is_words = any(row[1:]) and (_is_heading_row(row) or not _has_values(row))
        if (
            found
            and found[-1].stop == at
            and is_words
            and (_is_heading_row(row) or not any(row[:2]))
        ):
            found[-1] = range(found[-1].start, at + 1)
        elif _is_heading_row(row):
            # Below the first table, a lone `B` or `Low` is a level and not a heading.
            telling = [cell for cell in row if holds(cell) in STATISTICS]
            if not found or len(telling) > 1 or (names_an_effect(telling) and len(telling[0]) > 1):
                is_spanned = at > 0 and any(grid[at - 1][1:]) and not _has_values(grid[at - 1])
                found.append(range(at - is_spanned, at + 1))
    return found


def _above_effects(grid: Grid) -> list[range]:
    """For a table with no known heading: a cell such as 2.0 (1.5 to 2.7) can only be an effect."""
    first = next((at for at, row in enumerate(grid) if any(map(_is_effect, row[1:]))), None)
    worded = [at for at in range(first or 0) if any(read_cell(c).is_word for c in grid[at][1:])]
    return [] if first is None else [range(worded[-1], worded[-1] + 1) if worded else range(0)]


def _is_effect(text: str) -> bool:
    return bool((cell := read_cell(text)).point and cell.limits)


def _headings(rows: Grid, width: int) -> tuple[tuple[str, ...], ...]:
    """Each column's heading. One in an upper row spans those below it and to its right."""
    padded = [[cell.strip() for cell in [*row, *[""] * width][:width]] for row in rows]
    for row in padded[:-1]:
        row[0] = row[0] if holds(row[0]) is Holds.TERM else ""  # Or else it is a title.
        for at in range(2, width):
            row[at] = row[at] or (row[at - 1] if padded[-1][at] else "")
    return tuple(tuple(filter(None, (row[at] for row in padded))) for at in range(width))


def _body(grid: Grid, start: int, stop: int) -> list[int]:
    """A table's rows, without a table of another kind or the notes that follow it."""
    body: list[int] = []
    for at in range(start, stop):
        is_worded = sum(read_cell(cell).is_word for cell in grid[at][2:5]) > 1
        if body and is_worded and not any(grid[at - 1][1:]) and not _has_values(grid[at]):
            break
        if any(grid[at]):
            body.append(at)
    while body and not _has_values(row := grid[body[-1]]) and any(row[1:]):
        if any(map(_MISTYPED.fullmatch, row[1:])):
            break
        body.pop()
    return body


def _tables(grid: Grid) -> Iterator[PrintedTable]:
    headers = _heading_rows(grid) or _above_effects(grid)
    for header, following in pairwise([*headers, range(len(grid), 0)]):
        body, heads = _body(grid, header.stop, following.start), grid[header.start : header.stop]
        widths = {len(grid[at]) for at in body if has_numbers(grid[at])}
        if heads and widths == {len(heads[-1]) + 1} and holds(heads[-1][0]) in STATISTICS:
            heads = [["", *row] for row in heads]  # R writes no heading over its row names.
        width = max([*widths, *map(len, heads)], default=0)
        rows = tuple(tuple([*grid[at], *[""] * width][:width]) for at in body)
        headings = _headings(heads, width)
        names = [" ".join(heading[skip:]) for heading in headings for skip in {0, len(heading) - 1}]
        is_unnamed = [holds(" ".join(h)) for h in headings[:3]] == [None, None, Holds.LOWER]
        if is_unnamed and not headings[1]:  # R's cbind names the limits and not the estimate.
            headings = (headings[0], ("Estimate",), *headings[2:])
            names.append("Estimate")
        if widths and (names_an_effect(names) or any(_is_effect(c) for r in rows[:9] for c in r)):
            yield PrintedTable(headings, rows, tuple(at + 1 for at in body))


def _joined(tables: Iterator[PrintedTable]) -> tuple[PrintedTable, ...]:
    """A table that goes on under the same headings, with other terms, is one table."""
    joined: list[PrintedTable] = []
    for table in tables:
        last = joined[-1] if joined else None
        if last and last.headings == table.headings and _labels(last).isdisjoint(_labels(table)):
            joined[-1] = replace(last, rows=last.rows + table.rows, lines=last.lines + table.lines)
        else:
            joined.append(table)
    return tuple(joined)


def _labels(table: PrintedTable) -> set[str]:
    rows = filter(has_numbers, table.rows)
    words = (cell for row in rows for cell in row[:2] if read_cell(cell).is_word)
    return set(map(key, words)) - {"yes", "no"}


def _upright(grid: Grid) -> Grid:
    """A model with its terms along the top, turned so that each has a row."""
    rows = [row for row in grid if any(row)]
    if not 1 < len(rows) < 8 or not INTERCEPTS.intersection(map(key, rows[0])):
        return grid
    if _is_heading_row(rows[0]) or any(read_cell(cell).has_number for cell in rows[0]):
        return grid
    turned = [list(row) for row in zip_longest(*rows, fillvalue="")]
    return turned if _is_heading_row(turned[0]) else [["term", "estimate"], *turned]


def _with_wrapped_intervals(grid: Grid) -> Grid:
    """An interval that stands alone below its estimate, moved up beside it."""
    for above, row in pairwise(grid):
        filled = [at for at, cell in enumerate(row) if cell]
        if (
            filled
            and 0 < filled[0] <= filled[-1] < len(above)
            and all(
                _is_effect(f"{above[at]} {row[at]}") and read_cell(row[at]).limits for at in filled
            )
        ):
            for at in filled:
                above[at], row[at] = f"{above[at]} {row[at]}", ""
    return grid


def plain_grid(grid: Grid) -> Grid:
    return [[_plain(cell) for cell in row] for row in grid]


def paper_of(grid: Grid, name: str) -> Paper:
    grid = _upright(_with_wrapped_intervals(plain_grid(grid)))
    tables = _joined(_tables(without_baseline(grid)))
    effects = {
        line for t in tables for line, row in zip(t.lines, t.rows, strict=True) if has_numbers(row)
    }
    prose = (" ".join(row) for line, row in enumerate(grid, 1) if line not in effects)
    return Paper(name, tables, tuple(tidy(line) for line in prose if line.strip()))
