"""Independent posterior draws under the g-prior, with g fixed or hyper-g/n."""

import numpy as np

from adaptive_core.default_priors.linear.columns import first_dependent
from adaptive_core.default_priors.linear.mixtures import log_g_factor
from adaptive_core.default_priors.linear.quadrature import fitted_grid
from adaptive_core.default_priors.linear.regression import Regression
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array

_OTHER_PRIORS = "or use the horseshoe, correlated, directional-g or polya-tree prior."


def _check_full_rank(regression: Regression) -> None:
    n, terms = regression.n, regression.terms
    if n < len(terms) + 2:
        raise InputError(
            f"A g-prior on {len(terms)} terms needs at least {len(terms) + 2} rows, and there are "
            f"{n}. Leave columns out, {_OTHER_PRIORS}"
        )
    dependent = first_dependent(regression.triangle[:-1, :-1], n)
    if dependent is not None:
        raise InputError(
            f"{terms[dependent]!r} is a combination of other predictors, which a g-prior cannot "
            f"allow. Leave it out, {_OTHER_PRIORS}"
        )


def _hyper_g_quantiles(shares: Array, ratio: float, n: int, slopes: int) -> Array:
    def log_density(log_g: Array) -> Array:
        g = np.exp(log_g)
        return log_g_factor(g, ratio, n, 1, slopes + 1) + log_g - 2 * np.log1p(g / n)

    grid = fitted_grid(log_density, np.array(-40.0), np.array(90.0), 4097)
    logs = log_density((grid[1:] + grid[:-1]) / 2)
    cumulative = np.concatenate([[0.0], np.cumsum(np.exp(logs - logs.max()))])
    return np.exp(np.interp(shares * cumulative[-1], cumulative, grid))


def draw_g_posterior(
    regression: Regression, g: float | None, shape: tuple[int, int], rng: np.random.Generator
) -> Array:
    """Standardized slopes, sigma and g along a last axis. With no `g`, it is hyper-g/n."""
    _check_full_rank(regression)
    n, triangle, p = regression.n, regression.triangle, len(regression.terms)
    ratio = triangle[-1, -1] ** 2 / n
    gs = _hyper_g_quantiles(rng.random(shape), ratio, n, p) if g is None else np.full(shape, g)
    kept = (gs / (1 + gs))[..., None]
    sigma = np.sqrt(n * (1 + gs * ratio) / (1 + gs) / rng.chisquare(n - 1, shape))
    noise = sigma[..., None] * rng.standard_normal((*shape, p))
    rotated = kept * triangle[:-1, -1] + np.sqrt(kept) * noise
    return np.dstack([rotated @ np.linalg.inv(triangle[:-1, :-1]).T, sigma, gs])
