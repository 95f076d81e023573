"""Tables that summarize draws."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from adaptive_core.inference.diagnostics import ENDS
from adaptive_core.inference.monte_carlo import CHAINS_ALONE, Noise
from adaptive_core.numerics.types import Array

STATISTICS = ("mean", "sd", "q05", "q95")


def statistics(draws: Array) -> Array:
    """`STATISTICS` of each quantity on the last axis, as (quantities, 4)."""
    ordered = np.array(draws.reshape(-1, draws.shape[-1]).T, dtype=float, order="C")
    # NumPy's vectorized sort is quicker than the selection that `quantile` would do.
    ordered.sort()
    below, part = np.divmod(np.array(ENDS) * (ordered.shape[1] - 1), 1)
    lower, upper = ordered[:, below.astype(int)], ordered[:, np.ceil(below + part).astype(int)]
    moments = [ordered.mean(axis=1), ordered.std(axis=1, ddof=1)]
    return np.column_stack([*moments, lower + part * (upper - lower)])


def describe(draws: Array, names: Sequence[str] | None = None) -> pd.DataFrame:
    """Mean, SD and the central 90% interval of each quantity on the last axis."""
    index = None if names is None else pd.Index(names, name="term")
    return pd.DataFrame(statistics(draws), index, list(STATISTICS))


def summarize(draws: Array, names: Sequence[str], noise: Noise = CHAINS_ALONE) -> pd.DataFrame:
    """`describe`, with bulk ESS and R-hat, for draws shaped (chains, draws, quantities)."""
    checks = {"ess_bulk": noise.effective_draws(draws), "rhat": noise.rhat(draws)}
    return describe(draws, names).assign(**checks)
