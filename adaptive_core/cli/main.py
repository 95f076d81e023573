"""The `adaptive-bayes` command. Alone, it opens the dashboard."""

import importlib
import io
import os
import signal
import sys
from copy import copy
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from adaptive_core.cli.bundles import SEVERAL
from adaptive_core.cli.history_order import histories_in_order
from adaptive_core.locations import APP_FOLDER

COMMANDS = (
    "setup",
    "fit",
    "predict",
    "export",
    "sensitivity",
    "validate",
    "report",
    "simulate",
    "select",
    "bayes_factor",
    "shrink",
    "latent",
)


class _OneValueEach(TyperCommand):
    """Refuses an option that takes one value and is given two, of which Click keeps the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        single = [p for p in self.params if p.param_type_name == "option" and not p.multiple]
        collecting = copy(self)
        collecting.params = [copy(option) for option in self.params]
        for option in collecting.params:
            option.multiple = option.param_type_name == "option"
        given, _, order = collecting.make_parser(ctx).parse_args(list(args))
        if sum(len(given.get(name, ())) for name in ("historical", "historical_model")) > 1:
            histories, shared = histories_in_order(ctx, given, order)
            ctx.meta[SEVERAL] = shared | {"histories": histories}
            single = [option for option in single if option.name not in shared]
        for option in single:
            if len(set(given.get(option.name or "", ()))) > 1:
                ctx.fail(f"{option.opts[0]} is given twice, and takes one value.")
        return super().parse_args(ctx, args)


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for name in COMMANDS:
    module = importlib.import_module(f"adaptive_core.cli.{name}")
    app.command(name.replace("_", "-"), cls=_OneValueEach)(module.command)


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
