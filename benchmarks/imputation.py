"""Does imputation flatten coefficients? Maximum-likelihood fits pooled by Rubin's rules.

The horseshoe shrinks on purpose, so the plain fit is what shows the imputation's own effect.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from adaptive_core.families import Binary, with_intercept
from adaptive_core.study.load import load_cohort
from benchmarks.measure import Table

TRUTH = {
    "age": 0.5,
    "log(crp)": 0.7,
    "smoker": 0.8,
    "stage=II": 0.5,
    "stage=III": 1.2,
    "pressure": -0.5,
    "age:pressure": 0.4,
}
DERIVED = ["log(crp)", "age:pressure"]


def simulate(rows, random):
    """The full data, and a copy with gaps that are likelier among the old and those who died."""
    age, shared, *noise = random.standard_normal((6, rows))
    log_crp, pressure = 0.4 * age + 0.5 * shared + 0.75 * noise[0], 0.3 * age + 0.95 * noise[1]
    smoker = (0.5 * shared + noise[2] > 0.4).astype(float)
    stage = np.digitize(0.5 * shared + 0.3 * age + noise[3], [-0.3, 0.8])
    x = np.column_stack([age, log_crp, smoker, stage == 1, stage == 2, pressure, age * pressure])
    died = random.random(rows) < expit(-1.6 + x @ list(TRUTH.values()))
    full = pd.DataFrame(
        {
            "died": died,
            "age": age,
            "crp": np.exp(log_crp),
            "smoker": smoker,
            "stage": np.array(["I", "II", "III"])[stage],
            "pressure": pressure,
        }
    )
    gappy = full.copy()
    for name in ("crp", "smoker", "stage", "pressure"):
        gappy[name] = full[name].mask(random.random(rows) < expit(-1.3 + 0.5 * age + 0.8 * died))
    return full, gappy


def pooled(matrices, y):
    """Estimates and standard errors by Rubin's rules."""
    fits = [Binary(y).mode(with_intercept(matrix)) for matrix in matrices]
    estimates = np.array([fit.coefficients[1:] for fit in fits])
    within = np.mean([fit.covariance.diagonal()[1:] for fit in fits], axis=0)
    between = estimates.var(axis=0, ddof=1) if len(fits) > 1 else 0.0
    return estimates.mean(axis=0), np.sqrt(within + (1 + 1 / len(fits)) * between)


def run(replicates, rows):
    """For each method, an array (replicates, estimate or standard error, terms)."""
    results = {"No gaps": [], "Imputed": [], "Imputed without the outcome": []}
    for seed in range(replicates):
        full, gappy = (
            load_cohort(table, "died", terms=DERIVED)
            for table in simulate(rows, np.random.default_rng(seed))
        )
        assert gappy.terms == tuple(TRUTH)
        # The saved imputer gives all rows the same random numbers, so mix its imputations.
        blind, positions = gappy.encoder.matrices_of(gappy.values), np.arange(rows)
        turns = np.random.default_rng(seed).integers(len(blind), size=(gappy.imputations, rows))
        matrices = full.completed(), gappy.completed(seed), blind[turns, positions]
        for method, completed in zip(results, matrices, strict=True):
            results[method].append(pooled(completed, full.y))
    return {method: np.array(values) for method, values in results.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=150)
    parser.add_argument("--rows", type=int, default=1000)
    arguments = parser.parse_args()
    results, truth = run(arguments.replicates, arguments.rows), np.array(list(TRUTH.values()))
    print("Mean estimate / truth, and in brackets the coverage of 95% intervals")
    table = Table("Term", *results)
    for index, term in enumerate(TRUTH):
        cells = []
        for values in results.values():
            estimates, errors = values[:, :, index].T
            covered = np.mean(np.abs(estimates - truth[index]) < 1.96 * errors)
            cells.append(f"{estimates.mean() / truth[index]:.2f} ({covered:.0%})")
        table.row(f"`{term}`", *cells)


if __name__ == "__main__":
    main()
