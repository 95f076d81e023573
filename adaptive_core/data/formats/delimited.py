"""CSV and its relatives, in any common separator and encoding."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adaptive_core import progress
from adaptive_core.data.cells import TextCells, settle_columns
from adaptive_core.data.columns import Table
from adaptive_core.data.layout import HEAD_ROWS, assemble, find_header
from adaptive_core.data.limits import MAX_ROWS, SPARE_ROWS, check_shape
from adaptive_core.data.names import counted, tidy
from adaptive_core.errors import InputError

# In order of preference: a comma may also be a decimal mark.
_SEPARATORS = "\t;|,"
# A few words often fit several encodings equally well, and then the earlier one is taken.
_ENCODINGS = [
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "mac_roman"),
    *("gb18030", "cp932", "cp949", "big5"),
]
_WIDE_ENCODINGS = ["utf_32", "utf_16", "utf_16_le", "utf_16_be"]
_CELLS_AT_ONCE = 200_000
_HEAD_BYTES = 2**22


def as_utf8(content: bytes, name: str) -> tuple[bytes, str | None]:
    """The content as UTF-8, and the encoding that it was taken to have, if that was a guess."""
    is_wide = b"\0" in content[:4] or content.startswith((b"\xff\xfe", b"\xfe\xff"))
    with suppress(UnicodeDecodeError):
        if not is_wide and content.decode():
            return content, None
    from charset_normalizer import from_bytes

    # Digits and separators say nothing about the encoding, and would drown the words that do.
    words = islice(re.finditer(rb"[A-Za-z]{0,20}[\x80-\xff][^\r\n,;\t]{0,40}", content), 5000)
    sample = content[:4096] if is_wide else b" ".join(dict.fromkeys(word[0] for word in words))
    candidates = _WIDE_ENCODINGS if is_wide else _ENCODINGS
    ranked = sorted(
        (round(match.chaos, 2), candidates.index(encoding))
        for match in from_bytes(sample, cp_isolation=candidates, threshold=1.0)
        for encoding in match.could_be_from_charset
    )
    for _, at in ranked:
        with suppress(UnicodeError):
            return content.decode(candidates[at]).encode(), None if is_wide else candidates[at]
    raise InputError(f"{name} is not a table in a known format or text encoding.")


def _records(content: bytes, separator: str) -> Iterator[list[str]]:
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="ignore", newline="")
    return csv.reader(text, delimiter=separator, skipinitialspace=True)


def _head(content: bytes, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        for row in _records(content[:_HEAD_BYTES], separator):
            rows.append(row)
            if len(rows) >= HEAD_ROWS and any(rows[-HEAD_ROWS // 2]):
                break
    except csv.Error:
        pass  # The wrong separator can leave a quote open. The full pass reports real faults.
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
    declared = re.match(rb'(?:\xef\xbb\xbf)?"?sep=([\t;|, :])"?\s', content)
    if declared:
        return declared[1].decode()
    shares = {separator: _regularity(_head(content, separator)) for separator in _SEPARATORS}
    best = max(shares, key=shares.__getitem__)
    if shares[best] > 0.2:
        return best
    spaced = [row for row in _head(content, " ") if any(row)]
    return " " if len(spaced) > 2 and _regularity(spaced) > 0.9 else "\t"


def read_delimited(content: bytes, name: str, decimal: str | None, *, ragged: bool) -> Table:
    """With `ragged`, a row may leave out its last cells."""
    if not content:
        raise InputError(f"{name} is empty.")
    content, guessed = as_utf8(content, name)
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", content[:2000])) > 10:
        raise InputError(f"{name} is not a table in a known format.")
    if re.match(rb"(\xef\xbb\xbf)?\s*(<(\?xml|!doctype|html|table)|[\[{]\s*[\"{])", content, re.I):
        raise InputError(f"{name} holds HTML, XML or JSON. Save it as CSV or as an Excel workbook.")
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_ROWS + SPARE_ROWS:
        filled = re.finditer(rb"(?:^|[\r\n])[,;\t |]*+[^\r\n]", content)
        check_shape(sum(1 for _ in islice(filled, SPARE_ROWS, MAX_ROWS + SPARE_ROWS + 1)), 1, name)
    separator = _separator(content)
    head = _head(content, separator)
    check_shape(1, max(map(len, head), default=0), name)
    at = find_header(head, name)
    header = head[at]
    widths = Counter(len(row) for row in head[at + 1 :] if len(row) > 1 and any(row))
    width = widths.most_common(1)[0][0] if widths and not ragged else len(header)
    # The header and the rows may differ by a separator at the end, and by nothing else.
    common = [row for row in head[at + 1 :] if len(row) == width]
    if any(header[width:]) or any(any(row[len(header) :]) for row in common):
        width = len(header)
    header = [*header, *[""] * width][:width]
    with progress.span(0, 0.6, f"Reading {name}"):
        chunks, lines = _body(content, name, separator, at + 1, width, ragged)
    cells = []
    with progress.span(0.6, 1, f"Reading {name}"):
        for _ in progress.track(header):
            cells.append(TextCells.of(pa.chunked_array(chunks.pop(0), pa.string())))
    columns = settle_columns(header, cells, decimal, None if separator == ";" else ".")
    table = assemble(name, header, columns, np.array(lines, dtype=np.int64))
    note = f"read in the encoding {guessed}. If a name looks wrong, save the file as UTF-8."
    return table.with_notes(note) if guessed else table


def _body(
    content: bytes, name: str, separator: str, skip: int, width: int, ragged: bool
) -> tuple[list[list[pa.Array]], list[int]]:
    """Each column's cells in chunks, and each row's number."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lines: list[int] = []
    cells: list[str] = []
    expected = max(content.count(b"\n"), content.count(b"\r"), 1)
    line, footnote = skip, None

    def flush() -> None:
        check_shape(len(lines) - SPARE_ROWS, width, name)
        progress.report(line / expected)
        for index, chunk in enumerate(chunks):
            chunk.append(pa.array(cells[index::width], pa.string()))
        cells.clear()

    def uneven(number: int, count: int) -> InputError:
        return InputError(
            f"{name}, row {number} has {counted(count, 'cell')} where the header has {width}. "
            f"Look for a missing separator, or a {separator!r} in a cell that is not in quotes."
        )

    records = _records(content, separator)
    try:
        for line, row in enumerate(islice(records, skip, None), start=skip + 1):
            if len(row) != width:
                if not any(map(tidy, row)) or row == ["```"]:
                    continue
                if len(row) == 1 and not ragged and len(row[0].split()) > 2:
                    footnote = footnote or line
                    continue
                if any(map(tidy, row[width:])) or not (
                    ragged or (separator == " " and len(row) > width)
                ):
                    raise uneven(line, len(row))
                row = [*row, *[""] * width][:width]
            if footnote and any(row):
                raise uneven(footnote, 1)
            cells += row
            lines.append(line)
            if len(cells) > _CELLS_AT_ONCE:
                flush()
    except csv.Error:
        raise InputError(f"{name}, row {line + 1} opens a quote that is never closed.") from None
    flush()
    if b'"' in content:
        _check_quotes(chunks, lines, name, separator)
    return chunks, lines


def _check_quotes(
    chunks: list[list[pa.Array]], lines: list[int], name: str, separator: str
) -> None:
    """A stray quote swallows the rows after it into one cell: look for a cell that holds a row."""
    whole_row = rf"[\r\n]([^\r\n]*[{separator}]){{{min(len(chunks) - 1, 50)}}}"
    for column in chunks:
        swallowed = pc.match_substring_regex(pa.chunked_array(column), whole_row)
        if pc.any(swallowed).as_py():
            line = lines[pc.index(swallowed, True).as_py()]
            raise InputError(f"{name}, row {line} opens a quote that is not closed in that row.")
