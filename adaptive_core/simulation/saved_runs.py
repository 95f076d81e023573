"""The dashboard's runs. They belong to the server and the disk, so they outlive a browser tab."""

import hashlib
import json
import shutil
import uuid
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from adaptive_core.engine.cores import CORES
from adaptive_core.engine.jobs import Job, JobBoard
from adaptive_core.errors import InputError, check_whole
from adaptive_core.simulation import design, planning
from adaptive_core.simulation.experiment import Experiment
from adaptive_core.simulation.replicate import run_replicate
from adaptive_core.simulation.runner import MAX_REPLICATES, run_experiment
from adaptive_core.simulation.store import MANIFEST, open_store, read_manifest, stored_replicates

_REPLICATE_OF = {design.KIND: run_replicate, planning.KIND: planning.plan_replicate}
# One core is left to the pages.
_WORKERS = max(1, CORES - 1)
_board = JobBoard(lambda folder: True)


def runs_folder() -> Path:
    return user_data_path("adaptive-bayes") / "simulations"


@dataclass(frozen=True, eq=False)
class SavedRun:
    folder: Path
    manifest: dict[str, Any]

    @property
    def experiment(self) -> Experiment:
        kind, cells, seed, settings = (
            self.manifest[name] for name in ("kind", "cells", "seed", "settings")
        )
        return Experiment(
            kind, _REPLICATE_OF[kind], tuple(cells), seed, settings, design.compile_model
        )

    @property
    def title(self) -> str:
        settings = self.manifest["settings"]
        if self.manifest["kind"] == planning.KIND:
            what = f"Plan for {len(settings['truth'])} terms, {settings['patients_now']:,} patients"
        else:
            what = f"Scenario {', '.join(settings['scenarios'])}"
        return f"{what} ({self.folder.name})"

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


def saved_runs() -> dict[str, SavedRun | UnreadableRun]:
    """By folder name, newest first."""
    changed = {}
    for path in runs_folder().glob(f"*/{MANIFEST}"):
        # Another tab may be deleting it.
        with suppress(OSError):
            changed[path.parent] = path.stat().st_mtime_ns
    return {f.name: _opened(f) for f in sorted(changed, key=changed.__getitem__, reverse=True)}


def running() -> list[SavedRun]:
    return [run for run in saved_runs().values() if isinstance(run, SavedRun) and run.is_running]


def _opened(folder: Path) -> SavedRun | UnreadableRun:
    try:
        manifest = read_manifest(folder)
    except InputError as error:
        return UnreadableRun(folder, str(error))
    if manifest["kind"] not in _REPLICATE_OF:
        return UnreadableRun(folder, f"{folder} holds a kind of run that this page cannot show.")
    return SavedRun(folder, manifest)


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
    folder = folder or runs_folder() / digest.hexdigest()[:8]
    command = ""
    if experiment.kind == design.KIND:
        command = design.Design.of_experiment(experiment).command(folder, replicates)
    _stop(folder)
    # Opened here first, so that the run is listed, or refused, before this returns.
    with open_store(folder, experiment, replicates, command):
        run = SavedRun(folder, read_manifest(folder))
    asked = run.manifest["replicates"]
    work = partial(run_experiment, experiment, folder, asked, workers=_WORKERS)
    _board.request(folder, uuid.uuid4().hex, work)
    return run
