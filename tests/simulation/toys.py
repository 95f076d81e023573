"""Experiments that cost nothing, for testing the runner."""

import os
import time
from pathlib import Path

from adaptive_core.simulation.experiment import Experiment


def draw(task):
    time.sleep(task.settings["pause"])
    if log := os.environ.get("TOY_LOG"):
        with Path(log).open("a") as stream:
            stream.write(f"{task.cell['size']} {task.replicate} {os.getpid()}\n")
    value = task.rng(task.cell).normal(size=task.cell["size"]).mean()
    return [{"method": "mean", "value": value}, {"method": "refused", "value": float("nan")}]


def toy(*, seed=1, sizes=(3, 30), pause=0.0):
    return Experiment("toy", draw, tuple({"size": size} for size in sizes), seed, {"pause": pause})
