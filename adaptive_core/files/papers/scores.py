"""A points score, and the table that turns its total into a risk."""

import re
from dataclasses import dataclass
from itertools import pairwise

from adaptive_core.errors import InputError
from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import key, quote
from adaptive_core.files.papers.cells import read_cell
from adaptive_core.files.papers.headings import Holds, holds, words_of
from adaptive_core.files.papers.printout import Grid

_N = r"[-−+]?(?:\d+(?:[.,·]\d+)?|\.\d+)(?:e[-+]\d+)?"
_POINTS = re.compile(r"((total|risk|assigned|sum of|\w+ risk) )?(points?|pts|score)( \w+)?|total")
_RISK = re.compile(r"\b(risk|probability|mortality|rate|incidence|survival|percent)\b|%")
_AWARD = re.compile(rf"({_N}) ?(?:points?|pts?)?(?: ((?:per|for each|for every) .+))?")
_TOTAL = re.compile(rf"[<>≤≥]?=? ?({_N})(?: ?(?:[-–—]|to) ?({_N}))? ?(?:\+|or \w+|points?)?")
_SHARE = re.compile(rf"([<>≤≥])? ?({_N})(?: ?%? ?(?:[-–—]|to) ?({_N}))? ?%?(?: ?[(\[].*)?")
_NO_TERM = re.compile(r"(total|max(imum)?|sum|range)( possible)?( score| points)?:?")


@dataclass(frozen=True)
class Risks:
    """The `risks` at some `totals` of points, with the middle of each band. None is 0 or 1."""

    heading: str
    totals: tuple[float, ...]
    risks: tuple[float, ...]


def _is_points(cell: str) -> bool:
    return bool(_POINTS.fullmatch(words_of(cell)))


def _middle(*ends: str | None) -> float:
    numbers = [parse_number(end) or 0.0 for end in ends if end]
    return sum(numbers) / len(numbers)


def _risks(heading: str, pairs: list[tuple[str, str]], name: str) -> Risks:
    totals, values = [], []
    for total, risk in pairs:
        band, share = _TOTAL.fullmatch(key(total)), _SHARE.fullmatch(key(risk))
        if not band or not share:
            raise InputError(
                f"In the table of risks in {name}, {quote(risk if band else total)} is not a "
                "number. Each row needs a total of points and its risk."
            )
        if not share[1]:  # "<1%" is a bound, and says little on the scale of the coefficients.
            totals.append(_middle(band[1], band[2]))
            values.append(_middle(share[2], share[3]))
    is_percent = re.search("%|percent", key(heading + str(pairs))) or max(values, default=0) > 1
    risks = [value / 100 if is_percent else value for value in values]
    if not all(0 <= risk <= 1 for risk in risks):
        raise InputError(f"In {name}, each risk under {quote(heading)} must be from 0 to 100%.")
    if re.search(r"surviv|\bfree\b", key(heading)):
        risks = [1 - risk for risk in risks]
    kept = [(total, risk) for total, risk in zip(totals, risks, strict=True) if 0 < risk < 1]
    if len({total for total, _ in kept}) < 2 or len({risk for _, risk in kept}) < 2:
        raise InputError(
            f"The table of risks in {name} needs two totals with different risks above 0 and below "
            "100%. Add rows, or leave that table out."
        )
    return Risks(heading, *zip(*kept, strict=True))


def _risks_across(grid: Grid, name: str) -> tuple[Grid, Risks] | None:
    for at, (totals, risks) in enumerate(pairwise(grid)):
        bands = [cell for cell in totals[1:] if cell]
        is_headed = _is_points(totals[0]) and _RISK.search(key(risks[0]))
        if is_headed and len(bands) > 1 and all(_TOTAL.fullmatch(key(cell)) for cell in bands):
            pairs = [pair for pair in zip(totals[1:], risks[1:], strict=True) if all(pair)]
            rest = [[""] * len(row) if n in (at, at + 1) else row for n, row in enumerate(grid)]
            return rest, _risks(risks[0], pairs, name)
    return None


def _risks_down(grid: Grid, name: str) -> tuple[Grid, Risks] | None:
    """That table may stand above or below the points, or beside them."""
    for top, header in enumerate(grid):
        points = [at for at, cell in enumerate(header) if _is_points(cell)]
        later = range(points[0] + 1, len(header)) if points else ()
        columns = [at for at in later if at not in points and _RISK.search(key(header[at]))]
        if not columns:
            continue
        risk = max(columns, key=lambda at: bool(re.search("predict|estimat", key(header[at]))))
        total, rows = max(at for at in points if at < risk), list[int]()
        for at in range(top + 1, len(grid)):
            is_note = rows and not grid[at - 1][risk] and read_cell(grid[at][risk]).is_word
            if any(map(_is_points, grid[at])) or is_note:
                break
            rows += [at] * bool(grid[at][risk])
        if rows and _TOTAL.fullmatch(key(grid[rows[0]][total])):
            kept = total if total > points[0] > 0 else 0
            rest = [
                row[:kept] + [""] * (len(row) - kept) if at in (top, *rows) else row
                for at, row in enumerate(grid)
            ]
            pairs = [(grid[at][total], grid[at][risk]) for at in rows]
            return rest, _risks(header[risk], pairs, name)
    return None


def split_risks(grid: Grid, name: str) -> tuple[Grid, Risks | None]:
    """The grid without its table of risks, and that table."""
    width = max(map(len, grid), default=0) or 1
    grid = [[*row, *[""] * width][:width] for row in grid]
    return _risks_across(grid, name) or _risks_down(grid, name) or (grid, None)


def _awarded(row: list[str], labels: list[int], column: int, others: list[int]) -> list[str]:
    cells = [*(row[at] for at in labels), row[column]]
    if _NO_TERM.fullmatch(key(cells[0])):
        return []
    if award := _AWARD.fullmatch(key(cells[-1])):
        cells[0], cells[-1] = cells[0] + (f" ({award[2]})" if award[2] else ""), award[1]
    return [*cells, *(row[at] for at in others)]


def as_coefficients(grid: Grid) -> Grid | None:
    """A padded grid of terms, levels and points, headed as a table of coefficients is."""
    for top, header in enumerate(grid):
        column = next((at for at in (1, 2, 3) if any(map(_is_points, header[at : at + 1]))), None)
        if column is None:
            continue
        body = grid[top + 1 :]
        labels = [
            at
            for at in range(column)
            if holds(header[at]) not in (Holds.REFERENCE, Holds.PER)
            if any(read_cell(row[at]).is_word for row in body)
            or (at and holds(header[at]) is Holds.LEVEL)
        ]
        # Patients may have a score too, but beside other numbers.
        others = [at for at, cell in enumerate(header) if cell and at not in (*labels, column)]
        has_terms = holds(header[0]) is Holds.TERM and key(header[0]) != "name"
        if 0 < len(labels) < 3 and (has_terms or all(holds(header[at]) for at in others)):
            heading = [*["term", "level"][: len(labels)], "coefficient"]
            heading += [header[at] for at in others]
            title = [[" ".join(row)] for row in grid[:top]]
            return [*title, heading, *(_awarded(row, labels, column, others) for row in body)]
    return None
