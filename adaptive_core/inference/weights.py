"""Importance weights: smoothing, resampling, and pooling draws from several distributions."""

from contextlib import suppress

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from adaptive_core.inference.arviz import array_stats
from adaptive_core.numerics.types import Array, IntArray

MAX_PARETO_K = 0.7
# Weights within this factor of their mean have no tail worth fitting.
_FLAT = 3.0


def smoothed_weights(log_ratio: Array) -> tuple[Array, float]:
    """Pareto-smoothed weights that sum to 1, and the tail's shape k.

    A chain that stays put repeats its draws, and a tail with many ties has no Pareto fit. The
    weights then stay as they are, and k is infinite.
    """
    weights = softmax(log_ratio)
    if weights.max() * len(weights) < _FLAT:
        return weights, 0.0
    # psislw negates its input. It raises if the whole tail is tied, and gives NaN if a quarter is.
    with np.errstate(all="ignore"), suppress(ValueError):
        log_weights, k = array_stats().psislw(-log_ratio)
        if not np.isnan(k + log_weights).any():
            return softmax(log_weights), float(k)
    return weights, np.inf


def weighted_ess(weights: Array) -> float:
    return float(1 / (weights @ weights))


def resample(weights: Array, size: int) -> IntArray:
    """Systematic resampling. It keeps the order, so repeats show up as autocorrelation."""
    positions = (np.arange(size) + 0.5) / size
    return np.searchsorted(np.cumsum(weights), positions).clip(max=len(weights) - 1)


def mixture_offsets(log_densities: Array, counts: Array) -> Array:
    """Solve for the unknown normalizing constants of the sources of pooled draws.

    `log_densities` (sources, draws) holds each source's unnormalized log density at every draw, the
    draws being in the order of their sources. With the offsets that this returns, the pooled draws
    have log density `logsumexp(log_densities + offsets[:, None], axis=0)`, up to a constant.
    """
    shares = counts / counts.sum()
    own = np.split(log_densities, np.cumsum(counts)[:-1].astype(int), axis=1)
    # Start from each source's ratio to the one before, bridged through their geometric mean.
    halves = [[(part[k + 1] - part[k]) / 2 for part in own[k : k + 2]] for k in range(len(own) - 1)]
    steps = [_log_mean_exp(-after) - _log_mean_exp(before) for before, after in halves]

    def objective(offsets: Array) -> tuple[float, Array]:
        terms = log_densities + offsets[:, None]
        peak = terms.max(axis=0)
        terms = np.exp(terms - peak)
        total = terms.sum(axis=0)
        value = np.mean(peak + np.log(total)) - shares @ offsets
        return float(value), (terms / total).mean(axis=1) - shares

    start = np.log(shares) + np.cumsum([0.0, *steps])
    return minimize(objective, start, jac=True, method="BFGS", options={"gtol": 1e-5}).x


def _log_mean_exp(values: Array) -> float:
    return float(logsumexp(values) - np.log(len(values)))
