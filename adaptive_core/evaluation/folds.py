"""Splits for cross-validation that keep the event rate in every fold."""

from dataclasses import dataclass

import numpy as np

from adaptive_core.errors import InputError, check_whole
from adaptive_core.numerics.types import Array, IntArray

DEFAULT_FOLDS = 10
DEFAULT_REPEATS = 3
MAX_FOLDS, MAX_REPEATS = 50, 20
FEWEST_OF_EACH_OUTCOME = 3


@dataclass(frozen=True, eq=False)
class Fold:
    repeat: int
    train: IntArray
    test: IntArray


def stratified_folds(
    y: Array, *, folds: int = DEFAULT_FOLDS, repeats: int = DEFAULT_REPEATS, seed: int = 1
) -> list[Fold]:
    """Each repeat holds every row out once. There are never more folds than events."""
    from sklearn.model_selection import RepeatedStratifiedKFold

    check_whole("folds", folds, 2, MAX_FOLDS)
    check_whole("repeats", repeats, 1, MAX_REPEATS)
    rarer = rarer_count(y)
    if rarer < FEWEST_OF_EACH_OUTCOME:
        raise InputError(
            f"There are too few events to tell: cross-validation needs {FEWEST_OF_EACH_OUTCOME} "
            f"patients with each outcome, and the rarer outcome has {rarer}."
        )
    folds = min(folds, rarer)
    splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed % 2**32)
    return [Fold(index // folds, *rows) for index, rows in enumerate(splitter.split(y, y))]


def rarer_count(y: Array) -> int:
    """Events or non-events, whichever are fewer: that is what limits a validation."""
    return int(min(np.sum(y), len(y) - np.sum(y)))
