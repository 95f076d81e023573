"""Clocks, memory and tables that the benchmarks share."""

import resource
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

COMMAND = str(Path(sys.executable).with_name("adaptive-bayes"))


@dataclass
class Cost:
    """CPU time and peak memory include child processes."""

    seconds: float = 0.0
    cpu_seconds: float = 0.0
    megabytes: float = 0.0


def megabytes_of(process: psutil.Process) -> float:
    """The resident memory of a process and its children."""
    total = process.memory_info().rss
    for child in process.children(recursive=True):
        with suppress(psutil.Error):
            # A child that has not yet replaced itself shares, and would double, its parent's pages.
            if child.cmdline() != process.cmdline():
                total += child.memory_info().rss
    return total / 1e6


def peak_megabytes() -> float:
    """Of this process alone, since it started."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


@contextmanager
def measured(*, memory: bool = False) -> Iterator[Cost]:
    """Time the block. Watching `memory` slows it a little."""
    cost, process, done = Cost(), psutil.Process(), threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            cost.megabytes = max(cost.megabytes, megabytes_of(process))

    if memory:
        threading.Thread(target=watch, daemon=True).start()
    started, cpu_started = time.perf_counter(), sum(process.cpu_times()[:4])
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - started
        cost.cpu_seconds = sum(process.cpu_times()[:4]) - cpu_started
        done.set()


class Table:
    """A Markdown table, printed row by row."""

    def __init__(self, *header: str) -> None:
        print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)

    def row(self, *cells: object) -> None:
        print(f"| {' | '.join(map(_cell, cells))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)
