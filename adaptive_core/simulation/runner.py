"""Run an experiment into a folder, doing only the replicates that the folder lacks."""

import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from pathlib import Path

from adaptive_core import progress
from adaptive_core.engine.cores import CORES, POLL_SECONDS
from adaptive_core.errors import check_whole
from adaptive_core.simulation.cluster import cluster_workers
from adaptive_core.simulation.experiment import Experiment, Row
from adaptive_core.simulation.store import Store, open_store
from adaptive_core.simulation.workers import Workers, local_workers

MAX_REPLICATES = 10_000
_QUEUED_PER_WORKER = 2


def run_experiment(
    experiment: Experiment,
    folder: str | Path,
    replicates: int,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    command: str = "",
) -> None:
    """Bring every cell up to `replicates`; `store.load_run` reads the results.

    Every cell gets its first replicate before any gets its second, so a run that stops early is
    balanced. `command` is kept as the run's label.
    """
    replicates = check_whole("replicates", replicates, 1, MAX_REPLICATES)
    count = min(check_whole("workers", CORES if workers is None else workers, 1, 4096), CORES)
    with open_store(Path(folder), experiment, replicates, command) as store:
        total = replicates * len(experiment.cells)
        left = sum(1 for _ in _missing(experiment, store, replicates))
        if not left:
            return
        starting = (
            cluster_workers(experiment, scheduler)
            if scheduler
            else local_workers(experiment, min(count, left))
        )
        with starting as pool:
            began = time.monotonic()
            for made, present in _work(
                experiment, store, pool, _missing(experiment, store, replicates)
            ):
                done = total - left + made
                label = f"{done:,} of {total:,} replicates"
                if not present:
                    label += ", waiting for workers"
                elif made and done < total:
                    seconds = (time.monotonic() - began) / made * (total - done)
                    label += f", {duration(seconds)} left"
                progress.report(done / total, label)


def _missing(experiment: Experiment, store: Store, replicates: int) -> Iterator[tuple[int, int]]:
    for replicate in range(1, replicates + 1):
        for cell in range(len(experiment.cells)):
            if not store.has(cell, replicate):
                yield cell, replicate


def _work(
    experiment: Experiment, store: Store, pool: Workers, missing: Iterator[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """Keep a short queue, so that memory is flat. Often yields (replicates saved, workers)."""
    running: dict[Future[list[Row]], tuple[int, int]] = {}
    made = 0
    while True:
        present = pool.count()
        room = _QUEUED_PER_WORKER * max(present, 1) - len(running)
        for key in islice(missing, max(room, 0)):
            running[pool.submit(experiment.task(*key))] = key
        if not running:
            return
        finished, _ = wait(running, 2 * POLL_SECONDS, FIRST_COMPLETED)
        for future in finished:
            store.save(*running.pop(future), future.result())
            made += 1
        yield made, present


def duration(seconds: float) -> str:
    if seconds < 50:
        return "under a minute"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} min"
    return f"about {seconds / 3600:.1f} h"
