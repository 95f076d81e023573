"""Write files whole or not at all, and tables whose text stays text in a spreadsheet."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from adaptive_core.errors import InputError
from adaptive_core.files.drafts import draft_name, publish

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?", re.ASCII)


def _as_text(cell: object) -> object:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    return f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV that Excel opens as UTF-8. The index is written unless it only counts the rows."""
    if table.index.names != [None] or not pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index(allow_duplicates=True)
    columns = [
        column if pd.api.types.is_numeric_dtype(column) else column.astype(object).map(_as_text)
        for _, column in table.items()
    ]
    headers = [str(_as_text(str(name))) for name in table.columns]
    text = pd.concat(columns, axis=1).to_csv(index=False, header=headers, lineterminator="\r\n")
    return text.encode("utf-8-sig")


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse now what `write_atomically` would refuse after long work."""
    with _writing(path) as target:
        # Only a trial shows what access lists and read-only disks allow.
        (trial := draft_name(target.parent)).touch(exist_ok=False)
        trial.unlink()


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """A failure or a kill at any point leaves an earlier file as it was, and nothing else."""
    with _writing(path) as target:
        publish(target, content)


def full_path(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


@contextmanager
def _writing(path: str | os.PathLike[str]) -> Iterator[Path]:
    try:
        target = full_path(path)
        if not target.parent.is_dir() or (target.exists() and not target.is_file()):
            raise InputError(f"Cannot write {path}: give a file's name in a folder that exists.")
        if target.exists() and _is_protected(target):
            raise InputError(
                f"Cannot write {path}: it is read-only, or open in another program. "
                "Choose another name."
            )
        yield target
    except OSError as error:
        remedy = " Choose another folder." * (error.errno in (errno.EACCES, errno.EROFS))
        raise InputError(f"Cannot write {path}: {error.strerror}.{remedy}") from None


def _is_protected(file: Path) -> bool:
    """Replacing a file needs only its folder's leave, so the file's own is asked for here."""
    try:
        os.close(os.open(file, os.O_WRONLY))
    except PermissionError:
        return True
    about, folder = file.stat(), file.parent.stat()
    # In a folder such as /tmp, only an owner may replace a file.
    if folder.st_mode & stat.S_ISVTX and os.geteuid() not in (0, about.st_uid, folder.st_uid):
        return True
    # An administrator can open anything.
    return not about.st_mode & 0o222
