"""How close are the two assumed covariances of a paper's table to the true one?"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from adaptive_core.families import Binary, with_intercept
from adaptive_core.study.load import load_study
from benchmarks.measure import Table

HISTORICAL_ROWS, TERMS = 2000, 6
# Correlation of the predictors in the historical and the current patients, and current rows.
SCENARIOS = {
    "Independent predictors": (0.0, 0.0, 200),
    "Correlation 0.2": (0.2, 0.2, 200),
    "Correlation 0.5": (0.5, 0.5, 200),
    "Correlation 0.5, 2,000 current rows": (0.5, 0.5, 2000),
    "Correlation 0.5 then, 0.2 now": (0.5, 0.2, 200),
    "Correlation 0.5 then, 0 now": (0.5, 0.0, 200),
}


def simulate(rows, correlation, random):
    """Three numbers, a flag and a three-level category, with a binary outcome."""
    latent = np.sqrt(correlation) * random.standard_normal((rows, 1))
    latent = latent + np.sqrt(1 - correlation) * random.standard_normal((rows, 5))
    stage = np.digitize(latent[:, 4], [-0.4, 0.7])
    x = np.column_stack([latent[:, :3], latent[:, 3] > 0.3, stage == 1, stage == 2])
    y = random.random(rows) < expit(-1.8 + x @ [0.5, -0.3, 0.3, 0.5, 0.4, 0.8])
    return x, y.astype(float)


def compare(scenario, random):
    """For each assumption: the RMS error of its correlations, and its divergence from the truth."""
    then, now, rows = scenario
    names = [f"x{index}" for index in range(TERMS)]
    old_x, old_y = simulate(HISTORICAL_ROWS, then, random)
    fit = Binary(old_y).mode(with_intercept(old_x))
    truth = fit.covariance[1:, 1:]
    errors = np.sqrt(truth.diagonal())
    paper = pd.DataFrame({"term": names, "estimate": fit.coefficients[1:], "se": errors})
    x, y = simulate(rows, now, random)
    current, scores = pd.DataFrame(x, columns=names).assign(y=y), []
    for assumption in ("current", "diagonal"):
        study = load_study(current, "y", historical_model=paper, correlations=assumption)
        assumed = study.historical.covariance
        misses = ((assumed - truth) / np.outer(errors, errors))[np.triu_indices(TERMS, 1)]
        ratio = np.linalg.solve(assumed, truth)
        divergence = (np.trace(ratio) - TERMS - np.linalg.slogdet(ratio)[1]) / 2
        scores.append((np.sqrt(np.mean(misses**2)), divergence))
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=100)
    replicates, random = parser.parse_args().replicates, np.random.default_rng(1)
    table = Table(
        "Scenario", "Error: current data", "Error: diagonal", "KL: current data", "KL: diagonal"
    )
    for name, scenario in SCENARIOS.items():
        means = np.mean([compare(scenario, random) for _ in range(replicates)], axis=0)
        table.row(name, *(f"{value:.2f}" for value in means.T.flat))


if __name__ == "__main__":
    main()
