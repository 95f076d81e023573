"""Tables that summarize draws."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from adaptive_core.numerics.types import Array
from adaptive_core.results.diagnostics import ess_bulk, rhat

STATISTICS = ("mean", "sd", "q05", "q95")


def statistics(draws: Array) -> Array:
    """`STATISTICS` of each quantity on the last axis, as (quantities, 4)."""
    ordered = np.array(draws.reshape(-1, draws.shape[-1]).T, dtype=float, order="C")
    # NumPy's vectorized sort is quicker than the selection that `quantile` would do.
    ordered.sort()
    below, part = np.divmod(np.array([0.05, 0.95]) * (ordered.shape[1] - 1), 1)
    lower, upper = ordered[:, below.astype(int)], ordered[:, np.ceil(below + part).astype(int)]
    moments = [ordered.mean(axis=1), ordered.std(axis=1, ddof=1)]
    return np.column_stack([*moments, lower + part * (upper - lower)])


def describe(draws: Array, names: Sequence[str] | None = None) -> pd.DataFrame:
    """Mean, SD and the central 90% interval of each quantity on the last axis."""
    index = None if names is None else pd.Index(names, name="term")
    return pd.DataFrame(statistics(draws), index, list(STATISTICS))


def summarize(draws: Array, names: Sequence[str], *, imputations: int = 1) -> pd.DataFrame:
    """`describe`, with bulk ESS and R-hat, for draws shaped (chains, draws, quantities).

    Chains of different imputations rightly differ, so both are taken within each imputation.
    """
    groups = np.split(draws, imputations)
    return describe(draws, names).assign(
        ess_bulk=np.sum([ess_bulk(group) for group in groups], axis=0),
        rhat=np.max([rhat(group) for group in groups], axis=0),
    )
