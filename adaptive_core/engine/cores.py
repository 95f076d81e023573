"""One bound on the cores that all work in this process may use."""

import contextvars
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from joblib import cpu_count

from adaptive_core import progress
from adaptive_core.errors import SetupError

T = TypeVar("T")
R = TypeVar("R")


def _allowed_cores() -> int:
    setting = os.environ.get("ADAPTIVE_BAYES_CORES")
    try:
        return max(1, int(setting or cpu_count()))
    except ValueError:
        raise SetupError(f"ADAPTIVE_BAYES_CORES must be a whole number, not {setting!r}.") from None


CORES = _allowed_cores()
POLL_SECONDS = 0.1

_free_cores = threading.Semaphore(CORES)


@contextmanager
def core() -> Iterator[None]:
    """Hold one core. Only leaf computations do, so that nested work cannot deadlock."""
    while not _free_cores.acquire(timeout=POLL_SECONDS):
        progress.report()
    try:
        progress.report()
        yield
    finally:
        _free_cores.release()


def parallel_map(
    function: Callable[[T], R], items: Iterable[T], label: str | None = None
) -> list[R]:
    """`map` on threads, sharing the caller's progress. The first failure stops the rest."""
    pending = list(items)
    fractions = [0.0] * len(pending)
    advance = progress.current_advance()
    stop = threading.Event()

    def run(index: int) -> R:
        def advance_item(fraction: float) -> None:
            fractions[index] = fraction
            advance(sum(fractions) / len(fractions))

        with progress.subtask(advance_item, label, stop):
            result = function(pending[index])
        advance_item(1.0)
        return result

    # One thread more than cores lets the next item's preparation overlap the sampling.
    with ThreadPoolExecutor(CORES + 1) as pool:
        futures = [pool.submit(contextvars.copy_context().run, run, i) for i in range(len(pending))]
        try:
            done, _ = wait(futures, return_when=FIRST_EXCEPTION)
            for future in done:
                future.result()
        finally:
            stop.set()
    return [future.result() for future in futures]
