"""Priors from imaginary training samples. Each is a g-prior, or a mixture of them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln

from adaptive_core import progress
from adaptive_core.default_priors.linear.priors import FactorPrior
from adaptive_core.default_priors.linear.quadrature import log_integral
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array, IntArray

_MODELS_AT_ONCE = 256
_LOGIT_REACH = 70.0


def log_g_factor(g: ArrayLike, ratio: ArrayLike, n: int, small: int, large: ArrayLike) -> Array:
    """log B of a model of `large` columns over one of `small` within it. `ratio` is RSS1 / RSS0."""
    flexibility = (n - np.asarray(large)) * np.log1p(g)
    return 0.5 * (flexibility - (n - small) * np.log1p(np.multiply(g, ratio)))


def _mixing(
    prior: FactorPrior, n: int, large: IntArray, training_size: int | None
) -> tuple[Array, Array]:
    """(delta, a), for g = delta / t and t ~ Beta(a, a)."""
    rows = large + 1 if prior is FactorPrior.intrinsic else np.full_like(large, training_size or n)
    if np.any(rows <= large):
        raise InputError(
            f"A training sample needs at least {large.max() + 1} rows here, not {training_size}."
        )
    delta = n / rows * (rows if prior is FactorPrior.pep else 1)
    return delta, (rows - large) / 2


def _log_beta(logit: Array, a: Array) -> Array:
    """The log density of logit(t), for t ~ Beta(a, a)."""
    return -a * (np.abs(logit) + 2 * np.log1p(np.exp(-np.abs(logit)))) - betaln(a, a)


def log_mixture_factors(
    prior: FactorPrior,
    ratios: Array,
    n: int,
    small: int,
    large: IntArray,
    training_size: int | None = None,
) -> Array:
    """`log_g_factor` for each of several larger models, averaged over the prior's g."""
    if prior is FactorPrior.g:
        return log_g_factor(n, ratios, n, small, large)

    def integrate(ratio: Array, columns: IntArray) -> Array:
        delta, a = _mixing(prior, n, columns, training_size)

        def log_density(logit: Array) -> Array:
            g = delta[:, None] * (1 + np.exp(logit))
            evidence = log_g_factor(g, ratio[:, None], n, small, columns[:, None])
            return evidence + _log_beta(logit, a[:, None])

        reach = np.full(len(ratio), _LOGIT_REACH)
        return log_integral(log_density, -reach, reach - np.log(ratio))

    starts = progress.track(range(0, len(ratios), _MODELS_AT_ONCE), "Weighing models")
    parts = (slice(start, start + _MODELS_AT_ONCE) for start in starts)
    return np.concatenate([integrate(ratios[part], large[part]) for part in parts])


def slope_density(
    prior: FactorPrior, slopes: Array, n: int, large: int, training_size: int | None = None
) -> Array:
    """The prior density of one added slope, in noise SDs per SD of an unrelated predictor."""

    def log_normal(variance: Array) -> Array:
        return -0.5 * (slopes[:, None] ** 2 / variance + np.log(2 * np.pi * variance))

    if prior is FactorPrior.g:
        return np.exp(log_normal(np.ones(1))[:, 0])
    delta, a = _mixing(prior, n, np.array([large]), training_size)

    def log_density(logit: Array) -> Array:
        return log_normal(delta / n * (1 + np.exp(logit))) + _log_beta(logit, a)

    reach = np.full(len(slopes), _LOGIT_REACH)
    return np.exp(log_integral(log_density, -reach, reach))
