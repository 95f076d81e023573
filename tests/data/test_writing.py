"""Saving under kills, and among permissions."""

import errno
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from adaptive_core.cli.main import app
from adaptive_core.errors import InputError
from adaptive_core.files.writing import check_writable, write_atomically
from tests.support import ROOT, wait_for

KILLED_SAVE = """
import os, pathlib, sys
from adaptive_core.files.drafts import publish
target, sys.platform, step = sys.argv[1:]
setattr(os if step == "fsync" else pathlib.Path, step, lambda *_: os.killpg(0, 9))
publish(pathlib.Path(target), b"patient rows")
"""
STUDY = ["--current", "absent.csv", "--outcome", "died", "--historical", "old.csv"]
OUTPUTS = [
    *(
        ["fit", *STUDY, f"--out{kind}"]
        for kind in ("", "-table", "-draws", "-historical-model", "-analysis")
    ),
    ["report", *STUDY, "--out"],
    ["select", "absent.csv", "--outcome", "died", "--out"],
    ["predict", "absent.json", "absent.csv", "--out"],
]


@pytest.fixture(params=["linux", "darwin"])
def system(request, monkeypatch):
    """Only Linux has files without a name."""
    monkeypatch.setattr(sys, "platform", request.param)
    return request.param


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("step", "earlier"), [("fsync", {}), ("fsync", {"a": b"old"}), ("replace", {"a": b"old"})]
)
def test_a_kill_during_a_save_leaves_only_what_was_there(tmp_path, system, step, earlier):
    for name, content in earlier.items():
        (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-c", KILLED_SAVE, tmp_path / "a", system, step]
    assert subprocess.run(command, cwd=ROOT, start_new_session=True).returncode == -signal.SIGKILL
    wait_for(lambda: len(list(tmp_path.iterdir())) == len(earlier), 30)
    assert contents(tmp_path) == earlier


def test_a_save_sweeps_abandoned_drafts_and_nothing_else(tmp_path):
    (tmp_path / ".saving-x7_k2m9q").mkdir()
    old, in_use, theirs = f".saving-{'0' * 16}", f".saving-{'1' * 16}", ".saving-notes"
    for name in (".saving-x7_k2m9q/draft", old, in_use, theirs):
        (tmp_path / name).touch()
    for name in (old, theirs):
        os.utime(tmp_path / name, (0, 0))
    write_atomically(tmp_path / "a", b"")
    assert set(contents(tmp_path)) == {"a", in_use, theirs}


def test_a_new_file_is_like_any_other_there_and_a_replaced_one_keeps_its_mode(tmp_path, system):
    def access(name):
        about = (tmp_path / name).stat()
        return stat.S_IMODE(about.st_mode), about.st_gid

    # A team's folder, which gives its group to what is made in it.
    os.chown(tmp_path, -1, 4242 if os.geteuid() == 0 else os.getgroups()[-1])
    tmp_path.chmod(0o2770)
    (tmp_path / "ordinary").touch()
    write_atomically(tmp_path / "saved", b"old")
    assert access("saved") == access("ordinary")
    (tmp_path / "saved").chmod(0o600)
    write_atomically(tmp_path / "saved", b"new")
    assert access("saved") == (0o600, tmp_path.stat().st_gid)
    assert contents(tmp_path) == {"ordinary": b"", "saved": b"new"}


def test_a_draft_is_in_no_private_folder_whose_access_list_windows_would_give_it(
    tmp_path, monkeypatch
):
    seen = []
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(os, "fsync", lambda _: seen.extend(p.is_file() for p in tmp_path.iterdir()))
    write_atomically(tmp_path / "a", b"rows")
    assert seen == [True] and contents(tmp_path) == {"a": b"rows"}


def test_a_read_only_file_is_not_replaced_even_through_a_link(tmp_path):
    (file := tmp_path / "signed off").write_bytes(b"old")
    file.chmod(0o444)
    (tmp_path / "link").symlink_to(file)
    for path in (file, tmp_path / "link"):
        with pytest.raises(InputError, match="read-only"):
            write_atomically(path, b"new")
    assert file.read_bytes() == b"old"


@pytest.fixture
def locked_folder(tmp_path, monkeypatch):
    """Denied by a stand-in, since root may write anywhere."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "run" / "replicates").mkdir(parents=True)
    real_open = os.open

    def denying(path, *arguments, **keywords):
        if folder in Path(path).absolute().parents:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, *arguments, **keywords)

    monkeypatch.setattr(os, "open", denying)
    return folder


@pytest.mark.parametrize("command", OUTPUTS, ids=lambda words: words[0] + words[-1])
def test_every_output_is_checked_before_any_input_is_read(locked_folder, command):
    Path("kept.html").touch(0o444)
    (locked_folder / "theirs.html").write_bytes(b"")
    for path, cause in [
        (locked_folder / "new.html", "Permission denied. Choose another folder"),
        (locked_folder / "theirs.html", "read-only"),
        ("kept.html", "read-only"),
        ("nowhere/new.html", "folder that exists"),
    ]:
        result = CliRunner().invoke(app, [*command, str(path)])
        assert result.exit_code == 2 and cause in result.stderr, result.output


def test_a_run_that_could_not_keep_its_replicates_does_not_start(locked_folder):
    from adaptive_core.simulation.grid import Grid
    from adaptive_core.simulation.store import open_store

    locked_folder.rmdir()
    with (
        pytest.raises(InputError, match="Permission denied"),
        open_store(locked_folder.parent, Grid.of().experiment(), 1, ""),
    ):
        pass


def test_an_input_is_recognized_under_another_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("rows.csv").touch()
    # As ROWS.CSV would be on Windows or a Mac.
    os.link("rows.csv", "alias.csv")
    for name in ("alias.csv", "~/rows.csv"):
        result = CliRunner().invoke(app, ["predict", "model.json", "rows.csv", "--out", name])
        assert "already an input" in result.stderr


def test_someone_elses_file_in_a_public_folder_is_refused_ahead(tmp_path, monkeypatch):
    tmp_path.chmod(0o1777)
    (tmp_path / "a").touch()
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(InputError, match="Choose another name"):
        check_writable(tmp_path / "a")


def test_a_file_is_replaced_even_if_no_process_can_be_started(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    for content in (b"old", b"new"):
        write_atomically(tmp_path / "a", content)
    assert contents(tmp_path) == {"a": b"new"}


def test_the_check_leaves_nothing(tmp_path):
    check_writable(tmp_path / "a")
    assert not contents(tmp_path)
