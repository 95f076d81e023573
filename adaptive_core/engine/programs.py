"""Compile Stan programs once, into the user's cache."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import psutil

from adaptive_core import progress
from adaptive_core.engine.cache import cache_folder, locked
from adaptive_core.engine.cores import POLL_SECONDS, core
from adaptive_core.engine.scratch import keep_tidy
from adaptive_core.engine.toolchain import Toolchain, check_system_tools, find_toolchain
from adaptive_core.errors import SetupError
from adaptive_core.locations import STAN_FOLDER

# Range checks are dropped for the program alone: the make flag would rebuild CmdStan's main.
_OPTIONS = {
    "stanc_options": {"O1": True},
    "cpp_options": {"CXXFLAGS_PROGRAM": "-DSTAN_NO_RANGE_CHECKS"},
}
_COMPILING = "First run: compiling the Stan model (1 to 2 minutes)"
# cmdstanpy changes the working directory while it compiles, so it gets a process of its own.
_COMPILE = (
    "import cmdstanpy, json, sys; cmdstanpy.set_cmdstan_path(sys.argv[1]);"
    "cmdstanpy.compile_stan_file(sys.argv[2], **json.loads(sys.argv[3]))"
)


def executable(program: str | Path) -> Path:
    """The binary of `stan/<program>.stan`, or of the file at a path. A damaged one is rebuilt."""
    path = program if isinstance(program, Path) else STAN_FOLDER / f"{program}.stan"
    source = _with_includes(path)
    keep_tidy()
    try:
        toolchain = find_toolchain()
        toolchain.expose_libraries()
        identity = json.dumps([source, _OPTIONS, toolchain.version, str(toolchain.cmdstan)])
        key = hashlib.sha256(identity.encode()).hexdigest()[:16]
        folder = cache_folder() / "programs" / f"{path.stem}-{key}"
        binary = folder / (path.stem + (".exe" if sys.platform == "win32" else ""))
        if not _is_intact(binary):
            with progress.announce(_COMPILING), locked(folder.name):
                if not _is_intact(binary):
                    _build(source, binary, toolchain)
    except OSError as error:
        raise SetupError(
            f"The cache folder cannot be written ({error}). Free some disk space, or set "
            "ADAPTIVE_BAYES_CACHE to another folder."
        ) from error
    return binary


def _with_includes(path: Path) -> str:
    return re.sub(
        r"^\s*#include\s+(\S+)",
        lambda match: _with_includes(path.parent / match[1]),
        path.read_text(encoding="utf-8"),
        flags=re.MULTILINE,
    )


@lru_cache(maxsize=32)
def _checksum(binary: Path, changed: int) -> str:
    return hashlib.sha256(binary.read_bytes()).hexdigest()


def _is_intact(binary: Path) -> bool:
    recorded = binary.with_suffix(".sha256")
    return (
        recorded.exists()
        and os.access(binary, os.X_OK)
        and recorded.read_bytes() == _checksum(binary, binary.stat().st_ctime_ns).encode()
    )


def _build(source: str, binary: Path, toolchain: Toolchain) -> None:
    """The checksum is written last, so an interrupted build counts as none."""
    check_system_tools()
    shutil.rmtree(binary.parent, ignore_errors=True)
    binary.parent.mkdir(parents=True)
    binary.with_suffix(".stan").write_text(source, encoding="utf-8")
    _run_compiler(binary.with_suffix(".stan"), toolchain)
    binary.with_suffix(".sha256").write_text(_checksum(binary, binary.stat().st_ctime_ns))


def _run_compiler(stan_file: Path, toolchain: Toolchain) -> None:
    folder, log = stan_file.parent, stan_file.with_suffix(".log")
    arguments = [sys.executable, "-c", _COMPILE, str(toolchain.cmdstan), str(stan_file)]
    command = toolchain.command([*arguments, json.dumps(_OPTIONS)], folder)
    with core(), log.open("w") as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        started = time.monotonic()
        try:
            while process.poll() is None:
                progress.report()
                elapsed = (time.monotonic() - started) // 10 * 10
                with progress.announce(f"{_COMPILING}, {elapsed:.0f} s so far"):
                    time.sleep(POLL_SECONDS)
        except BaseException:
            for member in [process, *process.children(recursive=True)]:
                with suppress(psutil.Error):
                    member.kill()
            process.wait()
            raise
    if process.returncode:
        ours = toolchain.prefix
        repair = f"delete {ours} to have it installed again" if ours else "that its compiler works"
        raise SetupError(
            f"The Stan model did not compile with the CmdStan in {toolchain.cmdstan}. Check that "
            f"the disk has space, and {repair}. See {log}."
        )
