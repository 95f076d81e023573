"""Installing and compiling, with the download and the compiler replaced by quick stand-ins."""

import asyncio
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cmdstanpy
import pytest

from adaptive_core.engine import cache, programs, stan, toolchain
from adaptive_core.errors import Cancelled, SetupError
from adaptive_core.progress import Monitor, monitored
from tests.support import free_port


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ADAPTIVE_BAYES_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CMDSTAN", str(tmp_path / "nowhere"))
    return tmp_path / "cache"


@pytest.fixture
def installs(empty_cache, monkeypatch):
    calls = []

    async def install(prefix):
        calls.append(prefix)
        prefix.mkdir()
        (prefix / "half").touch()
        await asyncio.sleep(0.3)
        (prefix / "half").rename(prefix / "whole")

    monkeypatch.setattr(toolchain, "_install", install)
    return calls


def test_two_first_runs_install_once(installs):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: toolchain.find_toolchain(), range(2))
    assert first == second
    assert len(installs) == 1
    assert (first.prefix / "whole").exists()


def test_an_interrupted_install_is_done_again(installs):
    monitor = Monitor()
    threading.Thread(
        target=lambda: [*iter(lambda: bool(installs), True), monitor.cancelled.set()]
    ).start()
    with pytest.raises(Cancelled), monitored(monitor):
        toolchain.find_toolchain()
    prefix = toolchain.find_toolchain().prefix
    assert sorted(path.name for path in prefix.iterdir()) == ["installed", "whole"]


def test_without_a_network_the_message_says_what_to_do(empty_cache, monkeypatch):
    monkeypatch.setattr(toolchain, "CHANNEL", f"http://127.0.0.1:{free_port()}/conda-forge")
    with pytest.raises(SetupError, match=r"network.*adaptive-bayes setup.*set CMDSTAN"):
        toolchain.find_toolchain()


@pytest.mark.parametrize(("version", "is_used"), [((2, 38), True), ((2, 33), False)])
def test_an_existing_cmdstan_is_used_if_new_enough(installs, monkeypatch, version, is_used):
    monkeypatch.setattr(cmdstanpy, "cmdstan_path", lambda: "/their/cmdstan")
    monkeypatch.setattr(cmdstanpy, "cmdstan_version", lambda: version)
    assert (toolchain.find_toolchain().prefix is None) == is_used == (not installs)


def test_a_damaged_binary_is_rebuilt(installs, monkeypatch):
    builds = []

    def build(stan_file, _):
        builds.append(stan_file)
        shutil.copy(shutil.which("true"), stan_file.with_suffix(""))

    monkeypatch.setattr(programs, "_run_compiler", build)
    binary = programs.executable("borrowing")
    assert programs.executable("borrowing") == binary
    assert len(builds) == 1
    binary.write_bytes(binary.read_bytes()[:100])
    assert programs.executable("borrowing").stat().st_size > 100
    assert len(builds) == 2


def test_a_build_that_fills_the_disk_is_explained_and_then_done_again(installs, monkeypatch):
    def build(stan_file, _):
        shutil.copy(shutil.which("true"), stan_file.with_suffix(""))
        if failures:
            raise failures.pop()

    failures = [OSError(28, "No space left on device")] * 2
    monkeypatch.setattr(programs, "_run_compiler", build)
    for _ in range(2):
        with pytest.raises(SetupError, match=r"No space left.*Free some disk space"):
            programs.executable("borrowing")
    assert programs.executable("borrowing").with_suffix(".sha256").exists()


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ADAPTIVE_BAYES_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(SetupError, match="ADAPTIVE_BAYES_CACHE"):
        programs.executable("borrowing")


@pytest.mark.parametrize("name", ["my cache", "R&D", "O'Neil", "cache(2)"])
def test_a_cache_that_make_cannot_take_is_reached_by_another_path(tmp_path, monkeypatch, name):
    monkeypatch.setenv("ADAPTIVE_BAYES_CACHE", str(tmp_path / name))
    monkeypatch.setattr(cache.tempfile, "tempdir", str(tmp_path))
    folder = cache.cache_folder()
    assert name not in str(folder)
    assert folder.resolve() == tmp_path / name


@pytest.fixture
def windows(monkeypatch):
    def denied(*_, **__):
        raise OSError(22, "A required privilege is not held by the client")

    import rattler.shell  # noqa: F401

    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(Path, "symlink_to", denied)
    monkeypatch.setattr(os, "environ", dict(os.environ))


@pytest.mark.parametrize("user", ["Ann Lee", "Łucja"])
def test_windows_reaches_the_cache_by_its_short_name(windows, tmp_path, monkeypatch, user):
    monkeypatch.setenv("ADAPTIVE_BAYES_CACHE", str(tmp_path / user))
    monkeypatch.setattr(
        "cmdstanpy.utils.filesystem.windows_short_path", lambda path: path.replace(user, "USER~1")
    )
    assert cache.cache_folder() == tmp_path / "USER~1"


def test_a_windows_disk_without_short_names_is_explained(windows, tmp_path, monkeypatch):
    monkeypatch.setenv("ADAPTIVE_BAYES_CACHE", str(tmp_path / "Ann Lee"))
    monkeypatch.setattr("cmdstanpy.utils.filesystem.windows_short_path", str)
    with pytest.raises(SetupError, match=r"Set ADAPTIVE_BAYES_CACHE.*C:.adaptive-bayes"):
        cache.cache_folder()


def test_the_batch_file_is_utf_8_and_keeps_each_argument_whole(windows, tmp_path):
    ours = toolchain.Toolchain(tmp_path / "cmdstan", (2, 39), tmp_path)
    *_, script = ours.command([r"C:\Łucja\R&D\100%\python.exe", '{"O1": true}'], tmp_path)
    first, *_, last, _ = lines = Path(script).read_bytes().decode("utf-8").split("\r\n")
    assert "chcp 65001" in first and not {"\r", "\n"} & set("".join(lines))
    assert last == r'''"C:\Łucja\R&D\100%%\python.exe" "{""O1"": true}"'''


def test_windows_finds_tbb_when_it_samples(installs, windows, monkeypatch):
    def where(command, **_):
        raise RuntimeError(f"{command} found nothing")

    def build(stan_file, _):
        shutil.copy("/bin/true", stan_file.with_suffix(".exe"))

    monkeypatch.setattr("platform.system", lambda: "Windows")
    monkeypatch.setattr("cmdstanpy.utils.cmdstan.do_command", where)
    monkeypatch.setattr(programs, "_run_compiler", build)
    binary = programs.executable("borrowing")
    libraries = str(installs[0] / "Library" / "bin")
    # A later start compiles nothing, and needs the libraries all the same.
    os.environ["PATH"] = "/elsewhere"
    del os.environ["STAN_TBB"]
    assert programs.executable("borrowing") == programs.executable("borrowing") == binary
    assert os.environ["PATH"].split(os.pathsep) == [libraries, "/elsewhere"]
    assert stan._model(binary).exe_file == str(binary)


@pytest.mark.parametrize("own_cmdstan", [False, True])
def test_a_mac_without_apples_tools_is_told_before_any_download(installs, monkeypatch, own_cmdstan):
    def build(stan_file, _):
        shutil.copy("/bin/true", stan_file.with_suffix(""))

    xcrun = subprocess.CompletedProcess([], returncode=1)
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: xcrun)
    monkeypatch.setattr(programs, "_run_compiler", build)
    if own_cmdstan:
        monkeypatch.setattr(cmdstanpy, "cmdstan_path", lambda: "/their/cmdstan")
        monkeypatch.setattr(cmdstanpy, "cmdstan_version", lambda: (2, 38))
    with pytest.raises(SetupError, match="xcode-select --install"):
        programs.executable("borrowing")
    assert not installs
    xcrun.returncode = 0
    assert programs.executable("borrowing").exists()
