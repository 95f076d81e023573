"""What somebody else needs in order to get the same numbers."""

import platform
import shlex
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.engine.toolchain import find_toolchain
from adaptive_core.files.options import command_arguments
from adaptive_core.files.tables import Upload
from adaptive_core.release import package_versions
from adaptive_core.study.study import Study

_LINE_BREAK_AFTER = 48
_SWITCHES = ("quick", "refit")
_ALWAYS_SHOWN = ("method", "phi_mean", "phi_sd", "d")


def versions() -> dict[str, str]:
    return {
        **package_versions("cmdstanpy", "numpy", "scipy", "pandas", "scikit-learn", "arviz-stats"),
        "CmdStan": ".".join(map(str, find_toolchain().version)),
        "Python": platform.python_version(),
        "System": f"{platform.system()} {platform.machine()}",
    }


def report_command(study: Study, prior: Prior, options: Mapping[str, Any]) -> str:
    """`options` are the report's own, named as on the command line."""
    settings = {
        name: value
        for name, value in asdict(prior).items()
        if name in _ALWAYS_SHOWN or value != getattr(Prior, name)
    }
    own = {name: _as_typed(value) for name, value in options.items() if name not in _SWITCHES}
    given = {name: value for name, value in own.items() if value is not None}
    words = command_arguments({**study.options, **settings, **given, "out": "report.html"})
    lines = ["adaptive-bayes report" + "".join(f" --{n}" for n in _SWITCHES if options.get(n))]
    for word in map(shlex.quote, words):
        # Breaking only before an option keeps a printed command readable.
        if word.startswith("--") and len(lines[-1]) > _LINE_BREAK_AFTER:
            lines.append(" ")
        lines[-1] += f" {word}"
    return " \\\n".join(lines)


def _as_typed(value: Any) -> Any:
    """A table goes by its file's name, and never by its rows."""
    if isinstance(value, pd.DataFrame):
        return "validation.csv"
    return value.name if isinstance(value, Upload) else value
