"""The loading options as the keywords of a function and as the arguments of a command."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from adaptive_core.files.choices import DEFAULTS, OPTIONS

F = TypeVar("F", bound=Callable[..., Any])


def takes_options(names: Iterable[str]) -> Callable[[F], F]:
    """Show `help` these options in place of `**choices`, in the signature and the docstring."""

    def describe(function: Any) -> Any:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        added, lines = [name for name in names if name not in signature.parameters], []
        for name in added:
            option, kind = OPTIONS[name], inspect.Parameter.KEYWORD_ONLY
            own.append(
                inspect.Parameter(name, kind, default=DEFAULTS[name], annotation=option.kind)
            )
            lines.append(f"{name}: {option.help}")
        function.__signature__ = signature.replace(parameters=own)
        text = inspect.getdoc(function) or ""
        function.__doc__ = text.replace("**choices: The fields of `Choices`.", "\n    ".join(lines))
        return function

    return describe


def flag(name: str) -> str:
    return f"--{(name in OPTIONS and OPTIONS[name].singular) or name}".replace("_", "-")


def command_arguments(options: Mapping[str, Any]) -> list[str]:
    """`Study.options`, or a command's own, as its arguments. They are not quoted for a shell."""
    arguments = []
    for name, value in options.items():
        if isinstance(value, bool):
            arguments.append(flag(name if value else f"no_{name}"))
            continue
        if name == "histories":
            arguments += [word for history in value for word in command_arguments(history)]
            continue
        if isinstance(value, Mapping):
            joint = OPTIONS[name].joints[0] if name in OPTIONS else "="
            value = [f"{old}{joint}{new}" for old, new in value.items()]
        for item in value if isinstance(value, list | tuple) else [value]:
            arguments += [flag(name), str(item)]
    return arguments
