"""Priors of the item-response models, and the response probability that they imply."""

from dataclasses import astuple, dataclass, replace
from functools import cache, lru_cache

import numpy as np
import pandas as pd
from scipy.special import expit

from adaptive_core.errors import InputError, check_choice
from adaptive_core.numerics.types import Array

LOG_DISCRIMINATION_MEAN, LOG_DISCRIMINATION_VARIANCE = 0.5, 0.5
MATCHINGS = ("exact", "tuned", "published")
_DRAWS = 40_000


@dataclass(frozen=True)
class IrtPrior:
    """G₀ is N(0, mean_variance) for a mean and InvGamma(shape, scale) for a variance.

    Normal abilities take one draw from G₀, or are N(0, 1) if `standard`. The Dirichlet process
    has precision M ~ Gamma(precision_shape, precision_rate).
    """

    intercept_variance: float = 2.0
    mean_variance: float = 2.0
    shape: float = 2.01
    scale: float = 1.01
    precision_shape: float = 2.0
    precision_rate: float = 4.0
    standard: bool = False

    def __post_init__(self) -> None:
        if not all(0 < value < np.inf for value in astuple(self)[:-1]):
            raise InputError(f"Every constant of the prior must be positive: {self}.")

    def widened(self, factor: float) -> "IrtPrior":
        """With the variance of abilities under G₀ multiplied by `factor`."""
        return replace(self, mean_variance=self.mean_variance * factor, scale=self.scale * factor)


STANDARD_NORMAL = IrtPrior(intercept_variance=3.0, standard=True)


@lru_cache(maxsize=8)
def _variates(shape: float) -> tuple[Array, Array, Array, Array]:
    """The same random numbers serve every prior, so that comparisons are smooth."""
    rng = np.random.default_rng(0)
    intercept, discrimination, mean, ability = rng.standard_normal((4, _DRAWS))
    log_discrimination = LOG_DISCRIMINATION_MEAN + discrimination * LOG_DISCRIMINATION_VARIANCE**0.5
    unit_variances = 1 / rng.gamma(shape, size=_DRAWS)
    return intercept, np.exp(log_discrimination), np.stack([mean, ability]), unit_variances


def response_probabilities(prior: IrtPrior) -> Array:
    """Prior draws of one person's probability of a yes to one item.

    They depend neither on M nor on whether items share a discrimination.
    """
    intercept, discrimination, (mean, ability), unit_variances = _variates(prior.shape)
    if not prior.standard:
        ability = prior.mean_variance**0.5 * mean + np.sqrt(prior.scale * unit_variances) * ability
    half = expit(prior.intercept_variance**0.5 * intercept + discrimination * ability)
    return np.r_[half, 1 - half]


def prior_distance(first: IrtPrior, second: IrtPrior) -> float:
    """The mean gap between the quantiles of the two implied probabilities (Wasserstein's)."""
    one, other = (np.sort(response_probabilities(prior)) for prior in (first, second))
    return float(np.abs(one - other).mean())


@cache
def tuned_width(target: IrtPrior = STANDARD_NORMAL) -> float:
    """The widening of G₀ that comes closest to `target`, with the same prior on the items."""
    from scipy.optimize import minimize_scalar

    base = IrtPrior(intercept_variance=target.intercept_variance)
    best = minimize_scalar(
        lambda log_factor: prior_distance(base.widened(np.exp(log_factor)), target),
        bounds=(-5, 5),
        options={"xatol": 1e-3},
    )
    return float(np.exp(best.x))


def matched_priors(matching: str = "exact") -> dict[str, IrtPrior]:
    """The priors for "normal" and for "dp" abilities under one of `MATCHINGS`."""
    check_choice("The matching", matching, MATCHINGS)
    if matching == "exact":
        return {"normal": IrtPrior(), "dp": IrtPrior()}
    if matching == "published":
        return {"normal": STANDARD_NORMAL, "dp": IrtPrior()}
    base = replace(STANDARD_NORMAL, standard=False)
    return {"normal": STANDARD_NORMAL, "dp": base.widened(tuned_width())}


def irt_prior_match(matching: str = "exact") -> pd.DataFrame:
    """Show how alike the item-response priors are in what they imply.

    Args:
        matching: How the priors are matched: "exact", "tuned" or "published".
    Returns:
        Each prior's variance of the response probability, and its distance from the normal's.
    Example:
        >>> ac.irt_prior_match("published")
    """
    priors = matched_priors(matching)
    rows = {
        name: {
            "variance": response_probabilities(prior).var(),
            "distance": prior_distance(prior, priors["normal"]),
        }
        for name, prior in priors.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("abilities")
