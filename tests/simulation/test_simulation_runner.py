import json
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from dataclasses import replace

import pandas as pd
import psutil
import pytest

from adaptive_core.errors import Cancelled, InputError, SamplingError
from adaptive_core.progress import Monitor, monitored
from adaptive_core.simulation.runner import run_experiment
from adaptive_core.simulation.store import Store, load_run, open_store, pack_run, stored_replicates
from tests.simulation.toys import die, expected_values, logged, toy, values_in, wait_for
from tests.support import ROOT


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "log"))
    return tmp_path / "log"


def test_extending_a_run_repeats_nothing_and_workers_change_nothing(tmp_path, log):
    run_experiment(toy(), tmp_path / "run", 2, workers=1, command="two")
    run_experiment(toy(), tmp_path / "run", 5, workers=2, command="five")
    run_experiment(toy(), tmp_path / "run", 3, command="three")
    assert values_in(tmp_path / "run") == expected_values(toy(), 5)
    assert set(Counter(task for task, _ in logged(log)).values()) == {1}
    assert [task for task, _ in logged(log)][:4] == [(3, 1), (30, 1), (3, 2), (30, 2)]
    assert load_run(tmp_path / "run").command == "five"


def test_seeds_cells_and_replicates_all_get_their_own_numbers():
    values = [*expected_values(toy(), 3).values(), *expected_values(toy(seed=2), 3).values()]
    assert len(set(values)) == 12
    assert expected_values(toy(sizes=[30]), 3).items() <= expected_values(toy(), 3).items()


def test_a_killed_run_leaves_no_workers_and_resumes_without_loss_or_repeats(tmp_path, log):
    folder = tmp_path / "run"
    script = (
        "import sys; from adaptive_core.simulation.runner import run_experiment;"
        "from tests.simulation.toys import toy;"
        "run_experiment(toy(pause=0.1), sys.argv[1], 15, workers=1)"
    )
    with subprocess.Popen([sys.executable, "-c", script, folder], cwd=ROOT) as process:
        wait_for(lambda: len(list(stored_replicates(folder))) >= 3)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    wait_for(lambda: not any(map(is_alive, workers)))
    kept = set(values_in(folder))
    assert 3 <= len(kept) < 30
    log.unlink()
    run_experiment(toy(pause=0.1), folder, 15)
    assert values_in(folder) == expected_values(toy(), 15)
    assert sorted(task for task, _ in logged(log)) == sorted(set(values_in(folder)) - kept)


def test_ctrl_c_ends_the_command_without_a_traceback(tmp_path):
    options = ["--scenarios", "b1", "--n-hist", "50", "--n-curr", "50", "--replicates", "500"]
    script = "from adaptive_core.cli.main import main; main()"
    with subprocess.Popen(
        [sys.executable, "-c", script, "simulate", "--out", tmp_path, "--workers", "1", *options],
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: process.poll() is not None or any(stored_replicates(tmp_path)))
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 130 and "Traceback" not in errors, errors
    assert set(load_run(tmp_path).rows["status"]) == {"ok"}


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_run_reports_time_left_and_stops_its_workers_when_cancelled(tmp_path, log):
    monitor = Monitor()

    def cancel():
        wait_for(lambda: monitor.label.endswith(" left"))
        monitor.cancelled.set()

    threading.Thread(target=cancel).start()
    with pytest.raises(Cancelled), monitored(monitor):
        run_experiment(toy(pause=0.1), tmp_path / "run", 5000, workers=1)
    assert " of 10,000 replicates, about " in monitor.label
    assert values_in(tmp_path / "run").items() <= expected_values(toy(), 100).items()
    assert not any(psutil.pid_exists(worker) for _, worker in logged(log))


def test_a_worker_that_dies_is_explained(tmp_path):
    with pytest.raises(SamplingError, match=r"worker was killed.*are kept"):
        run_experiment(replace(toy(), replicate=die), tmp_path, 1, workers=1)


@pytest.fixture
def stored(tmp_path):
    """A finished run, written without workers."""
    with open_store(tmp_path / "run", toy(), 2, "the command") as store:
        for cell in range(2):
            for replicate in (1, 2):
                store.save(cell, replicate, toy().replicate(toy().task(cell, replicate)))
    return tmp_path / "run"


@pytest.mark.parametrize(
    ("other", "named"), [(toy(seed=2), "seed"), (toy(sizes=[3]), "cells"), (toy(pause=1), "pause")]
)
def test_different_settings_are_refused_and_change_nothing(stored, other, named):
    before = {path: path.read_bytes() for path in stored.rglob("*.json")}
    with pytest.raises(InputError, match=rf"different settings \({named}\).*the command"):
        run_experiment(other, stored, 3)
    assert {path: path.read_bytes() for path in stored.rglob("*.json")} == before


def test_folders_that_are_not_a_run_are_refused(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        run_experiment(toy(), tmp_path, 1)
    with pytest.raises(InputError, match="as a folder"):
        run_experiment(toy(), tmp_path / "thesis.txt", 1)
    with pytest.raises(InputError, match="not a saved simulation, or is damaged"):
        load_run(tmp_path / "thesis.txt")
    assert os.listdir(tmp_path) == ["thesis.txt"]


def test_one_run_at_a_time_writes_to_a_folder(stored):
    with open_store(stored, toy(), 2, ""), pytest.raises(InputError, match="Another run"):
        run_experiment(toy(), stored, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"cells": None}, "damaged.*at cells"),
        ({"format": 1}, "not a saved simulation"),
        ({"settings": {}}, "settings have changed"),
    ],
)
def test_other_versions_and_damaged_manifests_are_refused(stored, change, message):
    manifest = stored / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_run(stored)


def test_a_damaged_replicate_is_made_again(stored, log):
    path = Store(stored).path(1, 2)
    path.write_bytes(path.read_bytes()[:20])
    log.unlink(missing_ok=True)
    run_experiment(toy(), stored, 2)
    assert [task for task, _ in logged(log)] == [(30, 2)]
    assert values_in(stored) == expected_values(toy(), 2)


def test_a_packed_run_reads_back(stored, tmp_path):
    run = load_run(stored)
    pack_run(run, tmp_path / "run.json.gz")
    packed = load_run(tmp_path / "run.json.gz")
    assert packed.manifest == run.manifest
    pd.testing.assert_frame_equal(packed.rows, run.rows, rtol=5e-4)
    assert packed.rows["value"].isna().sum() == 4
    content = (tmp_path / "run.json.gz").read_bytes()
    (tmp_path / "run.json.gz").write_bytes(content[:10] + b"\xff" * 20 + content[30:])
    with pytest.raises(InputError, match="not a saved simulation, or is damaged"):
        load_run(tmp_path / "run.json.gz")
