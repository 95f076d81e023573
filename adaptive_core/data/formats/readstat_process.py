"""Runs ReadStat in a process of its own, because a damaged file can crash it outright.

The file comes on standard input and the result leaves on standard output, so no row touches disk.
"""

import io
import pickle
import re
import sys
from dataclasses import dataclass
from typing import Any

from adaptive_core.data.limits import MAX_BYTES, MAX_ROWS, check_bytes, check_shape
from adaptive_core.errors import InputError

# Stata's, SPSS's and SAS's formats for weeks, months and quarters, which come back as numbers.
_PERIOD = re.compile(r"%-?t[wmqh]|(MOYR|QYR|WKYR|MONYY|YYMON|YYQ|YYMM|MMYY)")


@dataclass(frozen=True)
class Request:
    """`kind` is sav, dta, sas7bdat or xport. SAS keeps its labels in a separate `catalog`."""

    content: bytes
    name: str
    kind: str
    catalog: bytes | None


def _read(request: Request) -> tuple[dict[str, Any], dict[str, Any], list[str]]:
    """The columns, their value labels, and the names of those in single precision."""
    import numpy as np
    import pyreadstat

    def read(**options: Any) -> Any:
        reader = getattr(pyreadstat, f"read_{request.kind}")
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
    for title, cells in columns.items():
        if all(isinstance(cell, float | int | None) for cell in cells):
            columns[title] = numbers = np.array(cells, float)
            if _PERIOD.match(about.original_variable_types.get(title) or ""):
                # A date is never a predictor, so only its type and its gaps matter.
                columns[title] = np.where(np.isnan(numbers), "NaT", "2000").astype("datetime64[s]")
    labels = dict(about.variable_value_labels)
    if request.catalog is not None:
        catalog = pyreadstat.read_sas7bcat(io.BytesIO(request.catalog), output_format="dict")
        formats, used = catalog[1].value_labels, about.variable_to_label
        labels |= {title: formats[name] for title, name in used.items() if name in formats}
    types = about.readstat_variable_types
    return columns, labels, [title for title, kind in types.items() if kind == "float"]


def main() -> None:
    try:
        result: object = _read(pickle.load(sys.stdin.buffer))
    except InputError as error:
        result = error
    except Exception as error:
        result = ValueError(str(error))
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    main()
