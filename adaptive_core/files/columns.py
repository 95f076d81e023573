"""A table as read: each cell is a number, a word or a gap, and none has been guessed at."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adaptive_core.errors import InputError
from adaptive_core.files.names import key, number_text, quote, require, tidy
from adaptive_core.files.questions import Answer, Question
from adaptive_core.numerics.types import Array, IntArray

NO_WORD = -1
# A float holds every whole number up to here, and not all beyond.
LARGEST_EXACT = 2**53


def plain_texts(numbers: Array) -> pa.Array:
    """The shortest text that gives each number back, with a whole one in full; null for NaN."""
    is_whole = (np.abs(numbers) <= LARGEST_EXACT) & (numbers == np.floor(numbers))
    whole = pa.array(np.where(is_whole, numbers, 0).astype(np.int64), mask=~is_whole)
    others = pa.array(numbers, mask=is_whole | np.isnan(numbers))
    return pc.coalesce(whole.cast(pa.large_string()), others.cast(pa.large_string()))


@dataclass(frozen=True, eq=False)
class Column:
    """`numbers` is NaN where a cell is no number; `word_codes` then points into `words`.

    `value_labels` are a statistics package's names for numbers. `doubt` describes a number that
    reads differently under the two decimal marks, which matters only if the column is used.
    `typed` holds each cell's own text, or null where that is just its number's plain text. A file
    that `stores_numbers`, as a spreadsheet does, has lost the zeros that were typed around them.
    """

    name: str
    numbers: Array = field(repr=False)
    word_codes: IntArray | None = field(default=None, repr=False)
    words: tuple[str, ...] = field(default=(), repr=False)
    value_labels: Mapping[float, str] = field(default_factory=dict)
    is_date: bool = False
    is_unnamed: bool = False
    doubt: str | None = None
    typed: pa.DictionaryArray | None = field(default=None, repr=False)
    stores_numbers: bool = True

    @cached_property
    def has_word(self) -> np.ndarray:
        if self.word_codes is None:
            return np.zeros(len(self.numbers), bool)
        return self.word_codes != NO_WORD

    @cached_property
    def is_filled(self) -> np.ndarray:
        return self.has_word | ~np.isnan(self.numbers)

    @cached_property
    def word_counts(self) -> dict[str, int]:
        if self.word_codes is None:
            return {}
        counts = np.bincount(self.word_codes[self.has_word], minlength=len(self.words))
        return {self.words[code]: int(counts[code]) for code in np.flatnonzero(counts)}

    @cached_property
    def distinct_numbers(self) -> Array:
        return np.unique(self.numbers[~np.isnan(self.numbers)])

    @property
    def distinct_count(self) -> int:
        return len(self.distinct_numbers) + len(self.word_counts)

    def label(self, number: float) -> str:
        """The number's label, if it says more than the number does."""
        label = self.value_labels.get(number, "")
        return "" if label == number_text(number) else label

    def as_typed(self) -> list[str]:
        """Every cell as the file has it, even one that means a gap. A code shows as its label."""
        texts = plain_texts(self.numbers)
        if self.typed is not None:
            texts = pc.coalesce(self.typed.cast(pa.large_string()), texts)
        cells: list[str] = texts.fill_null("").to_pylist()
        for row in np.flatnonzero(np.isin(self.numbers, list(self.value_labels))):
            cells[row] = self.label(self.numbers[row]) or cells[row]
        return cells

    def text(self, row: int) -> str:
        """What the cell was read as: a word, a label, a number in its plain form, or nothing."""
        if self.word_codes is not None and self.has_word[row]:
            return self.words[self.word_codes[row]]
        number = self.numbers[row]
        return "" if np.isnan(number) else self.value_labels.get(number) or number_text(number)

    def rows_with(self, words: Iterable[str]) -> np.ndarray:
        wanted = set(words)
        if self.word_codes is None or not wanted:
            return np.zeros(len(self.numbers), bool)
        return np.array([*(word in wanted for word in self.words), False])[self.word_codes]

    def take(self, rows: np.ndarray) -> "Column":
        codes = None if self.word_codes is None else self.word_codes[rows]
        typed = None if self.typed is None else self.typed.take(np.arange(len(self.numbers))[rows])
        return replace(self, numbers=self.numbers[rows], word_codes=codes, typed=typed)

    def blanked(self, rows: np.ndarray) -> "Column":
        if not rows.any():
            return self
        codes = None if self.word_codes is None else np.where(rows, NO_WORD, self.word_codes)
        return replace(self, numbers=np.where(rows, np.nan, self.numbers), word_codes=codes)


@dataclass(frozen=True, eq=False)
class Table:
    """`lines` holds each row's number as the user sees it in the file."""

    name: str
    columns: tuple[Column, ...]
    lines: IntArray = field(repr=False)
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def _by_key(self) -> dict[str, Column]:
        return {key(column.name): column for column in self.columns}

    def get(self, name: str) -> Column | None:
        return self._by_key.get(key(name))

    def __getitem__(self, name: str) -> Column:
        return self.get(name) or self._by_key[key(require(name, self.names, self.name))]

    def take(self, rows: np.ndarray) -> "Table":
        """The rows where the mask `rows` is true."""
        if rows.all():
            return self
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, lines=self.lines[rows])

    def with_notes(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *(f"{self.name}: {note}" for note in notes)))

    def cell_error(self, column: Column, rows: np.ndarray, problem: str) -> InputError:
        """An error that names the first cell of the mask `rows`."""
        row, others = int(rows.argmax()), int(rows.sum()) - 1
        more = f" (and {others:,} more)" if others else ""
        cell = tidy(column.take(np.array([row])).as_typed()[0])
        return InputError(
            f"{self.name}, row {self.lines[row]}, column {quote(column.name)}: "
            f"{quote(cell)}{more} {problem}"
        )

    def check_decimal_mark(self, column: Column) -> None:
        if column.doubt:
            raise Question(
                f"{self.name}, column {quote(column.name)}: {column.doubt}. "
                "Which decimal mark does the file use?",
                [
                    Answer("A point, as in 1,234.5", {"decimal": "."}),
                    Answer("A comma, as in 1.234,5", {"decimal": ","}),
                ],
            )
