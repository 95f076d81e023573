"""Exact draws from the prior alone. Given the hyperparameters it is Gaussian: no MCMC needed."""

import numpy as np
from scipy.special import logit

from adaptive_core.borrowing.priors.conditional import Structure
from adaptive_core.borrowing.priors.phi import draw_phi
from adaptive_core.borrowing.priors.prior import (
    CENTRE_SCALE,
    ETA_SHAPE,
    SIGMA_DF,
    TILDE_SHAPE,
    Prior,
)
from adaptive_core.borrowing.sampler.model import Draws, Model
from adaptive_core.numerics.types import Array


def draw_scales(
    structure: Structure, prior: Prior, phi: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array, Array]:
    """The pull to zero, log tau, eta and the log SD of centres, one draw for each row of `phi`."""
    size = len(phi)
    eta = ETA_SHAPE / rng.gamma(ETA_SHAPE, size=phi.shape) if prior.kind.has_eta else 1 + 0 * phi
    log_tau = np.log(np.abs(rng.standard_t(prior.global_df, size)))
    log_lambda = np.log(np.abs(rng.standard_t(prior.local_df, (size, structure.n_local))))
    log_tilde = 0.5 * np.log(TILDE_SHAPE / rng.gamma(TILDE_SHAPE, size=(size, structure.n_tilde)))
    log_scale = log_tau[:, None] + (log_lambda if structure.n_local else 0)
    log_sd = np.log(np.abs(rng.normal(0, CENTRE_SCALE, (size, int(structure.is_centre.any())))))
    return structure.pull(1 - phi, log_scale, log_tilde, log_sd), log_tau, eta, log_sd


def draw_prior(model: Model, size: int, seed: int) -> Draws:
    prior, structure, rng = model.prior, model.structure, np.random.default_rng(seed)
    phi = draw_phi(prior.phi_mean, prior.phi_sd, (size, len(structure.histories)), rng)
    pull, log_tau, eta, log_centre_sd = draw_scales(structure, prior, phi, rng)
    scales = model.problem.intercept_scales
    return Draws(
        intercepts=rng.logistic(0, scales, (size, len(scales))),
        beta=structure.draw(1 / (pull + prior.d**-2), structure.gamma(phi, eta), rng),
        pull=pull,
        log_tau=log_tau,
        phi=phi,
        logit_phi=logit(phi),
        eta=eta,
        log_centre_sd=log_centre_sd,
        log_sigma=np.log(
            np.abs(rng.standard_t(SIGMA_DF, (size, len(model.problem.rows.likely_sigmas))))
        ),
    )
