"""Made-up fits with every kind of term, awkward names and wide, skewed posteriors."""

from functools import cache

import numpy as np
import pandas as pd

import adaptive_core as ac
from adaptive_core.inference.diagnostics import Diagnostics

AGE, CRP, STAGE = "Age (years)", 'c"r\\p </script><b>é😀', "=1+1 {{ 7*7 }} 'stage'"
LEVELS = ["I", '"); stop("x', "{=2+2}", "<img src=x onerror=alert(1)>*"]
TERMS = [
    f"rcs({AGE},4)",
    f"log(`{CRP}`)",
    f"{AGE}:sex",
    "cut(score,2,4)",
    "weight>80",
    "(weight-70)^2/100",
    "sqrt(abs(min(weight,90)-60))+log2(weight)-log10(weight)*exp(-weight/50)",
]
OUTCOMES = {
    "binary": {"outcome": "died"},
    "centres": {"outcome": "died", "centre": "site"},
    "survival": {"outcome": "died", "time": "years", "horizon": 2},
    "continuous": {"outcome": "years", "continuous": True},
}


def patients(n=240, seed=0):
    rng = np.random.default_rng(seed)
    columns = {
        AGE: rng.normal(65, 11, n).round(),
        CRP: rng.lognormal(2, 0.6, n).round(2),
        STAGE: rng.choice(LEVELS, n, p=[0.5, 0.3, 0.15, 0.05]),
        "sex": rng.choice(["female", "male"], n),
        "smoker": rng.integers(2, size=n),
        "score": rng.integers(7, size=n),
        "weight": rng.normal(75, 10, n).round(1),
        "site": rng.choice(["North", "South", "East", "West"], n),
        "died": 1 * (rng.random(n) < 0.3),
        "years": rng.exponential(3, n).round(3) + 0.01,
    }
    return pd.DataFrame(columns)


@cache
def study_and_fit(kind, spread=0.2):
    options, rng = OUTCOMES[kind], np.random.default_rng(1)
    unused = [name for name in ("site", "died", "years") if name not in options.values()]
    old = ac.HistoricalModel(("smoker",), [0.5], [[0.01]])
    rows = patients().drop(columns=unused)
    study = ac.load_study(rows, historical_model=old, terms=TERMS, **options)
    x = study.current.matrix
    sd = np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    errors = spread * (rng.exponential(size=(2, 1000, len(sd))) - 1)
    coefficients = (rng.normal(0, 0.25, len(sd)) + errors) / sd
    fit = ac.Fit(
        study.current.encoder,
        rng.normal(-1.5, spread, (2, 1000)) - coefficients @ x.mean(axis=0),
        coefficients,
        {} if study.current.family.is_risk else {"sigma": np.ones((2, 1000))},
        Diagnostics(0, 1.0, 1000),
        {"seed": 1, **study.current.words.settings},
        study.current.family.link,
    )
    return study, fit


def new_patients(fit, n=25):
    """If the model has centres, one patient is from an unknown one."""
    rows = patients(n, seed=2)[[variable.name for variable in fit.encoder.variables]]
    return rows.assign(site=["Elsewhere", *rows["site"][1:]]) if "site" in rows else rows
