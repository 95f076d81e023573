"""What the runner needs to know of a simulation study."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Row = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """One replicate of one cell. It holds generating parameters only, never rows of data."""

    cell: Mapping[str, Any]
    settings: Mapping[str, Any]
    seed: int
    replicate: int

    def rng(self, *purpose: Any) -> np.random.Generator:
        """A generator that depends on the seed, the replicate and `purpose` (plain data) alone."""
        text = json.dumps([self.seed, self.replicate, *purpose], sort_keys=True)
        return np.random.default_rng(int.from_bytes(hashlib.sha256(text.encode()).digest()))


@dataclass(frozen=True)
class Experiment:
    """`cells` are flat dicts, whose entries become columns of the results.

    `settings` is plain data that every task gets. `replicate` and `prepare` are module-level
    functions; `prepare` runs once before local workers start, to compile what they need.
    `title` is for people to know the run by, and decides nothing.
    """

    kind: str
    replicate: Callable[[Task], list[Row]]
    cells: tuple[Mapping[str, Any], ...]
    seed: int
    settings: Mapping[str, Any] = field(default_factory=dict)
    prepare: Callable[[], object] | None = None
    title: str = ""

    def task(self, cell: int, replicate: int) -> Task:
        return Task(self.cells[cell], self.settings, self.seed, replicate)

    def description(self) -> dict[str, Any]:
        """Everything that decides the results, as it reads back from JSON."""
        parts = {name: getattr(self, name) for name in ("kind", "seed", "cells", "settings")}
        return dict(json.loads(json.dumps(parts)))
