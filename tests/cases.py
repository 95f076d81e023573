"""Studies that several test modules and benchmarks share."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

import adaptive_core as ac
from adaptive_core.families import Binary, with_intercept

CASES = ("vignette", "gusto", "conflict", "medium", "wide")


def reference_study(shared_data, case, **options):
    folder = shared_data / "cases" / case
    model = folder / "historical_model.csv"
    return ac.load_study(folder / "current.csv", "y", historical_model=model, **options)


def simulated_rows(n, beta, rng, correlation=0.3, intercept=-1.0):
    x = np.sqrt(1 - correlation) * rng.standard_normal((n, len(beta)))
    x += np.sqrt(correlation) * rng.standard_normal((n, 1))
    return x, (rng.random(n) < expit(intercept + x @ beta)).astype(float)


def simulated_study(original, added, *, n=150, n_old=1000, old=None, seed=0, standardize=True):
    """The history is the maximum-likelihood fit to `n_old` rows whose effects are `old`."""
    rng, p = np.random.default_rng(seed), len(original)
    terms = [f"x{j}" for j in range(p + len(added))]
    x, y = simulated_rows(n_old, [*(original if old is None else old), *added], rng)
    fitted = Binary(y).mode(with_intercept(x[:, :p]))
    history = ac.HistoricalModel(terms[:p], fitted.coefficients[1:], fitted.covariance[1:, 1:])
    current = ac.Cohort.from_arrays(*simulated_rows(n, [*original, *added], rng), terms)
    return ac.Study(current, history, standardize)


def few_events_study():
    """8 events, none among the patients with the flag `x1`, whose effect has a long tail."""
    study = simulated_study([0.8, -0.6], [0.5, 0.0], n=400, seed=3)
    y = study.current.y
    rows = np.r_[np.flatnonzero(y == 1)[:8], np.flatnonzero(y == 0)[:92]]
    x = study.current.matrix[rows]
    x[:, 1] = np.arange(100) >= 80
    return replace(study, current=ac.Cohort.from_arrays(x, y[rows], study.terms))


def with_gaps(cohort, share=0.25):
    """The first and the last column lose this share of their values."""
    values, rng = cohort.values.copy(), np.random.default_rng(0)
    for column in (0, -1):
        values[rng.random(len(values)) < share, column] = np.nan
    return replace(cohort, values=values)
