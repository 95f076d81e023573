"""A column as levels, and the ways in which one level may be spelled."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from adaptive_core.errors import InputError
from adaptive_core.files.cells import parse_number
from adaptive_core.files.columns import Column, plain_texts
from adaptive_core.files.names import key, listing, natural_order, number_text, quote
from adaptive_core.numerics.types import Array, IntArray

_VOCABULARIES = (
    {"yes": ("yes", "y", "true", "1", "checked"), "no": ("no", "n", "false", "0", "unchecked")},
    {"male": ("male", "m", "man", "men"), "female": ("female", "f", "woman", "women")},
)
_OUTSIDE_VOCABULARIES = {"unknown", "other", "u"}
_BASELINES = (
    *("none", "no", "n", "false", "absent", "never", "normal", "negative", "neg", "-", "control"),
    *("placebo", "unchecked", "0", "i", "mild", "low"),
)
# A number in one of these forms may be a code, in which every zero counts.
_CODE = re.compile(r"-?\d+(\.\d+)?|\d+[eE]\d+", re.ASCII)
_LONG_CODE = re.compile(r"-?\d{16,}", re.ASCII)


@lru_cache(maxsize=20_000)
def level_key(text: str) -> str:
    """What the spellings of a level share, as 1 and 1.0 do. Codes that share it may yet differ."""
    folded = key(text)
    if _LONG_CODE.fullmatch(folded):
        return folded
    number = parse_number(folded) if folded[-1:].isdigit() else None
    if number is not None:
        return number_text(number)
    return folded.replace("–", "-").removesuffix(".") or folded


def _is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def _namesakes(levels: Sequence[str]) -> set[str]:
    """The keys that several codes share, as 250.1 and 250.10 do."""
    counts = Counter(map(level_key, filter(_is_code, levels)))
    return {shared for shared, count in counts.items() if count > 1}


def _without_point(code: str) -> str:
    """A whole number as it was before a program wrote it as a float."""
    return re.sub(r"^(-?[1-9]\d*|0)\.0+$", r"\1", code)


def _meanings(levels: Sequence[str]) -> dict[str, str]:
    """Each spelling's meaning, if the levels all say yes or no, or all name a sex."""
    keys = set(map(level_key, levels)) - _OUTSIDE_VOCABULARIES
    for vocabulary in _VOCABULARIES:
        meanings = {word: meaning for meaning, words in vocabulary.items() for word in words}
        if keys and keys <= set(meanings):
            return meanings
    return {}


def match_level(text: str, levels: Sequence[str], aliases: Mapping[str, str] = {}) -> str | None:
    """The level that `text` stands for: by spelling, by an alias, or as Y stands for yes."""
    wanted, typed = level_key(text), key(text)
    if _is_code(typed) and _namesakes(levels):
        # These levels differ by their zeros alone, so another spelling is another code.
        same = [level for level in levels if level_key(level) == wanted]
        exact = [level for level in same if key(level) == typed]
        if exact or (len(same) == 1 and _without_point(same[0]) == _without_point(typed)):
            return (exact or same)[0]
        return aliases.get(wanted) if aliases.get(wanted) in levels else None
    spellings = {level_key(level): level for level in levels}
    found = spellings.get(wanted) or aliases.get(wanted)
    meanings = _meanings(levels)
    if found in levels or wanted not in meanings or (wanted.isdigit() and aliases):
        return found if found in levels else None
    return next(
        (level for word, level in spellings.items() if meanings.get(word) == meanings[wanted]), None
    )


def yes_level(levels: Sequence[str]) -> str | None:
    return match_level("yes", levels) if len(levels) <= 2 else None


@dataclass(frozen=True, eq=False)
class Labels:
    """`codes` point into `levels`, with -1 at a gap. `aliases` map a file's codes to levels.

    The `unspelled` levels were stored as numbers, in the column called `name`.
    """

    codes: IntArray
    levels: tuple[str, ...]
    aliases: dict[str, str] = field(default_factory=dict)
    name: str = ""
    unspelled: frozenset[str] = frozenset()

    @property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.codes[self.codes >= 0], minlength=len(self.levels))
        return dict(zip(self.levels, counts.tolist(), strict=True))

    @property
    def are_numbers(self) -> bool:
        return all(parse_number(level) is not None for level in self.levels)

    def rows_of(self, levels: Sequence[str]) -> np.ndarray:
        return np.array([*(level in levels for level in self.levels), False])[self.codes]

    def renamed(self, names: Mapping[str, str]) -> "Labels":
        """Levels that get one name become one level."""
        renamed = [names.get(level, level) for level in self.levels]
        levels = tuple(sorted(set(renamed), key=lambda level: (natural_order(level), level)))
        position = {level: index for index, level in enumerate(levels)}
        codes = np.array([*map(position.get, renamed), -1])[self.codes]
        aliases = {code: names.get(level, level) for code, level in self.aliases.items()}
        return Labels(codes, levels, aliases, self.name, self.unspelled - set(names))

    def check_spelled(self, levels: Sequence[str]) -> None:
        """Refuse a stored number that could be several of `levels`."""
        shared = _namesakes(levels)
        for number in sorted(self.unspelled):
            if level_key(number) in shared:
                codes = listing(level for level in levels if level_key(level) == level_key(number))
                raise InputError(
                    f"In {quote(self.name)}, {number} is stored as a number, so it could be any of "
                    f"the codes {codes}. Store the column as text, with each code as it is written."
                )

    def found_in(self, levels: Sequence[str], aliases: Mapping[str, str]) -> dict[str, str]:
        """Which of `levels` each level is, if any. Codes that differ here stay different."""
        self.check_spelled(levels)
        shared = _namesakes(self.levels)
        found = {level: match_level(level, levels, aliases) for level in self.levels}
        return {
            level: other
            for level, other in found.items()
            if other and (level_key(level) not in shared or key(level) == key(other))
        }

    def spelled_like(self, other: "Labels") -> "Labels":
        other.check_spelled(self.levels)
        return self.renamed(self.found_in(other.levels, other.aliases))

    def positions_in(self, levels: Sequence[str]) -> Array:
        """Each row's position in `levels`, with NaN at a gap."""
        found = [levels.index(level) if level in levels else np.nan for level in self.levels]
        return np.array([*found, np.nan], float)[self.codes]


def _spelling(typed: str, number: float) -> str:
    """A number as a level: as typed if it may be a code, and otherwise in its plain form."""
    code = typed.strip().replace(",", ".")
    if not _is_code(code) or float(code) != number:
        return number_text(number)
    # 1.0 is just 1. But diagnoses have three digits, and 250, 250.0 and 250.00 are three of them.
    return code if 100 <= number < 1000 else _without_point(code)


def _number_levels(column: Column) -> tuple[IntArray, list[str]]:
    """Each row's position among the spellings of the column's numbers, or -1; and those."""
    numbers, rows = column.distinct_numbers, np.flatnonzero(~np.isnan(column.numbers))
    forms = numbers.searchsorted(column.numbers[rows])
    texts = [
        plain if _LONG_CODE.fullmatch(plain) else number_text(number)
        for number, plain in zip(numbers, plain_texts(numbers).to_pylist(), strict=True)
    ]
    if column.typed is not None:
        own = column.typed.indices.fill_null(-1).to_numpy()[rows].astype(int)
        forms = np.where(own < 0, forms, len(numbers) + own)
        texts += column.typed.dictionary.to_pylist()
    used, first, positions = np.unique(forms, return_index=True, return_inverse=True)
    codes = np.full(len(column.numbers), -1)
    codes[rows] = positions
    spellings = [
        column.label(number) or _spelling(texts[form], number)
        for form, number in zip(used, column.numbers[rows[first]], strict=True)
    ]
    return codes, spellings


def labels_of(column: Column) -> Labels:
    """The levels in sorted order, each under its commonest spelling."""
    codes, spellings = _number_levels(column)
    stored = set(filter(_is_code, spellings)) if column.stores_numbers else set()
    stored &= set(map(number_text, column.distinct_numbers))
    if column.word_codes is not None:
        position = {word: len(spellings) + index for index, word in enumerate(column.word_counts)}
        by_code = np.array([*(position.get(word, -1) for word in column.words), -1])
        codes = np.where(column.has_word, by_code[column.word_codes], codes)
        spellings += position
    counts = np.bincount(codes[codes >= 0], minlength=len(spellings))
    meanings = _meanings(spellings)
    groups = [
        meanings.get(level_key(word), key(word) if _is_code(word) else level_key(word))
        for word in spellings
    ]
    chosen: dict[str, str] = {}
    for at in sorted(range(len(groups)), key=lambda at: (-counts[at], spellings[at])):
        chosen.setdefault(groups[at], spellings[at])
    aliases = {number_text(code): label for code, label in column.value_labels.items()}
    aliases = {code: label for code, label in aliases.items() if code != label}
    raw = Labels(codes, tuple(spellings), aliases, column.name)
    labels = raw.renamed({word: chosen[at] for word, at in zip(spellings, groups, strict=True)})
    # Beside the text 250.10, the number 250.1 is the other code.
    shared = _namesakes(labels.levels)
    unspelled = {level for level in stored & set(labels.levels) if level_key(level) not in shared}
    return replace(labels, unspelled=frozenset(unspelled))


def default_reference(counts: Mapping[str, int]) -> str:
    """A level that reads as a baseline; else the first of two or of codes; else the commonest.

    Never the first in the file, which would make the result depend on the order of the rows.
    """
    levels = sorted(counts, key=natural_order)
    spellings = {level_key(level): level for level in levels}
    baseline = next((spellings[word] for word in _BASELINES if word in spellings), None)
    if baseline is not None:
        return baseline
    if len(levels) == 2 or all(parse_number(level) is not None for level in levels):
        return levels[0]
    return max(levels, key=counts.__getitem__)
