"""Studies that several test modules and benchmarks share."""

import numpy as np
from scipy.special import expit

import adaptive_core as ac
from adaptive_core.numerics.logistic import fit_logistic, with_intercept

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
    fitted = fit_logistic(with_intercept(x[:, :p]), y)
    history = ac.HistoricalModel(terms[:p], fitted.coefficients[1:], fitted.covariance[1:, 1:])
    current = ac.Cohort.from_arrays(*simulated_rows(n, [*original, *added], rng), terms)
    return ac.Study(current, history, standardize)
