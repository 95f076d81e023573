"""The prior of the coefficients given the hyperparameters, which is Gaussian.

Draws of phi and eta are (draws, histories) throughout.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from adaptive_core.borrowing.priors.kinds import PriorKind
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.priors.projection import projections
from adaptive_core.borrowing.priors.shrinkage import resolve_c
from adaptive_core.borrowing.problem import Aligned, Problem
from adaptive_core.inference.batches import batch_changes
from adaptive_core.numerics.types import Array, IntArray

_BATCHES = 20


@dataclass(frozen=True, eq=False)
class Structure:
    """What a `Prior` means for one `Problem`, with the histories stacked.

    Term j has the global scale c / sqrt(pull_weights[j]). `projection` (rows, K) gives each old
    coefficient from the new ones, and `projection_changes` holds an imputed one's Monte Carlo
    error, as `batch_changes`. `A`, `m`, `S` and `variances` are after the `rotation` in which H is
    S / outer(gamma, gamma).
    """

    kind: PriorKind
    c: float
    pull_weights: Array
    is_centre: Array
    released: Array
    n_tilde: int
    c_tilde: float
    histories: tuple[Aligned, ...]
    projection: Array
    rotation: Array
    S: Array
    variances: Array
    projection_changes: Array = field(default_factory=lambda: np.zeros((0, 0, 0)))

    @staticmethod
    def of(problem: Problem, prior: Prior, seed: int) -> "Structure":
        p, terms = problem.p, problem.K - problem.n_centres
        c = resolve_c(prior, terms, terms - p, problem.family.information)
        histories = problem.histories if prior.borrows else ()
        slopes = [projections(problem.x, each.columns, each.S, prior, seed) for each in histories]
        count = max(map(len, slopes), default=1)
        stacked = [np.broadcast_to(each, (count, *each.shape[1:])) for each in slopes]
        every = np.concatenate([np.zeros((count, 0, problem.K)), *stacked], axis=1)
        every[..., p : p + problem.n_centres] = 0
        structure = Structure.given(prior, c, p, histories, every.mean(axis=0), problem.n_centres)
        changes = batch_changes(every, _BATCHES) if count > 1 else every[:0]
        return replace(structure, projection_changes=changes)

    @staticmethod
    def given(
        prior: Prior,
        c: float,
        p: int,
        histories: Sequence[Aligned],
        projection: Array,
        centres: int = 0,
    ) -> "Structure":
        """The first p terms are original, and the next are the `centres`."""
        kind, terms = prior.kind, np.arange(projection.shape[1])
        is_centre = (p <= terms) & (terms < p + centres)
        added = (c / (prior.c_added or c)) ** 2 if "c_added" in kind.settings else 1.0
        released = [
            np.where(terms < p, np.isin(terms, each.columns) & kind.releases[0], kind.releases[1])
            for each in histories
        ]
        blocks = [np.zeros((0, 0)), *(each.S for each in histories)]
        S = block_diag(*blocks)
        variances, rotation = S.diagonal(), np.eye(len(S))
        if kind.is_additive:
            values, axes = zip(*map(np.linalg.eigh, blocks), strict=True)
            variances, rotation, S = np.concatenate(values).clip(0), block_diag(*axes).T, rotation
        return Structure(
            kind=kind,
            c=c,
            pull_weights=np.where(terms < p, kind.shrinks_original, added) * ~is_centre,
            is_centre=1.0 * is_centre,
            released=np.array(released, float).reshape(-1, len(terms)),
            n_tilde=len(terms) - p - centres if "c_tilde" in kind.settings else 0,
            c_tilde=prior.c_tilde,
            histories=tuple(histories),
            projection=projection,
            rotation=rotation,
            S=S,
            variances=variances,
        )

    @cached_property
    def A(self) -> Array:
        return self.rotation @ self.projection

    @cached_property
    def m(self) -> Array:
        return self.rotation @ np.concatenate([[], *(each.m for each in self.histories)])

    @cached_property
    def history_of_row(self) -> IntArray:
        return np.repeat(np.arange(len(self.histories)), [len(each.m) for each in self.histories])

    @property
    def n_local(self) -> int:
        return len(self.pull_weights) if "local_df" in self.kind.settings else 0

    def kept(self, not_phi: Array) -> Array:
        """What is left of each term's pull to zero, at c = 1."""
        return self.pull_weights * np.where(self.released, not_phi[..., None], 1.0).prod(axis=-2)

    def pull(
        self, not_phi: Array, log_scale: Array, log_tilde: Array, log_centre_sd: Array
    ) -> Array:
        """1/theta^2 less 1/d^2. `not_phi` is 1 - phi, and `log_scale` is log(tau lambda)."""
        pull = self.kept(not_phi) * np.exp(-2 * log_scale) / self.c**2
        trusted = 1 - not_phi.prod(axis=-1, keepdims=True)
        tilde = slice(len(self.pull_weights) - self.n_tilde, None)
        pull[..., tilde] += trusted * np.exp(-2 * log_tilde) / self.c_tilde**2
        return pull + np.exp(-2 * log_centre_sd).sum(axis=-1, keepdims=True) * self.is_centre

    def gamma(self, phi: Array, eta: Array) -> Array:
        """The diagonal of Gamma for each draw."""
        phi, eta = phi[:, self.history_of_row], eta[:, self.history_of_row]
        return np.sqrt(self.kind.gamma_squared(phi / eta, 1 - phi, self.variances))

    def history_precision(self, gamma: Array) -> Array:
        """A typical inverse(H), before the rotation. An additive one's mean is all tail."""
        if self.kind.is_additive:
            gamma = np.median(gamma, axis=0, keepdims=True)
        precision = np.linalg.inv(self.S) * (gamma.T @ gamma) / len(gamma)
        return self.rotation.T @ precision @ self.rotation

    def history_precision_of_terms(self, gamma: Array) -> Array:
        """The diagonal of A' inverse(H) A for each draw."""
        inverse = np.linalg.inv(self.S)
        # A column with one entry, as an original term has, needs no product of matrices.
        precision = gamma**2 @ (inverse.diagonal()[:, None] * self.A**2)
        if not self.kind.is_additive:
            for term in np.flatnonzero(np.count_nonzero(self.A, axis=0) > 1):
                column = gamma * self.A[:, term]
                precision[:, term] = ((column @ inverse) * column).sum(axis=1)
        return precision

    def derivatives(self, beta: Array, gamma: Array) -> tuple[Array, Array]:
        """Those of log N(A beta | m, H) before the rotation: u in m, and v v' / 2 in S."""
        pull = np.linalg.solve(self.S, (gamma * (beta @ self.A.T - self.m)).T).T
        in_mean = (gamma * pull) @ self.rotation
        return in_mean, in_mean if self.kind.is_additive else pull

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
