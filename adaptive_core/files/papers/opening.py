"""A file or pasted text as a `Paper`, by whichever layout reads best."""

import csv
import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from adaptive_core.errors import InputError
from adaptive_core.files.columns import Table
from adaptive_core.files.limits import MAX_GRID_CELLS, MAX_TERMS
from adaptive_core.files.papers.cells import read_cell
from adaptive_core.files.papers.equations import read_equation
from adaptive_core.files.papers.headings import STATISTICS, Holds, holds
from adaptive_core.files.papers.lists import as_column, spaced_grid
from adaptive_core.files.papers.paper import Paper, PrintedTable, has_numbers, paper_of, plain_grid
from adaptive_core.files.papers.printout import Grid, printed_grids
from adaptive_core.files.papers.scores import as_coefficients, split_risks
from adaptive_core.files.tables import Source, Upload, read_file, read_grid

_MOST_ROWS = 3 * MAX_TERMS
_SCORED_ROWS = 60
# A cell between bars, which may hold those of P>|z|; and a name that has run on into the numbers.
_PIPED = re.compile(r"((?:>\\?\|\w\\?\||[^|])*)\|")
_SWALLOWED = re.compile(r"\d[.,]\d+[ ,;]+[-(]?\d*[.,]\d|\s-?\d*\.\d{3}")


def _delimited_grids(text: str) -> Iterator[Grid]:
    for separator in "\t;,":
        if separator in text:
            unpadded = re.sub(f'(?<={separator}) +(?=")', "", text)
            with suppress(csv.Error):
                yield list(csv.reader(io.StringIO(unpadded, newline=None), delimiter=separator))
    if "|" in text:
        yield [
            [] if re.fullmatch(r"[-=|:+ ]*", line) else list(map(str.strip, _PIPED.findall(line)))
            for line in (line.strip().strip("|") + "|" for line in text.splitlines())
        ]


def _legibility(paper: Paper) -> float:
    """The rows that have numbers where their headings expect them, less those that do not."""
    score = 0 if paper.tables else -math.inf
    for table in paper.tables:
        kinds = [holds(heading[-1]) if heading else None for heading in table.headings]
        for row in filter(has_numbers, table.rows[:_SCORED_ROWS]):
            misplaced = any(
                read_cell(cell).is_word and (kind in STATISTICS or _SWALLOWED.search(cell))
                for cell, kind in zip(row[:_SCORED_ROWS], kinds, strict=False)
            )
            score += -1 if misplaced else 1
    return score


def _listed(grid: Grid, name: str) -> Paper:
    """For a points score, and for a list of coefficients that is no table as it stands."""
    grid = plain_grid(grid)
    header = next(filter(any, grid), [])
    if len(header) == 2 and [holds(cell) is Holds.TERM for cell in header] == [False, True]:
        grid = [row[::-1] for row in grid]
    rest, risks = split_risks(grid, name)
    if points := as_coefficients(rest):
        return replace(paper_of(points, name), is_score=True, risks=risks)
    return paper_of(as_column(grid) or grid, name)


def _without_errors(grids: list[Grid], text: str, name: str) -> Paper:
    """A score, a list or an equation. Any layout of the text may be the one that can be read."""
    papers, faults = [], []
    for grid in grids:
        try:
            papers.append(_listed(grid, name))
        except InputError as fault:
            faults.append(fault)
    best = max(papers, key=lambda p: (_legibility(p), bool(p.risks)), default=Paper(name, (), ()))
    if faults and not best.risks:
        raise faults[0]
    if _legibility(best) > 0 or not (equation := read_equation(text, name)):
        return best
    headings, lines = (("term",), ("coefficient",)), tuple(range(1, len(equation.rows) + 1))
    table = PrintedTable(headings, tuple(map(tuple, equation.rows)), lines)
    risks = next(filter(None, (split_risks(plain_grid(g), name)[1] for g in grids)), None)
    return Paper(name, (table,), tuple(equation.notes), equation.is_score or bool(risks), risks)


def open_paper(source: Source, sheet: str | None = None) -> Paper:
    if isinstance(source, str | os.PathLike):
        source = read_file(source)
    name = source.name if isinstance(source, Upload | Table) else "Historical model"
    content = read_grid(source, sheet, sheet_keyword="historical_sheet")
    rows = re.findall(r"\w.*", content) if isinstance(content, str) else list(filter(any, content))
    if len(rows) > _MOST_ROWS:
        raise InputError(f"{name} has too many rows for a model of at most {MAX_TERMS} terms.")
    if not isinstance(content, str):
        paper, text = paper_of(content, name), "\n".join(" ".join(row) for row in content)
        return paper if paper.tables else _without_errors([content], text, name)
    if max(map(content.count, "\t;,|")) > MAX_GRID_CELLS:
        raise InputError(f"{name} has too many cells for a model of at most {MAX_TERMS} terms.")
    papers = [paper_of(grid, name) for grid in _delimited_grids(content)]
    if not any(_legibility(paper) > 0 for paper in papers):
        papers += [paper_of(grid, name) for grid in printed_grids(content)]
    paper = max(papers, key=_legibility)
    if _legibility(paper) > 0:
        return paper
    other = _without_errors([*_delimited_grids(content), spaced_grid(content)], content, name)
    return max(paper, other, key=_legibility)


def as_model(source: Source, sheet: str | None = None) -> Paper | None:
    """The file as a published model, if that is what it holds and not patients."""
    try:
        paper = open_paper(source, sheet)
    except InputError:
        return None
    return paper if paper.is_model else None
