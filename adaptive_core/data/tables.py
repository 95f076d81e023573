"""Any supported file as a table."""

import io
import os
from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


Source: TypeAlias = str | os.PathLike[str] | Upload | pd.DataFrame


def read_table(source: Source, *, sheet: str | None = None) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    return pd.read_csv(io.BytesIO(source.content) if isinstance(source, Upload) else source)
