"""The option that sets the step of an effect."""

from typing import Annotated

import typer

from adaptive_core.errors import InputError
from adaptive_core.files.names import key, quote

PerOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COL=STEP", help="An effect's step: 'age=10 years'. Repeatable."),
]


def units_from(per: list[str] | None) -> dict[str, str]:
    units: dict[str, str] = {}
    for item in per or ():
        name, _, step = item.rpartition("=")
        if key(name or step) in map(key, units):
            raise InputError(f"--per gives {quote(name or step)} twice. Keep one.")
        units[name or step] = step
    return units
