"""The one loop that samples until the checks pass.

A sampler is an endless iterator of runs, each with its checks. It is asked for another only after a
run has failed, and knows best how to make that one longer or safer. Each imputation is judged on
its own, and `Diagnostics.worst` pools them, so a fit passes only if all of them do.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from adaptive_core import progress
from adaptive_core.inference.arviz import start_import
from adaptive_core.inference.diagnostics import MAX_RHAT, MIN_ESS, Diagnostics, diagnose
from adaptive_core.numerics.types import Array

Run = TypeVar("Run")

# The first run's share of the progress bar. Each later one fills half of what is left.
_FIRST_SHARE = 0.7


@dataclass(frozen=True)
class Standard:
    """What a run must reach, besides having no divergences, and how hard to try for it.

    The intervals' ends matter only in a fit that is read. It may be one of several `imputations`.
    """

    max_rhat: float = MAX_RHAT
    min_ess: float = MIN_ESS
    attempts: int = 4
    largest_thinning: int = 32
    checks_ends: bool = False
    imputations: int = 1

    def end_error(self, parameters: Array, errors: Array) -> float:
        """The largest of the ends' `errors` in posterior SDs, once the imputations are pooled."""
        spread = parameters.std(axis=(0, 1))[:, None] * np.sqrt(self.imputations)
        return float(np.max(errors / spread))

    def is_mixed(self, checks: Diagnostics) -> bool:
        return not checks.mixing_faults(self.max_rhat, self.min_ess)

    def is_sound(self, checks: Diagnostics) -> bool:
        return not checks.run_faults(self.max_rhat, self.min_ess)

    def is_met(self, checks: Diagnostics) -> bool:
        return self.is_sound(checks) and checks.has_precise_ends


def sample_until_passed(
    runs: Iterator[tuple[Run, Diagnostics]],
    standard: Standard,
    label: str | None = None,
    is_hopeless: Callable[[Diagnostics], bool] = lambda checks: False,
) -> tuple[Run, Diagnostics]:
    """The first run that meets `standard`, or else the last that was worth making."""
    start_import()
    start, end = 0.0, _FIRST_SHARE if standard.attempts > 1 else 1.0
    again = f"{label or 'Sampling'} again, to pass the checks"
    for attempt in range(standard.attempts):
        with progress.span(start, end, again if attempt else label):
            run, checks = next(runs)
        checks = replace(checks, attempts=attempt + 1)
        if standard.is_met(checks) or is_hopeless(checks):
            break
        start, end = end, (end + 1) / 2
    return run, checks


def doubling(
    draw: Callable[[int], Array], check: Callable[[Array], Diagnostics] = diagnose
) -> Iterator[tuple[Array, Diagnostics]]:
    """Runs whose chains double in length, and are thinned to stay the same size.

    `draw(thin)` runs them on, and gives (chains, draws, quantities).
    """
    draws, thin = draw(1), 1
    while True:
        yield draws, check(draws)
        draws, thin = np.concatenate([draws, draw(thin)], axis=1)[:, 1::2], 2 * thin
