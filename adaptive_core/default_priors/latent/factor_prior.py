"""Priors on the number and size of factors, and the variance that they imply."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtr, zeta

from adaptive_core.errors import InputError, check_choice
from adaptive_core.numerics.types import Array

REMEDIES = {
    "none": "Independent priors",
    "variance": "Falling variance",
    "inclusion": "Falling inclusion",
}
_DRAWS, _MOST_SIMULATED = 20_000, 50


def factor_schedule(remedy: str, factors: int, power: float = 2.0) -> tuple[Array, Array]:
    """Each candidate factor's variance, and its probability of being included."""
    check_choice("The remedy", remedy, REMEDIES)
    if not 0 <= power <= 6:
        raise InputError(f"The power must be between 0 and 6, not {power}.")
    growth, ones = np.arange(1.0, factors + 1) ** power, np.ones(factors)
    variances = 1 / growth if remedy == "variance" else ones
    return variances, 1 / (1 + growth) if remedy == "inclusion" else ones / 2


def factor_prior_variance(factors: int = 30, power: float = 2.0) -> pd.DataFrame:
    """Give the exact prior variance of the factors' part of a response, as candidates are added.

    Args:
        factors: The most candidate factors.
        power: How fast the later factors fade: factor k falls as k to this power.
    Returns:
        A table with a row for each number of candidates and a column for each remedy.
    Example:
        >>> ac.factor_prior_variance(factors=10)
    """
    columns = {
        remedy: np.cumsum(np.multiply(*factor_schedule(remedy, factors, power)))
        for remedy in REMEDIES
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(1, factors + 1, name="candidates"))


def factor_variance_limits(power: float) -> dict[str, float]:
    """What each remedy's variance tends to with endless candidates, for a `power` above 1."""
    summed = 1000
    # So far out, a term 1/(1 + x) is 1/x for all that shows.
    inclusion = factor_prior_variance(summed, power)["inclusion"].iloc[-1] + zeta(power, summed + 1)
    return {"variance": float(zeta(power)) / 2, "inclusion": float(inclusion)}


def dimension_prior(remedy: str, factors: int, power: float = 2.0) -> Array:
    """The prior probability of 0, 1, ... `factors` included factors."""
    probabilities = np.ones(1)
    for inclusion in factor_schedule(remedy, factors, power)[1]:
        probabilities = np.convolve(probabilities, [1 - inclusion, inclusion])
    return probabilities


@cache
def _variates() -> tuple[Array, Array]:
    rng, shape = np.random.default_rng(0), (_MOST_SIMULATED, _DRAWS)
    return rng.standard_normal(shape) * rng.standard_normal(shape), rng.random(shape)


def factor_probabilities(remedy: str, factors: int, power: float = 2.0) -> Array:
    """Prior draws of the probability of a yes to a binary item whose intercept is zero."""
    if not 1 <= factors <= _MOST_SIMULATED:
        raise InputError(f"The number of factors must be 1 to {_MOST_SIMULATED}, not {factors}.")
    variances, inclusions = factor_schedule(remedy, factors, power)
    products, uniforms = (variates[:factors] for variates in _variates())
    half = ndtr(np.sqrt(variances) @ (products * (uniforms < inclusions[:, None])))
    return np.r_[half, 1 - half]
