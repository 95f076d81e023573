"""Tables whose columns already have types: DataFrames and Parquet files."""

import io
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from adaptive_core.data.cells import TextCells, settle_columns
from adaptive_core.data.columns import NO_WORD, Column, Table
from adaptive_core.data.layout import assemble
from adaptive_core.data.limits import check_bytes, check_shape
from adaptive_core.data.names import listing, number_text
from adaptive_core.numerics.types import Array


def _as_typed(values: Array) -> Array:
    """Single precision as it was typed: 2.4 must not land above a cut-point at 2.4."""
    text = pa.array(values.astype(np.float32)).cast(pa.string())
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _number_column(values: Array) -> Column:
    infinite = np.isinf(values)
    if not infinite.any():
        return Column("", values)
    codes = np.where(infinite, values < 0, NO_WORD)
    return Column("", np.where(infinite, np.nan, values), codes, ("inf", "-inf"))


def _text(cell: object) -> str:
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def _cells(series: pd.Series, single_precision: bool) -> Column | TextCells:
    if isinstance(series.dtype, pd.CategoricalDtype):
        distinct = pa.array([*map(_text, series.cat.categories), ""], pa.large_string())
        cells = TextCells.of(distinct)
        codes = cells.codes[series.cat.codes.to_numpy()]
        return TextCells(codes, cells.texts, cells.is_gap, cells.readings)
    if types.is_datetime64_any_dtype(series) or types.is_timedelta64_dtype(series):
        return Column("", np.where(series.isna(), np.nan, 0.0), is_date=True)
    if types.is_numeric_dtype(series) and not types.is_complex_dtype(series):
        values = series.to_numpy(float, na_value=np.nan, copy=True)
        single_precision |= str(series.dtype).lower() in ("float32", "float[pyarrow]")
        return _number_column(_as_typed(values) if single_precision else values)
    if series.dtype != object:
        return TextCells.of(pa.array(series.astype("str")))
    is_stored = series.map(lambda cell: isinstance(cell, float) and np.isfinite(cell)).astype(bool)
    stored = series.where(is_stored).to_numpy(float, na_value=np.nan) if is_stored.any() else None
    texts = series.mask(is_stored).map(_text, na_action="ignore").astype("str")
    return TextCells.of(pa.array(texts), stored)


def _as_category(column: Column) -> Column:
    return replace(column, value_labels={n: number_text(n) for n in column.distinct_numbers})


def read_frame(
    frame: pd.DataFrame,
    name: str,
    decimal: str | None,
    single_precision: Collection[str] = (),
    plain_text: Collection[str] = (),
) -> Table:
    """Categorical columns are categories, except those that hold `plain_text` in that form."""
    check_shape(len(frame), len(frame.columns), name)
    headers = list(map(str, frame.columns))
    cells = [_cells(series, title in single_precision) for title, series in frame.items()]
    columns = [
        _as_category(column)
        if isinstance(dtype, pd.CategoricalDtype) and header not in plain_text
        else column
        for header, dtype, column in zip(
            headers, frame.dtypes, settle_columns(headers, cells, decimal), strict=True
        )
    ]
    return assemble(name, headers, columns, np.arange(1, len(frame) + 1))


def frame_bytes(frame: pd.DataFrame) -> tuple[str, bytes]:
    """An extension and a file. It is CSV, unless that would turn a category into a number."""
    titles = list(map(str, frame.columns))
    if frame.select_dtypes("category").empty or len(set(titles)) < len(titles):
        return "csv", frame.to_csv(index=False).encode()
    stored = frame.set_axis(titles, axis=1)
    for title in stored.select_dtypes(["category", "object"], exclude="str"):
        # Parquet takes no mixed column, and keeps only categories of text.
        texts = stored[title].astype(object).map(_text, na_action="ignore").astype("str")
        stored[title] = texts if stored[title].dtype == object else texts.astype("category")
    return "parquet", stored.to_parquet(index=False)


def read_parquet(content: bytes, name: str, decimal: str | None) -> Table:
    import pyarrow.parquet as pq

    about = pq.read_metadata(io.BytesIO(content))
    groups = [about.row_group(index) for index in range(about.num_row_groups)]
    values = sum(g.column(i).num_values for g in groups for i in range(about.num_columns))
    check_shape(max(about.num_rows, values // max(about.num_columns, 1)), about.num_columns, name)
    check_bytes(sum(group.total_byte_size for group in groups), name, unpacked=True)
    schema = about.schema.to_arrow_schema()
    nested = [field.name for field in schema if pa.types.is_nested(field.type)]
    flat = [title for title in schema.names if title not in nested]
    # Kept as a dictionary, a long text that is repeated takes its memory once.
    file = pq.ParquetFile(io.BytesIO(content), read_dictionary=flat)
    frame = file.read(flat if nested else None).to_pandas()
    frame = frame.reset_index(drop=frame.index.names == [None])
    plain = [field.name for field in schema if not pa.types.is_dictionary(field.type)]
    table = read_frame(frame, name, decimal, plain_text=plain)
    note = f"left out {listing(nested)}, whose cells hold several values."
    return table.with_notes(note) if nested else table
