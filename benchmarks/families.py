"""Times to an event, measurements and centres: simulation-based calibration, and their cost."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit

import adaptive_core as ac
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.model import Draws, Model
from adaptive_core.borrowing.sampler.prior_draws import draw_prior
from adaptive_core.borrowing.sampler.sampling import sample_posterior
from adaptive_core.engine.cores import parallel_map
from adaptive_core.families import Binary, Continuous, Family, Survival
from adaptive_core.numerics.types import Array
from benchmarks.calibration import HISTORY
from benchmarks.measure import Table, measured

ROWS, CENTRES = 60, 5
STARTS, LONGEST_FOLLOW_UP = np.array([0.0, 0.3, 0.8]), 2.0
FEWEST_OF_EACH_OUTCOME = 5


@dataclass(frozen=True, eq=False)
class FixedIntervals(Survival):
    """The intervals and the crude rate are part of the prior, so they may not follow the data."""

    def _interval_starts(self) -> Array:
        return STARTS

    def laid_out(self, x: Array) -> tuple[Family, Array]:
        rows: Any
        rows, design = super().laid_out(x)
        return replace(rows, exposure=rows.exposure / rows.rate, rate=1.0), design


@dataclass(frozen=True, eq=False)
class FixedScale(Continuous):
    """Likewise, the outcome is not standardized."""

    def laid_out(self, x: Array) -> tuple[Family, Array]:
        rows, design = super().laid_out(x)
        return Continuous(self.y, sigma=rows.likely_sigmas[0] * rows.unit), design


def _survival(linear: Array, truth: Draws | None, rng: np.random.Generator) -> Family:
    levels = np.exp(truth.intercepts[0].cumsum()) if truth else np.ones(len(STARTS))
    edges = np.r_[STARTS, 2 * LONGEST_FOLLOW_UP]
    cumulative = np.r_[0, np.cumsum(levels * np.diff(edges))]
    death = np.interp(rng.exponential(size=ROWS) / np.exp(linear), cumulative, edges)
    time = np.minimum(death, rng.uniform(0, LONGEST_FOLLOW_UP, ROWS))
    return FixedIntervals(**vars(Survival.of(1.0 * (time == death), time, 1.0)))


def _continuous(linear: Array, truth: Draws | None, rng: np.random.Generator) -> Family:
    mean, sigma = (truth.intercepts[0, 0], np.exp(truth.log_sigma[0, 0])) if truth else (0, 1)
    return FixedScale(rng.normal(mean + linear, sigma))


def _binary(linear: Array, truth: Draws | None, rng: np.random.Generator) -> Family:
    return Binary(1.0 * (rng.random(ROWS) < expit(linear + (truth.intercepts[0] if truth else 0))))


DESIGNS: dict[str, tuple[Callable[..., Family], int]] = {
    "time to event": (_survival, 0),
    "continuous": (_continuous, 0),
    "yes/no with centres": (_binary, CENTRES),
    "time to event with centres": (_survival, CENTRES),
}


def _is_informative(family: Family) -> bool:
    """Choosing data sets by their data alone leaves the ranks uniform."""
    events = np.sum(family.y == 1)
    return not family.is_risk or FEWEST_OF_EACH_OUTCOME <= events <= ROWS - FEWEST_OF_EACH_OUTCOME


def ranks(design: str, prior: ac.Prior, seed: int) -> tuple[Array, bool]:
    """The truth's posterior quantile for the intercepts, coefficients, SDs and phi."""
    rng, (outcomes, centres) = np.random.default_rng(seed), DESIGNS[design]
    x = rng.standard_normal((ROWS, 4)) + 0.6 * rng.standard_normal((ROWS, 1))
    # The last centre is the new one, with no patients.
    marks = np.arange(ROWS)[:, None] % (CENTRES - 1) == np.arange(centres)
    x = np.c_[x[:, :2], marks, x[:, 2:]]
    standardize = np.r_[True, True, [False] * centres, True, True].astype(bool)

    def model_of(family: Family) -> Model:
        problem = Problem.of(x, family, HISTORY, standardize=standardize)
        return Model.of(replace(problem, n_centres=centres), prior, seed)

    blank = model_of(outcomes(np.zeros(ROWS), None, rng))
    while True:
        truth = draw_prior(blank, 1, int(rng.integers(2**31)))
        if _is_informative(family := outcomes(blank.problem.x @ truth.beta[0], truth, rng)):
            break
    model = model_of(family)
    sample = sample_posterior(model, chains=2, draws=750, seed=seed)
    below = model.monitored(sample.draws) < model.monitored(truth)
    return below.mean(axis=0), sample.diagnostics.ok


def calibration(design: str, method: str, replicates: int) -> tuple[int, float, float, int]:
    """Failed checks, the 90% intervals' coverage, the smallest KS p, and among how many."""
    prior = ac.Prior(method, c=0.2, d=2)
    results = parallel_map(lambda seed: ranks(design, prior, seed), range(replicates))
    quantiles, ok = map(np.array, zip(*results, strict=True))
    coverage = float(np.mean((quantiles > 0.05) & (quantiles < 0.95)))
    smallest = float(stats.kstest(quantiles, "uniform").pvalue.min())
    return int((~ok).sum()), coverage, smallest, quantiles.shape[1]


def costs(methods: list[str]) -> None:
    """The time-to-event example, against the same 300 patients with the status alone."""
    example = ac.example_study("survival")
    timed = replace(example, historical=ac.historical_model(example))
    plain = replace(timed, current=replace(timed.current, time=None, horizon=None))
    ac.fit(plain)
    table = Table("Method", "Logistic, CPU s", "Time to event, CPU s", "Ratio")
    for method in methods:
        seconds: list[list[float]] = [[], []]
        for seed in range(5):
            for study, own in zip((plain, timed), seconds, strict=True):
                with measured() as cost:
                    ac.fit(study, ac.Prior(method), seed=seed)
                own.append(cost.cpu_seconds)
        logistic, survival = map(median, seconds)
        table.row(method, logistic, survival, survival / logistic)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["calibration", "cost"])
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--methods", nargs="+", default=["drift"])
    arguments = parser.parse_args()
    if arguments.part == "cost":
        costs(arguments.methods)
        return
    table = Table("Design", "Method", "Failed checks", "90% coverage", "Smallest KS p", "Of")
    for design in DESIGNS:
        for method in arguments.methods:
            table.row(design, method, *calibration(design, method, arguments.replicates))


if __name__ == "__main__":
    main()
