"""Write files whole or not at all, and tables whose text stays text in a spreadsheet."""

import os
import tempfile
from pathlib import Path

import pandas as pd

from adaptive_core.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and (cell.lstrip(" ").startswith(_FORMULA_STARTS))
    return f"'{cell}" if is_formula else cell


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV that Excel opens as UTF-8. The index is written unless it only counts the rows."""
    if table.index.names != [None] or not pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index(allow_duplicates=True)
    columns = [
        column if pd.api.types.is_numeric_dtype(column) else column.astype(object).map(_as_text)
        for _, column in table.items()
    ]
    headers = [str(_as_text(str(name))) for name in table.columns]
    text = pd.concat(columns, axis=1).to_csv(index=False, header=headers, lineterminator="\r\n")
    return text.encode("utf-8-sig")


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """A failure at any point leaves an earlier file at `path` as it was."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not a file.")
    try:
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=target.parent) as folder:
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
