"""The arithmetic mean of the training corrections, when there are too many samples to list.

Most of that mean comes from rare samples that the smaller model fits closely, so a uniform
subsample falls short, and its standard error does not show it. A sample's correction is an
integral over the noise SD. So a particle filter draws that SD, and then grows samples row by row
toward those that the model fits within it. Each filter's estimate is unbiased.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln, logsumexp

from adaptive_core import progress
from adaptive_core.default_priors.linear.columns import FullModel
from adaptive_core.default_priors.linear.least_squares import fit_of, log_marginal, pivots
from adaptive_core.default_priors.linear.training import is_proper, unused_rows
from adaptive_core.numerics.types import Array, IntArray

_CANDIDATES = 8
_PARTICLES_AT_ONCE = 2_500


def _resample(weights: Array, rng: np.random.Generator) -> IntArray:
    """Systematic resampling within each row of (filters, particles), as flat positions."""
    totals = weights.cumsum(axis=1)
    passed = np.floor(totals / totals[:, -1:] * weights.shape[1] + rng.random((len(weights), 1)))
    return np.repeat(np.arange(weights.size), np.diff(passed, prepend=0).astype(int).ravel())


def _grow(
    x: Array, y: Array, sigma: Array, size: int, rng: np.random.Generator
) -> tuple[IntArray, Array, Array]:
    """Grow a sample for each of `sigma` (filters, particles): flat rows, SDs and log weights.

    Rows are favoured by their predictive density under standard normal slopes. The weights undo
    that exactly, so they turn averages over particles into averages over uniform samples.
    """
    shape, count, sigma = sigma.shape, sigma.size, sigma.ravel()
    rows, log_weights = np.zeros((count, size), np.int32), np.zeros(count)
    slopes, covariance = np.zeros((count, x.shape[1])), np.tile(np.eye(x.shape[1]), (count, 1, 1))
    for step in range(size):
        options = unused_rows(len(y), rows[:, :step], _CANDIDATES, rng)
        offered = x[options]
        gains = offered @ covariance
        variances = sigma[:, None] ** 2 + np.abs(np.einsum("scj,scj->sc", gains, offered))
        errors = y[options] - np.einsum("scj,sj->sc", offered, slopes)
        density = np.exp(-0.5 * errors**2 / variances) / np.sqrt(variances) + 1e-200
        totals = density.cumsum(axis=1)
        fitness = totals[:, -1].reshape(shape) / _CANDIDATES
        parents = _resample(fitness, rng)
        cuts = rng.random((count, 1)) * totals[parents, -1:]
        chosen = parents, (totals[parents] < cuts).sum(axis=1)
        growth = np.repeat(fitness.mean(axis=1), shape[1]) / density[chosen]
        rows, sigma, log_weights = rows[parents], sigma[parents], log_weights[parents]
        log_weights += np.log(growth)
        rows[:, step] = options[chosen]
        direction = gains[chosen] / variances[chosen][:, None]
        slopes = slopes[parents] + direction * errors[chosen][:, None]
        covariance = covariance[parents] - direction[:, :, None] * gains[chosen][:, None, :]
    return rows, sigma, log_weights


def _tie_widths(y: Array) -> Array:
    """For each tied value, the distance to the nearest other; 0 for the rest."""
    values, place, counts = np.unique(y, return_inverse=True, return_counts=True)
    gaps = np.diff(values, prepend=-np.inf, append=np.inf)
    return (np.minimum(gaps[1:], gaps[:-1]) * (counts > 1))[place]


def _log_density_of_sd(x: Array, y: Array, sigma: Array) -> Array:
    """The posterior density of `sigma` given each sample, which makes the SD integrate out."""
    half = (x.shape[1] - x.shape[2]) / 2
    scaled = pivots(np.dstack([x, y]))[:, -1] ** 2 / (2 * sigma**2)
    return np.log(2 / sigma) + half * np.log(scaled) - scaled - gammaln(half)


def log_mean_corrections(
    design: FullModel,
    positions: Sequence[int],
    filters: int,
    particles: int,
    rng: np.random.Generator,
) -> Array:
    """Each filter's log estimate of the mean of m0 / m1, with singular samples as zeros."""
    x, y = np.ascontiguousarray(design.columns[:, positions]), design.columns[:, -1]
    residuals, size = y - x @ np.linalg.lstsq(x, y)[0], design.size + 1
    widths, typical = _tie_widths(y), size**-0.5
    estimates, step = [], max(1, _PARTICLES_AT_ONCE // particles)
    for start in progress.track(range(0, filters, step), "Training"):
        # Ties fit perfectly yet train nothing. Spread out, they no longer trap the guide.
        guide = (residuals + widths * rng.uniform(-0.5, 0.5, design.n)) / residuals.std()
        shape = (min(step, filters - start), particles)
        rows, sigma, logs = _grow(x, guide, typical * np.abs(rng.standard_cauchy(shape)), size, rng)
        tables = design.columns[rows]
        lengths = pivots(tables)
        proper = is_proper(lengths)
        tables, rows, sigma = tables[proper], rows[proper], sigma[proper]
        # The correction, times the SD's posterior over the half-Cauchy that it came from.
        logs[proper] += (
            log_marginal(fit_of(pivots(tables[..., [*positions, -1]])), size, len(positions))
            - log_marginal(fit_of(lengths[proper]), size, design.size)
            + _log_density_of_sd(x[rows], guide[rows], sigma)
            + np.log(np.pi / 2 * (typical + sigma**2 / typical))
        )
        estimates.append(logsumexp(np.where(proper, logs, -np.inf).reshape(shape), axis=1))
    return np.concatenate(estimates) - np.log(particles)
