"""Splits for cross-validation: of patients, keeping the outcome's mix, or of whole centres."""

from dataclasses import dataclass

import numpy as np

from adaptive_core.errors import InputError, check_whole
from adaptive_core.families.scores.scorer import Scorer
from adaptive_core.files.names import counted
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.study.cohort import Cohort

DEFAULT_FOLDS = 10
DEFAULT_REPEATS = 3
MAX_FOLDS, MAX_REPEATS = 50, 20
FEWEST_OF_EACH_OUTCOME = 3
PATIENTS, CENTRES = "patients", "centres"
# Fewer say too little of how centres vary. More are grouped, to cost no more than the default.
_CENTRES_FOR_DEFAULT, _MOST_CENTRE_FOLDS = 5, DEFAULT_FOLDS * DEFAULT_REPEATS


@dataclass(frozen=True, eq=False)
class Fold:
    """`centres` is how many whole centres are held out; 0 if the patients were drawn at random."""

    repeat: int
    train: IntArray
    test: IntArray
    centres: int = 0


def folds_for(
    cohort: Cohort,
    *,
    leave_out: str | None = None,
    folds: int = DEFAULT_FOLDS,
    repeats: int = DEFAULT_REPEATS,
    seed: int = 1,
) -> list[Fold]:
    """The folds of any kind of outcome. Leaving out centres has one repeat, and no randomness."""
    if leave_out not in (None, PATIENTS, CENTRES):
        raise InputError(f"Leave out either {PATIENTS!r} or {CENTRES!r}, not {leave_out!r}.")
    _check_counts(folds, repeats)
    scorer = cohort.family.scorer
    check_size(scorer, "cross-validation")
    if (leave_out or default_leave_out(cohort)) == PATIENTS:
        return stratified_folds(scorer.strata, folds=folds, repeats=repeats, seed=seed)
    if problem := _against_centres(cohort):
        raise InputError(problem)
    return _centre_folds(centre_numbers(cohort))


def check_size(scorer: Scorer, what: str) -> None:
    number, noun = scorer.size
    if number < FEWEST_OF_EACH_OUTCOME:
        raise InputError(
            f"There are too few {noun}s to tell: {what} needs {FEWEST_OF_EACH_OUTCOME}, and has "
            f"{counted(number, noun)}. {scorer.note}".rstrip()
        )


def centre_numbers(cohort: Cohort) -> IntArray:
    """Each patient's centre, numbered from 0. Those with none recorded count as one centre."""
    codes = cohort.values[:, cohort.design.positions[cohort.design.centre]]
    return np.unique(codes, return_inverse=True)[1]


def default_leave_out(cohort: Cohort) -> str:
    """Centres, if there are enough of them and none has most of the patients."""
    if _against_centres(cohort):
        return PATIENTS
    sizes = np.bincount(centre_numbers(cohort))
    is_spread = len(sizes) >= _CENTRES_FOR_DEFAULT and sizes.max() <= sizes.sum() / 2
    return CENTRES if is_spread else PATIENTS


def _against_centres(cohort: Cohort) -> str | None:
    if not cohort.design.centre:
        return "No centre can be left out until you name the column that holds it (--centre)."
    centres, scorer = centre_numbers(cohort), cohort.family.scorer
    if not centres.any():
        return "No centre can be left out, since there is only one. Leave out patients instead."
    number, noun = min(scorer[fold.train].size for fold in _centre_folds(centres))
    if number < FEWEST_OF_EACH_OUTCOME:
        return (
            f"Without one of the centres, the others have only {counted(number, noun)} to fit a "
            "model to. Leave out patients instead."
        )
    return None


def _centre_folds(centres: IntArray) -> list[Fold]:
    from sklearn.model_selection import GroupKFold

    splitter = GroupKFold(min(centres.max() + 1, _MOST_CENTRE_FOLDS))
    splits = splitter.split(centres, groups=centres)
    return [Fold(0, train, test, len(np.unique(centres[test]))) for train, test in splits]


def _check_counts(folds: int, repeats: int) -> None:
    check_whole("folds", folds, 2, MAX_FOLDS)
    check_whole("repeats", repeats, 1, MAX_REPEATS)


def stratified_folds(
    y: Array, *, folds: int = DEFAULT_FOLDS, repeats: int = DEFAULT_REPEATS, seed: int = 1
) -> list[Fold]:
    """Each repeat holds every row out once. No value of `y` is rarer than the folds are many."""
    from sklearn.model_selection import RepeatedStratifiedKFold

    _check_counts(folds, repeats)
    rarer = int(np.unique(y, return_counts=True)[1].min())
    if rarer < FEWEST_OF_EACH_OUTCOME:
        raise InputError(
            f"There are too few events to tell: cross-validation needs {FEWEST_OF_EACH_OUTCOME} "
            f"patients with each outcome, and the rarer outcome has {rarer}."
        )
    folds = min(folds, rarer)
    splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed % 2**32)
    return [Fold(index // folds, *rows) for index, rows in enumerate(splitter.split(y, y))]
