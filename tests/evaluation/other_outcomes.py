"""One simulated clinic with each kind of outcome and design, fitted once."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

import adaptive_core as ac

SLOPES = {"age": 0.04, "marker": 0.5}
SITES = dict(zip("ABCDEF", np.linspace(-1, 1, 6), strict=True))
OPTIONS = {
    "survival": {"outcome": "died", "time": "years", "horizon": 2},
    "continuous": {"outcome": "weight", "continuous": True},
    "centres": {"outcome": "died", "centre": "site"},
    "sampled": {"outcome": "died", "prevalence": 0.05},
}
WIDE = ac.Prior("drift", phi_mean=0, phi_sd=0, c=10)


def rows_of(kind, n=400, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"age": rng.normal(60, 12, n).round(), "marker": rng.normal(size=n)})
    linear = rows @ pd.Series(SLOPES) - 3
    if kind == "continuous":
        return rows.assign(weight=80 + 10 * linear + rng.normal(0, 8, n))
    if kind == "survival":
        death = 2 * (rng.exponential(size=n) / np.exp(linear)) ** 1.3
        years = np.minimum(death, rng.uniform(0.5, 6, n))
        return rows.assign(years=years, died=(years == death).astype(int))
    if kind == "centres":
        rows["site"] = rng.choice(list(SITES), n)
        linear += rows["site"].map(SITES)
    return rows.assign(died=(rng.random(n) < expit(linear)).astype(int))


def study_of(kind, rows=None, intercept=None):
    """The old model knows age alone."""
    unit = 10 if kind == "continuous" else 1
    old = ac.HistoricalModel(["age"], [0.04 * unit], [[(0.005 * unit) ** 2]], intercept)
    if kind == "survival":
        old = replace(old, effect="hazard ratio", horizon=2)
    rows = rows_of(kind) if rows is None else rows
    return ac.load_study(rows, historical_model=old, **OPTIONS[kind])


@cache
def fitted(kind):
    study = study_of(kind)
    return study, ac.fit(study, WIDE)
