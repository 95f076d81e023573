"""Tables whose columns already have types: DataFrames and Parquet files."""

import io
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import date, time, timedelta
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from adaptive_core.files.cells import TextCells, settle_columns
from adaptive_core.files.columns import LARGEST_EXACT, NO_WORD, Column, Table
from adaptive_core.files.layout import assemble
from adaptive_core.files.limits import check_bytes, check_shape
from adaptive_core.files.names import listing, number_text
from adaptive_core.numerics.types import Array

_SAMPLED_CELLS = 1000


def _as_decimal(values: Array) -> Array:
    """Single precision as it was typed: 2.4 must not land above a cut-point at 2.4."""
    text = pa.array(values.astype(np.float32)).cast(pa.string())
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _number_column(values: Array) -> Column:
    infinite = np.isinf(values)
    if not infinite.any():
        return Column("", values)
    codes = np.where(infinite, values < 0, NO_WORD)
    typed = _distinct_texts(pd.Series(np.where(infinite, values, np.nan)))
    return Column("", np.where(infinite, np.nan, values), codes, ("inf", "-inf"), typed=typed)


def _distinct_texts(series: pd.Series) -> pa.DictionaryArray:
    codes, distinct = pd.factorize(series)
    texts = pa.array(distinct.astype(str).to_numpy(), pa.large_string())
    return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int32(), mask=codes < 0), texts)


def holds_dates(cells: Iterable[object]) -> bool:
    """Whether most of the first cells that are filled are stored as dates or times."""
    filled = list(islice((cell for cell in cells if str(cell)), _SAMPLED_CELLS))
    dated = sum(isinstance(cell, date | time | timedelta | pd.Period) for cell in filled)
    return dated * 2 > len(filled)


def _text(cell: object) -> str:
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def _cells(series: pd.Series, single_precision: bool) -> Column | TextCells:
    if isinstance(series.dtype, pd.CategoricalDtype):
        distinct = pa.array([*map(_text, series.cat.categories), ""], pa.large_string())
        cells = TextCells.of(distinct)
        return replace(cells, codes=cells.codes[series.cat.codes.to_numpy()])
    if types.is_numeric_dtype(series) and not types.is_complex_dtype(series):
        values = series.to_numpy(float, na_value=np.nan, copy=True)
        if types.is_bool_dtype(series):
            return Column("", values, typed=_distinct_texts(series))
        if types.is_integer_dtype(series) and (np.abs(values) >= LARGEST_EXACT).any():
            return TextCells.of(pa.array(series).cast(pa.large_string()))
        single_precision |= str(series.dtype).lower() in ("float32", "float[pyarrow]")
        return _number_column(_as_decimal(values) if single_precision else values)
    if series.dtype != object:
        return TextCells.of(pa.array(series.astype("str")))
    is_stored = series.map(lambda cell: isinstance(cell, float) and np.isfinite(cell)).astype(bool)
    stored = series.where(is_stored).to_numpy(float, na_value=np.nan) if is_stored.any() else None
    texts = series.mask(is_stored).map(_text, na_action="ignore").astype("str")
    return TextCells.of(pa.array(texts), stored)


def _dated_cells(series: pd.Series, single_precision: bool) -> Column | TextCells:
    cells = _cells(series, single_precision)
    is_date = isinstance(cells, TextCells) and holds_dates(series.dropna())
    return replace(cells, is_date=True) if is_date else cells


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
    cells = [_dated_cells(series, title in single_precision) for title, series in frame.items()]
    columns = [
        _as_category(column)
        if isinstance(dtype, pd.CategoricalDtype) and header not in plain_text
        else column
        for header, dtype, column in zip(
            headers, frame.dtypes, settle_columns(headers, cells, decimal), strict=True
        )
    ]
    return assemble(name, headers, columns, np.arange(1, len(frame) + 1))


def names_rows(index: pd.Index) -> bool:
    return index.names != [None] or not types.is_integer_dtype(index)


def frame_grid(frame: pd.DataFrame) -> list[list[str]]:
    """The header and the rows as text, after the index if that does more than count them."""
    rows = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    header = [" ".join(map(str, t)) if isinstance(t, tuple) else t for t in frame.columns]
    if names_rows(frame.index):
        header = [*(title or "" for title in frame.index.names), *header]
        labels = frame.index.to_frame().to_numpy(object).tolist()
        rows = [[*label, *row] for label, row in zip(labels, rows, strict=True)]
    return [list(map(cell_text, row)) for row in (header, *rows)]


def cell_text(cell: object) -> str:
    """A stored value in full, with a whole number as one."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else _text(cell)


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
    # As floats, whole numbers beside a gap would lose their last digits.
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    frame = file.read(flat if nested else None).to_pandas(types_mapper=exact.get)
    frame = frame.reset_index(drop=not names_rows(frame.index), allow_duplicates=True)
    plain = [field.name for field in schema if not pa.types.is_dictionary(field.type)]
    table = read_frame(frame, name, decimal, plain_text=plain)
    note = f"left out {listing(nested)}, whose cells hold several values."
    return table.with_notes(note) if nested else table
