"""Let a command take a dataclass of options as one parameter, with defaults from --analysis."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, get_args

import typer

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.cli.output import reporting, tell

FILES = ("current", "outcome", "historical", "historical_model")
# Under this key, the context has the values for a command line with several histories.
SEVERAL = "several histories"
_SAVED_SETTINGS = {*(Prior.__dataclass_fields__), "seed", "chains", "draws", "prior_only"}


def _saved_settings(path: Path, unset: Mapping[str, Any]) -> dict[str, Any]:
    """The saved prior and seed, for the options left `unset`, which map to their annotations."""
    from adaptive_core.results.analysis import load_analysis

    with reporting():
        analysis = load_analysis(path)
    tell([analysis.version_note])
    # An option that takes a comma list gets the saved number as a list of one.
    return {
        name: str(value) if get_args(unset[name])[0] == str | None else value
        for name, value in analysis.settings.items()
        if name in _SAVED_SETTINGS.intersection(unset) and value is not None
    }


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter of `command` in its place."""
    own = inspect.signature(command).parameters
    bundles: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in own.items()
        if is_dataclass(parameter.annotation)
    }
    fields = {name: inspect.signature(bundle).parameters for name, bundle in bundles.items()}
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (fields[name].values() if name in bundles else [own[name]])
        if parameter.name != "histories"
    ]
    parameters.append(
        inspect.Parameter("typer_context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    )
    # In the help, what is required and the files come first.
    parameters.sort(key=lambda p: (p.default is not p.empty, p.name not in FILES))

    @functools.wraps(command)
    def expanded(typer_context: typer.Context, **values: Any) -> None:
        if values.get("analysis") is not None:
            unset = {
                name: expanded.__annotations__[name]
                for name in values
                if getattr(typer_context.get_parameter_source(name), "name", "") == "DEFAULT"
            }
            values |= _saved_settings(values["analysis"], unset)
        if several := typer_context.meta.get(SEVERAL):
            values |= several | {"historical": None, "historical_model": None}
        for name, bundle in bundles.items():
            given = [option for option in fields[name] if option in values]
            values[name] = bundle(**{option: values.pop(option) for option in given})
        command(**values)

    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
