"""R-hat and effective sample size (Vehtari and others, 2021), for many quantities at once.

Arrays are (quantities, chains, draws). The numbers are those of arviz-stats, which takes one
quantity at a time, and a second or two to import.
"""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from adaptive_core.numerics.types import Array


def rhat(chains: Array) -> Array:
    """The larger of the rank-normalized split R-hat and its folded form."""
    halves = _split(chains)
    folded = np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True))
    return np.fmax(_plain_rhat(_normal_scores(halves)), _plain_rhat(_normal_scores(folded)))


def ess_bulk(chains: Array) -> Array:
    return _ess(_normal_scores(_split(chains)))


def mcse_mean(chains: Array) -> Array:
    return chains.std(axis=(1, 2), ddof=1) / np.sqrt(_ess(_split(chains)))


def _split(chains: Array) -> Array:
    half = chains.shape[2] // 2
    return np.concatenate([chains[..., :half], chains[..., -half:]], axis=1)


@lru_cache(maxsize=4)
def _blom_scores(count: int) -> Array:
    """For the ranks 1, 1.5, 2, ..., `count`."""
    return ndtri((np.arange(2, 2 * count + 1) / 2 - 3 / 8) / (count + 1 / 4))


def _normal_scores(chains: Array) -> Array:
    """Tied draws share their mean rank."""
    rows = chains.reshape(len(chains), -1)
    scores, table = np.empty(rows.shape), _blom_scores(rows.shape[1])
    for row, result in zip(rows, scores, strict=True):
        order = row.argsort()
        ordered = row[order]
        edges = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True])
        result[order] = np.repeat(table[edges[:-1] + edges[1:] - 1], np.diff(edges))
    return scores.reshape(chains.shape)


def _plain_rhat(chains: Array) -> Array:
    between = chains.mean(axis=2).var(axis=1, ddof=1)
    within = chains.var(axis=2, ddof=1).mean(axis=1)
    return np.sqrt(between / within + 1 - 1 / chains.shape[2])


def _ess(chains: Array) -> Array:
    """By Geyer's initial monotone sequence."""
    n, total = chains.shape[2], chains[0].size
    means, length = chains.mean(axis=2), 2 ** (2 * n - 1).bit_length()
    spectrum = np.fft.rfft(chains - means[..., None], length)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = np.fft.irfft(power, length)[:, :n] / n
    variance = covariance[:, :1] + means.var(axis=1, ddof=1, keepdims=True)
    correlation = 1 - (covariance[:, :1] * n / (n - 1) - covariance) / variance
    correlation[:, 0] = 1

    count = max(1, (n - 1) // 2)
    even, odd = correlation[:, 0 : 2 * count : 2], correlation[:, 1 : 2 * count : 2]
    pairs = even + odd
    ends = pairs <= 0
    ends[:, -1] = True
    last = np.arange(len(pairs)), ends.argmax(axis=1)
    summed = np.minimum.accumulate(pairs, axis=1).sum(axis=1, where=ends.cumsum(axis=1) == 0)
    remainder = np.where((pairs[last] >= 0) | (even[last] > 0), even[last], 0)
    sizes = total / np.maximum(2 * summed + remainder - 1, 1 / np.log10(total))
    return np.where(np.ptp(chains, axis=(1, 2)) == 0, total, sizes)
