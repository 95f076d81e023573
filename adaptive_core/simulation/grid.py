"""Which cells of the borrowing study to run, and the command that asks for them."""

import shlex
from collections.abc import Iterable
from dataclasses import MISSING, asdict, dataclass, fields
from numbers import Number
from pathlib import Path
from typing import Any

from adaptive_core.borrowing.priors.kinds import KINDS
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, Prior
from adaptive_core.borrowing.sampler.tuning import PROGRAM
from adaptive_core.engine.programs import executable
from adaptive_core.errors import InputError, check_whole
from adaptive_core.files.names import require
from adaptive_core.simulation.experiment import Experiment
from adaptive_core.simulation.number_lists import listed, parse_counts
from adaptive_core.simulation.replicate import (
    BORROWING_PRIORS,
    methods_of,
    run_replicate,
)
from adaptive_core.simulation.scenarios import (
    NAMED_SCENARIOS,
    PAPER_N_CURR,
    PAPER_N_HIST,
    PAPER_SCENARIOS,
    Scenario,
)

KIND = "borrowing"
FEWEST_ROWS, MOST_ROWS, MOST_SIZES = 10, 100_000, 8


def compile_model() -> None:
    executable(PROGRAM)


@dataclass(frozen=True)
class Grid:
    """Held in a fixed order, so that the same cells always name the same run."""

    scenarios: tuple[Scenario, ...]
    n_hist: tuple[int, ...]
    n_curr: tuple[int, ...]
    seed: int
    projection: str
    methods: tuple[str, ...]

    @staticmethod
    def of(
        scenarios: Iterable[str | Scenario] | str | Scenario = tuple(PAPER_SCENARIOS),
        n_hist: Iterable[int] | int = PAPER_N_HIST,
        n_curr: Iterable[int] | int = PAPER_N_CURR,
        seed: int = DEFAULT_SEED,
        projection: str = "linear",
        methods: Iterable[str] | str = BORROWING_PRIORS,
    ) -> "Grid":
        return Grid(
            _scenarios(scenarios),
            checked_sizes("n_hist", n_hist),
            checked_sizes("n_curr", n_curr),
            check_whole("seed", seed, 0),
            Prior(projection=projection).projection,
            _methods(methods),
        )

    @staticmethod
    def of_experiment(experiment: Experiment) -> "Grid":
        settings = experiment.settings
        scenarios = [Scenario(**scenario) for scenario in settings["scenarios"].values()]
        sizes = settings["n_hist"], settings["n_curr"]
        return Grid.of(
            scenarios, *sizes, experiment.seed, settings["projection"], methods_of(settings)
        )

    def experiment(self) -> Experiment:
        settings = {
            "scenarios": {scenario.name: asdict(scenario) for scenario in self.scenarios},
            "n_hist": self.n_hist,
            "n_curr": self.n_curr,
            "projection": self.projection,
        }
        if self.methods != methods_of(settings):
            settings["methods"] = self.methods
        cells = tuple({"scenario": scenario.name} for scenario in self.scenarios)
        return Experiment(KIND, run_replicate, cells, self.seed, settings, compile_model)

    def command(self, out: str | Path, replicates: int) -> str:
        """Empty if there are several scenarios of the user's own, which only Python can ask for."""
        own = [s for s in self.scenarios if s != NAMED_SCENARIOS.get(s.name)]
        if len(own) > 1:
            return ""
        named = tuple(s.name for s in self.scenarios if s not in own)
        options: dict[str, tuple[Any, Any]] = {
            "scenarios": (named, () if own else tuple(PAPER_SCENARIOS)),
            **{
                field.name: (getattr(scenario, field.name), field.default)
                for scenario in own
                for field in fields(scenario)
            },
            "n_hist": (self.n_hist, PAPER_N_HIST),
            "n_curr": (self.n_curr, PAPER_N_CURR),
            "projection": (self.projection, "linear"),
            "methods": (self.methods, BORROWING_PRIORS),
            "replicates": (replicates, MISSING),
            "seed": (self.seed, MISSING),
        }
        words = ["adaptive-bayes", "simulate", "--out", str(out)]
        for name, (value, default) in options.items():
            if value == default or (name == "drift" and not any(value)):
                continue
            flag = name.replace("_", "-")
            words += [f"--no-{flag}"] if value is False else [f"--{flag}", listed(value)]
        return shlex.join(words)


def parse_sizes(name: str, text: str, *, tight: bool = False) -> tuple[int, ...]:
    numbers = parse_counts(name, text, tight=tight)
    return checked_sizes(name, [int(n) if n.is_integer() else n for n in numbers])


def checked_sizes(name: str, sizes: Any) -> tuple[int, ...]:
    given = [sizes] if isinstance(sizes, Number | str) else sizes
    unique = sorted({check_whole(name, size, FEWEST_ROWS, MOST_ROWS) for size in given})
    if not 0 < len(unique) <= MOST_SIZES:
        raise InputError(f"{name} takes from 1 to {MOST_SIZES} sizes, not {len(unique)}.")
    return tuple(unique)


def _methods(given: Iterable[str] | str) -> tuple[str, ...]:
    """The horseshoe is always run, since the others are measured against it."""
    names = [given] if isinstance(given, str) else given
    chosen = {require(str(name), KINDS, "The study", "method") for name in names}
    if not chosen & set(BORROWING_PRIORS):
        raise InputError(f"Choose at least one of the methods {', '.join(BORROWING_PRIORS)}.")
    return tuple(method for method in BORROWING_PRIORS if method in chosen)


def _scenarios(given: Any) -> tuple[Scenario, ...]:
    chosen: dict[str, Scenario] = {}
    for entry in [given] if isinstance(given, str | Scenario) else given:
        if not isinstance(entry, Scenario):
            entry = NAMED_SCENARIOS[require(str(entry), NAMED_SCENARIOS, "The study", "scenario")]
        if (PAPER_SCENARIOS | chosen).get(entry.name, entry) != entry:
            raise InputError(f"Another scenario is named {entry.name!r}. Choose a new name.")
        chosen[entry.name] = entry
    if not chosen:
        raise InputError("Choose at least one scenario.")
    order = [*PAPER_SCENARIOS, *sorted(set(chosen) - set(PAPER_SCENARIOS))]
    return tuple(chosen[name] for name in order if name in chosen)
