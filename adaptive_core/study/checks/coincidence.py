"""Rows that are alike, and how many of them chance would give."""

from collections.abc import Sequence

import numpy as np
from scipy.special import pdtrc

from adaptive_core.numerics.types import Array

_SAMPLED_ROWS = 20_000
_MOST_COLUMNS = 12
_UNLIKELY = 1e-5


def scrambled(values: Array, salt: int) -> np.ndarray:
    """A 64-bit hash of each value (SplitMix64). Exported models depend on it: do not change it."""
    bits = np.where(np.isnan(values), np.inf, values + 0.0).astype(np.float64).view(np.uint64)
    bits += np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits


def row_keys(columns: Sequence[Array], salts: Sequence[int] | None = None) -> np.ndarray:
    """One number a row, which equal rows share. A gap equals a gap."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for salt, column in zip(salts or range(len(columns)), columns, strict=True):
        keys += scrambled(column, salt)
    return keys


def equal_pairs(keys: np.ndarray) -> float:
    counts = np.unique(keys, return_counts=True)[1]
    return float(counts @ (counts - 1)) / 2


def all_pairs(rows: int) -> float:
    return max(rows * (rows - 1) / 2, 1.0)


def chance_of_agreeing(column: Array) -> float:
    """That two rows have the same value. Never 0, which no sample can show."""
    some = column[:: 1 + len(column) // _SAMPLED_ROWS]
    return (equal_pairs(some) + 1) / (all_pairs(len(some)) + 1)


def chance_of_equal_rows(columns: Sequence[Array], keys: np.ndarray, enough: float) -> float:
    """That two different patients have equal rows. Stops at a first estimate above `enough`.

    Independent columns would give the product of their chances. Real ones are related, so this
    also counts near misses: where rows coincide, many more differ in just one column.
    """
    chances = np.array([chance_of_agreeing(column) for column in columns])
    chance = float(chances.prod())
    if chance >= enough:
        return chance
    telling = [at for at in np.argsort(chances).tolist() if chances[at] < 0.7]
    exact = equal_pairs(keys)
    for at in telling[:: 1 + len(telling) // _MOST_COLUMNS]:
        near = equal_pairs(keys - scrambled(columns[at], at)) - exact
        odds = chances[at] / (1 - chances[at])
        chance = max(chance, (near - np.sqrt(near)) * odds / all_pairs(len(keys)))
    return chance


def is_beyond_chance(count: int, expected: float) -> bool:
    return count > 0 and bool(pdtrc(count - 1, expected) < _UNLIKELY)
