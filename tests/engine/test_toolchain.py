"""Installing and compiling, with the download and the compiler replaced by quick stand-ins."""

import asyncio
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import cmdstanpy
import pytest

from adaptive_core.engine import cache, programs, toolchain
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


def test_a_cache_with_a_space_is_reached_by_a_path_without_one(tmp_path, monkeypatch):
    monkeypatch.setenv("ADAPTIVE_BAYES_CACHE", str(tmp_path / "my cache"))
    monkeypatch.setattr(cache.tempfile, "tempdir", str(tmp_path))
    folder = cache.cache_folder()
    assert " " not in str(folder)
    assert folder.resolve() == tmp_path / "my cache"
