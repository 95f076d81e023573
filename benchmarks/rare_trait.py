"""What one predictor with 5 carriers adds to the CPU time of a large fit."""

import numpy as np

import adaptive_core as ac
from benchmarks.measure import Table, measured
from tests.cases import simulated_study

CARRIERS = 5


def main() -> None:
    table = Table(
        "Rows",
        "Carriers' events",
        "Without it (CPU s)",
        "With it (CPU s)",
        "Ratio",
        "Checks passed",
    )
    ac.fit(simulated_study([0.5], [0.5]))
    for rows in (40_000, 300_000):
        study = simulated_study([0.6, -0.4, 0.3, 0.0], [0.3, 0.0, -0.2], n=rows)
        x = np.column_stack([study.current.matrix, np.arange(rows) < CARRIERS])
        rare = ac.Cohort.from_arrays(x, study.current.y, [*study.terms, "rare"])
        with measured() as plain:
            ac.fit(study)
        with measured() as cost:
            checks = ac.fit(ac.Study(rare, study.historical)).diagnostics
        seconds = plain.cpu_seconds, cost.cpu_seconds
        table.row(
            f"{rows:,}", int(rare.y[:CARRIERS].sum()), *seconds, seconds[1] / seconds[0], checks.ok
        )


if __name__ == "__main__":
    main()
