"""Whether a file is a corrected copy of an earlier one, judged by its cells and not its name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from adaptive_core.files.columns import Table
from adaptive_core.files.names import key
from adaptive_core.files.papers.paper import Paper

_MOST_CELLS = 1_000_000
# Two samples of a few yes-or-no columns share many rows by chance, but not this many.
_ALIKE = 0.9


@dataclass(frozen=True, eq=False)
class Marks:
    """`source` names one exact content. `columns` has a hash of each cell in the first rows."""

    source: str
    columns: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)


def table_marks(source: str, table: Table) -> Marks:
    rows, columns = slice(_MOST_CELLS // max(len(table.columns), 1)), {}
    for column in table.columns:
        cells = pd.util.hash_array(column.numbers[rows])
        if column.word_codes is not None and column.words:
            words = pd.util.hash_array(np.array(column.words, object))
            has_word = column.has_word[rows]
            cells[has_word] = words[column.word_codes[rows][has_word]]
        columns[key(column.name)] = cells
    return Marks(source, columns)


def paper_marks(source: str, paper: Paper) -> Marks:
    """One column of all that is printed, word by word: another paper has other numbers."""
    cells = [cell for t in paper.tables for row in (*t.headings, *t.rows) for cell in row]
    words = np.array(" ".join(cells).split(), object)
    return Marks(source, {"": pd.util.hash_array(words)})


def _share_in_place(old: np.ndarray, new: np.ndarray) -> float:
    count = min(len(old), len(new))
    return float(np.mean(old[:count] == new[:count])) if count else 0.0


def _share_anywhere(old: np.ndarray, new: np.ndarray) -> float:
    shared = pd.concat([pd.Series(cells).value_counts() for cells in (old, new)], axis=1)
    return float(shared.dropna().min(axis=1).sum()) / max(min(len(old), len(new)), 1)


def _same_rows(old: Marks, new: Marks, names: Sequence[str]) -> bool:
    """Rows may be added, removed or sorted if they are distinctive enough to be found again."""
    rows = [
        pd.util.hash_pandas_object(pd.DataFrame({n: m.columns[n] for n in names}), index=False)
        for m in (old, new)
    ]
    if _share_in_place(*(each.to_numpy() for each in rows)) >= _ALIKE:
        return True
    single = [each.drop_duplicates(keep=False).to_numpy() for each in rows]
    are_distinctive = all(
        2 * len(one) > len(every) for one, every in zip(single, rows, strict=True)
    )
    return are_distinctive and _share_anywhere(*single) >= _ALIKE


def rewritten_columns(old: Marks, new: Marks) -> set[str] | None:
    """The keys of the columns that a copy has recoded or lost. None if it has other patients."""
    if old.source == new.source:
        return set()
    shared = [name for name in old.columns if name in new.columns]
    candidates = [shared] + [
        [name for name in shared if share(old.columns[name], new.columns[name]) >= _ALIKE]
        for share in (_share_in_place, _share_anywhere)
    ]
    for steady in candidates:
        if 2 * len(steady) > len(old.columns) and _same_rows(old, new, steady):
            return set(old.columns) - set(steady)
    return None
