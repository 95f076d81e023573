"""A column as levels, and the ways in which one level may be spelled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from adaptive_core.data.cells import parse_number
from adaptive_core.data.columns import Column
from adaptive_core.data.names import key, natural_order, number_text
from adaptive_core.numerics.types import Array, IntArray

_VOCABULARIES = (
    {"yes": ("yes", "y", "true", "1"), "no": ("no", "n", "false", "0")},
    {"male": ("male", "m", "man", "men"), "female": ("female", "f", "woman", "women")},
)
_OUTSIDE_VOCABULARIES = {"unknown", "other", "u"}
_BASELINES = (
    *("none", "no", "n", "false", "absent", "never", "normal", "negative", "neg", "-", "control"),
    *("placebo", "0", "i", "mild", "low"),
)


@lru_cache(maxsize=20_000)
def level_key(text: str) -> str:
    folded = key(text)
    number = parse_number(folded) if folded[-1:].isdigit() else None
    if number is not None:
        return number_text(number)
    return folded.replace("–", "-").removesuffix(".") or folded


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
    wanted = level_key(text)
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
    """`codes` point into `levels`, with -1 at a gap. `aliases` map a file's codes to levels."""

    codes: IntArray
    levels: tuple[str, ...]
    aliases: dict[str, str] = field(default_factory=dict)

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
        return Labels(codes, levels, aliases)

    def spelled_like(self, other: "Labels") -> "Labels":
        found = {level: match_level(level, other.levels, other.aliases) for level in self.levels}
        return self.renamed({level: name for level, name in found.items() if name})

    def positions_in(self, levels: Sequence[str]) -> Array:
        """Each row's position in `levels`, with NaN at a gap."""
        found = [levels.index(level) if level in levels else np.nan for level in self.levels]
        return np.array([*found, np.nan], float)[self.codes]


def labels_of(column: Column) -> Labels:
    """The levels in sorted order, each under its commonest spelling."""
    numbers = column.distinct_numbers
    spellings = [column.value_labels.get(number) or number_text(number) for number in numbers]
    codes = np.where(np.isnan(column.numbers), -1, numbers.searchsorted(column.numbers))
    if column.word_codes is not None:
        position = {word: len(numbers) + index for index, word in enumerate(column.word_counts)}
        by_code = np.array([*(position.get(word, -1) for word in column.words), -1])
        codes = np.where(column.has_word, by_code[column.word_codes], codes)
        spellings += position
    counts = np.bincount(codes[codes >= 0], minlength=len(spellings))
    meanings = _meanings(spellings)
    groups = [meanings.get(level_key(word), level_key(word)) for word in spellings]
    chosen: dict[str, str] = {}
    for at in sorted(range(len(groups)), key=lambda at: (-counts[at], spellings[at])):
        chosen.setdefault(groups[at], spellings[at])
    aliases = {number_text(code): label for code, label in column.value_labels.items()}
    aliases = {code: label for code, label in aliases.items() if code != label}
    raw = Labels(codes, tuple(spellings), aliases)
    return raw.renamed({word: chosen[group] for word, group in zip(spellings, groups, strict=True)})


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
