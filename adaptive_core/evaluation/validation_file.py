"""A separate set of patients to test on."""

from collections.abc import Mapping

import numpy as np

from adaptive_core.data.cohort import Cohort
from adaptive_core.data.load import load_like
from adaptive_core.data.study import Study
from adaptive_core.data.tables import Source
from adaptive_core.errors import InputError
from adaptive_core.evaluation.folds import FEWEST_OF_EACH_OUTCOME, rarer_count

_TOLERATED_OVERLAP = 0.05


def validation_patients(
    study: Study,
    source: Source | Cohort,
    sheet: str | None = None,
    answers: Mapping[str, object] | None = None,
) -> Cohort:
    """New patients with outcomes. A file that repeats the current patients is refused."""
    patients = source if isinstance(source, Cohort) else _read(study, source, sheet)
    if patients.design.variables != study.current.design.variables:
        raise InputError("Pass the validation patients as a file or a DataFrame.")
    if rarer_count(patients.y) < FEWEST_OF_EACH_OUTCOME:
        raise InputError(
            f"There are too few events to tell: a validation file needs {FEWEST_OF_EACH_OUTCOME} "
            f"patients with each outcome, and the rarer outcome has {rarer_count(patients.y)}."
        )
    repeated = _repeated_patients(study.current, patients)
    if repeated:
        raise InputError(
            f"{repeated:,} of the {len(patients.y):,} validation patients are also in the current "
            "data, so the update would be scored on patients that it has seen. Remove them from "
            "one file, or leave the validation file out to use cross-validation."
        )
    return patients


def _read(study: Study, source: Source, sheet: str | None) -> Cohort:
    try:
        return load_like(study.current, source, sheet=sheet, decimal=study.options.get("decimal"))
    except InputError as error:
        raise InputError(str(error).replace("--sheet", "--validation-sheet")) from None


def _repeated_patients(current: Cohort, patients: Cohort) -> int:
    """The rows in both, or 0 if coincidence would explain them, as with few coarse predictors."""
    seen, new = (
        [row.tobytes() for row in np.nan_to_num(np.c_[cohort.values, cohort.y], nan=np.inf) + 0.0]
        for cohort in (current, patients)
    )
    distinct = set(seen)
    repeated = sum(row in distinct for row in new)
    # About the chance that a new patient matches some current one by coincidence.
    chance = min(1.0, 2 * (len(seen) - len(distinct) + 1) / len(seen))
    allowed = 3 * chance * len(new) + _TOLERATED_OVERLAP * min(len(new), len(seen))
    return repeated if repeated > allowed else 0
