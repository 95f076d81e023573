"""The table that describes the patients."""

import numpy as np
import pandas as pd

from adaptive_core.study.cohort import Cohort


def _share(count: float, total: int) -> str:
    return f"{int(count):,} ({count / max(total, 1):.0%})"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def _describe(cohort: Cohort) -> dict[str, str]:
    total = len(cohort.y)
    lines = {"Patients": f"{total:,}"}
    if cohort.event is not None:
        lines["Events"] = _share(int(cohort.y.sum()), total)
    lines["Patients with a gap"] = _share(int(np.isnan(cohort.values).any(axis=1).sum()), total)
    lines["Dropped: no outcome"] = f"{cohort.rows_without_outcome:,}"
    for variable, column in zip(cohort.variables, cohort.values.T, strict=True):
        seen = column[~np.isnan(column)]
        if variable.is_category:
            for code, level in enumerate(variable.levels):
                lines[f"{variable.name}: {level}"] = _share((seen == code).sum(), len(seen))
        elif variable.binary and (variable.low, variable.high) == (0, 1):
            lines[f"{variable.name}: 1"] = _share(seen.sum(), len(seen))
        elif len(seen) > 1:
            spread = _figure(seen.std(ddof=1))
            lines[f"{variable.name}, mean (SD)"] = f"{_figure(seen.mean())} ({spread})"
    return lines


def _gaps(cohort: Cohort) -> dict[str, str]:
    counts = np.isnan(cohort.values).sum(axis=0)
    return {
        f"Gaps in {variable.name}": _share(count, len(cohort.y))
        for variable, count in zip(cohort.variables, counts, strict=True)
        if count
    }


def cohort_table(current: Cohort, historical: list[Cohort]) -> pd.DataFrame:
    cohorts = {"Current": current} | {
        "Historical" if len(historical) == 1 else old.name: old for old in reversed(historical)
    }
    columns = {title: _describe(cohort) | _gaps(cohort) for title, cohort in cohorts.items()}
    labels = list(dict.fromkeys(label for lines in columns.values() for label in lines))
    return pd.DataFrame(
        {
            title: [lines.get(label, "–") for label in labels]
            for title, lines in reversed(columns.items())
        },
        index=pd.Index(labels, name="Characteristic"),
    )
