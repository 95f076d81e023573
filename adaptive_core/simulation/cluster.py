"""Run tasks on Dask distributed. Results come back over the connection, not through files."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from adaptive_core.errors import InputError
from adaptive_core.simulation.experiment import Experiment
from adaptive_core.simulation.workers import Workers, perform


@contextmanager
def cluster_workers(experiment: Experiment, address: str) -> Iterator[Workers]:
    if not find_spec("distributed"):
        raise InputError("A scheduler needs Dask: pip install 'adaptive-bayes[cluster]'.")
    from distributed import Client

    with Client(address, timeout=10, set_as_default=False) as client:
        executor = client.get_executor(pure=False)
        yield Workers(
            lambda task: executor.submit(perform, experiment.replicate, task),
            lambda: sum(client.nthreads().values()),
        )
