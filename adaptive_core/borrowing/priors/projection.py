"""P: how the added predictors' means move with the original ones."""

import numpy as np

from adaptive_core import progress
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.families import with_intercept
from adaptive_core.numerics.types import Array, IntArray

IMPUTATIONS = 100
DONORS = 5


def projections(x: Array, columns: IntArray, S: Array, prior: Prior, seed: int) -> Array:
    """A history's rows of A are the mean of these (imputations, its `columns`, all terms)."""
    others = np.setdiff1d(np.arange(x.shape[1]), columns)
    if not (prior.kind.projects and len(others)):
        slopes: Array = np.zeros((1, len(columns), len(others)))
    elif prior.projection == "imputed":
        slopes = imputed_projections(x[:, columns], x[:, others], S, seed)
    else:
        slopes = linear_projection(x[:, columns], x[:, others])[None]
    rows = np.tile(np.eye(x.shape[1])[columns], (len(slopes), 1, 1))
    rows[..., others] = slopes
    return rows


def linear_projection(original: Array, added: Array) -> Array:
    """The least-squares slopes (p, q), of minimum norm if the original predictors are collinear."""
    centred = original - original.mean(axis=0)
    return np.linalg.lstsq(centred, added - added.mean(axis=0), rcond=1e-10)[0]


def imputed_projections(original: Array, added: Array, covariance: Array, seed: int) -> Array:
    """The paper's P is the mean of these, which are (imputations, p, q).

    The added predictors are imputed at zero and at each eigenvector of `covariance`: each
    by predictive mean matching, given the original and the earlier added ones.
    """
    rng = np.random.default_rng(seed)
    vectors = np.linalg.eigh(covariance)[1].T
    # An eigenvector's sign is arbitrary, and matching is not symmetric in it.
    vectors *= np.sign(np.take_along_axis(vectors, np.abs(vectors).argmax(axis=1)[:, None], 1))
    probes = with_intercept(np.vstack([np.zeros(len(vectors)), vectors]))
    probes = np.tile(probes, (IMPUTATIONS, 1, 1))
    known = with_intercept(original)
    for column in progress.track(added.T):
        imputed = _match_predictive_means(known, column, probes, rng)
        probes = np.concatenate([probes, imputed[..., None]], axis=2)
        known = np.column_stack([known, column])
    added_at = probes[..., 1 + len(vectors) :]
    return vectors.T @ (added_at[:, 1:] - added_at[:, :1])


def _match_predictive_means(x: Array, y: Array, probes: Array, rng: np.random.Generator) -> Array:
    """For each imputation and probe, the `y` of one of the rows with the nearest prediction."""
    gram = x.T @ x
    root = np.linalg.cholesky(np.linalg.inv(gram + 1e-5 * np.diag(np.diag(gram) + 1e-8)))
    slopes = root @ (root.T @ (x.T @ y))
    fitted = x @ slopes
    spare = max(len(y) - x.shape[1], 1)
    noise = np.sqrt(np.sum((y - fitted) ** 2) / rng.chisquare(spare, (len(probes), 1)))
    drawn = slopes + noise * (rng.standard_normal((len(probes), len(slopes))) @ root.T)
    predicted = np.einsum("ipk,ik->ip", probes, drawn)

    # With discrete predictors many rows tie, and each must have the same chance.
    levels, level_of, counts = np.unique(fitted.round(9), return_inverse=True, return_counts=True)
    ranked, members = np.repeat(levels, counts), np.argsort(level_of, kind="stable")
    width = min(2 * DONORS, len(y))
    first = np.clip(np.searchsorted(ranked, predicted) - DONORS, 0, len(y) - width)
    window = first[..., None] + np.arange(width)
    nearness = np.argsort(np.abs(ranked[window] - predicted[..., None]), axis=-1)
    choice = rng.integers(min(DONORS, width), size=(*predicted.shape, 1))
    donor = first + np.take_along_axis(nearness, choice, axis=-1)[..., 0]
    level = level_of[members[donor]]
    return y[members[(np.cumsum(counts) - counts)[level] + rng.integers(counts[level])]]
