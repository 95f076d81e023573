"""Where tasks run: local processes, or the workers of a Dask cluster."""

import contextvars
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from adaptive_core import progress
from adaptive_core.engine.cores import core
from adaptive_core.engine.scratch import sweep_scratch
from adaptive_core.errors import SamplingError
from adaptive_core.simulation.experiment import Experiment, Row, Task

RESUME = "Finished replicates are kept: start the same run again to go on."
_ONE_CORE = dict.fromkeys(["ADAPTIVE_BAYES_CORES", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


@dataclass(frozen=True)
class Workers:
    """`count` gives the number of tasks that can run at once, which a cluster may change."""

    submit: Callable[[Task], Future[list[Row]]]
    count: Callable[[], int]


def perform(replicate: Callable[[Task], list[Row]], task: Task) -> list[Row]:
    # Threaded linear algebra rounds differently, and results must not depend on the machine's size.
    threadpool_limits(1)
    return replicate(task)


@contextmanager
def local_workers(experiment: Experiment, count: int) -> Iterator[Workers]:
    """Each running task holds one of this process's cores."""
    if experiment.prepare:
        with progress.span(0, 0):
            experiment.prepare()
    processes = ProcessPoolExecutor(
        count, initializer=_end_with_parent, initargs=(os.getpid(),), env=_ONE_CORE
    )

    def run(task: Task) -> list[Row]:
        with core():
            try:
                return list(processes.submit(perform, experiment.replicate, task).result())
            except BrokenExecutor as error:
                raise SamplingError(
                    f"A worker was killed, perhaps for lack of memory. {RESUME}"
                ) from error

    threads = ThreadPoolExecutor(count)
    try:
        yield Workers(
            lambda task: threads.submit(contextvars.copy_context().run, run, task), lambda: count
        )
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        processes.shutdown(kill_workers=True)
        sweep_scratch()


def _end_with_parent(parent_id: int) -> None:
    """A run that is killed outright cannot stop its workers, so they watch it."""

    def end(*_: object) -> None:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
        os._exit(1)

    def watch() -> None:
        while os.getppid() == parent_id and psutil.pid_exists(parent_id):
            time.sleep(0.5)
        end()

    # Ctrl-C reaches the workers too, and each would print a traceback.
    signal.signal(signal.SIGINT, end)
    threading.Thread(target=watch, daemon=True).start()
