"""The table that describes the patients."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adaptive_core.design.variables import Variable
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.kaplan_meier import median_follow_up, observed_mean
from adaptive_core.study.small_counts import WITHHELD, concealed, is_small, stand_in


def _shares(counts: ArrayLike, total: int, min_count: int) -> list[str]:
    """For counts that together are all the patients."""
    return [
        stand_in(count, min_count) if hidden else f"{count:,} ({count / max(total, 1):.0%})"
        for count, hidden in zip(np.array(counts, int), concealed(counts, min_count), strict=True)
    ]


def _share(count: float, total: int, min_count: int) -> str:
    return _shares([count, total - count], total, min_count)[0]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def _mean_and_sd(values: Array) -> str:
    return f"{_figure(values.mean())} ({_figure(values.std(ddof=1))})"


def _outcome(cohort: Cohort, min_count: int) -> dict[str, str]:
    if cohort.event is None:
        return {f"{cohort.outcome}, mean (SD)": _mean_and_sd(cohort.y)}
    lines = {"Events": _share(cohort.y.sum(), len(cohort.y), min_count)}
    if cohort.time is not None and cohort.horizon is not None:
        risk = f"{observed_mean(cohort):.0%}" if cohort.horizon <= cohort.time.max() else "–"
        lines["Risk by the horizon (Kaplan-Meier)"] = risk
        lines["Median follow-up"] = _figure(median_follow_up(cohort.time, cohort.y))
    if cohort.prevalence:
        lines["Event rate in the population"] = f"{100 * cohort.prevalence:.4g}%"
    return lines


def _describe(cohort: Cohort, min_count: int) -> dict[str, str]:
    def size(count: int) -> str:
        return stand_in(count, min_count) if is_small(count, min_count) else f"{count:,}"

    total, gaps = len(cohort.y), np.isnan(cohort.values)
    lines = {"Patients": f"{total:,}"} | _outcome(cohort, min_count)
    lines["Patients with a gap"] = _share(gaps.any(axis=1).sum(), total, min_count)
    lines["Dropped: no outcome"] = size(cohort.rows_without_outcome)
    for variable, column in zip(cohort.variables, cohort.values.T, strict=True):
        seen = column[~np.isnan(column)]
        if variable.name == cohort.design.centre:
            sizes = np.unique(seen, return_counts=True)[1]
            lines["Centres"] = (
                f"{len(sizes)}, of {size(sizes.min())} to {size(sizes.max())} patients"
            )
        else:
            lines |= _predictor(variable, seen, total, min_count)
    for variable, count in zip(cohort.variables, gaps.sum(axis=0), strict=True):
        if count:
            lines[f"Gaps in {variable.name}"] = _share(count, total, min_count)
    return lines


def _predictor(variable: Variable, seen: Array, total: int, min_count: int) -> dict[str, str]:
    name = variable.name
    if variable.is_category:
        counts = np.bincount(seen.astype(int), minlength=len(variable.levels))
        # The levels' counts would give away a small number of gaps.
        texts = _shares(np.r_[counts, total - len(seen)], len(seen), min_count)
        return {
            f"{name}: {level}": text for level, text in zip(variable.levels, texts, strict=False)
        }
    if variable.binary and (variable.low, variable.high) == (0, 1):
        return {f"{name}: 1": _share(seen.sum(), len(seen), min_count)}
    sizes = np.unique(seen, return_counts=True)[1] if variable.binary else [len(seen)]
    if is_small(sizes, min_count).any():
        return {f"{name}, mean (SD)": WITHHELD}
    return {f"{name}, mean (SD)": _mean_and_sd(seen)} if len(seen) > 1 else {}


def by_title(current: Cohort, historical: list[Cohort]) -> dict[str, Cohort]:
    return {"Current": current} | {
        "Historical" if len(historical) == 1 else old.name: old for old in reversed(historical)
    }


def cohort_table(
    current: Cohort, historical: list[Cohort], validation: Cohort | None = None, min_count: int = 0
) -> pd.DataFrame:
    """Counts under `min_count` are concealed."""
    cohorts = by_title(current, historical)
    columns = {title: _describe(cohort, min_count) for title, cohort in cohorts.items()}
    tested = {"Validation": _describe(validation, min_count)} if validation else {}
    labels = list(dict.fromkeys(label for lines in (columns | tested).values() for label in lines))
    return pd.DataFrame(
        {
            title: [lines.get(label, "–") for label in labels]
            for title, lines in [*reversed(columns.items()), *tested.items()]
        },
        index=pd.Index(labels, name="Characteristic"),
    )
