"""The model of the paper, written directly with SciPy and sharing no code with the product."""

import numpy as np
from scipy import stats
from scipy.linalg import block_diag
from scipy.special import expit, logsumexp


def log_prior(prior, x, olds, beta, phi, eta, tau, lam, lam_tilde_squared):
    """Of beta, given the hyperparameters. `olds` has each history's columns and its model."""
    K, method = len(beta), prior.method
    is_original = np.isin(np.arange(K), np.concatenate([columns for columns, _ in olds]))
    c = np.where(is_original, prior.c, prior.c_added or prior.c)
    is_ours = method in ("drift", "power")
    pull = ~is_original / (c * tau) ** 2 if is_ours else 1 / (c * tau * lam) ** 2
    if method == "horseshoe":
        return stats.norm.logpdf(beta, 0, (prior.d**-2 + pull) ** -0.5).sum()
    rows, blocks = [], []
    for (columns, old), own_phi, own_eta in zip(olds, phi, eta, strict=True):
        pull[columns] *= 1 - own_phi
        slopes = np.linalg.lstsq(np.column_stack([np.ones(len(x)), x[:, columns]]), x)[0][1:]
        rows.append(np.eye(K)[columns] if method == "nab" else slopes)
        s = np.clip(0.07 * (1 - own_phi) / max(own_phi, 1e-99), 0.001, 15)
        drifted = old.covariance + s**2 * np.eye(len(columns))
        blocks.append(
            drifted if method == "drift" else stabilized(old.covariance, own_phi, own_eta)
        )
    if method == "nab":
        doubt = np.prod(1 - phi)
        pull[~is_original] *= doubt
        pull[~is_original] += (1 - doubt) / (prior.c_tilde**2 * lam_tilde_squared)
    m = np.concatenate([old.mean for _, old in olds])
    return gaussian_prior(beta, 1 / (prior.d**-2 + pull), np.vstack(rows), m, block_diag(*blocks))


def stabilized(S, phi, eta):
    gamma_inverse = np.diag(1 / np.sqrt((1 - phi) * np.diag(S) / 225 + phi / eta))
    return gamma_inverse @ S @ gamma_inverse


def log_prior_of_beta(beta, theta_squared, A, m, S, phi, eta):
    return gaussian_prior(beta, theta_squared, A, m, stabilized(S, phi, eta))


def gaussian_prior(beta, theta_squared, A, m, H):
    density = stats.norm.logpdf(beta, 0, np.sqrt(theta_squared)).sum()
    normalizer = stats.multivariate_normal.logpdf(m, None, H + A @ np.diag(theta_squared) @ A.T)
    return density + stats.multivariate_normal.logpdf(A @ beta, m, H) - normalizer


def phi_prior(mean, sd):
    return stats.truncnorm(-mean / sd, (1 - mean) / sd, mean, sd)


def one_predictor_posterior(x, y, m, S, *, phi_mean, phi_sd, c, d=15.0):
    """Quadrature over the intercept, beta, phi, eta and tau * lambda.

    Returns the posterior mean and SD of beta, and grids of phi with their posterior weights.
    """
    beta = np.linspace(-2, 4, 301)
    intercept = np.linspace(-4, 2, 61)[:, None]
    log_likelihood = stats.logistic.logpdf(intercept, 0, 5) + np.zeros_like(beta)
    for xi, yi in zip(x, y, strict=True):
        log_likelihood += np.log(expit((2 * yi - 1) * (intercept + beta * xi)))
    likelihood = np.exp(logsumexp(log_likelihood, axis=0) - log_likelihood.max())

    phi = expit(np.arange(-16, 9, 0.25))
    eta = np.exp(np.arange(-3, 13, 0.4))[:, None]
    u = np.arange(-11.8, 14, 0.4)
    scale_weights = stats.invgamma.pdf(eta, 2.5, scale=2.5) * eta * u / np.sinh(u)
    moments = np.empty((len(phi), 3))
    powers = likelihood[:, None] * beta[:, None] ** np.arange(3)
    for row, value in enumerate(phi):
        theta_squared = 1 / (1 / d**2 + (1 - value) / (c * np.exp(u)) ** 2)
        H = S / ((1 - value) * S / 225 + value / eta)
        variance = 1 / (1 / H + 1 / theta_squared)
        # Cell probabilities, since a narrow prior may fall between the grid's points.
        edges = np.append(beta - 0.01, beta[-1] + 0.01)
        z = (edges - (variance * m / H)[..., None]) / np.sqrt(variance)[..., None]
        moments[row] = np.tensordot(scale_weights, np.diff(stats.norm.cdf(z))) @ powers
    moments *= (phi_prior(phi_mean, phi_sd).pdf(phi) * phi * (1 - phi))[:, None]
    total, first, second = moments.sum(axis=0)
    return first / total, np.sqrt(second / total - (first / total) ** 2), phi, moments[:, 0] / total
