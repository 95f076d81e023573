"""Compiled log posteriors of the spherical and Euclidean voting models, with their gradients.

A position holds each member's coordinates, then each vote's parameters, then the logs of the
hyperparameters. The loops over members are in single precision, so that they run as vectors.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from adaptive_core.default_priors.latent.hmc import compiled, inlined, leapfrog
from adaptive_core.default_priors.latent.vote_link import (
    ARGUMENT,
    ROW_SLOPE,
    ROWS,
    SLOPE,
    WARP,
    Link,
    look_up,
)
from adaptive_core.numerics.types import Array

_GAP, _SHRINK, _YES, _NO = 3, 4, 5, 6
WORK_ROWS = 7


class VoteData(NamedTuple):
    """`signs` is (votes, members padded with zeros): 1 for yes, −1 for no, 0 for a gap.

    Each evaluation leaves the log-likelihood of every cell in `cells`, and each member's and
    vote's log prior in `log_priors`. The arrays after those are scratch space.
    """

    signs: Array
    members: int
    dimension: int
    prior: Array
    link: Link
    cells: Array
    log_priors: Array
    work: Array
    points: Array
    pulls: Array
    small: Array


@compiled
def _log_bessel(concentration: float) -> tuple[float, float]:
    """log(I₀(w)) − w and I₁(w)/I₀(w) − 1, from the power series or the asymptotic one."""
    w = concentration
    if not w < 100:
        series = 1 / (8 * w) + 1 / (16 * w**2) + 25 / (384 * w**3)
        slope = -1 / (2 * w) - 1 / (8 * w**2) - 1 / (8 * w**3)
        return series - math.log(2 * math.pi * w) / 2, slope
    term, zeroth, first = 1.0, 0.0, 0.0
    for k in range(1, int(w) + 20):
        zeroth += term
        first += term * w / (2 * k)
        term *= (w / (2 * k)) ** 2
    return math.log(zeroth) - w, first / zeroth - 1


@compiled
def _embed(position: Array, at: int, dimension: int, small: Array, row: int) -> None:
    """Put the angles' unit vector in small[row], and their sines and cosines in the next two rows.

    A latitude's cosine counts unsigned, so that a path reflects at the poles.
    """
    scale = 1.0
    for k in range(dimension - 1, -1, -1):
        sine, cosine = math.sin(position[at + k]), math.cos(position[at + k])
        small[row, k + 1], small[row + 1, k], small[row + 2, k] = scale * sine, sine, cosine
        scale *= abs(cosine) if k else cosine
    small[row, 0] = scale


@compiled
def _pull_back(
    gradient: Array, at: int, dimension: int, small: Array, row: int, concentration: float
) -> float:
    """Turn small[row + 3], a gradient in the unit vector, into one in the angles, with the prior's.

    Returns the exponent of the prior, less its maximum.
    """
    exponent, inner = 0.0, small[row + 3, 0]
    for k in range(dimension):
        sine, cosine, pull = small[row + 1, k], small[row + 2, k], small[row + 3, k + 1]
        scale = 1.0
        for higher in range(k + 1, dimension):
            scale *= abs(small[row + 2, higher])
        side = -1.0 if k and cosine < 0 else 1.0
        weight = concentration * (k + 1) ** 2
        exponent += weight * (-2 * sine**2 if k else cosine - 1)
        prior_pull = -weight * sine * (4 * cosine if k else 1.0)
        gradient[at + k] = scale * (pull * cosine - inner * sine * side) + prior_pull
        inner = inner * cosine * side + pull * sine
    return exponent


@inlined
def _squared_arc(cosine: Any) -> tuple[Any, Any]:
    """arccos²/π² and its derivative, by formula 4.4.46 of Abramowitz and Stegun."""
    size = min(abs(cosine), float32(1 - 1e-7))
    ratio = float32(-0.0012624911) * size + float32(0.0066700901)
    ratio = (ratio * size - float32(0.0170881256)) * size + float32(0.0308918810)
    ratio = (ratio * size - float32(0.0501743046)) * size + float32(0.0889789874)
    ratio = (ratio * size - float32(0.2145988016)) * size + float32(1.5707963050)
    acute = np.sqrt(float32(1) - size) * ratio
    arc = acute if cosine >= 0 else float32(math.pi) - acute
    sine = np.sqrt((float32(1) - size) * (float32(1) + size))
    return arc * arc * float32(1 / math.pi**2), arc / sine * float32(-2 / math.pi**2)


@compiled
def _sphere_vote(data: VoteData, vote: int, kappa: float) -> tuple[float, float]:
    """One vote's log-likelihood and its slope in log κ. Adds to the members' pulls."""
    signs, work, points, pulls, small = data.signs, data.work, data.points, data.pulls, data.small
    size, c = signs.shape[1], 1 / math.sqrt(2 * kappa + 1)
    q = float32((WARP * c) ** 2)
    for axis in range(data.dimension + 1):
        yes, no = float32(small[0, axis]), float32(small[4, axis])
        for i in range(size):
            work[_YES, i] = yes * points[axis, i] + (work[_YES, i] if axis else float32(0))
            work[_NO, i] = no * points[axis, i] + (work[_NO, i] if axis else float32(0))
    for i in range(size):
        to_yes, work[_YES, i] = _squared_arc(work[_YES, i])
        to_no, work[_NO, i] = _squared_arc(work[_NO, i])
        work[_GAP, i] = signs[vote, i] * (to_no - to_yes)
    for i in range(size):
        x = work[_GAP, i]
        shrink = float32(1) / np.sqrt(x * x + q * (float32(1) - x * x))
        work[ARGUMENT, i], work[_SHRINK, i] = x * shrink, shrink * shrink * shrink
    cells = data.cells
    look_up(data.link, c, work, cells, vote)
    total = by_q = by_row = float32(0)
    for i in range(size):
        x, seen = work[_GAP, i], abs(signs[vote, i])
        slope = work[SLOPE, i] * work[_SHRINK, i]
        total += seen * cells[vote, i]
        by_q -= slope * x * (float32(1) - x * x)
        by_row += seen * work[ROW_SLOPE, i]
        work[_GAP, i] = slope * q * signs[vote, i]
    for axis in range(data.dimension + 1):
        yes, no = float32(small[0, axis]), float32(small[4, axis])
        yes_pull = no_pull = float32(0)
        for i in range(size):
            by_yes, by_no = -work[_GAP, i] * work[_YES, i], work[_GAP, i] * work[_NO, i]
            yes_pull += by_yes * points[axis, i]
            no_pull += by_no * points[axis, i]
            pulls[axis, i] += by_yes * yes + by_no * no
        small[3, axis], small[7, axis] = yes_pull, no_pull
    return total, -kappa * c**3 * (by_q * WARP**2 * c + by_row * ROWS)  # type: ignore[return-value]


@compiled
def _sphere_density(position: Array, gradient: Array, data: VoteData) -> float:
    """A vote is (yes angles, no angles, log κ); the hyperparameters are ω, τ and λ."""
    members, dimension, small, prior = data.members, data.dimension, data.small, data.prior
    omega_rate, tau_rate, lambda_shape, lambda_rate = prior[0], prior[1], prior[2], prior[3]
    votes, tau_weight = len(data.signs), prior[4]
    omega, tau, rate = math.exp(position[-3]), math.exp(position[-2]), math.exp(position[-1])
    for i in range(members):
        _embed(position, i * dimension, dimension, small, 0)
        for axis in range(dimension + 1):
            data.points[axis, i], data.pulls[axis, i] = small[0, axis], 0
    total = position[-3] - omega_rate * omega + position[-2] - tau_rate * tau
    total += (lambda_shape + votes) * position[-1] - lambda_rate * rate
    gradient[-3], gradient[-2] = 1 - omega_rate * omega, 1 - tau_rate * tau
    gradient[-1] = lambda_shape + votes - lambda_rate * rate
    for vote in range(votes):
        at = members * dimension + vote * (2 * dimension + 1)
        log_kappa = position[at + 2 * dimension]
        kappa = math.exp(log_kappa)
        if not kappa < 1e12:
            return -np.inf
        _embed(position, at, dimension, small, 0)
        _embed(position, at + dimension, dimension, small, 4)
        likelihood, slope = _sphere_vote(data, vote, kappa)
        exponent = _pull_back(gradient, at, dimension, small, 0, tau * tau_weight)
        exponent += _pull_back(gradient, at + dimension, dimension, small, 4, tau * tau_weight)
        gradient[at + 2 * dimension] = slope + 1 - rate * kappa
        gradient[-2] += exponent
        gradient[-1] -= rate * kappa
        data.log_priors[members + vote] = exponent + log_kappa - rate * kappa
        total += likelihood + data.log_priors[members + vote]
    for i in range(members):
        _embed(position, i * dimension, dimension, small, 0)
        for axis in range(dimension + 1):
            small[3, axis] = data.pulls[axis, i]
        data.log_priors[i] = _pull_back(gradient, i * dimension, dimension, small, 0, omega)
        gradient[-3] += data.log_priors[i]
        total += data.log_priors[i]
    for k in range(1, dimension + 1):
        for at, count, concentration in ((-3, members, omega), (-2, 2 * votes, tau * tau_weight)):
            value, slope = _log_bessel(k * k * concentration)
            total -= count * value
            gradient[at] -= count * slope * k * k * concentration
    return total


@compiled
def _euclidean_density(position: Array, gradient: Array, data: VoteData) -> float:
    """A vote is (intercept, slopes); the hyperparameters are the SDs of intercepts and slopes."""
    members, dimension, signs, cells = data.members, data.dimension, data.signs, data.cells
    work, points, pulls, size = data.work, data.points, data.pulls, signs.shape[1]
    total = 0.0
    for i in range(members):
        points[0, i], data.log_priors[i] = 1, 0
        for k in range(1, dimension + 1):
            points[k, i], pulls[k, i] = position[i * dimension + k - 1], 0
            data.log_priors[i] -= (k * position[i * dimension + k - 1]) ** 2 / 2
        total += data.log_priors[i]
    for at, count in ((-2, len(signs)), (-1, len(signs) * dimension)):
        standardized = (position[at] - data.prior[0]) / data.prior[1]
        total -= standardized**2 / 2 + count * position[at]
        gradient[at] = -standardized / data.prior[1] - count
    precisions = (math.exp(-2 * position[-2]), math.exp(-2 * position[-1]))
    for vote in range(len(signs)):
        at = members * dimension + vote * (dimension + 1)
        for axis in range(dimension + 1):
            weight = float32(position[at + axis])
            for i in range(size):
                work[_GAP, i] = weight * points[axis, i] + (work[_GAP, i] if axis else float32(0))
        for i in range(size):
            x = work[_GAP, i] * signs[vote, i]
            shrink = float32(1) / np.sqrt(x * x + float32(WARP**2))
            work[ARGUMENT, i], work[_SHRINK, i] = x * shrink, shrink * shrink * shrink
        look_up(data.link, 0.0, work, cells, vote)
        likelihood, log_prior = float32(0), 0.0
        for i in range(size):
            likelihood += abs(signs[vote, i]) * cells[vote, i]
            work[_GAP, i] = work[SLOPE, i] * work[_SHRINK, i] * float32(WARP**2) * signs[vote, i]
        for axis in range(dimension + 1):
            value, precision = position[at + axis], precisions[min(axis, 1)]
            pull = float32(0)
            for i in range(size):
                pull += work[_GAP, i] * points[axis, i]
                pulls[axis, i] += work[_GAP, i] * float32(value)
            gradient[at + axis] = pull - precision * value
            gradient[min(axis, 1) - 2] += precision * value**2
            log_prior -= precision * value**2 / 2
        data.log_priors[members + vote] = log_prior
        total += likelihood + log_prior  # type: ignore[assignment]
    for i in range(members):
        for k in range(1, dimension + 1):
            at = i * dimension + k - 1
            gradient[at] = pulls[k, i] - k * k * position[at]
    return total


@compiled
def travel_sphere(data: VoteData, path: Any) -> tuple[float, float]:
    return leapfrog(_sphere_density, data, path)


@compiled
def travel_euclidean(data: VoteData, path: Any) -> tuple[float, float]:
    return leapfrog(_euclidean_density, data, path)
