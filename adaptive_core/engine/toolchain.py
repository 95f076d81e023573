"""Find CmdStan, or install conda-forge's with its own compiler."""

import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cmdstanpy

from adaptive_core import progress
from adaptive_core.engine.cache import cache_folder, locked
from adaptive_core.engine.cores import POLL_SECONDS
from adaptive_core.errors import SetupError

OLDEST_VERSION = (2, 37)
INSTALLED_VERSION = (2, 39)
CHANNEL = "conda-forge"


@dataclass(frozen=True)
class Toolchain:
    """`prefix` is the conda environment that holds the compiler, when we installed it."""

    cmdstan: Path
    version: tuple[int, ...]
    prefix: Path | None = None

    def command(self, arguments: list[str], folder: Path) -> list[str]:
        """`arguments` as a command that finds the compiler. It may write a script to `folder`."""
        if self.prefix is None:
            return arguments
        import shlex

        from rattler.shell import ActivationVariables, Shell, activate

        if sys.platform == "win32":
            shell, runner, line = Shell.cmd_exe, ["cmd", "/c"], subprocess.list2cmdline(arguments)
        else:
            shell, runner, line = Shell.bash, ["bash"], shlex.join(arguments)
        script = folder / "activated.bat"
        script.write_text(f"{activate(self.prefix, ActivationVariables(), shell).script}\n{line}\n")
        return [*runner, str(script)]


def find_toolchain() -> Toolchain:
    """The user's own CmdStan if it is new enough, else ours, installed on first use."""
    with suppress(ValueError, RuntimeError):
        path = Path(cmdstanpy.cmdstan_path())
        version = cmdstanpy.cmdstan_version()
        if version is not None and version >= OLDEST_VERSION:
            return Toolchain(path, tuple(version))
    prefix = cache_folder() / f"cmdstan-{_dotted(INSTALLED_VERSION)}"
    finished = prefix / "installed"
    if not finished.exists():
        with progress.announce("First run: installing CmdStan (210 MB)"), locked("install"):
            if not finished.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install_until_cancelled(prefix))
                finished.touch()
    binaries = prefix / "Library" / "bin" if os.name == "nt" else prefix / "bin"
    return Toolchain(binaries / "cmdstan", INSTALLED_VERSION, prefix)


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


async def _install(prefix: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    downloads = prefix / "downloads"
    records = await solve(
        [CHANNEL],
        [f"cmdstan={_dotted(INSTALLED_VERSION)}"],
        gateway=Gateway(cache_dir=downloads / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
    shutil.rmtree(downloads, ignore_errors=True)


async def _install_until_cancelled(prefix: Path) -> None:
    task = asyncio.create_task(_install(prefix))
    while not task.done():
        progress.report()
        await asyncio.wait([task], timeout=POLL_SECONDS)
    if error := task.exception():
        raise SetupError(
            f"CmdStan could not be installed from {CHANNEL} into {prefix}. Check the network "
            "connection and that the disk has 2 GB free, then run `adaptive-bayes setup`. Offline, "
            f"set CMDSTAN to a folder that holds CmdStan {_dotted(OLDEST_VERSION)} or newer. "
            f"The cause: {str(error).splitlines()[0]}"
        ) from error
