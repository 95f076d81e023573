"""Temporary folders, which hold patient rows, and the sweep of those that killed processes left."""

import atexit
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

_PREFIX = "adaptive-bayes-fit-"
# In a container the next process often has the same id, so names carry this as well.
_TOKEN = secrets.token_hex(4)


def _own_name() -> str:
    return f"{_PREFIX}{os.getpid()}-{_TOKEN}-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder for one run's patient rows, deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix=_own_name()) as folder:
        yield Path(folder)


@cache
def keep_tidy() -> None:
    """Sweep now and on exit, and mark as ours the folder that importing cmdstanpy made."""
    import cmdstanpy

    with suppress(OSError, AttributeError):
        Path(cmdstanpy._TMPDIR, _own_name()).touch()
    sweep_scratch()
    atexit.register(sweep_scratch)


def sweep_scratch() -> None:
    """Delete what killed processes could not."""
    # With no usable temporary folder there is nothing to sweep.
    with suppress(OSError):
        root = Path(tempfile.gettempdir())
        folders = {folder: folder.name for folder in root.glob(f"{_PREFIX}*")}
        folders |= {m.parent: m.name for m in root.glob(f"tmp????????/{_PREFIX}*-") if m.is_file()}
        for folder, name in folders.items():
            if _is_abandoned(name):
                shutil.rmtree(folder, ignore_errors=True)


def _is_abandoned(name: str) -> bool:
    owner = re.match(rf"{_PREFIX}(\d{{1,9}})-", name)
    if owner is None or name.startswith(_own_name()):
        return False
    return int(owner[1]) == os.getpid() or not psutil.pid_exists(int(owner[1]))
