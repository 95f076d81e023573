"""Tables that summarize draws."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from adaptive_core.numerics.types import Array
from adaptive_core.results.diagnostics import ess_bulk, rhat

INTERCEPT = "(Intercept)"


def describe(draws: Array, names: Sequence[str] | None = None) -> pd.DataFrame:
    """Mean, SD and the central 90% interval of each quantity on the last axis."""
    flat = np.sort(draws.reshape(-1, draws.shape[-1]).T)
    q05, q95 = np.quantile(flat, [0.05, 0.95], axis=1)
    columns = {"mean": flat.mean(axis=1), "sd": flat.std(axis=1, ddof=1), "q05": q05, "q95": q95}
    return pd.DataFrame(columns, index=None if names is None else pd.Index(names, name="term"))


def summarize(draws: Array, names: Sequence[str]) -> pd.DataFrame:
    """`describe`, with bulk ESS and R-hat, for draws shaped (chains, draws, quantities)."""
    return describe(draws, names).assign(ess_bulk=ess_bulk(draws), rhat=rhat(draws))
