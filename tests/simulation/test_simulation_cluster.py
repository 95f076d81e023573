"""A real scheduler and two workers, all on 127.0.0.1 with their dashboards off."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import dask
import pandas as pd
import psutil
import pytest
from distributed import Client

from adaptive_core.errors import InputError, SamplingError
from adaptive_core.simulation import cluster
from adaptive_core.simulation.runner import run_experiment
from adaptive_core.simulation.simulate import simulate
from adaptive_core.simulation.store import stored_replicates
from tests.simulation.toys import toy, wait_for
from tests.support import ROOT, free_port

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask_process(folder, *arguments):
    """In a folder of its own, so that no relative path is shared with the client."""
    folder.mkdir()
    process = subprocess.Popen(
        [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT), "DASK_TEMPORARY_DIRECTORY": str(folder)},
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        kill(process)


def kill(process):
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def is_sampling(worker):
    with suppress(psutil.Error):
        return any("method=sample" in c.cmdline() for c in psutil.Process(worker.pid).children())
    return False


def test_a_cluster_that_loses_a_worker_gives_the_local_results(small_study, tmp_path, monkeypatch):
    _, arguments, local = small_study
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
    monkeypatch.chdir(tmp_path)
    with (
        ThreadPoolExecutor(1) as thread,
        dask.config.set({"distributed.comm.timeouts.connect": "120s"}),
        dask_process(tmp_path / "scheduler", "scheduler", "--port", str(port)) as scheduler,
        dask_process(tmp_path / "first", *worker) as first,
        dask_process(tmp_path / "second", *worker) as second,
    ):
        with Client(address) as client:
            client.wait_for_workers(2, timeout=240)
        running = thread.submit(simulate, "run", **arguments, scheduler=address)
        wait_for(lambda: running.done() or is_sampling(first) or is_sampling(second))
        victim = first if is_sampling(first) else second
        assert not running.done(), running.result()
        kill(victim)
        timings = ["seconds", "cpu_seconds"]
        pd.testing.assert_frame_equal(
            running.result(600).rows.drop(columns=timings),
            local.rows.drop(columns=timings),
            check_exact=True,
        )
        assert not list(tmp_path.glob("*/run"))

        dask.config.set({"distributed.comm.timeouts.connect": "2s"})
        running = thread.submit(run_experiment, toy(pause=0.1), "toy", 5000, scheduler=address)
        wait_for(lambda: running.done() or any(stored_replicates(tmp_path / "toy")))
        kill(scheduler)
        with pytest.raises(SamplingError, match=r"scheduler was lost.*are kept"):
            running.result(120)


def test_an_address_that_is_no_address_is_explained(tmp_path):
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        run_experiment(toy(), tmp_path, 1, scheduler="htp://127.0.0.1")


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"adaptive-bayes\[cluster\]"):
        run_experiment(toy(), tmp_path, 1, scheduler="htp://127.0.0.1")
