"""Brier scores at the horizon on the real cohorts with follow-up, against Cox models."""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from adaptive_core.evaluation.comparators import EXTENDED, OFFSET_REVISED, classical_update, recipes
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.study import Study
from benchmarks.cohorts.cox import Cox
from benchmarks.cohorts.protocol import DATA, PRIORS, STANDARD, Draw, RealCohort
from benchmarks.measure import Table

HORIZONS = {
    "breast": 1096.0,
    "framingham": 7305.0,
    "intensive-care": 30.0,
    "light-chain": 3650.0,
    "support": 60.0,
}
# An event on the day of entry is put in the middle of that day.
_SHORTEST_TIME = 0.5


def _cox(patients: Cohort, x: Array) -> Cox:
    assert patients.time is not None
    return Cox.of(x, patients.time, patients.y)


class FollowedCohort(RealCohort):
    def read(self, file: str) -> Cohort:
        rows = pd.read_csv(self.folder / file)
        x = rows.drop(columns=["y", "time", "event"])
        time = rows["time"].to_numpy(float).clip(_SHORTEST_TIME)
        cohort = Cohort.from_arrays(x, rows["event"], list(x))
        return replace(cohort, time=time, horizon=HORIZONS[self.folder.name])

    @cached_property
    def history(self) -> HistoricalModel:
        old = self.read("historical.csv")
        return HistoricalModel(old.terms, *_cox(old, old.matrix - old.matrix.mean(axis=0)).fit())


class FollowedDraw(Draw):
    @cached_property
    def study(self) -> Study:
        return Study(self.cohort.pool.subset(self._rows[0]), self.cohort.history)

    def _cox_risks(self, x: Array, *, ridge: bool) -> Array:
        """`x` has a row for each patient of the pool."""
        drawn, rest = self._rows
        x = (x - x[drawn].mean(axis=0)) / np.where(np.ptp(x[drawn], 0), x[drawn].std(0), np.inf)
        cox = _cox(self.study.current, x[drawn])
        slopes = cox.ridge() if ridge else cox.fit()[0]
        return cox.risks(slopes, x[rest], HORIZONS[self.cohort.folder.name])

    def brier_scores(self, failed: Counter[str]) -> dict[str, float]:
        pool, old, study = self.cohort.pool, self.cohort.history, self.study
        test = pool.subset(self._rows[1])
        score = pool.matrix[:, study.positions(old.terms)] @ old.mean
        risks = {
            "Recalibrated Cox": self._cox_risks(score[:, None], ridge=False),
            "Ridge Cox": self._cox_risks(pool.matrix, ridge=True),
        }
        for key in (EXTENDED, OFFSET_REVISED):
            equation = classical_update(key, study, self.number)
            risks[recipes(study)[key].label] = equation.risks_of(test.matrix)
        for key in ("sab", "drift"):
            fit = self._fit(key)
            failed[PRIORS[key]] += not STANDARD.is_met(fit.diagnostics)
            risks[PRIORS[key]] = fit.risks_of(test.matrix[None]).mean(axis=0)
        scorer = test.family.scorer
        return {k: scorer.scores(each, scorer.once, ["brier"]).item() for k, each in risks.items()}


def print_scores(brier: pd.DataFrame) -> None:
    """`brier` has a row for each cohort and draw, and a column for each model."""
    means, drift = brier.groupby("cohort").mean(), PRIORS["drift"]
    table = Table("Brier score × 1,000", *means.index, "Mean")
    for model in brier:
        table.row(model, *(f"{value:.1f}" for value in (*means[model], means[model].mean())))
    table = Table("Minus drift's ± Monte Carlo error", *means.index, "Mean")
    for model in brier.columns.drop(drift):
        gaps = (brier[model] - brier[drift]).groupby("cohort")
        cells = [*zip(gaps.mean(), gaps.sem(), strict=True)]
        cells.append((gaps.mean().mean(), np.linalg.norm(gaps.sem()) / len(means)))
        table.row(model, *("{:+.1f} ± {:.1f}".format(*cell) for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="a folder for each cohort")
    parser.add_argument("--size", type=int, default=150, metavar="N")
    parser.add_argument("--draws", type=int, default=12, help="from each cohort")
    options = parser.parse_args()
    if lacking := [name for name in HORIZONS if not (options.data / name / "pool.csv").exists()]:
        parser.error(f"{options.data} lacks {', '.join(lacking)}. Name the cohorts with --data.")
    if options.draws < 2:
        parser.error("A Monte Carlo error needs --draws of 2 or more.")
    rows, failed = {}, Counter[str]()
    for name in HORIZONS:
        cohort = FollowedCohort(options.data / name)
        for number in range(options.draws):
            print(f"{name}: draw {number + 1} of {options.draws}", file=sys.stderr)
            rows[name, number] = FollowedDraw(cohort, options.size, number).brier_scores(failed)
    print_scores(1000 * pd.DataFrame.from_dict(rows, "index").rename_axis(["cohort", "draw"]))
    counts = ", ".join(f"{label} {count}" for label, count in failed.items())
    print(f"\nFits that failed their checks and were kept, of {len(rows)} each: {counts}.")


if __name__ == "__main__":
    main()
