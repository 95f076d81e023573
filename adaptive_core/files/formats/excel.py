"""Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from adaptive_core import progress
from adaptive_core.errors import InputError
from adaptive_core.files.cells import TextCells, looks_like_number, settle_columns
from adaptive_core.files.columns import Table
from adaptive_core.files.formats.frames import cell_text, holds_dates
from adaptive_core.files.layout import HEAD_ROWS, assemble, find_header
from adaptive_core.files.limits import MAX_GRID_CELLS, MAX_SHEET_CELLS, SPARE_ROWS, check_shape
from adaptive_core.files.names import counted, listing, number_text, quote, require
from adaptive_core.files.questions import Answer, Question

_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]+)(\d+)["'][^>]*+(?<!/)>""")
_SCAN_BYTES = 2**23


def _check_extent(archive: zipfile.ZipFile, name: str) -> None:
    """Refuse a sheet whose farthest cell would make the reader reserve too much memory."""
    for member in archive.namelist():
        if not member.lower().endswith(".xml") or "calcchain" in member.lower():
            continue
        rows = columns = 0
        with archive.open(member) as stream:
            tail = b""
            while chunk := stream.read(_SCAN_BYTES):
                progress.report()
                cells = _FILLED_CELL.findall(tail + chunk)
                tail = chunk[-1000:]
                if cells:
                    letters, numbers = map(set, zip(*cells, strict=True))
                    rows = max(rows, *map(int, numbers))
                    columns = max(columns, *map(_column_number, letters))
                    check_shape(max(rows - SPARE_ROWS, 1), columns, name, MAX_SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return number_text(cell)
    return str(getattr(cell, "value", cell))


def _cells(cells: Sequence[Any]) -> TextCells:
    is_number = [type(cell) in (float, int) for cell in cells]
    pairs = list(zip(cells, is_number, strict=True))
    stored = np.array([cell if number else np.nan for cell, number in pairs], float)
    texts = pa.array(["" if number else _text(cell) for cell, number in pairs], pa.string())
    read = TextCells.of(texts, stored if any(is_number) else None)
    return replace(read, is_date=holds_dates(cells))


def _open(content: bytes) -> Any:
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_filelike(io.BytesIO(content))


def _visible_sheets(workbook: Any) -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    return [
        about.name
        for about in workbook.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]


def _filled_sheets(workbook: Any) -> dict[str, Any]:
    sheets = {
        title: workbook.get_sheet_by_name(title, load_merged_cells=True)
        for title in _visible_sheets(workbook)
    }
    return {title: sheet for title, sheet in sheets.items() if sheet.end is not None}


def sheet_names(content: bytes) -> list[str]:
    return _visible_sheets(_open(content))


def _holds_data(sheet: Any) -> bool:
    """Unlike notes, data have numbers in several rows, or answers that recur in several columns."""
    rows = [list(map(_text, row)) for row in islice(sheet.iter_rows(), HEAD_ROWS)]
    answers = [list(filter(None, column)) for column in zip(*rows, strict=True)]
    return (
        sum(any(map(looks_like_number, row)) for row in rows) > 1
        or sum(len(set(cells)) * 4 < len(cells) for cells in answers) > 1
    )


def _only_table(sheets: dict[str, Any], name: str, keyword: str) -> str:
    """The one sheet that looks like data, beside any that look like notes."""
    if not sheets:
        raise InputError(f"{name} is empty.")
    tables = [title for title, sheet in sheets.items() if sheet.width > 1 and sheet.height > 1]
    tables = [title for title in tables if _holds_data(sheets[title])] or tables
    if len(tables or sheets) > 1:
        raise Question(
            f"{name} has the sheets {listing(sheets)}. Choose one.",
            [
                Answer(f"{title} ({counted(sheet.height, 'row')})", {keyword: title})
                for title, sheet in sheets.items()
            ],
        )
    return next(iter(tables or sheets))


def _rows(sheet: Any) -> list[list[Any]]:
    """The cells, with one that is merged down several rows standing in each of them."""
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if rows else ():
        first, at = top - sheet.start[0], column - sheet.start[1]
        if 0 <= first < len(rows) and 0 <= at < len(rows[first]):
            for row in rows[first + 1 : first + 1 + bottom - top]:
                row[at] = rows[first][at]
    return rows


def _chosen_sheet(
    content: bytes, name: str, sheet: str | None, keyword: str
) -> tuple[Any, str, list[str]]:
    """The sheet, the name to call it by, and any note on how it was chosen."""
    if content.startswith(b"PK"):
        _check_extent(zipfile.ZipFile(io.BytesIO(content)), name)
    workbook, notes = _open(content), []
    if sheet is None:
        sheets = _filled_sheets(workbook)
        title = _only_table(sheets, name, keyword)
        chosen = sheets[title]
        if len(sheets) > 1:
            notes.append(f"the sheet {quote(title)} was read; the others hold no table of numbers.")
    else:
        title = require(sheet, workbook.sheet_names, name, "sheet")
        chosen = workbook.get_sheet_by_name(title, load_merged_cells=True)
        name = f"{name} [{title}]"
    return chosen, name, notes


def read_excel_grid(content: bytes, name: str, sheet: str | None, keyword: str) -> list[list[str]]:
    """A merged cell stands only in its first row and column."""
    chosen, name, _ = _chosen_sheet(content, name, sheet, keyword)
    if chosen.end is None:
        return []
    check_shape(chosen.end[0] + 1, chosen.width, name, MAX_GRID_CELLS)
    rows = [
        [cell_text(getattr(cell, "value", cell)) for cell in row]
        for row in chosen.to_python(preserve_errors=True)
    ]
    return [[] for _ in range(chosen.start[0])] + rows


def read_excel(
    content: bytes, name: str, sheet: str | None, keyword: str, decimal: str | None
) -> Table:
    """`keyword` answers the question of which sheet to read."""
    chosen, name, notes = _chosen_sheet(content, name, sheet, keyword)
    rows = _rows(chosen)
    at = find_header([list(map(_text, row)) for row in rows[:HEAD_ROWS]], name)
    header, body = list(map(_text, rows[at])), rows[at + 1 :]
    cells = [
        _cells([row[index] for row in body])
        for index in progress.track(range(len(header)), f"Reading {name}")
    ]
    lines = np.arange(len(body)) + chosen.start[0] + at + 2
    return assemble(name, header, settle_columns(header, cells, decimal), lines).with_notes(*notes)
