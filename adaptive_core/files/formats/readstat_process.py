"""Runs ReadStat in a process of its own, because a damaged file can crash it outright.

The file comes on standard input and the result leaves on standard output, so no row touches disk.
"""

import io
import pickle
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from adaptive_core.errors import InputError, SetupError
from adaptive_core.files.formats.display_formats import as_dates, with_leading_zeros
from adaptive_core.files.formats.encodings import as_text
from adaptive_core.files.limits import MAX_BYTES, MAX_ROWS, check_bytes, check_shape


@dataclass(frozen=True)
class Request:
    """`kind` is sav, dta, sas7bdat or xport. SAS keeps its labels in a separate `catalog`."""

    content: bytes
    name: str
    kind: str
    catalog: bytes | None


class Contents(NamedTuple):
    """The columns, their value labels, and the names of those in single precision and of dates."""

    columns: dict[str, Any]
    labels: dict[str, dict[Any, str]]
    singles: list[str]
    dates: list[str]
    guessed_encoding: str | None = None


def _read(request: Request, encoding: str | None) -> Contents:
    import pyreadstat

    def read(**options: Any) -> Any:
        reader = getattr(pyreadstat, f"read_{request.kind}")
        options |= {"encoding": encoding, "disable_datetime_conversion": True}
        return reader(io.BytesIO(request.content), output_format="dict", **options)

    _, about = read(metadataonly=True)
    row_bytes = max(sum(about.variable_storage_width.values()), 1)

    def check(rows: int) -> None:
        check_shape(rows, about.number_columns, request.name)
        check_bytes(rows * row_bytes, request.name, unpacked=True)

    check(about.number_rows or 0)
    # Some files do not say how many rows they have.
    most_rows = min(MAX_ROWS, MAX_BYTES // row_bytes) + 1
    columns, about = read(row_limit=0 if about.number_rows else most_rows)
    check(max(map(len, columns.values()), default=0))
    labels = dict(about.variable_value_labels)
    if request.catalog is not None:
        file = io.BytesIO(request.catalog)
        catalog = pyreadstat.read_sas7bcat(file, encoding=encoding, output_format="dict")
        formats, used = catalog[1].value_labels, about.variable_to_label
        labels |= {title: formats[name] for title, name in used.items() if name in formats}
    dates = []
    for title, cells in columns.items():
        if all(isinstance(cell, float | int | None) for cell in cells):
            numbers = np.array(cells, float)
            display = about.original_variable_types.get(title) or ""
            if texts := as_dates(numbers, request.kind, display):
                dates.append(title)
            columns[title] = texts or with_leading_zeros(numbers, display) or numbers
    singles = [title for title, kind in about.readstat_variable_types.items() if kind == "float"]
    return Contents(columns, labels, singles, dates)


def _texts_in(part: Any) -> list[str]:
    if isinstance(part, dict):
        part = [*part, *part.values()]
    if isinstance(part, list):
        return [text for item in part for text in _texts_in(item)]
    return [part] if isinstance(part, str) else []


def _respelled(part: Any, spellings: dict[str, str]) -> Any:
    if isinstance(part, dict):
        return {_respelled(k, spellings): _respelled(v, spellings) for k, v in part.items()}
    if isinstance(part, list):
        return [_respelled(item, spellings) for item in part]
    return spellings[part] if isinstance(part, str) else part


def _read_in_any_encoding(request: Request) -> Contents:
    """A transport file does not name its encoding, and other files may name the wrong one."""
    from pyreadstat import ReadstatError

    with suppress(UnicodeError, ReadstatError):
        return _read(request, None)
    # Latin-1 hands over each byte as it is.
    parts = list(_read(request, "ISO-8859-1"))
    raw = list(dict.fromkeys(_texts_in(parts)))
    separator = "\n\t\n"
    text, guessed = as_text(separator.join(raw).encode("latin-1"), request.name)
    spellings = dict(zip(raw, text.split(separator), strict=True))
    return Contents(*_respelled(parts, spellings))._replace(guessed_encoding=guessed)


def main() -> None:
    try:
        result: object = tuple(_read_in_any_encoding(pickle.load(sys.stdin.buffer)))
    except InputError as error:
        result = error
    except ImportError as error:
        result = SetupError(
            f"A library that reads this file did not load ({error}). Install it again."
        )
    except Exception as error:
        result = ValueError(str(error))
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    main()
