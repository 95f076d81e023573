"""What commands share: results on stdout; progress, warnings and errors on stderr."""

import json
import math
import os
import re
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adaptive_core.errors import AdaptiveBayesError, InputError
from adaptive_core.progress import Monitor, monitored

if TYPE_CHECKING:
    import pandas as pd


class Format(StrEnum):
    table = "table"
    json = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="A table to read, or JSON.")]
SeedOption = Annotated[
    int, typer.Option("--seed", min=0, help="The same seed gives the same numbers.")
]

_QUIET_SECONDS = 1.0
_LOG_LINE_SECONDS = 10.0


def _printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def warn(text: str) -> None:
    print(_printable(text), file=sys.stderr, flush=True)


def tell(notes: Sequence[str | None], *warnings: str | None) -> None:
    """Print the notes and warnings that there are. A note that is also a warning comes once."""
    for text in filter(None, [*notes, *(text for text in warnings if text not in notes)]):
        warn(f"{'Warning' if text in warnings else 'Note'}: {text}")


@contextmanager
def reporting() -> Iterator[None]:
    """Show the progress of the work inside, and turn an expected failure into one message."""
    monitor, done = Monitor(), threading.Event()
    show = _draw_bar if sys.stderr.isatty() else _log_lines
    display = threading.Thread(target=show, args=(monitor, done), daemon=True)
    display.start()
    try:
        try:
            with monitored(monitor):
                yield
        finally:
            done.set()
            display.join()
    except (AdaptiveBayesError, OSError) as error:
        warn(f"Error: {error}")
        raise typer.Exit(2 if isinstance(error, InputError | OSError) else 1) from None
    except MemoryError:
        warn("Error: There is not enough memory. Use fewer rows, terms or draws.")
        raise typer.Exit(1) from None


def _draw_bar(monitor: Monitor, done: threading.Event) -> None:
    if done.wait(_QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        while not done.wait(0.1):
            label = escape(_printable(monitor.label or "Working"))
            bar.update(task, completed=monitor.fraction, description=label)


def _log_lines(monitor: Monitor, done: threading.Event) -> None:
    shown, shown_at = "", time.monotonic()
    while not done.wait(_QUIET_SECONDS):
        if monitor.label != shown or time.monotonic() - shown_at > _LOG_LINE_SECONDS:
            shown, shown_at = monitor.label, time.monotonic()
            warn(f"{shown or 'Working'} ({monitor.fraction:.0%})")


def _jsonable(value: Any) -> Any:
    """Plain JSON values. JSON has no NaN or infinity, so those become null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _number(value: float) -> str:
    return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"


def emit(
    output_format: Format, payload: Mapping[str, Any], tables: Mapping[str, "pd.DataFrame | str"]
) -> None:
    """Print `payload` as JSON, or else the titled tables and paragraphs."""
    if output_format is Format.json:
        _print(json.dumps(_jsonable(payload), indent=2))
        return
    blocks = [
        f"{title}\n{body if isinstance(body, str) else body.to_string(float_format=_number)}"
        for title, body in tables.items()
        if len(body)
    ]
    _print(_printable("\n\n".join(blocks)))


def _print(results: str) -> None:
    try:
        print(results, flush=True)
    except BrokenPipeError:
        raise  # Typer ends quietly, as a reader such as `head` expects.
    except OSError as error:
        # Or Python would try the write again on exit, and complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        warn(f"Error: Cannot write the results: {error.strerror}.")
        raise typer.Exit(2) from None
