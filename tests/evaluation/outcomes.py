"""Patients with each kind of outcome, and the keywords that load them."""

import numpy as np
import pandas as pd
from scipy.special import expit

from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.load import load_study

HORIZON = 3.0
KINDS = {
    "yes/no": {},
    "time to event": {"time": "years", "horizon": HORIZON},
    "sampled": {"prevalence": 0.05},
    "continuous": {"continuous": True},
    "centres": {"centre": "site"},
}


def outcome_columns(kind, linear, rng):
    """`y`, with whatever else its kind needs."""
    n = len(linear)
    if kind == "continuous":
        return {"y": 50 + 10 * (linear + rng.normal(size=n))}
    if kind == "time to event":
        event, leaving = rng.exponential(6 * np.exp(-linear)), rng.uniform(0.5, 8, n)
        return {"y": 1 * (event <= leaving), "years": np.minimum(event, leaving)}
    site = rng.permutation(n) % 5
    shift = np.linspace(-0.8, 0.8, 5)[site] * (kind == "centres")
    y = rng.binomial(1, expit(linear + shift - 0.6))
    return {"y": y} | ({"site": np.array(list("ABCDE"))[site]} if kind == "centres" else {})


def patients(kind, n, seed):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(n, 3)), columns=["x0", "x1", "x2"])
    return x.assign(**outcome_columns(kind, x.to_numpy() @ [0.7, -0.5, 1.0], rng))


def study_of(kind, n=250, seed=0):
    """The old model knows x0 and x1, and the added x2 matters most."""
    unit = 10 if kind == "continuous" else 1
    old = HistoricalModel(["x0", "x1"], unit * np.array([0.7, -0.5]), np.eye(2) * (unit / 10) ** 2)
    return load_study(patients(kind, n, seed), "y", historical_model=old, **KINDS[kind])
