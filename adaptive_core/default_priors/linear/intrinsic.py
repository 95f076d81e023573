"""Intrinsic Bayes factors: the improper Bayes factor, corrected by real training samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from adaptive_core import progress
from adaptive_core.default_priors.linear.columns import FullModel
from adaptive_core.default_priors.linear.least_squares import fit_of, log_marginal, pivots
from adaptive_core.default_priors.linear.mean_correction import log_mean_corrections
from adaptive_core.default_priors.linear.priors import FactorPrior
from adaptive_core.default_priors.linear.training import TrainingSamples
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array

BATCHES = 40
_AT_ONCE = 1_000
_MAX_PARTICLES = 5_000


class Estimate(NamedTuple):
    """`deviations` has a first axis of batches, whose spread is the Monte Carlo error."""

    value: Array
    deviations: Array

    @staticmethod
    def exact(value: Array) -> "Estimate":
        return Estimate(value, np.zeros((2, *np.shape(value))))


def log_odds_of_submodel(tables: Array, positions: Sequence[int], n: int) -> Array:
    """log m0 / m1 on each table of n rows, for the submodel at `positions` and the full model."""
    full = fit_of(pivots(tables))
    submodel = fit_of(pivots(tables[..., [*positions, -1]]))
    return log_marginal(submodel, n, len(positions)) - log_marginal(full, n, tables.shape[-1] - 1)


def log_corrections(design: FullModel, samples: TrainingSamples, positions: Sequence[int]) -> Array:
    """What each training sample adds to the full model's improper log Bayes factor."""
    rows = samples.rows
    return np.concatenate(
        [
            log_odds_of_submodel(
                design.columns[rows[start : start + _AT_ONCE]], positions, rows.shape[1]
            )
            for start in progress.track(range(0, len(rows), _AT_ONCE), "Training")
        ]
    )


def _log_mean(logs: Array, axis: int) -> Array:
    return logsumexp(logs, axis=axis) - np.log(logs.shape[axis])


def average(prior: FactorPrior, logs: Array, exhaustive: bool) -> Estimate:
    """The log of the prior's average over the first axis."""
    if prior is FactorPrior.aibf:
        value = _log_mean(logs, 0)
    else:
        centre = np.mean if prior is FactorPrior.gibf else np.median
        value = centre(logs, axis=0)
    if exhaustive:
        return Estimate.exact(value)
    # Each sample's first-order effect on the average gives its error.
    if prior is FactorPrior.aibf:
        influence = np.exp(logs - value)
    elif prior is FactorPrior.gibf:
        influence = logs
    else:
        lower, upper = np.quantile(logs, [0.45, 0.55], axis=0)
        influence = (logs > value) * (upper - lower) / 0.1
    means = np.array([batch.mean(axis=0) for batch in np.array_split(influence, BATCHES)])
    return Estimate(value, (means - means.mean(axis=0)) / np.sqrt(BATCHES))


def _guided_mean(
    design: FullModel,
    samples: TrainingSamples,
    positions: Sequence[int],
    count: int,
    rng: np.random.Generator,
) -> Estimate:
    # Singular samples count as zeros, so draw as many more as the uniform subsample needed.
    share = len(samples.rows) / samples.tried
    particles = round(count / share / BATCHES)
    filters = BATCHES * -(-particles // _MAX_PARTICLES)
    logs = log_mean_corrections(design, positions, filters, particles * BATCHES // filters, rng)
    if np.isfinite(logs).mean() < 0.5:
        raise InputError(
            "Too many training samples are singular, from ties or rare categories, to estimate "
            "their arithmetic mean. Use the gibf, mibf or intrinsic prior."
        )
    mean = average(FactorPrior.aibf, logs, exhaustive=False)
    # The share is itself an estimate, with an independent, binomial error.
    share_error = np.resize([1.0, -1.0], BATCHES) * np.sqrt((1 - share) / len(samples.rows))
    return Estimate(mean.value - np.log(share), mean.deviations + share_error)


def intrinsic_correction(
    prior: FactorPrior,
    design: FullModel,
    samples: TrainingSamples,
    positions: Sequence[int],
    rng: np.random.Generator,
    guided_count: int | None = None,
) -> Estimate:
    """The log of the prior's average correction, for the full model over a submodel."""
    if len(positions) == design.size:
        return Estimate(np.zeros(()), np.zeros(2 if samples.exhaustive else BATCHES))
    if prior is FactorPrior.aibf and not samples.exhaustive:
        count = min(guided_count or len(samples.rows), len(samples.rows))
        return _guided_mean(design, samples, positions, count, rng)
    return average(prior, log_corrections(design, samples, positions), samples.exhaustive)
