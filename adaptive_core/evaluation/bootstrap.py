"""Intervals from resampling patients. One seed gives every method the same resamples."""

from collections.abc import Collection, Iterator

import numpy as np

from adaptive_core import progress
from adaptive_core.families.scores.scorer import Scorer
from adaptive_core.numerics.types import Array

LEVEL = 0.95
RESAMPLES = 1000
_FEWEST_RESAMPLES = 200
_CELLS_IN_ALL = 4_000_000
_CELLS_AT_ONCE = 60_000
_SHARE_DEFINED = 0.8


def resample_count(patients: int) -> int:
    """Fewer for a large file, whose intervals are narrow anyway."""
    return int(np.clip(_CELLS_IN_ALL // patients, _FEWEST_RESAMPLES, RESAMPLES))


def resamples(patients: int, seed: int, count: int | None = None) -> Iterator[Array]:
    """Blocks of weights (resamples, patients). The first block is the data as they are."""
    yield np.ones((1, patients))
    rng = np.random.default_rng(seed)
    count = resample_count(patients) if count is None else count
    block = max(1, _CELLS_AT_ONCE // patients)
    for start in range(0, count, block):
        progress.report()
        rows = min(block, count - start)
        picks = rng.integers(patients, size=(rows, patients)) + patients * np.arange(rows)[:, None]
        counts = np.bincount(picks.ravel(), minlength=rows * patients)
        yield counts.reshape(rows, patients).astype(float)


def bootstrap_scores(
    scorer: Scorer,
    risks: Array,
    seed: int,
    metrics: Collection[str] | None = None,
    spreads: Array | None = None,
) -> Array:
    """(1 + resamples, metrics): the estimates, then each resample's.

    `risks` is (patients,) or (repeats, patients). Scores are averaged over repeats, since averaged
    risks would score an ensemble that nobody uses. `spreads` are a measurement's predictive SDs.
    """
    repeats = np.atleast_2d(risks)
    return np.vstack(
        [
            np.mean([scorer.scores(risk, counts, metrics, spreads) for risk in repeats], axis=0)
            for counts in resamples(len(scorer.y), seed)
        ]
    )


def with_interval(replicates: Array) -> Array:
    """Rows of estimate, lower and upper from (1 + resamples, quantities), by percentiles."""
    result = np.full((replicates.shape[1], 3), np.nan)
    result[:, 0] = replicates[0]
    defined = np.isfinite(replicates)
    usable = defined[0] & (defined[1:].mean(axis=0) >= _SHARE_DEFINED)
    if usable.any():
        tails = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
        result[usable, 1:] = np.nanquantile(replicates[1:, usable], tails, axis=0).T
    return result
