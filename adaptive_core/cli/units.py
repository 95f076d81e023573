"""Options whose text holds numbers: the step of an effect, and comma lists."""

from typing import Annotated

import typer

from adaptive_core.errors import InputError
from adaptive_core.files.names import key, quote

PerOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COL=STEP", help="An effect's step: 'age=10 years'. Repeatable."),
]


def numbers_from(text: str | None, option: str) -> list[float] | None:
    try:
        return None if text is None else [float(item) for item in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes numbers separated by commas, not {text!r}.") from None


def units_from(per: list[str] | None) -> dict[str, str]:
    units: dict[str, str] = {}
    for item in per or ():
        name, _, step = item.rpartition("=")
        if key(name or step) in map(key, units):
            raise InputError(f"--per gives {quote(name or step)} twice. Keep one.")
        units[name or step] = step
    return units
