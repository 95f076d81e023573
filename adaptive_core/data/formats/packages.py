"""SPSS, Stata and SAS files, with their value labels."""

import io
from dataclasses import replace
from typing import Any

import numpy as np

from adaptive_core.data.cells import GAP_WORDS
from adaptive_core.data.columns import Column, Table
from adaptive_core.data.formats.frames import read_frame
from adaptive_core.data.limits import MAX_BYTES, MAX_ROWS, check_bytes, check_shape
from adaptive_core.data.names import key, tidy


def _labelled(column: Column, labels: dict[Any, str]) -> Column:
    numbered = {
        float(code): tidy(label) for code, label in labels.items() if not isinstance(code, str)
    }
    # A blank label names nothing, so its code stands for it. A label such as "Missing" is a gap.
    numbered = {code: label for code, label in numbered.items() if label}
    gaps = [code for code, label in numbered.items() if key(label) in GAP_WORDS]
    named = {tidy(code): tidy(label) for code, label in labels.items() if isinstance(code, str)}
    for code, label in named.items():
        if code.isdecimal() and label:
            numbered[float(code)] = label
    words = tuple(named.get(word) or word for word in column.words)
    kept = {code: label for code, label in numbered.items() if code not in gaps}
    return replace(column, value_labels=kept, words=words).blanked(np.isin(column.numbers, gaps))


def read_package_file(
    content: bytes, name: str, kind: str, decimal: str | None, catalog: bytes | None = None
) -> Table:
    """`kind` is sav, dta, sas7bdat or xport. SAS keeps its labels in a separate `catalog`."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{kind}")
    _, about = read(io.BytesIO(content), metadataonly=True)
    check_shape(about.number_rows or 0, about.number_columns, name)
    row_bytes = max(sum(about.variable_storage_width.values()), 1)
    check_bytes((about.number_rows or 0) * row_bytes, name, unpacked=True)
    # Some files do not say how many rows they have.
    most_rows = min(MAX_ROWS, MAX_BYTES // row_bytes) + 1
    frame, about = read(io.BytesIO(content), row_limit=0 if about.number_rows else most_rows)
    check_bytes(len(frame) * row_bytes, name, unpacked=True)
    labels = dict(about.variable_value_labels)
    if catalog is not None:
        formats = pyreadstat.read_sas7bcat(io.BytesIO(catalog))[1].value_labels
        labels |= {
            title: formats[used]
            for title, used in about.variable_to_label.items()
            if used in formats
        }
    singles = [title for title, kind in about.readstat_variable_types.items() if kind == "float"]
    table = read_frame(frame, name, decimal, singles)
    columns = tuple(_labelled(column, labels.get(column.name, {})) for column in table.columns)
    return replace(table, columns=columns)
