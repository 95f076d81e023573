"""How a study was loaded, as keywords and as the arguments of a command."""

from collections.abc import Mapping
from typing import Any

from adaptive_core.files.choices import Choices

_SINGULAR = {
    "terms": "term",
    "references": "reference",
    "gap_codes": "gap_code",
    "answers": "answer",
}


def load_options(choices: Choices, **files: str | None) -> dict[str, Any]:
    """The keywords of `load_study` that differ from their defaults, with files by name."""
    defaults = vars(Choices(outcome=""))
    changed = {name: value for name, value in vars(choices).items() if value != defaults[name]}
    return {name: value for name, value in files.items() if value is not None} | changed


def command_arguments(options: Mapping[str, Any]) -> list[str]:
    """`Study.options` as command-line arguments, not yet quoted for a shell."""
    arguments = []
    for name, value in options.items():
        flag = f"--{_SINGULAR.get(name, name)}".replace("_", "-")
        if name == "standardize":
            arguments.append("--no-standardize")
            continue
        if isinstance(value, Mapping):
            joint = "->" if name == "match" else "="
            value = [f"{old}{joint}{new}" for old, new in value.items()]
        for item in value if isinstance(value, list | tuple) else [value]:
            arguments += [flag, str(item)]
    return arguments
