"""Results on disk: a folder with one file for each finished replicate, or one packed file."""

import gzip
import json
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from pydantic import StrictInt

from adaptive_core.errors import InputError
from adaptive_core.files.writing import check_writable, write_atomically
from adaptive_core.results.documents import checked, dump_document, parsed_document
from adaptive_core.simulation.experiment import Experiment, Row

_KIND, _VERSION = "simulation", 1
MANIFEST = "run.json"
RECORDED_FOLDER = Path(__file__).with_name("recorded")
_REPLICATES, _LOCK = "replicates", ".lock"
_REPLICATE_NAME = re.compile(r"cell(\d+)-replicate(\d+)\.json")
_PACKED_DIGITS = 4


@dataclass
class _Manifest:
    """What every manifest holds. Any other entry is optional."""

    kind: str
    seed: StrictInt
    cells: list[Row]
    settings: dict[str, Any]
    replicates: StrictInt
    command: str


@dataclass(frozen=True, eq=False)
class Run:
    """`rows` has the cell's entries, `replicate` (from 1), and what the replicate returned.

    `manifest` has the experiment's kind, seed, cells and settings, the `replicates` asked for,
    the `command` that asks for them, and in newer runs a `title` and when it was `started`.
    """

    manifest: dict[str, Any]
    rows: pd.DataFrame

    @property
    def command(self) -> str:
        return str(self.manifest["command"])


@dataclass(frozen=True)
class Store:
    """A folder that this process alone is writing to."""

    folder: Path

    def path(self, cell: int, replicate: int) -> Path:
        return self.folder / _REPLICATES / f"cell{cell:03}-replicate{replicate:05}.json"

    def has(self, cell: int, replicate: int) -> bool:
        """A file damaged from outside counts as missing, so that a run makes it again."""
        return _read_rows(self.path(cell, replicate)) is not None

    def save(self, cell: int, replicate: int, rows: list[Row]) -> None:
        plain = [{name: _plain(value) for name, value in row.items()} for row in rows]
        write_atomically(self.path(cell, replicate), json.dumps(plain).encode())


@contextmanager
def open_store(
    folder: Path, experiment: Experiment, replicates: int, command: str
) -> Iterator[Store]:
    """Start a run in `folder`, or take up the same run where it stopped."""
    description = experiment.description()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _asked_before(folder, description)
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it, or stop it.") from None
    except OSError as error:
        raise InputError(f"Cannot use {folder} as a folder: {error.strerror}.") from error
    with lock:
        if replicates > _asked_before(folder, description):
            manifest = description | _identity(folder, experiment)
            manifest |= {"replicates": replicates, "command": command}
            manifest["crc32"] = _checksum(manifest)
            write_atomically(folder / MANIFEST, dump_document(_KIND, _VERSION, manifest))
        (folder / _REPLICATES).mkdir(exist_ok=True)
        check_writable(folder / _REPLICATES / "next.json")
        yield Store(folder)


def _identity(folder: Path, experiment: Experiment) -> dict[str, str]:
    """A run keeps its title and date when it is extended."""
    if not (folder / MANIFEST).exists():
        return {"title": experiment.title, "started": datetime.now(UTC).isoformat()}
    earlier = read_manifest(folder)
    return {"title": earlier.get("title", ""), "started": started(folder, earlier).isoformat()}


def started(folder: Path, manifest: dict[str, Any]) -> datetime:
    """In local time. A run of release 0.1.0 has only its file's date."""
    try:
        return datetime.fromisoformat(manifest["started"]).astimezone()
    except (KeyError, TypeError, ValueError):
        return datetime.fromtimestamp((folder / MANIFEST).stat().st_mtime).astimezone()


def _asked_before(folder: Path, description: dict[str, Any]) -> int:
    """How many replicates the folder was last asked for. Refuses one that holds anything else."""
    if not (folder / MANIFEST).exists():
        if any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise InputError(f"{folder} holds other files. Choose a new or empty folder.")
        return 0
    manifest = read_manifest(folder)
    ours, theirs = (
        {**part["settings"], **{name: part[name] for name in ("kind", "seed", "cells")}}
        for part in (description, manifest)
    )
    differing = sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))
    if differing:
        made_by = f" It was made by: {manifest['command']}" if manifest["command"] else ""
        raise InputError(
            f"{folder} holds a run with different settings ({', '.join(differing)}). "
            f"Choose another folder, or repeat its settings.{made_by}"
        )
    return int(manifest["replicates"])


def read_manifest(source: Path) -> dict[str, Any]:
    """Of a run's folder, or of a packed run."""
    path = source / MANIFEST if source.is_dir() else source
    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if path.suffix == ".gz" else content
    except OSError as error:
        raise InputError(f"{source} holds no readable simulation run.") from error
    except (EOFError, zlib.error):
        content = b""
    with parsed_document(content, str(path), _KIND, _VERSION) as manifest:
        checked(_Manifest, {name: manifest[name] for name in _Manifest.__annotations__})
        if manifest.get("crc32") not in (None, _checksum(manifest)):
            raise ValueError("its settings have changed since it was written")
        return manifest


def _checksum(manifest: dict[str, Any]) -> int:
    fixed = [manifest[name] for name in ("kind", "seed", "cells", "settings")]
    return zlib.crc32(json.dumps(fixed, sort_keys=True).encode())


def stored_replicates(folder: Path) -> Iterator[tuple[int, int]]:
    """The (cell, replicate) of each file, in no order."""
    for path in (folder / _REPLICATES).glob("*.json"):
        if name := _REPLICATE_NAME.fullmatch(path.name):
            yield int(name[1]), int(name[2])


def load_run(source: str | Path) -> Run:
    """What a folder holds so far, or a packed run."""
    source = Path(source)
    manifest = read_manifest(source)
    if "columns" in manifest:
        return Run(manifest, pd.DataFrame(manifest.pop("columns")))
    folder = source if source.is_dir() else source.parent
    rows = (
        {**manifest["cells"][cell], "replicate": replicate, **row}
        for cell, replicate in sorted(stored_replicates(folder))
        if cell < len(manifest["cells"])
        for row in _read_rows(Store(folder).path(cell, replicate)) or ()
    )
    return Run(manifest, pd.DataFrame(rows))


def pack_run(run: Run, path: Path) -> None:
    """Write a run as one small file (.json.gz), with four significant digits."""

    def rounded(value: Any) -> Any:
        return float(f"{value:.{_PACKED_DIGITS}g}") if isinstance(value, float) else value

    columns = {name: [rounded(_plain(v)) for v in run.rows[name]] for name in run.rows}
    text = json.dumps(run.manifest | {"columns": columns}, separators=(",", ":"))
    write_atomically(path, gzip.compress(text.encode(), mtime=0))


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _read_rows(path: Path) -> list[Row] | None:
    try:
        return checked(list[Row], json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return None
