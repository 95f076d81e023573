"""The histories of a command line in their order, each with the options that follow it."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from adaptive_core.files.choices import OF_ONE_HISTORY, OPTIONS

_FILES = ("historical", "historical_model")


def histories_in_order(
    context: Any, values: Mapping[str, list[str]], order: Sequence[Any]
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The histories, and the options that come before them all and so are for every one.

    `values` has each option's texts, and `order` an option for each time that it was typed.
    """
    left = {name: list(values.get(name, ())) for name in (*_FILES, *OF_ONE_HISTORY)}
    shared: dict[str, Any] = dict.fromkeys(OF_ONE_HISTORY)
    histories: list[dict[str, Any]] = []
    value: Any
    for option in (option for option in order if option.name in left):
        name, value = option.name, left[option.name].pop(0)
        if name in _FILES:
            histories.append({name: value})
            continue
        try:
            value = get_args(OPTIONS[name].kind)[0](value)
        except ValueError:
            context.fail(f"{option.opts[0]} takes a number, not '{value}'.")
        owner = histories[-1] if histories else shared
        if owner.get(name) not in (None, value):
            context.fail(f"{option.opts[0]} is given twice, and takes one value for each history.")
        owner[name] = value
    return histories, shared
