"""Find CmdStan, or install conda-forge's with its own compiler."""

import asyncio
import os
import shlex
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
        from rattler.shell import ActivationVariables, Shell, activate

        if sys.platform == "win32":
            shell, runner, newline = Shell.cmd_exe, ["cmd", "/d", "/c"], "\r\n"
            line = " ".join(map(_batch_quoted, arguments))
        else:
            shell, runner, newline, line = Shell.bash, ["bash"], "\n", shlex.join(arguments)
        # For cmd, the activation starts by choosing UTF-8.
        lines = [*activate(self.prefix, ActivationVariables(), shell).script.splitlines(), line, ""]
        script = folder / "activated.bat"
        script.write_bytes(newline.join(lines).encode("utf-8", "surrogateescape"))
        return [*runner, str(script)]

    def expose_libraries(self) -> None:
        """Windows looks for a compiled model's libraries, such as tbb.dll, on the PATH."""
        if self.prefix is None or sys.platform != "win32":
            return
        libraries = str(self.cmdstan.parent)
        # Without it, cmdstanpy looks for TBB in a CmdStan of the user's own.
        os.environ["STAN_TBB"] = libraries
        path = [libraries, *os.environ.get("PATH", "").split(os.pathsep)]
        os.environ["PATH"] = os.pathsep.join(dict.fromkeys(path))


def _batch_quoted(argument: str) -> str:
    """Quoted whether or not it has a space, since cmd acts on signs such as & outside quotes."""
    return '"' + argument.replace("%", "%%").replace('"', '""') + '"'


def check_system_tools() -> None:
    """Any compiler on a Mac needs Apple's headers, which only Apple may supply."""
    if sys.platform != "darwin":
        return
    # This asks for the headers themselves: an upgrade of macOS can leave their folder empty.
    found = subprocess.run(["/usr/bin/xcrun", "--show-sdk-path"], capture_output=True)
    if found.returncode:
        raise SetupError(
            "The Stan model is compiled with Apple's command-line tools, which this Mac lacks. "
            "Run `xcode-select --install` in Terminal, and try again when that has finished."
        )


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
        check_system_tools()
        with progress.announce("First run: installing CmdStan (210 MB)"), locked("install"):
            if not finished.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install_until_cancelled(prefix))
                finished.touch()
    binaries = prefix / "Library" / "bin" if sys.platform == "win32" else prefix / "bin"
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
