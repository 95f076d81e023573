"""What a recorded run of the borrowing study shows. Given a run's folder, record that first."""

import argparse
from pathlib import Path

import pandas as pd

from adaptive_core.simulation.replicate import ADAPTIVE, HISTORY, HORSESHOE
from adaptive_core.simulation.results import (
    CELL,
    METHOD_LABELS,
    RATIOS,
    RECORDINGS,
    recorded_simulation,
)
from adaptive_core.simulation.store import RECORDED_FOLDER, Run, load_run, pack_run
from benchmarks.measure import Table


def record(folder: Path, name: str) -> None:
    """Keep the replicates that every scenario has finished, under the command that gives them."""
    run, design = load_run(folder), RECORDINGS[name]
    if not design.experiment().description().items() <= run.manifest.items():
        raise SystemExit(f"{folder} is not a run of: {design.command(folder, 80)}")
    finished = run.rows.groupby("replicate")["scenario"].nunique() == len(design.scenarios)
    whole = int(finished.cummin().sum())
    label = {"replicates": whole, "command": design.command(name, whole)}
    kept = Run(run.manifest | label, run.rows[run.rows["replicate"] <= whole])
    pack_run(kept, RECORDED_FOLDER / f"{name}.json.gz")


def show(title: str, table: pd.DataFrame) -> None:
    table = table.rename(columns=METHOD_LABELS, index=METHOD_LABELS).reset_index()
    print(f"\n{title}")
    printed = Table(*map(str, table))
    for row in table.itertuples(index=False):
        printed.row(*(f"{value:.2f}" if isinstance(value, float) else value for value in row))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--study", choices=list(RECORDINGS), default="borrowing")
    arguments = parser.parse_args()
    if arguments.folder:
        record(arguments.folder, arguments.study)
    recorded = recorded_simulation(arguments.study)
    adaptive, rows = recorded.where(method=list(ADAPTIVE)), recorded.rows
    print(recorded.command, recorded.verdict, sep="\n")
    for block in RATIOS:
        print(f"{block}: {adaptive.headline(block)}")

    medians = adaptive.summary(("scenario",))[[f"median_{ratio}" for ratio in RATIOS.values()]]
    pairs = medians.apply(lambda row: f"{row.iloc[0]:.2f} / {row.iloc[1]:.2f}", axis=1)
    show("Median log2 RMSE ratio, original / added", pairs.unstack(sort=False))
    both = recorded.summary(("scenario",))
    cells = both.apply(
        lambda row: f"{row['rmse_original']:.2f} ({row['coverage_original']:.0%})", axis=1
    )
    show("Mean RMSE (coverage) of the original coefficients", cells.unstack(0, sort=False))
    show("Mean error of a risk, in points", 100 * both["risk_error"].unstack(0, sort=False))
    by_size = adaptive.summary(("n_hist",))[f"median_{RATIOS['original']}"]
    show("Median log2 RMSE ratio, original", by_size.unstack(sort=False))
    scores = ["coverage_original", "coverage_added", "risk_error", "share_worse", "phi"]
    show("Means over all cells", recorded.summary(())[scores])
    for block, ratio in RATIOS.items():
        cells = adaptive.summary()[f"median_{ratio}"]
        hurt = cells[cells > 0].groupby(["scenario", "method"]).agg(["size", "max"])
        show(f"Cells where borrowing hurts, {block}", hurt)
    failed = recorded.failures.groupby(["scenario", "n_curr", "method", "status"]).size()
    show("Failed fits", failed.to_frame("fits"))

    # A history or a horseshoe is fitted once, and listed in each cell that it serves.
    is_repeat = (rows["method"] == HISTORY) & (rows["n_curr"] > rows["n_curr"].min())
    is_repeat |= (rows["method"] == HORSESHOE) & (rows["n_hist"] > rows["n_hist"].min())
    fits, data_sets = rows[~is_repeat], len(rows.groupby([*CELL, "replicate"]))
    cost = fits.groupby("sampling").agg(
        fits=("method", "size"),
        cpu_seconds=("cpu_seconds", "sum"),
        median_ess=("min_ess_bulk", "median"),
    )
    show("Cost", cost)
    print(f"\nCPU seconds a data set: {fits['cpu_seconds'].sum() / data_sets:.2f}")
    print(f"Median Monte Carlo error of a log2 RMSE: {fits['mcse_log2_rmse'].median():.3f}")
    spread = adaptive.rows.groupby([*CELL, "method"])[RATIOS["all"]].std().median()
    print(f"Median SD of a log2 ratio between a cell's data sets: {spread:.2f}")


if __name__ == "__main__":
    main()
