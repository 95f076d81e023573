"""The table that describes the patients."""

import numpy as np
import pandas as pd

from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.kaplan_meier import median_follow_up, observed_mean


def _share(count: float, total: int) -> str:
    return f"{int(count):,} ({count / max(total, 1):.0%})"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def _mean_and_sd(values: Array) -> str:
    return f"{_figure(values.mean())} ({_figure(values.std(ddof=1))})"


def _outcome(cohort: Cohort) -> dict[str, str]:
    if cohort.event is None:
        return {f"{cohort.outcome}, mean (SD)": _mean_and_sd(cohort.y)}
    lines = {"Events": _share(int(cohort.y.sum()), len(cohort.y))}
    if cohort.time is not None and cohort.horizon is not None:
        risk = f"{observed_mean(cohort):.0%}" if cohort.horizon <= cohort.time.max() else "–"
        lines["Risk by the horizon (Kaplan-Meier)"] = risk
        lines["Median follow-up"] = _figure(median_follow_up(cohort.time, cohort.y))
    if cohort.prevalence:
        lines["Event rate in the population"] = f"{100 * cohort.prevalence:.4g}%"
    return lines


def _describe(cohort: Cohort) -> dict[str, str]:
    total = len(cohort.y)
    lines = {"Patients": f"{total:,}"}
    lines |= _outcome(cohort)
    lines["Patients with a gap"] = _share(int(np.isnan(cohort.values).any(axis=1).sum()), total)
    lines["Dropped: no outcome"] = f"{cohort.rows_without_outcome:,}"
    for variable, column in zip(cohort.variables, cohort.values.T, strict=True):
        seen = column[~np.isnan(column)]
        if variable.name == cohort.design.centre:
            sizes = np.unique(seen, return_counts=True)[1]
            lines["Centres"] = f"{len(sizes)}, of {sizes.min():,} to {sizes.max():,} patients"
        elif variable.is_category:
            for code, level in enumerate(variable.levels):
                lines[f"{variable.name}: {level}"] = _share((seen == code).sum(), len(seen))
        elif variable.binary and (variable.low, variable.high) == (0, 1):
            lines[f"{variable.name}: 1"] = _share(seen.sum(), len(seen))
        elif len(seen) > 1:
            lines[f"{variable.name}, mean (SD)"] = _mean_and_sd(seen)
    return lines


def _gaps(cohort: Cohort) -> dict[str, str]:
    counts = np.isnan(cohort.values).sum(axis=0)
    return {
        f"Gaps in {variable.name}": _share(count, len(cohort.y))
        for variable, count in zip(cohort.variables, counts, strict=True)
        if count
    }


def by_title(current: Cohort, historical: list[Cohort]) -> dict[str, Cohort]:
    return {"Current": current} | {
        "Historical" if len(historical) == 1 else old.name: old for old in reversed(historical)
    }


def cohort_table(current: Cohort, historical: list[Cohort]) -> pd.DataFrame:
    cohorts = by_title(current, historical)
    columns = {title: _describe(cohort) | _gaps(cohort) for title, cohort in cohorts.items()}
    labels = list(dict.fromkeys(label for lines in columns.values() for label in lines))
    return pd.DataFrame(
        {
            title: [lines.get(label, "–") for label in labels]
            for title, lines in reversed(columns.items())
        },
        index=pd.Index(labels, name="Characteristic"),
    )
