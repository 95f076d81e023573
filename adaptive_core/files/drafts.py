"""Put content at a path through a draft, which may hold patient rows and so never outlives us."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

_PREFIX, _TOKEN_BYTES = ".saving-", 8
_ABANDONED_AFTER_SECONDS = 600
# Its input ends when we close it or die, however we die.
_DELETE_AFTER_US = "import os, sys; sys.stdin.read(); os.remove(sys.argv[1])"


def publish(target: Path, content: bytes) -> None:
    """The draft is made in the target's own folder, so it gets that folder's permissions."""
    _sweep(target.parent)
    if sys.platform == "linux":
        # Not every file system has files without a name.
        with suppress(OSError):
            return _through_nameless_draft(target, content)
    with _guarded_draft(target) as draft, draft.open("xb") as file:
        _fill(file, draft, target, content)
    return None


def draft_name(folder: Path) -> Path:
    return folder / f"{_PREFIX}{secrets.token_hex(_TOKEN_BYTES)}"


def _through_nameless_draft(target: Path, content: bytes) -> None:
    descriptor = os.open(target.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    nameless = Path(f"/proc/self/fd/{descriptor}")

    def name(path: Path) -> None:
        # The descriptor only makes Python call linkat, which can follow the link in /proc.
        os.link(nameless, path, src_dir_fd=descriptor)

    with open(descriptor, "wb") as file:
        _fill(file, nameless, target, content)
        try:
            name(target)
        except FileExistsError:
            with _guarded_draft(target) as draft:
                name(draft)


def _fill(file: BinaryIO, draft: Path, target: Path, content: bytes) -> None:
    # A replaced file stays as private, or as shared, as its owner made it.
    with suppress(OSError):
        earlier = target.stat()
        draft.chmod(earlier.st_mode)
        if sys.platform != "win32":
            os.chown(draft, -1, earlier.st_gid)
            os.chown(draft, earlier.st_uid, -1)
    file.write(content)
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def _guarded_draft(target: Path) -> Iterator[Path]:
    """A path that replaces `target` afterwards. A second process deletes it if we are killed."""
    draft = draft_name(target.parent)
    with ExitStack() as afterwards:
        # A system that allows no further process is no reason to lose the user's work.
        with suppress(OSError):
            guard = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _DELETE_AFTER_US, draft],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                # Apart from our terminal, so that what kills us spares it.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            afterwards.callback(afterwards.enter_context(guard).kill)
        afterwards.callback(draft.unlink, missing_ok=True)
        yield draft
        draft.replace(target)


@lru_cache(maxsize=64)
def _sweep(folder: Path) -> None:
    """Delete the drafts that a power cut left, and those that release 0.1.0 left in folders."""
    for draft in folder.glob(_PREFIX + "[0-9a-f]" * 2 * _TOKEN_BYTES):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                draft.unlink()
    for draft in folder.glob(f"{_PREFIX}????????/draft"):
        with suppress(OSError):
            if not draft.parent.is_symlink():
                draft.unlink()
                draft.parent.rmdir()
