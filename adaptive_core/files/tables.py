"""Any supported file as a table. The content decides the format, not the file's name."""

import gzip
import io
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import TypeAlias

import pandas as pd

from adaptive_core.errors import AdaptiveBayesError, InputError
from adaptive_core.files.columns import Table
from adaptive_core.files.formats import excel
from adaptive_core.files.formats.delimited import read_delimited
from adaptive_core.files.formats.encodings import as_text
from adaptive_core.files.formats.frames import frame_bytes, frame_grid, read_frame, read_parquet
from adaptive_core.files.formats.packages import read_package_file
from adaptive_core.files.layout import patient_rows, without_empty_rows
from adaptive_core.files.limits import (
    MAX_BYTES,
    MAX_GRID_BYTES,
    MAX_GRID_CELLS,
    check_bytes,
    check_shape,
)
from adaptive_core.files.names import listing, quote, tidy

_SAS = bytes(12) + b"\xc2\xea\x81"
_SIGNATURES = {
    "zip": (b"PK\x03\x04",),
    "gzip": (b"\x1f\x8b",),
    "excel": (b"\xd0\xcf\x11\xe0",),
    "parquet": (b"PAR1",),
    "sav": (b"$FL2", b"$FL3"),
    "dta": (b"<stata_dta>", *(bytes([v, order, 1]) for v in range(104, 116) for order in (1, 2))),
    "sas7bdat": (_SAS + b"\x60",),
    "catalog": (_SAS + b"\x63",),
    "xport": (b"HEADER RECORD*******",),
}
_FORMAT_NAMES = {
    "zip": "an Excel workbook or a zip file",
    "gzip": "a gzip file",
    "excel": "an Excel workbook",
    "parquet": "a Parquet file",
    "sav": "an SPSS file",
    "dta": "a Stata file",
    "sas7bdat": "a SAS file",
    "xport": "a SAS transport file",
}
# How each starts, what it is, and what to save it as.
_UNSUPPORTED = {
    rb"(?s).{0,200}SPSS PORT FILE|.{456,480}SPSSPORT": ("an SPSS portable file (.por)", ".sav"),
    rb"\*\*COMPRESSED\*\*": ("a SAS CPORT file", ".sas7bdat"),
    rb"RD[AX][23]\n|X\n\0\0\0": ("an R data file", "Parquet"),
}


@dataclass(frozen=True)
class Upload:
    """A file held in memory."""

    name: str
    content: bytes = field(repr=False)

    @cached_property
    def digest(self) -> str:
        return sha256(self.content).hexdigest()

    @property
    def fingerprint(self) -> str:
        return f"{self.name}:{self.digest}"


Source: TypeAlias = str | os.PathLike[str] | Upload | pd.DataFrame | Table


def read_file(source: str | os.PathLike[str] | Upload, limit: int = MAX_BYTES) -> Upload:
    if not isinstance(source, Upload):
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"Give a file's path or a DataFrame, not a {type(source).__name__}.")
        path = Path(source).expanduser()
        try:
            size = path.stat().st_size
            check_bytes(size, path.name, limit)
            with path.open("rb") as file:
                source = Upload(tidy(path.name), file.read(size or limit + 1))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    check_bytes(len(source.content), source.name, limit)
    return source


def _kind(content: bytes) -> str:
    return next(
        (kind for kind, starts in _SIGNATURES.items() if content.startswith(starts)), "text"
    )


@contextmanager
def damage_reported(name: str, expected: str) -> Iterator[None]:
    """Libraries report a damaged file by any exception at all, and Rust ones by a panic."""
    try:
        yield
    except BaseException as error:
        is_damage = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if isinstance(error, AdaptiveBayesError) or not is_damage:
            raise
        raise InputError(
            f"{name} cannot be read as {expected}. It may be damaged, cut short or protected by a "
            f"password. The reader said {quote(tidy(error))}."
        ) from error


def _open_archive(file: Upload) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(file.content))
    check_bytes(sum(member.file_size for member in archive.infolist()), file.name, unpacked=True)
    return archive


def _unpack(file: Upload, nested: bool = False) -> tuple[str, bytes, bytes | None]:
    """The format, the content, and any SAS catalog that was zipped with it."""
    kind, catalogs = _kind(file.content), []
    if kind not in ("zip", "gzip"):
        return kind, file.content, None
    with damage_reported(file.name, _FORMAT_NAMES[kind]):
        if kind == "gzip":
            content = gzip.GzipFile(fileobj=io.BytesIO(file.content)).read(MAX_BYTES + 1)
            check_bytes(len(content), file.name, unpacked=True)
        else:
            archive = _open_archive(file)
            names = archive.namelist()
            if "xl/workbook.xml" in names:
                return "excel", file.content, None
            if {"[Content_Types].xml", "mimetype"} & set(names):
                raise InputError(
                    f"{file.name} is not an .xlsx workbook. Save it as one, or as CSV."
                )
            names = [n for n in names if n[-1:] != "/" and PurePosixPath(n).name[:1] != "."]
            catalogs = [
                archive.open(n).read(MAX_BYTES) for n in names if n.lower().endswith(".sas7bcat")
            ]
            tables = [n for n in names if not n.lower().endswith(".sas7bcat")]
            if len(tables) != 1:
                raise InputError(f"{file.name} must hold one table, not {listing(tables) or 0}.")
            content = archive.open(tables[0]).read(MAX_BYTES)
    if nested:
        raise InputError(f"{file.name} is an archive inside an archive. Unpack it first.")
    kind, content, _ = _unpack(Upload(file.name, content), nested=True)
    return kind, content, next(iter(catalogs), None)


def as_upload(source: str | os.PathLike[str] | Upload | pd.DataFrame, name: str = "") -> Upload:
    """All that is needed to read `source` again. A SAS file is zipped with its labels."""
    if isinstance(source, pd.DataFrame):
        extension, content = frame_bytes(source)
        return Upload(f"{name}.{extension}", content)
    file = read_file(source)
    if isinstance(source, Upload) or _kind(file.content) != "sas7bdat":
        return file
    path = Path(source).expanduser()
    for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalog.is_file():
            with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
                archive.writestr("data.sas7bdat", file.content)
                archive.writestr("formats.sas7bcat", read_file(catalog).content)
            return Upload(file.name, buffer.getvalue())
    return file


def sheet_names(source: str | os.PathLike[str] | Upload) -> list[str]:
    """A workbook's visible sheets; none for other formats."""
    file = read_file(source)
    kind, content, _ = _unpack(file)
    with damage_reported(file.name, _FORMAT_NAMES["excel"]):
        return excel.sheet_names(content) if kind == "excel" else []


def _contents(
    source: str | os.PathLike[str] | Upload, sheet: str | None
) -> tuple[str, str, bytes, bytes | None]:
    """The file's name, and what `_unpack` finds in it, if that can be read."""
    file = as_upload(source)
    kind, content, catalog = _unpack(file)
    for start, (what, other) in _UNSUPPORTED.items():
        if kind == "text" and re.match(start, content):
            raise InputError(
                f"{file.name} is {what}, which is not supported. Save it as {other} or as CSV."
            )
    if content.startswith(b"%PDF-"):
        raise InputError(
            f"{file.name} is a PDF, which cannot be read. To use a paper's table, copy it as text."
        )
    if kind == "catalog":
        raise InputError(f"{file.name} holds only labels. Zip it together with its SAS data set.")
    if sheet is not None and kind != "excel":
        raise InputError(f"{file.name} is not a workbook, so it has no sheet {quote(sheet)}.")
    return file.name, kind, content, catalog


def open_table(
    source: Source,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    name: str = "The table",
    sheet_keyword: str = "sheet",
) -> Table:
    """`name` stands in for a DataFrame's.

    `sheet_keyword` is what the caller's user knows `sheet` as, should they have to be asked.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {quote(decimal)}.")
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        return read_frame(source, name, decimal)
    name, kind, content, catalog = _contents(source, sheet)
    if kind == "text":
        table = read_delimited(content, name, decimal)
    else:
        with damage_reported(name, _FORMAT_NAMES[kind]):
            if kind == "parquet":
                return read_parquet(content, name, decimal)
            if kind != "excel":
                return read_package_file(content, name, kind, decimal, catalog)
            table = excel.read_excel(content, name, sheet, sheet_keyword, decimal)
    return patient_rows(without_empty_rows(table))


def read_grid(
    source: Source, sheet: str | None = None, *, sheet_keyword: str = "sheet"
) -> list[list[str]] | str:
    """Every cell of a small table as text, with no header found; or all of a text file, uncut."""
    if isinstance(source, pd.DataFrame):
        check_shape(len(source), len(source.columns), "The table", MAX_GRID_CELLS)
        return frame_grid(source)
    if not isinstance(source, Table):
        name, kind, content, _ = _contents(source, sheet)
        if kind == "excel":
            with damage_reported(name, _FORMAT_NAMES[kind]):
                return excel.read_excel_grid(content, name, sheet, sheet_keyword)
        check_bytes(len(content), name, MAX_GRID_BYTES)
        if kind == "text":
            return as_text(content, name)[0]
        source = open_table(source)
    check_shape(len(source), len(source.columns), source.name, MAX_GRID_CELLS)
    columns = [["" if c.is_unnamed else c.name, *c.as_typed()] for c in source.columns]
    return list(map(list, zip(*columns, strict=True)))
