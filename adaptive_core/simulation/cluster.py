"""Run tasks on Dask distributed. Results come back over the connection, not through files."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.util import find_spec

from adaptive_core import progress
from adaptive_core.errors import InputError, SamplingError, SetupError
from adaptive_core.files.names import quote
from adaptive_core.release import NAME, VERSION
from adaptive_core.simulation.experiment import Experiment, Row, Task
from adaptive_core.simulation.workers import RESUME, Workers, perform


@contextmanager
def cluster_workers(experiment: Experiment, address: str) -> Iterator[Workers]:
    """Dask gives a lost worker's tasks to the others. Each worker compiles on its first fit."""
    if not find_spec("distributed"):
        raise InputError(f"A scheduler needs Dask: pip install '{NAME}[cluster]'.")
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError

    progress.report(label="Connecting to the scheduler")
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {quote(address)}. Give the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    executor = client.get_executor(pure=False)
    try:
        with client:
            yield Workers(
                lambda task: executor.submit(_perform_as, VERSION, experiment.replicate, task),
                lambda: sum(client.nthreads().values()),
            )
    except KilledWorker as error:
        raise SamplingError(
            f"Several workers died on one replicate, perhaps for lack of memory. {RESUME}"
        ) from error
    except (OSError, CancelledError, ClosedClientError) as error:
        raise SamplingError(f"The connection to the scheduler was lost. {RESUME}") from error


def _perform_as(release: str, replicate: Callable[[Task], list[Row]], task: Task) -> list[Row]:
    if release != VERSION:
        raise SetupError(f"A worker has {NAME} {VERSION}. Install {release} on them all.")
    return perform(replicate, task)
