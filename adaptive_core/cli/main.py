"""The `adaptive-bayes` command. Alone, it opens the dashboard."""

import importlib
import io
import os
import signal
import sys
from typing import Annotated

import typer

from adaptive_core.locations import APP_FOLDER

COMMANDS = (
    "setup",
    "fit",
    "predict",
    "sensitivity",
    "validate",
    "report",
    "simulate",
    "select",
    "bayes_factor",
    "shrink",
    "latent",
)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for name in COMMANDS:
    module = importlib.import_module(f"adaptive_core.cli.{name}")
    app.command(name.replace("_", "-"))(module.command)


@app.callback(invoke_without_command=True)
def dashboard(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The dashboard's port (8501 if free).")
    ] = None,
) -> None:
    """Update a clinical risk model with new data. With no command, open the dashboard."""
    if context.invoked_subcommand is None:
        from adaptive_core.ui.server import serve

        serve(APP_FOLDER / "app.py", port)


def main() -> None:
    # Leave by an exception, so that samplers are stopped and temporary files deleted.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        # A closed terminal counts as SIGTERM, for which the dashboard has a handler of its own.
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Output redirected on Windows is in a code page that lacks Greek letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Chains and workers fill the cores already; BLAS threads beside them would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    app()
