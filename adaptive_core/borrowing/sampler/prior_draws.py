"""Exact draws from the prior alone. Given the hyperparameters it is Gaussian: no MCMC needed."""

import numpy as np
from scipy.special import logit

from adaptive_core.borrowing.priors.conditional import Structure
from adaptive_core.borrowing.priors.phi import draw_phi
from adaptive_core.borrowing.priors.prior import ETA_SHAPE, INTERCEPT_SCALES, TILDE_SHAPE, Prior
from adaptive_core.borrowing.sampler.chains import Draws, Target
from adaptive_core.numerics.types import Array


def draw_scales(
    structure: Structure, prior: Prior, phi: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The pull to zero, log tau and eta, one draw for each value of `phi`."""
    size = len(phi)
    eta = ETA_SHAPE / rng.gamma(ETA_SHAPE, size=size)
    log_tau = np.log(np.abs(rng.standard_t(prior.global_df, size)))
    log_lambda = np.log(np.abs(rng.standard_t(prior.local_df, (size, len(structure.c)))))
    log_tilde = 0.5 * np.log(TILDE_SHAPE / rng.gamma(TILDE_SHAPE, size=(size, structure.n_tilde)))
    return structure.pull(phi, 1 - phi, log_tau[:, None] + log_lambda, log_tilde), log_tau, eta


def draw_prior(target: Target, size: int, seed: int) -> Draws:
    prior, structure, rng = target.prior, target.structure, np.random.default_rng(seed)
    phi = draw_phi(prior.phi_mean, prior.phi_sd, size, rng)
    pull, log_tau, eta = draw_scales(structure, prior, phi, rng)
    scales = INTERCEPT_SCALES[: target.problem.n_intercepts]
    return Draws(
        intercepts=rng.logistic(0, scales, (size, len(scales))),
        beta=structure.draw(1 / (pull + prior.d**-2), structure.gamma(phi, eta), rng),
        pull=pull,
        log_tau=log_tau,
        phi=phi,
        logit_phi=logit(phi),
        eta=eta,
    )
