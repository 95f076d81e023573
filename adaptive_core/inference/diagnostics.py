"""Whether a sampler's draws can be trusted."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from adaptive_core import progress
from adaptive_core.inference.arviz import array_stats
from adaptive_core.numerics.types import Array

MAX_RHAT = 1.01
MIN_ESS = 400
# The ends of the intervals that are shown, and their largest Monte Carlo error in posterior SDs.
ENDS = (0.05, 0.95)
MAX_END_ERROR = 0.15
_FEWEST_DRAWS = 4
_CELLS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Diagnostics:
    """`seconds` covers the whole call, and `attempts` counts the first run and its retries.

    `max_end_error` is the largest Monte Carlo error of an interval's end, in posterior SDs. It is
    None where the ends were not checked. The checks judge the sampler alone. `min_ess_total` also
    counts the error of imputing and of fitting the history, where there is any.
    """

    divergences: int
    max_rhat: float
    min_ess_bulk: float
    seconds: float = 0.0
    attempts: int = 1
    max_end_error: float | None = None
    min_ess_total: float | None = None

    def mixing_faults(self, max_rhat: float = MAX_RHAT, min_ess: float = MIN_ESS) -> list[str]:
        checks = [
            (self.max_rhat <= max_rhat, f"R-hat {self.max_rhat:.3f}, over {max_rhat}"),
            (self.min_ess_bulk >= min_ess, f"bulk ESS {self.min_ess_bulk:.0f}, under {min_ess}"),
        ]
        return [fault for passed, fault in checks if not passed]

    def run_faults(self, max_rhat: float = MAX_RHAT, min_ess: float = MIN_ESS) -> list[str]:
        diverged = [f"{self.divergences} divergent transitions"] if self.divergences else []
        return diverged + self.mixing_faults(max_rhat, min_ess)

    @property
    def has_precise_ends(self) -> bool:
        return self.max_end_error is None or self.max_end_error <= MAX_END_ERROR

    @property
    def faults(self) -> list[str]:
        faults = self.run_faults()
        if not self.has_precise_ends:
            faults.append(
                f"an interval's end uncertain by {self.max_end_error:.2f} SD, over {MAX_END_ERROR}"
            )
        return faults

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
    def effective_draws(self) -> float:
        """The ESS to show, which counts every source of error."""
        return min(self.min_ess_bulk, self.min_ess_total or np.inf)

    @property
    def verdict(self) -> str:
        ess = self.effective_draws
        passed = (
            f"Checks passed: R-hat at most {self.max_rhat:.3f}, "
            f"at least {ess:,.0f} effective draws."
        )
        if ess < MIN_ESS:
            passed += (
                " That counts the error of imputing and of fitting any history, "
                "which longer chains do not reduce."
            )
        return self.problem or passed

    def timed(self, started: float) -> "Diagnostics":
        """With the time since `started`, a reading of `time.perf_counter`."""
        return replace(self, seconds=time.perf_counter() - started)

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "ok": self.ok}

    @staticmethod
    def worst(parts: Sequence["Diagnostics"]) -> "Diagnostics":
        """A check that is NaN in any part stays NaN, and so fails."""
        ends = [part.max_end_error for part in parts if part.max_end_error is not None]
        return Diagnostics(
            sum(part.divergences for part in parts),
            float(np.max([part.max_rhat for part in parts])),
            float(np.min([part.min_ess_bulk for part in parts])),
            sum(part.seconds for part in parts),
            max(part.attempts for part in parts),
            float(np.max(ends)) if ends else None,
        )


def _by_quantity(
    draws: Array, statistic: Callable[..., Array], constant: float, **how: Any
) -> Array:
    """`statistic` of each quantity that varies. It is NaN if a draw is, or if they are too few."""
    with np.errstate(invalid="ignore", divide="ignore"):
        spread = np.ptp(draws, axis=(0, 1))
        result = np.where(spread == 0, constant, np.nan)
        if len(draws) == 1:
            # The halves of a lone chain stand in for two.
            draws = np.stack(np.split(draws[0, : draws.shape[1] // 2 * 2], 2))
        if draws.shape[1] >= _FEWEST_DRAWS:
            varying = np.flatnonzero((spread > 0) & np.isfinite(spread))
            step = max(1, _CELLS_AT_ONCE // (len(draws) * draws.shape[1]))
            for start in range(0, len(varying), step):
                progress.report()
                some = varying[start : start + step]
                chains = np.ascontiguousarray(np.moveaxis(draws[..., some], -1, 0), dtype=float)
                result[some] = statistic(chains, **how)
    return result


def ess_bulk(draws: Array) -> Array:
    """The bulk effective sample size of each quantity in (chains, draws, quantities)."""
    total = float(draws.shape[0] * draws.shape[1])
    return _by_quantity(draws, array_stats().ess, total, method="bulk")


def rhat(draws: Array) -> Array:
    """The rank-normalized, split and folded R-hat of each quantity."""
    return _by_quantity(draws, array_stats().rhat, 1.0)


def mcse_mean(draws: Array) -> Array:
    return _by_quantity(draws, array_stats().mcse, 0.0, method="mean")


def mcse_ends(draws: Array) -> Array:
    """The Monte Carlo errors of the interval's two ends, as (quantities, 2)."""
    return np.column_stack(
        [_by_quantity(draws, array_stats().mcse, 0.0, method="quantile", prob=end) for end in ENDS]
    )


def mcse(draws: Array) -> Array:
    """The Monte Carlo errors of the mean, the SD and the interval's ends, as (quantities, 4)."""
    spread = draws.std(axis=(0, 1))
    # The SD's error follows from the variance's, which is that of a mean.
    of_variance = mcse_mean((draws - draws.mean(axis=(0, 1))) ** 2)
    of_sd = of_variance / np.where(spread > 0, 2 * spread, 1)
    return np.column_stack([mcse_mean(draws), of_sd, mcse_ends(draws)])


def diagnose(draws: Array, *, divergences: int = 0, seconds: float = 0.0) -> Diagnostics:
    """A count may rightly stay the same while the rest move. Any other constant is stuck."""
    first = draws[0, 0]
    is_constant = (draws == first).all(axis=(0, 1))
    if is_constant.all() or (is_constant & (first != np.round(first))).any():
        return Diagnostics(divergences, np.inf, 1.0, seconds)
    return Diagnostics(divergences, float(rhat(draws).max()), float(ess_bulk(draws).min()), seconds)
