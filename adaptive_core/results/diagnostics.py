"""Whether a sampler's draws can be trusted."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from adaptive_core.numerics import convergence
from adaptive_core.numerics.types import Array

MAX_RHAT = 1.01
MIN_ESS = 400
_FEWEST_DRAWS = 4
_CELLS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Diagnostics:
    """`seconds` covers the whole call, and `attempts` counts the first run and its retries."""

    divergences: int
    max_rhat: float
    min_ess_bulk: float
    seconds: float = 0.0
    attempts: int = 1

    def mixing_faults(self, max_rhat: float = MAX_RHAT, min_ess: float = MIN_ESS) -> list[str]:
        checks = [
            (self.max_rhat <= max_rhat, f"R-hat {self.max_rhat:.3f}, over {max_rhat}"),
            (self.min_ess_bulk >= min_ess, f"bulk ESS {self.min_ess_bulk:.0f}, under {min_ess}"),
        ]
        return [fault for passed, fault in checks if not passed]

    @property
    def faults(self) -> list[str]:
        diverged = [f"{self.divergences} divergent transitions"] if self.divergences else []
        return diverged + self.mixing_faults()

    @property
    def ok(self) -> bool:
        return not self.faults

    @property
    def problem(self) -> str | None:
        """What to tell the user wherever the fit is shown, or None."""
        if self.ok:
            return None
        retried = ", even after retries" if self.attempts > 1 else ""
        return (
            f"This fit failed its checks{retried} ({'; '.join(self.faults)}). "
            "Do not rely on its numbers."
        )

    @property
    def verdict(self) -> str:
        return self.problem or (
            f"Checks passed: R-hat at most {self.max_rhat:.3f}, "
            f"at least {self.min_ess_bulk:,.0f} effective draws."
        )

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "ok": self.ok}

    @staticmethod
    def worst(parts: Sequence["Diagnostics"]) -> "Diagnostics":
        return Diagnostics(
            sum(part.divergences for part in parts),
            max(part.max_rhat for part in parts),
            min(part.min_ess_bulk for part in parts),
            sum(part.seconds for part in parts),
            max(part.attempts for part in parts),
        )


def _by_quantity(draws: Array, statistic: Callable[[Array], Array], constant: float) -> Array:
    """`statistic` of each quantity that varies. It is NaN if a draw is, or if they are too few."""
    spread = np.ptp(draws, axis=(0, 1))
    result = np.where(spread == 0, constant, np.nan)
    if len(draws) == 1:
        # The halves of a lone chain stand in for two.
        draws = np.stack(np.split(draws[0, : draws.shape[1] // 2 * 2], 2))
    if draws.shape[1] >= _FEWEST_DRAWS:
        varying = np.flatnonzero(spread > 0)
        step = max(1, _CELLS_AT_ONCE // (len(draws) * draws.shape[1]))
        for start in range(0, len(varying), step):
            some = varying[start : start + step]
            chains = np.ascontiguousarray(np.moveaxis(draws[..., some], -1, 0), dtype=float)
            with np.errstate(invalid="ignore", divide="ignore"):
                result[some] = statistic(chains)
    return result


def ess_bulk(draws: Array) -> Array:
    """The bulk effective sample size of each quantity in (chains, draws, quantities)."""
    total = float(draws.shape[0] * draws.shape[1])
    return _by_quantity(draws, convergence.ess_bulk, total)


def rhat(draws: Array) -> Array:
    """The rank-normalized, split and folded R-hat of each quantity."""
    return _by_quantity(draws, convergence.rhat, 1.0)


def mcse_mean(draws: Array) -> Array:
    return _by_quantity(draws, convergence.mcse_mean, 0.0)


def diagnose(draws: Array, *, divergences: int = 0, seconds: float = 0.0) -> Diagnostics:
    return Diagnostics(divergences, float(rhat(draws).max()), float(ess_bulk(draws).min()), seconds)
