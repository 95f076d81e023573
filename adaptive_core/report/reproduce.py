"""What somebody else needs in order to get the same numbers."""

import platform
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from adaptive_core.borrowing.prior import Prior
from adaptive_core.data.names import number_text
from adaptive_core.data.study import Study
from adaptive_core.engine.toolchain import find_toolchain

_PACKAGES = (
    "adaptive-bayes",
    "cmdstanpy",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "arviz-stats",
)
# Keywords whose repeatable option has another name.
_OPTIONS = {
    "gap_codes": "gap-code",
    "references": "reference",
    "terms": "term",
    "units": "per",
    "subgroups": "subgroup",
}
_ALWAYS_SHOWN = ("method", "phi_mean", "phi_sd", "d")


def versions() -> dict[str, str]:
    return {
        **{name: version(name) for name in _PACKAGES},
        "CmdStan": ".".join(map(str, find_toolchain().version)),
        "Python": platform.python_version(),
        "System": f"{platform.system()} {platform.machine()}",
    }


def report_command(study: Study, prior: Prior, options: Mapping[str, Any]) -> str:
    """`options` are the keywords of `build_report`, with a file's name for `validation`."""
    settings = {
        name: value
        for name, value in asdict(prior).items()
        if name in _ALWAYS_SHOWN or value != getattr(Prior, name)
    }
    groups = [study.options, settings, {**options, "out": "report.html"}]
    lines = [" ".join(word for item in group.items() for word in _words(*item)) for group in groups]
    return " \\\n  ".join(["adaptive-bayes report", *filter(None, lines)])


def _words(keyword: str, value: Any) -> Iterator[str]:
    option = _OPTIONS.get(keyword, keyword.replace("_", "-"))
    if isinstance(value, bool):
        yield f"--{option}" if value else f"--no-{option}"
        return
    if isinstance(value, Mapping):
        joint = "->" if keyword == "match" else "="
        value = [f"{name}{joint}{other}" for name, other in value.items()]
    for item in value if isinstance(value, list | tuple) else [value]:
        if item is not None:
            yield f"--{option} {shlex.quote(_exact(item))}"


def _exact(value: object) -> str:
    if isinstance(value, float):
        return number_text(value) if float(number_text(value)) == value else repr(value)
    return str(value)
