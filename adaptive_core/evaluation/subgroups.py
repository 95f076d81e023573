"""How the old and the updated model do within groups of patients."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptive_core import progress
from adaptive_core.design.matrix import is_constant
from adaptive_core.design.variables import Variable
from adaptive_core.evaluation.bootstrap import bootstrap_scores, with_interval
from adaptive_core.evaluation.curves import SMALLEST_GROUP
from adaptive_core.evaluation.validation import INTERVAL, Validation
from adaptive_core.families.scores.scorer import Scorer
from adaptive_core.files.names import number_text, require
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.contrasts import round_quantile

FEWEST_EVENTS_TO_SCORE = 5
_DEFAULT_COLUMNS = 5


def default_subgroups(patients: Cohort) -> list[str]:
    """The first predictor that varies, often age, and the first few with two to four values."""
    columns = zip(patients.variables, patients.values.T, strict=True)
    varying = [v for v, own in columns if v.name != patients.design.centre and not is_constant(own)]
    first, *rest = varying or patients.variables
    coarse = [v.name for v in rest if v.binary or 0 < len(v.levels) <= 4]
    return [first.name, *coarse][:_DEFAULT_COLUMNS]


def subgroup_columns(patients: Cohort, names: Sequence[str]) -> list[str]:
    """`names` as the model spells them; an unknown one is refused."""
    known = patients.design.positions
    return list(dict.fromkeys(require(name, known, "The model", "predictor") for name in names))


def by_subgroup(validation: Validation, *columns: str, seed: int = 1) -> pd.DataFrame:
    """Score the old and the updated model within groups of patients.

    A group of under ten patients shows its size alone; one with under five events has no scores.

    Args:
        validation: The result of `validate`.
        *columns: Predictors, or the column of centres. A number is split at its median.
        seed: The same seed gives the same numbers.
    Returns:
        A row for each level of each column.
    Example:
        >>> ac.by_subgroup(ac.validate(study), "sex")
    """
    patients, line = validation.patients, validation.contenders
    old, updated = validation.risks(line.old), validation.risks(line.chosen)
    groups = {
        (name, level): members
        for name in subgroup_columns(patients, columns or default_subgroups(patients))
        for at in [patients.design.positions[name]]
        for level, members in _levels(patients.variables[at], patients.values[:, at]).items()
        if members.any()
    }
    rows = [
        _row(validation.scorer[members], old[members], updated[members], seed)
        for members in progress.track(groups.values(), "Scoring subgroups")
    ]
    index = pd.MultiIndex.from_tuples(groups, names=["predictor", "group"])
    return pd.DataFrame(rows, index, _columns(validation.scorer))


def by_centre(validation: Validation, *, seed: int = 1) -> pd.DataFrame | None:
    """`by_subgroup` for each centre; None if the study has none."""
    centre = validation.patients.design.centre
    return by_subgroup(validation, centre, seed=seed) if centre else None


def score_columns(scorer: Scorer) -> tuple[str, str, str]:
    """The names of a group's scores, each of which has an estimate and an interval."""
    return f"old_{scorer.headline}", f"updated_{scorer.headline}", f"{scorer.squared_error}_change"


def _columns(scorer: Scorer) -> list[str]:
    return [
        *("patients", "events", "observed", f"old_{scorer.noun}", f"updated_{scorer.noun}"),
        *(f"{score}_{part}" for score in score_columns(scorer) for part in INTERVAL),
    ]


def _levels(variable: Variable, values: Array) -> dict[str, NDArray[np.bool_]]:
    seen = values[~np.isnan(values)]
    if variable.is_category:
        levels = {level: values == code for code, level in enumerate(variable.levels)}
    elif variable.binary:
        levels = {number_text(end): values == end for end in (variable.low, variable.high)}
    elif len(seen):
        cut = round_quantile(seen, 0.5)
        at = number_text(cut)
        levels = {f"up to {at}": values <= cut, f"over {at}": values > cut}
        if not (seen > cut).any():
            levels = {f"under {at}": values < cut, f"{at} or more": values >= cut}
    else:
        levels = {}
    return levels | {"(not recorded)": np.isnan(values)}


def _row(scorer: Scorer, old: Array, updated: Array, seed: int) -> list[float]:
    row = [float(len(old))]
    if len(old) >= SMALLEST_GROUP:
        events = np.nan if scorer.events is None else float(scorer.events)
        row += [events, scorer.observed, scorer.average(old), scorer.average(updated)]
        if scorer.size.number >= FEWEST_EVENTS_TO_SCORE:
            metrics = scorer.headline, scorer.squared_error
            (old_score, old_error), (score, error) = (
                bootstrap_scores(scorer, risk, seed, metrics).T for risk in (old, updated)
            )
            scores = [old_score, score, error - old_error]
            row += with_interval(np.column_stack(scores)).ravel().tolist()
    return row + [np.nan] * (len(_columns(scorer)) - len(row))
