"""Exact draws from the Pólya-Gamma law PG(1, c), by Devroye's alternating series.

A draw is a quarter of a variable whose density is exp(−z²x/2) Σ (−1)ⁿ aₙ(x), where z = |c|/2. The
first term is the envelope: an inverse Gaussian below `_SPLIT`, and an exponential above it.
"""

import math

import numpy as np

from adaptive_core.numerics.compiling import cached_njit
from adaptive_core.numerics.types import Array

_compiled = cached_njit(error_model="numpy")
_SPLIT = 0.64
_LOG_UNTILTED_MASS = math.log(2 * math.erfc(1 / math.sqrt(2 * _SPLIT)))


@_compiled
def _from_envelope(z: float, rng: np.random.Generator) -> float:
    """The left piece comes from a wider curve of known mass, so a miss chooses the piece afresh."""
    rate, is_gentle = math.pi**2 / 8 + z * z / 2, z * _SPLIT < 1
    log_left = _LOG_UNTILTED_MASS if is_gentle else math.log(2) - z
    left_over_right = math.exp(log_left + rate * _SPLIT) * 2 * rate / math.pi
    while True:
        if rng.random() * (1 + left_over_right) < 1:
            return _SPLIT + rng.standard_exponential() / rate
        if is_gentle:
            # The inverse square of a normal beyond 1/√_SPLIT, then tilted by z.
            excess = rng.standard_exponential()
            while excess * excess * _SPLIT > 2 * rng.standard_exponential():
                excess = rng.standard_exponential()
            x = _SPLIT / (1 + _SPLIT * excess) ** 2
            if z * z * x < 2 * rng.standard_exponential():
                return x
        else:
            x = rng.wald(1 / z, 1.0)
            if not x > _SPLIT:
                return x


@_compiled
def _is_under_density(x: float, level: float) -> bool:
    """Whether `level` is below Σ (−1)ⁿ aₙ(x)/a₀(x), whose partial sums close in from both sides."""
    decay = math.pi**2 * x / 2 if x > _SPLIT else 2 / x
    total, n = 1.0, 1
    while True:
        total -= (2 * n + 1) * math.exp(-n * (n + 1) * decay)
        if not level > total:
            return True
        total += (2 * n + 3) * math.exp(-(n + 1) * (n + 2) * decay)
        if level > total:
            return False
        n += 2


@_compiled
def polya_gamma(tilts: Array, rng: np.random.Generator) -> Array:
    """One draw of PG(1, c) for each c in `tilts`. A NaN gives a NaN."""
    draws = np.zeros(len(tilts))
    for i in range(len(tilts)):
        x = _from_envelope(abs(tilts[i]) / 2, rng)
        while not _is_under_density(x, rng.random()):
            x = _from_envelope(abs(tilts[i]) / 2, rng)
        draws[i] = x / 4
    return draws
