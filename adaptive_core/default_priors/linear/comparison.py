"""How well each shrinkage prior recovers sparse and dense truths, by simulation."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from adaptive_core.default_priors.linear.examples import correlated_predictors
from adaptive_core.default_priors.linear.g_prior import draw_g_posterior
from adaptive_core.default_priors.linear.priors import ShrinkagePrior
from adaptive_core.default_priors.linear.regression import Regression
from adaptive_core.engine.cores import parallel_map
from adaptive_core.numerics.types import Array

ROWS, PREDICTORS, SPARSE_SIGNALS, REPLICATES = 60, 15, 3, 30
TRUTHS = ("sparse", "dense")
METHODS = ("least-squares", *(prior.value for prior in ShrinkagePrior))
_WARMUP, _DRAWS = 60, 250


@dataclass(frozen=True, eq=False)
class RmseComparison:
    """`table` has rmse and its standard error for each (truth, method).

    `sampler_share` is the most that sampling noise adds to any RMSE, as a share of it.
    `squared_errors` is (data sets, `TRUTHS`, `METHODS`).
    """

    table: pd.DataFrame
    sampler_share: float
    squared_errors: Array

    def beats(self, truth: str, method: str, other: str) -> bool:
        """Whether `method` errs less on the same data sets, by two standard errors."""
        errors = self.squared_errors[:, TRUTHS.index(truth)]
        gains = errors[:, METHODS.index(other)] - errors[:, METHODS.index(method)]
        return bool(gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)))


def _two_means(regression: Regression, prior: ShrinkagePrior, rng: np.random.Generator) -> Array:
    """The posterior mean slopes from two independent chains."""
    if prior in (ShrinkagePrior.g, ShrinkagePrior.hyper_g_n):
        g = float(regression.n) if prior is ShrinkagePrior.g else None
        return draw_g_posterior(regression, g, (2, _DRAWS), rng)[..., :-2].mean(axis=1)
    from adaptive_core.default_priors.linear.chains import Runner, target_of

    target, means = target_of(regression, prior), []
    for runner in Runner(target, rng), Runner(target, rng):
        runner.warm_up(_WARMUP)
        means.append(runner.draw(_DRAWS, 1)[:, :-2].mean(axis=0))
    return np.array(means)


def _squared_errors(case: tuple[str, int], correlation: float, seed: int) -> Array:
    """For each method on one data set: its mean squared error, and the part due to sampling."""
    truth, replicate = case
    rng = np.random.default_rng([seed, replicate])
    x, noise = correlated_predictors(ROWS, PREDICTORS, correlation, rng), rng.standard_normal(ROWS)
    # Both truths have effects of one size and random signs, and the same sum of squares.
    count = SPARSE_SIGNALS if truth == "sparse" else PREDICTORS
    slopes = np.sqrt(SPARSE_SIGNALS / count) * rng.choice([-1.0, 1.0], PREDICTORS)
    slopes[rng.permutation(PREDICTORS)[count:]] = 0
    regression = Regression.of(x, x @ slopes + noise, list(map(str, range(PREDICTORS))))
    pairs = [np.tile(regression.least_squares, (2, 1))]
    pairs += [_two_means(regression, prior, rng) for prior in ShrinkagePrior]
    first, second = regression.natural_slopes(np.array(pairs)).transpose(1, 0, 2)
    return (np.array([(first + second) / 2 - slopes, (first - second) / 2]) ** 2).mean(axis=-1)


def compare_rmse(correlation: float, replicates: int = REPLICATES, seed: int = 1) -> RmseComparison:
    """Fit every prior to the same simulated data sets."""
    from adaptive_core.default_priors.linear.chains import load_sampler

    load_sampler()
    cases = [(truth, replicate) for truth in TRUTHS for replicate in range(replicates)]
    simulate = partial(_squared_errors, correlation=correlation, seed=seed)
    results = np.array(parallel_map(simulate, cases, "Fitting simulated data sets"))
    errors, sampling = results.reshape(len(TRUTHS), replicates, 2, -1).transpose(2, 1, 0, 3)
    rmse = np.sqrt(errors.mean(axis=0))
    standard_error = errors.std(axis=0, ddof=1) / np.sqrt(replicates) / (2 * rmse)
    index = pd.MultiIndex.from_product([TRUTHS, METHODS], names=["truth", "method"])
    table = pd.DataFrame({"rmse": rmse.ravel(), "error": standard_error.ravel()}, index)
    return RmseComparison(table, float((sampling.mean(axis=0) / (2 * rmse**2)).max()), errors)
