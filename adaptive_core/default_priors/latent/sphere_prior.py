"""Points on spheres, the priors of the voting models, and what they imply for a vote."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv, ndtr

from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array

# The SD of the log of each scale in the Euclidean model: enough to let the data choose them.
EUCLIDEAN_LOG_SD = 0.75
_DRAWS = 6000


@dataclass(frozen=True)
class SpherePrior:
    """ω ~ Gamma(1, omega_rate), τ ~ Gamma(1, tau_rate), κ ~ Gamma(1, λ), λ ~ Gamma(shape, rate)."""

    omega_rate: float = 0.1
    tau_rate: float = 5.0
    lambda_shape: float = 2.0
    lambda_rate: float = 150.0
    uniform_positions: bool = False

    def __post_init__(self) -> None:
        constants = (self.omega_rate, self.tau_rate, self.lambda_shape, self.lambda_rate)
        if not all(0 < constant < np.inf for constant in constants):
            raise InputError(f"The prior's shapes and rates must be positive, not {constants}.")


CIRCLE_PRIOR = SpherePrior(lambda_shape=1.0, lambda_rate=25.0, uniform_positions=True)


def unit_vectors(angles: Array) -> Array:
    """Angles (..., K), the longitude first, as points (..., K + 1) of the sphere."""
    cosines = np.abs(np.cos(angles[..., 1:]))
    scales = np.cumprod(cosines[..., ::-1], axis=-1)[..., ::-1]
    scales = np.concatenate([scales, np.ones_like(angles[..., :1])], axis=-1)
    first = np.cos(angles[..., :1]) * scales[..., :1]
    return np.concatenate([first, np.sin(angles) * scales], axis=-1)


def angles_of(points: Array) -> Array:
    """The inverse of `unit_vectors`. The points need not have unit length."""
    beside = np.sqrt(np.cumsum(points[..., :-1] ** 2, axis=-1))
    beside[..., 0] = points[..., 0]
    return np.arctan2(points[..., 1:], beside)


def arc(first: Array, second: Array) -> Array:
    """The distance along the sphere."""
    return np.arccos(np.einsum("...k,...k->...", first, second).clip(-1, 1))


def yes_probability(member: Array, yes: Array, no: Array, kappa: Array | float) -> Array:
    gap = arc(member, no) ** 2 - arc(member, yes) ** 2
    return betainc(kappa, kappa, (0.5 + gap / (2 * np.pi**2)).clip(0, 1))


def draw_angles(concentration: Array, dimension: int, rng: np.random.Generator) -> Array:
    """One point for each concentration, from the prior whose k-th angle has k² times that."""
    order = np.arange(1, dimension + 1)
    return rng.vonmises(0, concentration[..., None] * order**2) / np.minimum(order, 2)


def draw_von_mises_fisher(
    concentration: float, dimension: int, size: int, rng: np.random.Generator
) -> Array:
    """Points about the first axis, by inverting the distribution of their angle from it."""
    edges = np.linspace(0, np.pi, 2001)
    middle = (edges[1:] + edges[:-1]) / 2
    log_density = concentration * np.cos(middle) + (dimension - 1) * np.log(np.sin(middle))
    cumulative = np.r_[0, np.cumsum(np.exp(log_density - log_density.max()))]
    angle = np.interp(rng.random(size) * cumulative[-1], cumulative, edges)[:, None]
    around = rng.standard_normal((size, dimension))
    around /= np.linalg.norm(around, axis=1, keepdims=True)
    return np.hstack([np.cos(angle), np.sin(angle) * around])


@lru_cache(maxsize=8)
def sphere_probabilities(
    omega: float = 2.0, tau: float = 1.0, kappa: float = 10.0, dimensions: tuple[int, ...] = (1,)
) -> dict[str, Array]:
    """Prior draws (dimensions, draws) of a vote's probability under each family of priors."""
    if not (0 <= omega < np.inf and 0 <= tau < np.inf and 0 < kappa < np.inf):
        raise InputError("Concentrations must not be negative, and κ must be positive.")
    rng, largest = np.random.default_rng(0), max(dimensions)
    spreads = (omega, tau, tau)
    angles = [draw_angles(np.full(_DRAWS, spread), largest, rng) for spread in spreads]
    # One more latitude takes the cosine between two points from c to c·cos·cos + sin·sin.
    cosines = np.cos(angles[0][:, 0] - np.array([other[:, 0] for other in angles[1:]]))
    sine, cosine = np.sin(angles), np.cos(angles)
    narrowing, fixed = {}, {}
    for k in range(1, largest + 1):
        if k in dimensions:
            narrowing[k] = cosines
            member, *places = (draw_von_mises_fisher(s, k, _DRAWS, rng) for s in spreads)
            fixed[k] = np.einsum("nk,pnk->pn", member, places)
        if k < largest:
            cosines = cosines * cosine[0, :, k] * cosine[1:, :, k] + sine[0, :, k] * sine[1:, :, k]
    levels = np.linspace(0, 1, 1001)
    quantiles = (2 * betaincinv(kappa, kappa, levels) - 1) * np.pi**2

    def probabilities(by_dimension: dict[int, Array]) -> Array:
        squares = np.arccos(np.clip([by_dimension[k] for k in dimensions], -1, 1)) ** 2
        half = np.interp(squares[:, 1] - squares[:, 0], quantiles, levels)
        return np.hstack([half, 1 - half])

    return {"von Mises–Fisher": probabilities(fixed), "Narrowing angles": probabilities(narrowing)}


SHOWN_DIMENSIONS = (1, 2, 3, 5, 8, 12, 20, 30)


def sphere_prior_variance(
    omega: float = 2.0,
    tau: float = 1.0,
    kappa: float = 10.0,
    dimensions: tuple[int, ...] = SHOWN_DIMENSIONS,
) -> pd.DataFrame:
    """Simulate the prior variance of a vote's probability against the sphere's dimension.

    Args:
        omega: The concentration of the members' ideal points.
        tau: The concentration of the votes' yes and no positions.
        kappa: The sharpness of the link from distances to a probability.
        dimensions: The dimensions to try.
    Returns:
        A table with a row for each dimension and a column for each family of priors.
    Example:
        >>> ac.sphere_prior_variance(kappa=50, dimensions=(1, 2, 5))
    """
    draws = sphere_probabilities(omega, tau, kappa, tuple(dimensions))
    variances = {name: ((values - 0.5) ** 2).mean(axis=1) for name, values in draws.items()}
    return pd.DataFrame(variances, index=pd.Index(dimensions, name="dimension"))


def implied_variance(prior: SpherePrior, dimension: int, draws: int = 20_000) -> float:
    """The variance of a vote's probability, with every hyperparameter drawn from its prior."""
    rng = np.random.default_rng(0)
    omega = rng.exponential(1 / prior.omega_rate, draws)
    tau = rng.exponential(1 / prior.tau_rate, draws) * (not prior.uniform_positions)
    kappa = rng.exponential(1 / rng.gamma(prior.lambda_shape, 1 / prior.lambda_rate, draws))
    member, yes, no = (unit_vectors(draw_angles(c, dimension, rng)) for c in (omega, tau, tau))
    return float(np.mean((yes_probability(member, yes, no, kappa) - 0.5) ** 2))


@cache
def matched_euclidean_scale(prior: SpherePrior, dimension: int, draws: int = 20_000) -> float:
    """The median SD of intercepts and slopes that gives a vote the sphere's prior variance."""
    from scipy.optimize import brentq

    rng, target = np.random.default_rng(1), implied_variance(prior, dimension)
    intercept, slope = np.exp(rng.normal(0, EUCLIDEAN_LOG_SD, (2, draws)))
    products = rng.standard_normal((2, draws, dimension)).prod(axis=0)
    predictor = intercept * rng.standard_normal(draws)
    predictor += slope * (products / np.arange(1, dimension + 1)).sum(axis=1)

    def excess(log_scale: float) -> float:
        return float(np.mean((ndtr(np.exp(log_scale) * predictor) - 0.5) ** 2)) - target

    return float(np.exp(brentq(excess, -25, 25)))
