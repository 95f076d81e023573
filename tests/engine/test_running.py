"""Samplers that are cancelled or killed leave no process and no patient data behind."""

import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import cmdstanpy  # noqa: F401  Its import makes a temporary folder: keep that out of the tests'.
import psutil
import pytest

import adaptive_core as ac
from adaptive_core import progress
from adaptive_core.engine.cache import sweep_scratch
from adaptive_core.engine.cores import CORES, core, parallel_map
from adaptive_core.engine.jobs import JobBoard
from adaptive_core.engine.memo import memoized
from adaptive_core.errors import Cancelled
from tests.cases import simulated_study
from tests.support import ROOT, wait_for


def samplers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            if "method=sample" in child.cmdline():
                found.append(child)
    return found


@pytest.fixture
def long_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monitor = progress.Monitor()

    def run():
        with progress.monitored(monitor):
            ac.fit(simulated_study([1.0], [0.5]), draws=1_000_000)

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run)
        wait_for(lambda: monitor.fraction > 0 and samplers())
        assert len(samplers()) <= CORES
        yield future, monitor
        monitor.cancelled.set()
    assert not samplers()
    assert not list(tmp_path.iterdir())


def test_a_cancelled_fit_stops(long_fit):
    future, monitor = long_fit
    monitor.cancelled.set()
    assert isinstance(future.exception(60), Cancelled)


def test_a_killed_sampler_gives_a_clear_error(long_fit):
    samplers()[0].kill()
    with pytest.raises(ac.SamplingError, match="killed"):
        long_fit[0].result(60)


def test_what_a_killed_process_left_is_swept_up(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    script = "from tests.cases import *; ac.fit(simulated_study([1.0], []), draws=1_000_000)"
    process = subprocess.Popen([sys.executable, "-c", script], cwd=ROOT)
    orphans = wait_for(lambda: samplers(process.pid))
    process.kill()
    process.wait()
    wait_for(lambda: not any(p.is_running() and p.status() != "zombie" for p in orphans))
    sweep_scratch()
    assert not list(tmp_path.glob("adaptive-bayes-fit-*"))


def test_nested_work_never_holds_more_than_the_cores():
    holders, most = set(), []

    def leaf(_):
        with core():
            holders.add(threading.get_ident())
            most.append(len(holders))
            time.sleep(0.02)
            holders.remove(threading.get_ident())

    monitor = progress.Monitor()
    with progress.monitored(monitor):
        parallel_map(lambda _: parallel_map(leaf, range(4)), range(4))
    assert len(most) == 16
    assert max(most) <= CORES
    assert monitor.fraction == 1


def until_cancelled():
    while True:
        progress.report()
        time.sleep(0.01)


def test_a_job_is_shared_and_stops_when_the_last_waiter_leaves():
    present = {"a", "b"}
    board = JobBoard(present.__contains__)
    job = board.request("a", "slow", until_cancelled)
    assert board.request("b", "slow", until_cancelled) is job
    board.request("a", "other", list)
    assert not job.monitor.cancelled.is_set()
    present.remove("b")
    assert job.finished.wait(30)
    assert isinstance(job.error, Cancelled)


def test_finished_jobs_are_cached_within_a_bound():
    board, jobs = JobBoard(lambda _: True, cache_bytes=2_500_000), {}
    for key in "xyz":
        jobs[key] = board.request("a", key, lambda: bytes(1_000_000))
        jobs[key].finished.wait()
    assert board.request("a", "y", list) is jobs["y"]
    assert board.request("a", "x", list) is not jobs["x"]


def test_a_memoized_call_runs_once_for_callers_that_overlap():
    calls = []

    @memoized
    def slow(value):
        calls.append(value)
        time.sleep(0.1)
        return value * 2

    assert parallel_map(slow, [3, 3, 3]) == [6, 6, 6]
    assert calls == [3]
