"""The simulation study of choosing predictors, beside its published figures.

With no options it prints the recorded run. `--out DIR` runs or resumes one, and `--record`
then makes that the run which the dashboard opens on.
"""

import argparse
from pathlib import Path

from adaptive_core.simulation.selection_design import SWEEPS, simulate_selection
from adaptive_core.simulation.selection_results import (
    MEASURES,
    RECORDED,
    describe_study,
    recorded_run,
    summarize_study,
)
from adaptive_core.simulation.store import Run, pack_run
from benchmarks.measure import Table


def print_tables(run: Run) -> None:
    summary = summarize_study(run)
    print(f"{describe_study(run)}. Published figures are in brackets.")
    for measure, title in MEASURES.items():
        cells = summary[measure].map("{:.3g}".format).replace("nan", "–")
        if f"{measure}_published" in summary:
            cells += summary[f"{measure}_published"].map(" ({:.3g})".format)
        table = cells.unstack(["true_size", "correlation"], sort=False)
        printed = Table(title, *(f"{size} true, r = {r:g}" for size, r in table.columns))
        for method, row in table.iterrows():
            printed.row(method, *row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--replicates", type=int, default=10)
    parser.add_argument("--sweeps", type=int, default=SWEEPS)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    if options.out is None:
        print_tables(recorded_run())
        return
    run = simulate_selection(
        options.out, options.replicates, sweeps=options.sweeps, workers=options.workers
    )
    if options.record:
        pack_run(run, RECORDED)
    print_tables(run)


if __name__ == "__main__":
    main()
