"""Tables that summarize draws."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from adaptive_core.numerics.types import Array
from adaptive_core.results.diagnostics import ess_bulk, rhat


def describe(draws: Array, names: Sequence[str] | None = None) -> pd.DataFrame:
    """Mean, SD and the central 90% interval of each quantity on the last axis."""
    flat = np.sort(draws.reshape(-1, draws.shape[-1]).T)
    q05, q95 = np.quantile(flat, [0.05, 0.95], axis=1)
    columns = {"mean": flat.mean(axis=1), "sd": flat.std(axis=1, ddof=1), "q05": q05, "q95": q95}
    return pd.DataFrame(columns, index=None if names is None else pd.Index(names, name="term"))


def summarize(draws: Array, names: Sequence[str], *, imputations: int = 1) -> pd.DataFrame:
    """`describe`, with bulk ESS and R-hat, for draws shaped (chains, draws, quantities).

    Chains of different imputations rightly differ, so both are taken within each imputation.
    """
    groups = np.split(draws, imputations)
    return describe(draws, names).assign(
        ess_bulk=np.sum([ess_bulk(group) for group in groups], axis=0),
        rhat=np.max([rhat(group) for group in groups], axis=0),
    )
