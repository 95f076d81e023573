"""CSV and its relatives, in any common separator and encoding."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adaptive_core import progress
from adaptive_core.errors import InputError
from adaptive_core.files.cells import TextCells, settle_columns
from adaptive_core.files.columns import Table
from adaptive_core.files.formats.encodings import as_text, guess_notes
from adaptive_core.files.layout import HEAD_ROWS, assemble, find_header
from adaptive_core.files.limits import (
    MAX_BYTES,
    MAX_ROWS,
    SPARE_ROWS,
    check_shape,
)
from adaptive_core.files.names import counted, tidy

# In order of preference: a comma may also be a decimal mark.
_SEPARATORS = "\t;|,"
_CELLS_AT_ONCE = 200_000
_HEAD_BYTES = 2**22
# Follows the last line, and is swallowed if a quote is still open there.
_END = "\x00end\x00"

csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))


def _as_utf8(content: bytes, name: str) -> tuple[bytes, str | None]:
    """As `as_text`, for content that could be a table."""
    if not content:
        raise InputError(f"{name} is empty.")
    text, guessed = as_text(content, name)
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", text[:2000])) > 10:
        raise InputError(f"{name} is not a table in a known format.")
    if re.match(r"\s*(<(\?xml|!doctype|html|table)|[\[{]\s*[\"{])", text, re.I):
        raise InputError(f"{name} holds HTML, XML or JSON. Save it as CSV or as an Excel workbook.")
    is_unchanged = text.isascii() and len(text) == len(content)
    return content if is_unchanged else text.encode(), guessed


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", errors="ignore", newline="")


def _records(content: bytes, name: str, separator: str) -> Iterator[list[str]]:
    lines = chain(_lines(content), [_END])
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for line, row in enumerate(rows, start=1):
        if row and row[-1].endswith(_END):
            if row != [_END]:
                raise InputError(f"{name}, row {line} opens a quote that is never closed.")
            return
        yield row


def _head(content: bytes, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    for row in csv.reader(
        _lines(content[:_HEAD_BYTES]), delimiter=separator, skipinitialspace=True
    ):
        rows.append(row)
        if len(rows) >= HEAD_ROWS and any(rows[-HEAD_ROWS // 2]):
            break
    return rows


def _regularity(head: list[list[str]]) -> float:
    """The share of rows that have the commonest width, if that is several cells."""
    rows = [row for row in head if any(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    width, count = widths.most_common(1)[0]
    headed = any(len(row) > 1 and re.search(r"[^\W\d]", "".join(row)) for row in rows)
    return count / len(rows) if headed or len(rows[0]) == width else 0.0


def _separator(content: bytes) -> str:
    declared = re.match(rb'"?sep=([\t;|, :])"?\s', content)
    if declared:
        return declared[1].decode()
    shares = {separator: _regularity(_head(content, separator)) for separator in _SEPARATORS}
    best = max(shares, key=shares.__getitem__)
    if shares[best] > 0.2:
        return best
    spaced = [row for row in _head(content, " ") if any(row)]
    return " " if len(spaced) > 2 and _regularity(spaced) > 0.9 else "\t"


def read_delimited(content: bytes, name: str, decimal: str | None) -> Table:
    content, guessed = _as_utf8(content, name)
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_ROWS + SPARE_ROWS:
        filled = re.finditer(rb"(?:^|[\r\n])[,;\t |]*+[^\r\n]", content)
        check_shape(sum(1 for _ in islice(filled, SPARE_ROWS, MAX_ROWS + SPARE_ROWS + 1)), 1, name)
    separator = _separator(content)
    head = _head(content, separator)
    check_shape(1, max(map(len, head), default=0), name)
    at = find_header(head, name)
    header = head[at]
    widths = Counter(len(row) for row in head[at + 1 :] if len(row) > 1 and any(row))
    width = widths.most_common(1)[0][0] if widths else len(header)
    # The header and the rows may differ by a separator at the end, and by nothing else.
    common = [row for row in head[at + 1 :] if len(row) == width]
    if any(header[width:]) or any(any(row[len(header) :]) for row in common):
        width = len(header)
    header = [*header, *[""] * width][:width]
    with progress.span(0, 0.6, f"Reading {name}"):
        chunks, lines = _body(content, name, separator, at + 1, width)
    cells = []
    with progress.span(0.6, 1, f"Reading {name}"):
        for _ in progress.track(header):
            cells.append(TextCells.of(pa.chunked_array(chunks.pop(0), pa.string())))
    columns = settle_columns(header, cells, decimal, None if separator == ";" else ".")
    table = assemble(name, header, columns, np.array(lines, dtype=np.int64))
    return table.with_notes(*guess_notes(guessed))


def _body(
    content: bytes, name: str, separator: str, skip: int, width: int
) -> tuple[list[list[pa.Array]], list[int]]:
    """Each column's cells in chunks, and each row's number."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lines: list[int] = []
    cells: list[str] = []
    breaks = content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n")
    line, footnote = skip, None

    def flush() -> None:
        check_shape(len(lines) - SPARE_ROWS, width, name)
        progress.report(line / max(breaks, 1))
        for index, chunk in enumerate(chunks):
            chunk.append(pa.array(cells[index::width], pa.string()))
        cells.clear()

    def uneven(number: int, count: int) -> InputError:
        return InputError(
            f"{name}, row {number} has {counted(count, 'cell')} where the header has {width}. "
            f"Look for a missing separator, or a {separator!r} in a cell that is not in quotes."
        )

    for line, row in enumerate(islice(_records(content, name, separator), skip, None), skip + 1):
        if len(row) != width:
            if not any(map(tidy, row)) or row == ["```"]:
                continue
            if len(row) == 1 and len(row[0].split()) > 2:
                footnote = footnote or line
                continue
            if any(map(tidy, row[width:])) or not (separator == " " and len(row) > width):
                raise uneven(line, len(row))
            row = row[:width]
        if footnote and any(row):
            raise uneven(footnote, 1)
        cells += row
        lines.append(line)
        if len(cells) > _CELLS_AT_ONCE:
            flush()
    flush()
    if line < breaks + (not content.endswith((b"\n", b"\r"))):  # Some cell holds a line break.
        _check_quotes(chunks, lines, name, separator)
    return chunks, lines


def _check_quotes(
    chunks: list[list[pa.Array]], lines: list[int], name: str, separator: str
) -> None:
    """Two stray quotes make the rows between them one cell: look for a cell that holds rows.

    Unlike a long note, it has a row's worth of separators on every line.
    """

    def holding(separators: int) -> str:
        return rf"([^\r\n{separator}]*[{separator}]){{{min(separators, 50)}}}[^\r\n]*"

    last = len(chunks) - 1
    for index, column in enumerate(chunks):
        whole_row = rf"^{holding(last - index)}([\r\n]+{holding(last)})*[\r\n]+{holding(index)}$"
        swallowed = pc.match_substring_regex(pa.chunked_array(column), whole_row)
        if pc.any(swallowed).as_py():
            line = lines[pc.index(swallowed, True).as_py()]
            raise InputError(f"{name}, row {line} opens a quote that is not closed in that row.")
