"""Samplers that are cancelled or killed leave no process and no patient data behind."""

import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cmdstanpy
import pytest

import adaptive_core as ac
from adaptive_core import progress
from adaptive_core.engine.cores import CORES, _allowed_cores, core, parallel_map
from adaptive_core.engine.jobs import JobBoard, content_key
from adaptive_core.engine.memo import memoized
from adaptive_core.engine.programs import executable
from adaptive_core.engine.scratch import scratch_folder, sweep_scratch
from adaptive_core.errors import Cancelled
from tests.cases import simulated_study
from tests.processes import has_ended, samplers
from tests.support import ROOT, wait_for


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
    wait_for(lambda: all(map(has_ended, orphans)))
    sweep_scratch()
    assert not list(tmp_path.iterdir())


def test_a_fit_does_not_need_the_folder_that_cmdstanpy_made_on_import(tmp_path, monkeypatch):
    monkeypatch.setattr(cmdstanpy.utils.filesystem, "_TMPDIR", str(tmp_path / "cleaned away"))
    assert ac.fit(simulated_study([1.0], [0.5]), chains=2).diagnostics.ok


def test_the_sweep_tells_this_process_from_an_earlier_one_with_its_id(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    kept = [tmp_path / "tmpabcdefgh", tmp_path / f"adaptive-bayes-fit-{os.getppid()}-0-a"]
    for folder in [*kept, tmp_path / f"adaptive-bayes-fit-{os.getpid()}-0-a"]:
        folder.mkdir()
    with scratch_folder() as in_use:
        sweep_scratch()
        assert set(tmp_path.iterdir()) == {*kept, in_use}


@pytest.mark.parametrize("room", [100, 30_000], ids=["for the rows", "for the draws"])
def test_no_room_in_the_temporary_folder_gives_a_clear_error(room, tmp_path, monkeypatch):
    study, limits = simulated_study([1.0], [0.5]), resource.getrlimit(resource.RLIMIT_FSIZE)
    executable("borrowing")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    # Under the limit, an import would leave its bytecode cut short.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(ac.SamplingError, match=r"temporary files|disk space"):
            ac.fit(study)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not samplers() and not list(tmp_path.iterdir())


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


def test_a_number_of_cores_that_is_no_number_is_named(monkeypatch):
    monkeypatch.setenv("ADAPTIVE_BAYES_CORES", "all")
    with pytest.raises(ac.SetupError, match="ADAPTIVE_BAYES_CORES must be a whole number"):
        _allowed_cores()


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


def test_a_cancelled_caller_stops_waiting_and_another_takes_over():
    board, calls = JobBoard(lambda _: True), []

    @memoized
    def first_call_hangs():
        calls.append(None)
        return until_cancelled() if len(calls) == 1 else "done"

    first = board.request("first", "a", first_call_hangs)
    while not calls:
        time.sleep(0.01)
    leaver, stayer = (board.request(name, name, first_call_hangs) for name in ("leaver", "stayer"))
    board.release("leaver".__eq__)
    assert leaver.finished.wait(30) and isinstance(leaver.error, Cancelled)
    assert not first.finished.is_set()
    board.release("first".__eq__)
    assert stayer.finished.wait(30) and stayer.result == "done"


@dataclass(frozen=True)
class Scale:
    factor: int

    @memoized
    def of(self, value, offset=0):
        return self.factor * value + offset


def test_a_cache_key_has_the_keywords_self_and_enclosed_values():
    assert [Scale(2).of(1), Scale(2).of(1, offset=5), Scale(3).of(1)] == [2, 7, 3]

    def adding(amount):
        return lambda value: value + amount

    same = [((1,), {}), ((1, 0), {}), ((), {"offset": 0, "value": 1})]
    assert len({content_key(Scale(2).of, *call) for call in same}) == 1
    functions = [Scale(2).of, Scale(3).of, adding(1), adding(2), lambda x: x, lambda x: -x]
    keys = {content_key(function, (1,), {}) for function in functions}
    assert len(keys | {content_key(Scale(2).of, (1,), {"offset": 5})}) == 7


def test_a_job_that_outlives_python_ends_without_a_traceback():
    script = """if True:
        import atexit, threading
        from adaptive_core.engine.cores import parallel_map
        from adaptive_core.engine.jobs import JobBoard

        exiting = threading.Event()
        job = JobBoard(bool).request(1, "", lambda: exiting.wait() and parallel_map(abs, [1]))
        atexit.register(lambda: (exiting.set(), job.finished.wait(), print(repr(job.error))))
    """
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "RuntimeError" in ended.stdout and not ended.stderr
