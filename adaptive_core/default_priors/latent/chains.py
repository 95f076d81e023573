"""Run chains side by side, and lengthen them until they pass their checks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from adaptive_core import progress
from adaptive_core.engine.cores import core, parallel_map
from adaptive_core.errors import InputError
from adaptive_core.inference.diagnostics import Diagnostics, diagnose
from adaptive_core.inference.driver import Standard, sample_until_passed
from adaptive_core.numerics.types import Array

MIN_DRAWS, MAX_DRAWS, MAX_CHAINS = 30, 50_000, 16
_MAX_STORED_NUMBERS = 10**8
# Joined runs are thinned to this many numbers, or to the size of one run if that is more.
_JOINED_NUMBERS = 25 * 10**6
_HOPELESS_RHAT = 1.1


class Step(NamedTuple):
    state: Array
    diverged: bool = False


@dataclass(frozen=True)
class Schedule:
    """Each chain drops `warmup` steps and keeps `draws`; up to `attempts` such runs are joined."""

    chains: int
    warmup: int
    draws: int
    attempts: int = 4

    def overridden(self, chains: int, draws: int | None) -> "Schedule":
        """The user's choice. A stated number of draws is final."""
        if not 1 <= chains <= MAX_CHAINS:
            raise InputError(f"The number of chains must be 1 to {MAX_CHAINS}, not {chains}.")
        if draws is None:
            return replace(self, chains=chains)
        if not MIN_DRAWS <= draws <= MAX_DRAWS:
            raise InputError(f"Draws must be {MIN_DRAWS} to {MAX_DRAWS:,} a chain, not {draws}.")
        return replace(self, chains=chains, draws=draws, attempts=1)

    def advice(self, diagnostics: Diagnostics, simpler: str) -> tuple[str, ...]:
        """What to try if the checks failed. `simpler` names a model that is easier to sample."""
        if diagnostics.ok:
            return ()
        if self.attempts == 1:
            return (
                f"To pass the checks, ask for more than {self.draws:,} draws a chain (--draws). "
                "If you give no number, the chains run on by themselves.",
            )
        longer = f"from the command or Python, {2 * self.attempts * self.draws:,} draws a chain"
        return (
            f"To pass the checks, try {simpler}; another seed (--seed); or, {longer} (--draws).",
        )


def run_chains(
    make_chain: Callable[[int, np.random.Generator], Iterator[Step]],
    identified: Callable[[Array], Array],
    schedule: Schedule,
    seed: int,
) -> tuple[Array, Diagnostics]:
    """States (chains, draws, size), and the checks of the quantities `identified` from them.

    `make_chain(warmup, rng)` starts an endless chain. The checks see every draw, even where the
    states are thinned.
    """
    if seed < 0:
        raise InputError(f"The seed must not be negative, but it is {seed}.")
    generators = np.random.default_rng(seed).spawn(schedule.chains)
    chains = [make_chain(schedule.warmup, rng) for rng in generators]
    divergences: list[int] = []

    def advance(chain: Iterator[Step], dropped: int) -> Array:
        total, states = dropped + schedule.draws, []
        with core():
            for index in range(total):
                step = next(chain)
                progress.report(index / total)
                if index == 0:
                    _refuse_if_too_large(len(step.state), schedule)
                if index >= dropped:
                    states.append(step.state.astype(np.float32))
                    divergences.append(step.diverged)
        return np.array(states)

    def joined_runs() -> Iterator[tuple[list[Array], Diagnostics]]:
        kept: list[Array] = []
        checked, stride = [], 1
        while True:
            dropped = 0 if kept else schedule.warmup
            run = np.array(parallel_map(partial(advance, dropped=dropped), chains))
            checked.append(identified(run))
            kept.append(np.ascontiguousarray(run[:, ::stride]))
            if sum(part.size for part in kept) > max(_JOINED_NUMBERS, run.size):
                kept, stride = [part[:, ::2].copy() for part in kept], 2 * stride
            yield kept, diagnose(np.concatenate(checked, axis=1), divergences=sum(divergences))

    standard = Standard(attempts=schedule.attempts)
    parts, checks = sample_until_passed(joined_runs(), standard, "Sampling", _is_hopeless)
    return np.concatenate(parts, axis=1), checks


def _is_hopeless(failed: Diagnostics) -> bool:
    return failed.divergences > 0 or (failed.attempts > 1 and failed.max_rhat > _HOPELESS_RHAT)


def _refuse_if_too_large(size: int, schedule: Schedule) -> None:
    if schedule.chains * schedule.draws * size > _MAX_STORED_NUMBERS:
        raise InputError(
            f"{schedule.chains} chains of {schedule.draws:,} draws of {size:,} parameters would "
            f"not fit in memory. Ask for at most {_MAX_STORED_NUMBERS // size:,} draws in all."
        )


def thinned(states: Array, most: int) -> Array:
    """At most `most` evenly spaced states from all chains, as (states, size)."""
    flat = states.reshape(-1, *states.shape[2:])
    return flat[np.linspace(0, len(flat) - 1, min(most, len(flat))).astype(int)].astype(float)
