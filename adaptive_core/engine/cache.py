"""The user's cache folder, and the locks that make it safe for several processes."""

import getpass
import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from adaptive_core import progress
from adaptive_core.engine.cores import POLL_SECONDS
from adaptive_core.errors import SetupError

# Make splits a path at spaces, and it or the shell gives these signs a meaning.
_AWKWARD = re.compile(r"""[\s&()'"`$#%;=<>|*?]""")


def cache_folder() -> Path:
    """The cache, by a path that make and the compiler can take."""
    folder = Path(os.environ.get("ADAPTIVE_BAYES_CACHE") or user_cache_path("adaptive-bayes"))
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    is_windows = sys.platform == "win32"
    # On Windows the compiler reads paths in the local code page.
    if not _AWKWARD.search(str(folder)) and (str(folder).isascii() or not is_windows):
        return folder
    alias = _short_name(folder) if is_windows else _link_to(folder)
    if alias is None or _AWKWARD.search(str(alias)):
        example = r"C:\adaptive-bayes" if is_windows else "/var/tmp/adaptive-bayes"
        raise SetupError(
            f"The compiler cannot work in {folder}. Set ADAPTIVE_BAYES_CACHE to a folder with no "
            f"spaces or punctuation, such as {example}."
        )
    return alias


def _short_name(folder: Path) -> Path:
    """Windows denies links to most users, but has a second name, such as ANNLEE~1, for a folder."""
    from cmdstanpy.utils.filesystem import windows_short_path

    return Path(windows_short_path(str(folder)))


def _link_to(folder: Path) -> Path | None:
    digest = hashlib.sha256(f"{getpass.getuser()}{folder}".encode()).hexdigest()[:16]
    link = Path(tempfile.gettempdir(), f"adaptive-bayes-{digest}")
    with suppress(FileExistsError):
        link.symlink_to(folder, target_is_directory=True)
    is_ours = link.resolve() == folder.resolve() and link.lstat().st_uid == folder.stat().st_uid
    return link if is_ours else None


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
