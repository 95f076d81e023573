"""Text cells to numbers, words and gaps, under either decimal mark."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adaptive_core import progress
from adaptive_core.files.columns import NO_WORD, Column, plain_texts
from adaptive_core.files.names import quote, tidy
from adaptive_core.numerics.types import Array, IntArray

# "None" is not here: it is a level, as in None, Mild, Severe.
GAP_WORDS = frozenset(
    {"", ".", "?", "na", "n/a", "n.a.", "#n/a", "#null!", "<na>", "nan", "nat", "null", "missing"}
)
_TEXTS_AT_ONCE = 50_000
_MARKS = (".", ",")


def _number_pattern(mark: str) -> str:
    groups = "|".join(rf"(?:[{group}]\d{{3}})+" for group in (",."[mark == ","], " ", "'’"))
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{groups}))"
    return rf"^[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d{{1,3}})?$"


_PATTERNS = {mark: _number_pattern(mark) for mark in _MARKS}
_NUMBER = re.compile("|".join(_PATTERNS.values()), re.ASCII)
_LOOKALIKES = str.maketrans({"−": "-", "–": "-", "·": ".", "٫": "."})


def _as_typed_number(text: str) -> str:
    """`text` with a typeset or full-width number in plain characters."""
    if re.search("[²³¹⁰-⁹]", text):
        return text
    plain = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    return plain if _NUMBER.match(plain) else text


def looks_like_number(text: str) -> bool:
    return bool(_NUMBER.match(_as_typed_number(text)))


def parse_number(text: str) -> float | None:
    """One number typed on its own, where a lone point or comma is the decimal mark."""
    plain = _as_typed_number(tidy(text))
    if not _NUMBER.match(plain):
        return None
    if plain.count(",") == 1 and plain.rfind(",") > plain.rfind("."):
        plain = plain.replace(".", "").replace(",", ".")
    elif plain.count(".") > 1:
        plain = plain.replace(".", "")
    return float(re.sub("[, '’]", "", plain))


def _mask(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def _read_numbers(texts: pa.Array, mark: str) -> Array:
    matches = pc.match_substring_regex(texts, _PATTERNS[mark])
    digits = texts.filter(matches)
    if mark == "," or pc.any(pc.match_substring_regex(digits, "[, '’]")).as_py():
        for separator in (",."[mark == ","], " ", "'", "’"):
            digits = pc.replace_substring(digits, separator, "")
        digits = pc.replace_substring(digits, ",", ".")
    numbers = np.full(len(texts), np.nan)
    numbers[_mask(matches)] = pc.cast(digits, pa.float64())
    return np.where(np.isinf(numbers), np.nan, numbers)


def _tidied(typed: pa.Array) -> pa.Array:
    texts = pc.utf8_trim_whitespace(typed)
    unusual = pc.match_substring_regex(texts, "[^ -~]|  ")
    if pc.any(unusual).as_py():
        cleaned = [_as_typed_number(tidy(text)) for text in texts.filter(unusual).to_pylist()]
        texts = pc.replace_with_mask(texts, unusual, pa.array(cleaned, texts.type))
    return typed if texts.equals(typed) else texts


@dataclass(frozen=True, eq=False)
class TextCells:
    """A column's distinct texts, as `typed` and tidied, each read under both decimal marks.

    `stored` holds the cells that the file itself stores as numbers, and NaN elsewhere.
    """

    codes: IntArray
    typed: pa.Array
    texts: pa.Array
    is_gap: np.ndarray
    readings: dict[str, Array]
    stored: Array | None = field(default=None)
    is_date: bool = False

    @classmethod
    def of(cls, cells: pa.Array | pa.ChunkedArray, stored: Array | None = None) -> "TextCells":
        progress.report()
        encoded = pc.dictionary_encode(cells, null_encoding="encode")
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        typed = encoded.dictionary.cast(pa.large_string()).fill_null("")
        texts = _tidied(typed)
        gaps = pa.array(sorted(GAP_WORDS), pa.large_string())
        is_gap = _mask(pc.is_in(pc.ascii_lower(texts), gaps))
        digits = texts
        # Only when every cell has the sign: a bare 0.45 beside 45% could mean either.
        if stored is None and (_mask(pc.ends_with(texts, "%")) | is_gap).all():
            digits = pc.utf8_rtrim(texts, "% ")
        readings = {mark: _read_numbers(digits, mark) for mark in _MARKS}
        if _mask(pc.match_substring_regex(texts, r"^-?\d{16,}$")).sum() * 2 > (~is_gap).sum():
            # Identifiers, which would run together as numbers.
            readings = dict.fromkeys(_MARKS, np.full(len(texts), np.nan))
        return cls(encoded.indices.to_numpy(), typed, texts, is_gap, readings, stored)

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell must be using."""
        point, comma = (~np.isnan(self.readings[mark]) for mark in _MARKS)
        if (point | comma).sum() < (~self.is_gap).sum() / 2:
            return set()
        return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}

    def column(self, name: str, marks: set[str], usual: str | None) -> Column:
        """Read 1,234 by `marks`; with none, read 1.234 by the `usual` mark of such a file."""
        point, comma = self.readings["."], self.readings[","]
        unclear = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
        mark = next(iter(marks)) if len(marks) == 1 else usual or "."
        first, second = (comma, point) if mark == "," else (point, comma)
        if len(marks) == 1:
            unclear[:] = False
        elif not marks and usual:
            unclear &= ~_mask(pc.match_substring(self.texts, usual))
        numbers = np.where(np.isnan(first), second, first)
        is_word = np.isnan(numbers) & ~self.is_gap
        word_codes = np.where(is_word, np.cumsum(is_word) - 1, NO_WORD).astype(np.int32)
        values = numbers[self.codes]
        if self.stored is not None:
            values = np.where(np.isnan(self.stored), values, self.stored)
        doubt = None
        if unclear.any():
            at = int(unclear.argmax())
            doubt = f"{quote(self.texts[at].as_py())} could be {point[at]:g} or {comma[at]:g}"
        words = tuple(self.texts.filter(is_word).to_pylist())
        return Column(
            name,
            values,
            word_codes[self.codes] if words else None,
            words,
            is_date=self.is_date,
            doubt=doubt,
            typed=self._typed_unlike(numbers),
            stores_numbers=self.stored is not None,
        )

    def _typed_unlike(self, numbers: Array) -> pa.DictionaryArray | None:
        """Only the texts that `numbers` would not give back, so that most take no memory."""
        differs = np.empty(len(numbers), bool)
        for start in range(0, len(numbers), _TEXTS_AT_ONCE):
            part = slice(start, start + _TEXTS_AT_ONCE)
            plain = plain_texts(numbers[part]).fill_null("")
            differs[part] = _mask(pc.not_equal(self.typed[part], plain))
        if not differs.any():
            return None
        positions = (np.cumsum(differs) - 1).astype(np.min_scalar_type(-len(differs)))
        indices = pa.array(positions[self.codes], mask=~differs[self.codes])
        return pa.DictionaryArray.from_arrays(indices, self.typed.filter(differs))


def settle_columns(
    names: Sequence[str],
    cells: Sequence[TextCells | Column],
    decimal: str | None,
    usual: str | None = ".",
) -> tuple[Column, ...]:
    """Each column by the mark given, or else by its own cells, or else by the other columns'."""
    own = [part.marks if isinstance(part, TextCells) else set() for part in cells]
    shared = set().union(*own)
    return tuple(
        part.column(name, {decimal} if decimal else marks or shared, usual)
        if isinstance(part, TextCells)
        else part
        for name, part, marks in zip(names, cells, own, strict=True)
    )
