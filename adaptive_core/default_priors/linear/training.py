"""Minimal training samples: all of them, or a uniform subsample."""

import math
from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np
from numpy.typing import NDArray

from adaptive_core import progress
from adaptive_core.default_priors.linear.columns import FullModel
from adaptive_core.default_priors.linear.least_squares import pivots
from adaptive_core.default_priors.linear.priors import DEFAULT_SAMPLES
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array, IntArray

MIN_SAMPLES, MAX_SAMPLES = 200, 2_000_000
MAX_TRAINED_TERMS = 30

_SINGULAR = 1e-10
_AT_ONCE = 2_000
_TRIES_PER_SAMPLE = 50


@dataclass(frozen=True, eq=False)
class TrainingSamples:
    """`rows` lists the proper samples: those of full rank that leave a residual."""

    rows: IntArray
    tried: int
    possible: int
    exhaustive: bool

    def to_dict(self) -> dict[str, float]:
        return {
            "rows_each": self.rows.shape[1],
            "used": len(self.rows),
            "singular": self.tried - len(self.rows),
            "log10_possible": math.log10(self.possible),
            "exhaustive": self.exhaustive,
        }

    def describe(self) -> str:
        used, size = self.rows.shape
        singular = f" (singular ones dropped: {self.tried - used:,})" if self.tried > used else ""
        if self.exhaustive:
            return f"All {used:,} training samples of {size} rows{singular}."
        digits = math.log10(self.possible)
        possible = f"{self.possible:,}" if digits < 12 else f"about 10^{digits:.0f}"
        return f"{used:,} random training samples of {size} rows, from {possible}{singular}."


def is_proper(lengths: Array) -> NDArray[np.bool_]:
    """Whether each sample, given by the `pivots` of its full table, can train every model."""
    return lengths.min(axis=-1) > _SINGULAR


def training_samples(design: FullModel, limit: int, rng: np.random.Generator) -> TrainingSamples:
    """Every proper sample if there are at most `limit` subsets, or else that many at random."""
    if not MIN_SAMPLES <= limit <= MAX_SAMPLES:
        raise InputError(
            f"The number of training samples must be from {MIN_SAMPLES} to {MAX_SAMPLES:,}, "
            f"not {limit:,}."
        )
    if design.size - 1 > MAX_TRAINED_TERMS:
        raise InputError(
            f"Intrinsic Bayes factors take at most {MAX_TRAINED_TERMS} terms, not "
            f"{design.size - 1}. The pep and intrinsic priors take more."
        )
    size = design.size + 1
    possible = math.comb(design.n, size)
    exhaustive = possible <= limit
    if exhaustive:
        every = chain.from_iterable(combinations(range(design.n), size))
        subsets = np.fromiter(every, np.int32).reshape(-1, size)
    budget = possible if exhaustive else _TRIES_PER_SAMPLE * min(limit, DEFAULT_SAMPLES) + limit
    kept, found, tried = [], 0, 0
    while found < limit and tried < budget:
        progress.report(max(found / limit, tried / budget), "Drawing training samples")
        rows = subsets[tried : tried + _AT_ONCE] if exhaustive else _uniform(design.n, size, rng)
        proper = np.flatnonzero(is_proper(pivots(design.columns[rows])))[: limit - found]
        kept.append(rows[proper])
        found += len(proper)
        tried += int(proper[-1]) + 1 if found == limit else len(rows)
        if not exhaustive and (found + 10) / tried < MIN_SAMPLES / budget:
            break
    if found < (1 if exhaustive else MIN_SAMPLES):
        raise InputError(
            f"Only {found} of {tried:,} samples of {size} rows could fit the model, as happens "
            "with rare categories. Use the pep or intrinsic prior, which need no real rows."
        )
    return TrainingSamples(np.concatenate(kept), tried, possible, exhaustive)


def unused_rows(n: int, taken: IntArray, count: int, rng: np.random.Generator) -> IntArray:
    """For each sample, `count` independent draws from the rows that it has not taken."""
    draws = rng.integers(n - taken.shape[1], size=(len(taken), count), dtype=np.int32)
    for row in np.sort(taken, axis=1).T:
        draws += draws >= row[:, None]
    return draws


def _uniform(n: int, size: int, rng: np.random.Generator) -> IntArray:
    rows = np.empty((_AT_ONCE, size), np.int32)
    for step in range(size):
        rows[:, step] = unused_rows(n, rows[:, :step], 1, rng)[:, 0]
    return rows
