"""The prior of the coefficients given the hyperparameters, which is Gaussian."""

from dataclasses import dataclass, field

import numpy as np

from adaptive_core.borrowing.priors.prior import VAGUE_HISTORY_VARIANCE, Prior
from adaptive_core.borrowing.priors.shrinkage import resolve_c
from adaptive_core.borrowing.problem import Problem
from adaptive_core.inference.batches import batch_changes
from adaptive_core.numerics.types import Array

_BATCHES = 20


@dataclass(frozen=True, eq=False)
class Structure:
    """What a `Prior` means for one `Problem`. The fields carry the Stan program's names.

    `A_changes` (changes, p, K) holds the Monte Carlo error of an imputed P, as `batch_changes`.
    """

    c: Array
    m: Array
    S: Array
    A: Array
    released: Array
    n_tilde: int
    c_tilde: float
    A_changes: Array = field(default_factory=lambda: np.zeros((0, 0, 0)))

    @staticmethod
    def of(problem: Problem, prior: Prior, seed: int) -> "Structure":
        is_original = np.arange(problem.K) < problem.n_original
        c = resolve_c(prior, problem.K, problem.n)
        p = problem.p if prior.borrows else 0
        A, A_changes = np.eye(p, problem.K), np.zeros((0, p, problem.K))
        if prior.method == "sab" and p < problem.K:
            projections = problem.projections(prior.projection, seed)
            A[:, p:] = projections.mean(axis=0)
            if len(projections) > 1:
                A_changes = np.pad(batch_changes(projections, _BATCHES), [(0, 0), (0, 0), (p, 0)])
        is_naive = prior.method == "nab"
        return Structure(
            c=np.where(is_original, c, prior.c_added or c),
            m=problem.m[:p],
            S=problem.S[:p, :p],
            A=A,
            released=((is_original | is_naive) & prior.borrows).astype(float),
            n_tilde=problem.K - p if is_naive else 0,
            c_tilde=prior.c_tilde,
            A_changes=A_changes,
        )

    @property
    def gamma_squared_at_zero(self) -> Array:
        return np.diag(self.S) / VAGUE_HISTORY_VARIANCE

    def pull(self, phi: Array, not_phi: Array, log_scale: Array, log_tilde: Array) -> Array:
        """1/theta^2 less 1/d^2. `not_phi` is 1 - phi, and `log_scale` is log(tau lambda)."""
        kept = np.where(self.released, not_phi[..., None], 1.0)
        pull = kept * np.exp(-2 * log_scale) / self.c**2
        pull[..., len(self.c) - self.n_tilde :] += (
            phi[..., None] * np.exp(-2 * log_tilde) / self.c_tilde**2
        )
        return pull

    def gamma(self, phi: Array, eta: Array) -> Array:
        """The diagonal of Gamma, where H = S / outer(gamma, gamma)."""
        return np.sqrt((1 - phi)[..., None] * self.gamma_squared_at_zero + (phi / eta)[..., None])

    def history_precision(self, gamma: Array) -> Array:
        """The mean of inverse(H) over draws."""
        return np.linalg.inv(self.S) * (gamma.T @ gamma) / len(gamma)

    def history_precision_of_terms(self, gamma: Array) -> Array:
        """The diagonal of A' inverse(H) A for each draw."""
        whiten = np.linalg.inv(np.linalg.cholesky(self.S))
        added = whiten @ (gamma[:, :, None] * self.A[:, len(self.m) :])
        return np.column_stack([gamma**2 * (whiten**2).sum(axis=0), (added**2).sum(axis=1)])

    def marginal_covariance(self, variance: Array, gamma: Array) -> Array:
        """H + A Theta A' for each draw, laid out (p, p, draws)."""
        p = len(self.m)
        inverse = np.ascontiguousarray(1 / gamma.T)
        covariance = self.S[..., None] * inverse[:, None] * inverse
        for row in range(p):
            covariance[row] += (self.A[row] * self.A) @ variance.T
        return covariance

    def log_density_in_slab(self, beta: Array, pull: Array, gamma: Array, d: float) -> Array:
        """The terms of log p(beta | hyperparameters) that depend on d, for each draw."""
        precision = pull + d**-2
        density = 0.5 * (np.log(precision) - beta**2 / d**2).sum(axis=-1)
        if not len(self.m):
            return density
        return density - _log_normal(self.m, self.marginal_covariance(1 / precision, gamma))

    def log_history_factor(self, beta: Array, variance: Array, gamma: Array) -> Array:
        """log N(A beta | m, H) - log N(m | 0, H + A Theta A') for each draw."""
        gap = gamma * (beta @ self.A.T - self.m)
        fit = np.log(gamma).sum(axis=1) - 0.5 * (gap.T * np.linalg.solve(self.S, gap.T)).sum(axis=0)
        return fit - _log_normal(self.m, self.marginal_covariance(variance, gamma))

    def draw(self, variance: Array, gamma: Array, rng: np.random.Generator) -> Array:
        """Exact draws of beta: draw without the history, then condition on it."""
        beta = np.sqrt(variance) * rng.standard_normal(variance.shape)
        if not len(self.m):
            return beta
        noise = rng.standard_normal(gamma.shape) @ np.linalg.cholesky(self.S).T / gamma
        covariance = np.moveaxis(self.marginal_covariance(variance, gamma), -1, 0)
        gap = np.linalg.solve(covariance, (self.m - beta @ self.A.T - noise)[..., None])[..., 0]
        return beta + variance * (gap @ self.A)


def _log_normal(value: Array, covariance: Array) -> Array:
    """log N(value | 0, covariance) up to a constant, for (p, p, draws) matrices, overwriting them.

    Elimination across all draws at once is several times faster than LAPACK on each small matrix.
    """
    residual = np.repeat(value[:, None], covariance.shape[-1], axis=1)
    total = np.zeros(covariance.shape[-1])
    for k in range(len(value)):
        pivot, later = covariance[k, k], slice(k + 1, None)
        total += np.log(pivot) + residual[k] ** 2 / pivot
        factor = covariance[later, k] / pivot
        residual[later] -= factor * residual[k]
        covariance[later, later] -= factor[:, None] * covariance[k, later]
    return -0.5 * total
