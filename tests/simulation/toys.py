"""Experiments that cost nothing, for testing the runner."""

import os
import time
from pathlib import Path

from adaptive_core.simulation.experiment import Experiment
from adaptive_core.simulation.store import load_run


def value_of(task):
    return task.rng(task.cell).normal(size=task.cell["size"]).mean()


def draw(task):
    if log := os.environ.get("TOY_LOG"):
        with Path(log).open("a") as stream:
            stream.write(f"{task.cell['size']} {task.replicate} {os.getpid()}\n")
    time.sleep(task.settings["pause"])
    return [{"method": "mean", "value": value_of(task)}, {"method": "none", "value": float("nan")}]


def die(task):
    os._exit(9)


def toy(*, seed=1, sizes=(3, 30), pause=0.0):
    return Experiment("toy", draw, tuple({"size": size} for size in sizes), seed, {"pause": pause})


def logged(log):
    """Each task that was started, as ((size, replicate), process id)."""
    lines = [tuple(map(int, line.split())) for line in log.read_text().splitlines()]
    return [(line[:2], line[2]) for line in lines]


def expected_values(experiment, replicates):
    return {
        (cell["size"], replicate): value_of(experiment.task(index, replicate))
        for index, cell in enumerate(experiment.cells)
        for replicate in range(1, replicates + 1)
    }


def values_in(folder):
    rows = load_run(folder).rows.dropna()
    return rows.set_index(["size", "replicate"])["value"].to_dict()


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
