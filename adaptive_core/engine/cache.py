"""The user's cache folder, and the locks that make it safe for several processes."""

import getpass
import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from adaptive_core import progress
from adaptive_core.engine.cores import POLL_SECONDS
from adaptive_core.errors import SetupError


def cache_folder() -> Path:
    """The cache, by a path that make and the compiler can take: they split paths at spaces."""
    folder = Path(os.environ.get("ADAPTIVE_BAYES_CACHE") or user_cache_path("adaptive-bayes"))
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    if " " not in str(folder):
        return folder
    digest = hashlib.sha256(f"{getpass.getuser()}{folder}".encode()).hexdigest()[:16]
    link = Path(tempfile.gettempdir(), f"adaptive-bayes-{digest}")
    with suppress(FileExistsError):
        link.symlink_to(folder, target_is_directory=True)
    if link.resolve() != folder.resolve() or link.lstat().st_uid != folder.stat().st_uid:
        raise SetupError(f"Set ADAPTIVE_BAYES_CACHE to a folder with no spaces, unlike {folder}.")
    return link


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Exclude other threads and processes. The wait can be cancelled."""
    lock = FileLock(cache_folder() / f"{name}.lock")
    while not lock.is_locked:
        progress.report()
        with suppress(Timeout):
            lock.acquire(timeout=POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()
