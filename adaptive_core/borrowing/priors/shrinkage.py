"""The horseshoe's global scale c, and the effective number of parameters that it implies."""

from functools import cache, lru_cache

import numpy as np
from scipy.optimize import brentq

from adaptive_core.borrowing.carried import sampled_terms
from adaptive_core.borrowing.priors.prior import DEFAULT_SLAB, Prior
from adaptive_core.errors import InputError
from adaptive_core.families.binary import UNIT_INFORMATION
from adaptive_core.numerics.types import Array
from adaptive_core.study.study import Study

_LOG_SCALES = np.linspace(-40, 40, 801)


def kappa(variance: Array, information: Array | float) -> Array:
    """How far a coefficient with this prior variance is pulled to zero, from 0 to 1."""
    return 1 / (1 + information * variance)


def log_half_t_density(log_scale: Array, df: float) -> Array:
    """The log density, up to a constant, of the log of a half-t variable."""
    return log_scale - 0.5 * (df + 1) * np.logaddexp(0, 2 * log_scale - np.log(df))


@cache
def _product_weights(local_df: float | None, global_df: float) -> Array:
    """Quadrature weights of log(tau * lambda): the convolution of the two logs' densities."""
    weights = np.exp(log_half_t_density(_LOG_SCALES, global_df))
    if local_df:
        weights = np.convolve(np.exp(log_half_t_density(_LOG_SCALES, local_df)), weights, "same")
    return weights / weights.sum()


def horseshoe_variances(
    c: float, *, d: float = DEFAULT_SLAB, local_df: float | None = 1.0, global_df: float = 1.0
) -> tuple[Array, Array]:
    """Quadrature nodes and weights for one coefficient's prior variance theta^2."""
    return 1 / (d**-2 + np.exp(-2 * _LOG_SCALES) / c**2), _product_weights(local_df, global_df)


def effective_parameters(
    c: float,
    terms: int,
    n: float,
    *,
    d: float = DEFAULT_SLAB,
    local_df: float = 1.0,
    global_df: float = 1.0,
) -> float:
    """Say how many coefficients a horseshoe prior expects to leave unshrunk.

    Args:
        c: The global scale.
        terms: The number of coefficients.
        n: The number of patients.
        d: The slab's scale.
        local_df: Degrees of freedom of each local scale.
        global_df: Degrees of freedom of the global scale.
    Returns:
        The prior mean of the sum of 1 - kappa.
    Example:
        >>> ac.effective_parameters(0.05, terms=10, n=200)
    """
    variance, weights = horseshoe_variances(c, d=d, local_df=local_df, global_df=global_df)
    return terms * float(weights @ (1 - kappa(variance, UNIT_INFORMATION * n)))


@lru_cache(maxsize=256)
def solve_c(
    terms: int,
    n: float,
    target: float | None = None,
    *,
    local_df: float = 1.0,
    global_df: float = 1.0,
) -> float:
    """Find the global scale that gives a number of effective parameters.

    Args:
        terms: The number of coefficients.
        n: The number of patients.
        target: The effective parameters wanted; by default, terms^(1/3) - 1/2.
        local_df: Degrees of freedom of each local scale.
        global_df: Degrees of freedom of the global scale.
    Returns:
        The scale c, at d = 15.
    Example:
        >>> ac.solve_c(terms=10, n=200, target=3)
    """
    wanted = terms ** (1 / 3) - 0.5 if target is None else target

    def excess(log_c: float) -> float:
        implied = effective_parameters(
            np.exp(log_c), terms, n, local_df=local_df, global_df=global_df
        )
        return implied - wanted

    if not excess(-25) < 0 < excess(25):
        raise InputError(f"No c gives {wanted:g} effective parameters among {terms} terms.")
    return float(np.exp(brentq(excess, -25, 25)))


def resolve_c(prior: Prior, terms: int, added: int, information: float) -> float:
    """The prior's own c, or the automatic one."""
    n, tails = information / UNIT_INFORMATION, (prior.local_df, prior.global_df)
    chosen = prior.c or prior.kind.automatic_c(added)
    return chosen or solve_c(terms, n, local_df=tails[0], global_df=tails[1])


def _shrunk_terms(study: Study) -> int:
    return len(sampled_terms(study)) - len(study.current.design.centre_terms)


def study_c(study: Study, prior: Prior) -> float:
    """The c of a fit to this study. Carried terms and centres do not count."""
    return resolve_c(
        prior, _shrunk_terms(study), len(study.added), study.current.family.information
    )


def study_parameters(study: Study, prior: Prior) -> tuple[float, int]:
    """The effective parameters that the prior's c expects, and the terms that it acts on."""
    kind = prior.kind
    terms = _shrunk_terms(study) if kind.shrinks_original else len(study.added)
    local_df = prior.local_df if "local_df" in kind.settings else None
    variance, weights = horseshoe_variances(
        study_c(study, prior), d=prior.d, local_df=local_df, global_df=prior.global_df
    )
    return terms * float(weights @ (1 - kappa(variance, study.current.family.information))), terms
