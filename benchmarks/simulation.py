"""The simulation study: throughput beside the baseline, two workers beside one, and memory.

`--scenarios b1,b10` chooses what throughput is measured on, and `--only` one of the parts.
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from adaptive_core.borrowing.history import historical_model
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.engine.programs import executable
from adaptive_core.inference.diagnostics import MIN_ESS
from adaptive_core.simulation.experiment import Task
from adaptive_core.simulation.grid import Grid
from adaptive_core.simulation.replicate import (
    ADAPTIVE,
    PAPER_PRIORS,
    current_rows,
    historical_rows,
    run_replicate,
)
from adaptive_core.simulation.results import recorded_simulation
from adaptive_core.simulation.runner import run_experiment
from adaptive_core.simulation.scenarios import PAPER_SCENARIOS
from adaptive_core.simulation.scoring import clocks
from adaptive_core.simulation.simulate import simulate
from adaptive_core.simulation.store import stored_replicates
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.study import Study
from benchmarks.baseline import PROGRAM, fit_published
from benchmarks.measure import Table

N_HIST, N_CURR = 400, 200
WORKER_REPLICATES = 40


def baseline_seconds(task: Task) -> float:
    """The CPU time in which the published program gives each of the six fits the same ESS."""
    old, new = historical_rows(task, N_HIST), current_rows(task, N_CURR)
    terms = [f"x{index}" for index in range(new.x.shape[1])]
    history = Cohort.from_arrays(old.x, old.y, terms[: old.x.shape[1]])
    current = Cohort.from_arrays(new.x, new.y, terms)
    model = historical_model(Study(current, history, standardize=False))
    fits = [(history, Prior("horseshoe")), (current, Prior("horseshoe"))]
    total = 0.0
    for rows, prior in [
        *fits,
        *((current, prior) for prior in ADAPTIVE.values() if prior.kind.is_published),
    ]:
        started = clocks()
        checks = fit_published(Study(rows, model, standardize=False), prior, chains=1)
        total += (clocks() - started)[1] * MIN_ESS / checks.min_ess_bulk
    return total


def throughput(scenarios: list[str]) -> None:
    executable(PROGRAM)
    run_replicate(Grid.of("b1", 20, 20).experiment().task(0, 1))
    print(f"CPU seconds to give all six fits of one data set an ESS of {MIN_ESS}")
    table, times = Table("Scenario", "Baseline", "Ours, with scoring", "Ratio"), []
    for scenario in scenarios:
        task = Grid.of(scenario, N_HIST, N_CURR, methods=PAPER_PRIORS).experiment().task(0, 1)
        rows = run_replicate(task)
        ours = sum(row["cpu_seconds"] * MIN_ESS / row["min_ess_bulk"] for row in rows)
        times.append((baseline_seconds(task), ours))
        table.row(scenario, *times[-1], times[-1][0] / ours)
    baseline, ours = np.sum(times, axis=0)
    table.row("Together", baseline, ours, baseline / ours)


def megabytes() -> float:
    """Resident memory of the runner and its workers, without the short-lived samplers."""
    total, runner = 0, psutil.Process()
    for process in [runner, *runner.children()]:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 2**20


def workers() -> None:
    experiment = Grid.of("b1", N_HIST, N_CURR, methods=PAPER_PRIORS).experiment()
    marks = WORKER_REPLICATES // 4, WORKER_REPLICATES - 1
    print(f"\n{WORKER_REPLICATES} replicates of one cell, start-up included")
    table = Table("Workers", "Wall seconds", "Speed-up", *(f"MB after {mark}" for mark in marks))
    seconds = {}
    for count in (1, 2):
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as thread:
            started, memory = time.perf_counter(), dict.fromkeys(marks, 0.0)
            run = thread.submit(
                run_experiment, experiment, folder, WORKER_REPLICATES, workers=count
            )
            while not run.done():
                done, now = len(list(stored_replicates(Path(folder)))), megabytes()
                memory |= {mark: max(memory[mark], now) for mark in marks if done <= mark}
                time.sleep(0.25)
            run.result()
            seconds[count] = time.perf_counter() - started
        table.row(count, seconds[count], seconds[1] / seconds[count], *memory.values())


def projections(scenarios: list[str], replicates: int) -> None:
    """The recorded run's data sets again, with the paper's imputed P."""
    cell = {"n_hist": [1600], "n_curr": [100]}
    with tempfile.TemporaryDirectory() as folder:
        rerun = simulate(
            folder, scenarios, **cell, replicates=replicates, projection="imputed", methods="sab"
        )
    chosen = {**cell, "method": ["sab_agnostic"], "replicate": range(1, replicates + 1)}
    runs = [
        run.where(**chosen).rows.set_index(["scenario", "replicate"])["log2_rmse_ratio_all"]
        for run in (recorded_simulation(), rerun)
    ]
    print("\nSAB agnostic: median log2 RMSE ratio to the horseshoe, all coefficients")
    table = Table("Scenario", "Linear P", "Imputed P", "Mean paired difference (SE)")
    for scenario in scenarios:
        linear, imputed = (ratios[scenario] for ratios in runs)
        gap = imputed - linear
        table.row(
            scenario, linear.median(), imputed.median(), f"{gap.mean():+.3f} ({gap.sem():.3f})"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["throughput", "workers", "projections"])
    parser.add_argument(
        "--scenarios", default=",".join(PAPER_SCENARIOS), type=lambda text: text.split(",")
    )
    parser.add_argument("--replicates", default=8, type=int, help="for the projections")
    options = parser.parse_args()
    if options.only in (None, "throughput"):
        throughput(options.scenarios)
    if options.only in (None, "workers"):
        workers()
    if options.only == "projections":
        projections(options.scenarios, options.replicates)


if __name__ == "__main__":
    main()
