"""A map of every vote's posterior on the circle, from which the sampler proposes its jumps.

A vote is a cut m, a half gap δ and log κ: its yes position is m + δ and its no position m − δ. In a
large chamber these have narrow, separate modes. With the members in bins, the likelihood at every
cut is a circular correlation, so the FFT finds all the modes at once.
"""

from functools import cache

import numpy as np
from scipy import fft
from scipy.special import expit, logit

from adaptive_core import progress
from adaptive_core.default_priors.latent.sphere_prior import unit_vectors, yes_probability
from adaptive_core.numerics.types import Array, IntArray

LARGE_CHAMBER = 150
# Cells of logit(δ/π), and nodes of log κ.
_GAP_EDGES, _LOG_KAPPA = np.linspace(-4.5, 4.5, 37), np.linspace(-2, 8, 21, dtype=np.float32)
_GAP_WIDTH = _GAP_EDGES[1] - _GAP_EDGES[0]
# The members move on after the map is drawn, so it is flatter and wider than the posterior.
_FLATTENING, _WIDENING, _LEAST_SD = 0.7, 1.2, 0.25
_LOWEST_LOG_WEIGHT = -30


def _bins_for(members: int) -> int:
    return 256 if members > LARGE_CHAMBER else 64


def atlas_bytes(members: int, votes: int) -> int:
    """Each cell holds a chance in double precision, and a mean and an SD in half precision."""
    return 12 * votes * _bins_for(members) * (len(_GAP_EDGES) - 1)


@cache
def _spectra(bins: int) -> tuple[Array, Array]:
    """Conjugate transforms of log P(yes) and log P(no) round the circle: (κ, δ, frequencies)."""
    places = unit_vectors(np.arange(bins)[:, None] * 2 * np.pi / bins)
    gaps = np.pi * expit(_GAP_EDGES[:-1, None, None] + _GAP_WIDTH / 2)
    yes, no, kappa = unit_vectors(gaps), unit_vectors(-gaps), np.exp(_LOG_KAPPA)[:, None, None]
    chances = np.stack([yes_probability(places, *ends, kappa) for ends in ((yes, no), (no, yes))])
    for_yes, for_no = fft.rfft(np.log(chances + 1e-30).astype(np.float32)).conj()
    return for_yes, for_no


class VoteAtlas:
    """`signs` is (members, votes), and `rate` is that of κ's exponential prior."""

    def __init__(self, signs: Array, angles: Array, rate: float) -> None:
        self._angles = angles.copy()
        self._bins = bins = _bins_for(len(angles))
        in_bin = np.eye(bins, dtype=np.float32)[self._bin_of(angles)]
        ayes, noes = (fft.rfft(np.equal(signs.T, sign) @ in_bin) for sign in (1, -1))
        for_yes, for_no = _spectra(bins)
        log_prior = (_LOG_KAPPA - np.float32(rate) * np.exp(_LOG_KAPPA))[:, None]
        logits = _GAP_EDGES[:-1] + _GAP_WIDTH / 2
        widths = np.repeat(expit(logits) * expit(-logits), bins)
        powers = _LOG_KAPPA ** np.arange(3)[:, None].astype(np.float32)
        # One rising sequence for all votes, so that one search draws a cell for each.
        self._cumulative = np.zeros(1 + len(ayes) * len(widths))
        chances = self._cumulative[1:].reshape(len(ayes), -1)
        self._mean, self._sd = np.empty((2, *chances.shape), np.float16)
        for vote in range(len(ayes)):
            progress.report()
            fit = fft.irfft(ayes[vote] * for_yes + noes[vote] * for_no).reshape(len(log_prior), -1)
            fit += log_prior
            peak = fit.max(axis=0)
            mass, first, second = powers @ np.exp(np.maximum(fit - peak, _LOWEST_LOG_WEIGHT))
            height = _FLATTENING * (peak - peak.max() + np.log(mass))
            chance = widths * np.exp(np.maximum(height, _LOWEST_LOG_WEIGHT))
            chances[vote], self._mean[vote] = chance / chance.sum(), first / mass
            variance = second / mass - (first / mass) ** 2
            self._sd[vote] = _WIDENING * np.sqrt(np.maximum(variance, 0) + _LEAST_SD**2)
        np.cumsum(self._cumulative, out=self._cumulative)

    def propose(self, angles: Array, votes: Array, rng: np.random.Generator) -> Array:
        """Redraw `votes` in place, and return the log Hastings ratio of each."""
        count, size = self._mean.shape
        turn = float(np.angle(np.exp(1j * (angles - self._angles)).sum()))
        before = self._log_density(votes, turn)
        ends = self._cumulative[::size]
        cell = np.searchsorted(self._cumulative, rng.uniform(ends[:-1], ends[1:]), side="right") - 1
        row, column = np.divmod(cell % size, self._bins)
        cut = turn + (column + rng.uniform(-0.5, 0.5, count)) * 2 * np.pi / self._bins
        gap = np.pi * expit(_GAP_EDGES[row] + _GAP_WIDTH * rng.random(count))
        log_kappa = rng.normal(self._mean.flat[cell], self._sd.flat[cell])
        votes[:] = np.column_stack([cut + gap, cut - gap, log_kappa])
        return before - self._log_density(votes, turn)

    def _bin_of(self, angles: Array) -> IntArray:
        return np.rint(angles * self._bins / (2 * np.pi)).astype(int) % self._bins

    def _log_density(self, votes: Array, turn: float) -> Array:
        share = ((votes[:, 0] - votes[:, 1]) / (2 * np.pi) % 1).clip(1e-9, 1 - 1e-9)
        cut = votes[:, 1] + np.pi * share - turn
        row = np.floor((logit(share) - _GAP_EDGES[0]) / _GAP_WIDTH).astype(int)
        inside = row.clip(0, len(_GAP_EDGES) - 2)
        column = self._bin_of(cut)
        cell = np.arange(len(votes)) * self._mean.shape[1] + inside * self._bins + column
        chance, sd = self._cumulative[cell + 1] - self._cumulative[cell], self._sd.flat[cell]
        density = np.log((chance + 1e-300) / (sd * share * (1 - share)))
        density -= ((votes[:, 2] - self._mean.flat[cell]) / sd) ** 2 / 2
        return np.where(row == inside, density, -np.inf)
