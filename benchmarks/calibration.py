"""Simulation-based calibration: a truth drawn from the prior has a uniform posterior rank."""

import argparse

import numpy as np
from scipy import stats
from scipy.special import expit

import adaptive_core as ac
from adaptive_core.borrowing.priors.kinds import KINDS
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.model import Model
from adaptive_core.borrowing.sampler.prior_draws import draw_prior
from adaptive_core.borrowing.sampler.sampling import sample_posterior
from adaptive_core.engine.cores import parallel_map
from adaptive_core.families import Binary
from benchmarks.measure import Table

ROWS = 60
HISTORY = ac.HistoricalModel(
    ("a", "b"), np.array([0.8, -0.4]), np.array([[0.04, 0.01], [0.01, 0.05]])
)


def ranks(prior: ac.Prior, seed: int) -> tuple[np.ndarray, bool]:
    """The truth's quantile in the posterior for the intercept, each coefficient and phi."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((ROWS, 4)) + 0.6 * rng.standard_normal((ROWS, 1))
    blank = Model.of(Problem.of(x, Binary(np.zeros(ROWS)), HISTORY), prior, seed)
    truth = draw_prior(blank, 1, seed + 10**6)
    y = rng.random(ROWS) < expit(truth.intercepts[0] + blank.problem.x @ truth.beta[0])
    model = Model.of(Problem.of(x, Binary(1.0 * y), HISTORY), prior, seed)
    sample = sample_posterior(model, chains=2, draws=750, seed=seed)
    below = model.monitored(sample.draws) < model.monitored(truth)
    return below.mean(axis=0), sample.diagnostics.ok


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=150)
    seeds = range(parser.parse_args().replicates)
    table = Table(
        "Method", "Data sets", "Failed checks", "90% coverage", "Smallest KS p", "Quantities"
    )
    for method in KINDS:
        prior = ac.Prior(method, c=0.2, d=2)
        quantiles, ok = map(
            np.array, zip(*parallel_map(lambda s, p=prior: ranks(p, s), seeds), strict=True)
        )
        coverage = float(np.mean((quantiles > 0.05) & (quantiles < 0.95)))
        smallest = float(stats.kstest(quantiles, "uniform").pvalue.min())
        table.row(method, len(ok), int((~ok).sum()), coverage, smallest, quantiles.shape[1])


if __name__ == "__main__":
    main()
