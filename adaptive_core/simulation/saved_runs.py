"""The dashboard's runs. They belong to the server and the disk, so they outlive a browser tab."""

import hashlib
import json
import shutil
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from adaptive_core.engine.cores import CORES
from adaptive_core.engine.jobs import Job, JobBoard
from adaptive_core.errors import InputError, check_whole
from adaptive_core.simulation import grid, planning, selection_design
from adaptive_core.simulation.experiment import Experiment
from adaptive_core.simulation.replicate import run_replicate
from adaptive_core.simulation.runner import MAX_REPLICATES, run_experiment
from adaptive_core.simulation.store import (
    MANIFEST,
    open_store,
    read_manifest,
    started,
    stored_replicates,
)

_WORK = {
    grid.KIND: (run_replicate, grid.compile_model),
    planning.KIND: (planning.plan_replicate, grid.compile_model),
    selection_design.KIND: (selection_design.run_replicate, selection_design.prepare_sampler),
}
# One core is left to the pages.
_WORKERS = max(1, CORES - 1)
_board = JobBoard(lambda folder: True)


def runs_folder() -> Path:
    return user_data_path("adaptive-bayes") / "simulations"


def selection_folder() -> Path:
    """For the runs of the Choose predictors page."""
    return runs_folder() / "choose-predictors"


@dataclass(frozen=True, eq=False)
class SavedRun:
    folder: Path
    manifest: dict[str, Any]
    started: datetime

    @property
    def experiment(self) -> Experiment:
        kind, cells, seed, settings = (
            self.manifest[name] for name in ("kind", "cells", "seed", "settings")
        )
        replicate, prepare = _WORK[kind]
        return Experiment(kind, replicate, tuple(cells), seed, settings, prepare)

    @property
    def title(self) -> str:
        when = f"{self.started.day} {self.started:%b %Y, %H:%M}"
        return f"{self.manifest.get('title') or self._subject} · {when} ({self.folder.name})"

    @property
    def _subject(self) -> str:
        kind, settings = self.manifest["kind"], self.manifest["settings"]
        if kind == planning.KIND:
            return f"Plan for {len(settings['truth'])} terms, {settings['patients_now']:,} patients"
        if kind == selection_design.KIND:
            return f"Your run of {settings['sweeps']:,} sweeps, seed {self.manifest['seed']}"
        return f"Scenario {', '.join(settings['scenarios'])}"

    @property
    def fewest_to_show(self) -> int:
        """A plan's curve needs every size."""
        return len(self.manifest["cells"]) if self.manifest["kind"] == planning.KIND else 1

    @property
    def job(self) -> Job | None:
        """The latest attempt since the server started, unless it was cancelled."""
        return _board.held_by(self.folder)

    @property
    def is_running(self) -> bool:
        job = self.job
        return job is not None and not job.finished.is_set()

    @property
    def done(self) -> int:
        return sum(1 for _ in stored_replicates(self.folder))

    @property
    def total(self) -> int:
        return int(self.manifest["replicates"]) * len(self.manifest["cells"])

    def stop(self) -> None:
        _stop(self.folder)


@dataclass(frozen=True)
class UnreadableRun:
    folder: Path
    problem: str

    @property
    def title(self) -> str:
        return f"A run that cannot be opened ({self.folder.name})"


def saved_runs(parent: Path | None = None) -> dict[str, SavedRun | UnreadableRun]:
    """By folder name, newest first."""
    changed = {}
    for path in (parent or runs_folder()).glob(f"*/{MANIFEST}"):
        # Another tab may be deleting it.
        with suppress(OSError):
            changed[path.parent] = path.stat().st_mtime_ns
    return {f.name: _opened(f) for f in sorted(changed, key=changed.__getitem__, reverse=True)}


def running(parent: Path | None = None) -> list[SavedRun]:
    runs = saved_runs(parent).values()
    return [run for run in runs if isinstance(run, SavedRun) and run.is_running]


def _opened(folder: Path) -> SavedRun | UnreadableRun:
    try:
        run = _read(folder)
    except (InputError, OSError) as error:
        return UnreadableRun(folder, str(error))
    if run.manifest["kind"] not in _WORK or _parent(run.manifest["kind"]) != folder.parent:
        return UnreadableRun(folder, f"{folder} holds a kind of run that this page cannot show.")
    return run


def _read(folder: Path) -> SavedRun:
    manifest = read_manifest(folder)
    return SavedRun(folder, manifest, started(folder, manifest))


def _parent(kind: str) -> Path:
    return selection_folder() if kind == selection_design.KIND else runs_folder()


def delete(folder: Path) -> None:
    _stop(folder)
    shutil.rmtree(folder, ignore_errors=True)


def _stop(folder: Path) -> None:
    job = _board.held_by(folder)
    _board.release(lambda held: held == folder)
    if job is not None:
        job.finished.wait()


def start(experiment: Experiment, replicates: int, folder: Path | None = None) -> SavedRun:
    """Start, resume or extend the run of `experiment`. The same settings find the same folder."""
    replicates = check_whole("replicates", replicates, 1, MAX_REPLICATES)
    digest = hashlib.sha256(json.dumps(experiment.description(), sort_keys=True).encode())
    folder = folder or _parent(experiment.kind) / digest.hexdigest()[:8]
    command = ""
    if experiment.kind == grid.KIND:
        command = grid.Grid.of_experiment(experiment).command(folder, replicates)
    _stop(folder)
    # Opened here first, so that the run is listed, or refused, before this returns.
    with open_store(folder, experiment, replicates, command):
        run = _read(folder)
    asked = run.manifest["replicates"]
    work = partial(run_experiment, experiment, folder, asked, workers=_WORKERS)
    _board.request(folder, uuid.uuid4().hex, work)
    return run
