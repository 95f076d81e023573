"""The horseshoe's posterior on a grid, for coefficients whose estimates are independent."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.priors.shrinkage import log_half_t_density
from adaptive_core.numerics.types import Array

LOG_TAU = np.linspace(-10, 18, 57)
_LOG_PRODUCT = np.linspace(-18, 26, 89)
_LOG_LAMBDA = _LOG_PRODUCT[:, None] - LOG_TAU


@dataclass(frozen=True)
class ScaleMoments:
    """Given log tau, log lambda has about mean `intercept + slope * log tau` and `variance`.

    Each row of `shapes` is its distribution at a typical tau, on an even grid, and `tau_weights`
    is that of log tau on `LOG_TAU`.
    """

    slope: Array
    intercept: Array
    variance: Array
    tau_mean: float
    tau_variance: float
    shapes: Array
    tau_weights: Array


class ScaleGrid:
    """Estimates enter as a precision h and a linear term g: their likelihood is g b - h b^2 / 2.

    So does the history, whose own evidence is divided out, as by the normalizing constant.
    """

    def __init__(self, pull: Array, prior: Prior, history_h: Array, history_g: Array) -> None:
        """`pull` is each term's 1 / c^2."""
        self._variance = 1 / (prior.d**-2 + np.exp(-2 * _LOG_PRODUCT) * pull[:, None])
        self._kernel = softmax(log_half_t_density(_LOG_LAMBDA, prior.local_df), axis=0)
        if "local_df" not in prior.kind.settings:
            self._kernel = np.isclose(_LOG_LAMBDA, 0).astype(float)
        self._log_tau_prior = log_half_t_density(LOG_TAU, prior.global_df)
        self._history = history_h, history_g
        self._normalizer = self._log_evidence(history_h, history_g)

    def _log_evidence(self, h: Array, g: Array) -> Array:
        inflation = 1 + h[:, None] * self._variance
        return 0.5 * (g[:, None] ** 2 * self._variance / inflation - np.log(inflation))

    def _posterior(self, h: Array, g: Array) -> tuple[Array, Array, Array]:
        likelihood = softmax(self._log_evidence(h, g) - self._normalizer, axis=1)
        evidence = likelihood @ self._kernel + 1e-200
        return likelihood, evidence, softmax(self._log_tau_prior + np.log(evidence).sum(axis=0))

    def log_evidence(self, h: Array, g: Array) -> float:
        """The estimates' log marginal likelihood, up to a constant that all such grids share."""
        fit = self._log_evidence(h + self._history[0], g + self._history[1]) - self._normalizer
        peak = fit.max(axis=1, keepdims=True)
        by_tau = np.log(np.exp(fit - peak) @ self._kernel + 1e-200) + peak
        return float(logsumexp(self._log_tau_prior + by_tau.sum(axis=0)))

    def coefficient_moments(self, h: Array, g: Array) -> tuple[Array, Array]:
        h, g = h + self._history[0], g + self._history[1]
        likelihood, evidence, tau_weights = self._posterior(h, g)
        weights = likelihood * ((tau_weights / evidence) @ self._kernel.T)
        variance = self._variance / (1 + h[:, None] * self._variance)
        means = variance * g[:, None]
        mean = (weights * means).sum(axis=1)
        return mean, (weights * (variance + (means - mean[:, None]) ** 2)).sum(axis=1)

    def scale_moments(self, h: Array, g: Array) -> ScaleMoments:
        likelihood, evidence, weights = self._posterior(h + self._history[0], g + self._history[1])
        first, second = (likelihood @ (self._kernel * _LOG_LAMBDA**k) / evidence for k in (1, 2))
        tau_mean = float(weights @ LOG_TAU)
        tau_variance = max(float(weights @ (LOG_TAU - tau_mean) ** 2), 0.02)
        slope = np.clip(first @ (weights * (LOG_TAU - tau_mean)) / tau_variance, -1, 0)
        mean = first @ weights
        variance = np.maximum(second @ weights - mean**2 - slope**2 * tau_variance, 0.05)
        shapes = likelihood * self._kernel[:, np.abs(LOG_TAU - tau_mean).argmin()] + 1e-300
        shapes /= shapes.sum(axis=1, keepdims=True)
        intercept = mean - slope * tau_mean
        return ScaleMoments(slope, intercept, variance, tau_mean, tau_variance, shapes, weights)
