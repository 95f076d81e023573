"""Simulation-based calibration: a truth drawn from the prior has a uniform posterior rank."""

import argparse
from dataclasses import replace
from functools import partial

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
# Each row's method and histories, which are of the first columns.
CASES = {
    **{method: (method, (HISTORY,)) for method in KINDS},
    "drift-equation": ("drift", (ac.HistoricalModel(HISTORY.terms, HISTORY.mean),)),
    "drift-score": ("drift", (ac.HistoricalModel(HISTORY.terms, HISTORY.mean, has_size=False),)),
    "drift-two": ("drift", (HISTORY, ac.HistoricalModel(("a",), np.ones(1), np.eye(1) / 20))),
}
Histories = tuple[ac.HistoricalModel, ...]


def problem(x: np.ndarray, y: np.ndarray, histories: Histories) -> Problem:
    each = [Problem.of(x, Binary(y), history) for history in histories]
    return replace(each[0], histories=tuple(one.histories[0] for one in each))


def ranks(prior: ac.Prior, seed: int, histories: Histories = (HISTORY,)) -> tuple[np.ndarray, bool]:
    """The truth's quantile in the posterior for the intercept, each coefficient and phi."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((ROWS, 4)) + 0.6 * rng.standard_normal((ROWS, 1))
    blank = Model.of(problem(x, np.zeros(ROWS), histories), prior, seed)
    truth = draw_prior(blank, 1, seed + 10**6)
    y = rng.random(ROWS) < expit(truth.intercepts[0] + blank.problem.x @ truth.beta[0])
    model = Model.of(problem(x, 1.0 * y, histories), prior, seed)
    sample = sample_posterior(model, chains=2, draws=750, seed=seed)
    below = model.monitored(sample.draws) < model.monitored(truth)
    return below.mean(axis=0), sample.diagnostics.ok


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=150)
    parser.add_argument("--only", nargs="+", choices=list(CASES), default=list(CASES))
    arguments = parser.parse_args()
    table = Table(
        "Method", "Data sets", "Failed checks", "90% coverage", "Smallest KS p", "Quantities"
    )
    for name in arguments.only:
        method, histories = CASES[name]
        rank = partial(ranks, ac.Prior(method, c=0.2, d=2), histories=histories)
        found = parallel_map(rank, range(arguments.replicates))
        quantiles, ok = map(np.array, zip(*found, strict=True))
        coverage = float(np.mean((quantiles > 0.05) & (quantiles < 0.95)))
        smallest = float(stats.kstest(quantiles, "uniform").pvalue.min())
        table.row(name, len(ok), int((~ok).sum()), coverage, smallest, quantiles.shape[1])


if __name__ == "__main__":
    main()
