"""Residual sums of squares and marginal likelihoods, for stacks of small tables at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln

from adaptive_core.numerics.types import Array


class LeastSquares(NamedTuple):
    log_residual: Array
    log_determinant: Array


def log_marginal(fit: LeastSquares, rows: int, size: ArrayLike) -> Array:
    """The log marginal likelihood under the improper prior 1 / sigma, less log 2."""
    half = (rows - np.asarray(size)) / 2
    return gammaln(half) - half * (np.log(np.pi) + fit.log_residual) - fit.log_determinant / 2


def triangle_of(tables: Array) -> Array:
    """R of each table's QR factors: a few rows with the same sums of squares and products."""
    return np.asarray(np.linalg.qr(tables, mode="r"))


def pivots(tables: Array) -> Array:
    """Each column's length once those before it are projected out."""
    return np.abs(np.diagonal(triangle_of(tables), axis1=-2, axis2=-1))


def fit_of(lengths: Array) -> LeastSquares:
    """The regression of the last column on the others, from their `pivots`."""
    logs = 2 * np.log(lengths)
    return LeastSquares(logs[..., -1], logs[..., :-1].sum(axis=-1))


def subset_membership(count: int) -> NDArray[np.bool_]:
    """Row m says which predictors model m holds: those of the set bits of m."""
    return np.column_stack([np.arange(2**count) >> bit & 1 == 1 for bit in range(count)])


def fit_subsets(tables: Array, kept: int, widths: Sequence[int]) -> LeastSquares:
    """Regress the last column on the first `kept` and on each subset of the blocks after them.

    `tables` is (tables, rows, columns), and the results are (tables, models). Each block doubles
    the models by a step of modified Gram-Schmidt, so work that models share is done once.
    """
    # With tables last, every operation runs along long, contiguous stretches.
    rest = np.ascontiguousarray(tables.transpose(2, 1, 0))[:, :, None, :]
    rest, determinants = _project_out(rest, np.zeros((1, len(tables))), kept)
    for width in widths:
        with_block, larger = _project_out(rest, determinants, width)
        rest = np.concatenate([rest[width:], with_block], axis=2)
        determinants = np.concatenate([determinants, larger])
    return LeastSquares(np.log(np.einsum("rmt,rmt->tm", rest[0], rest[0])), determinants.T)


def _project_out(rest: Array, log_determinants: Array, count: int) -> tuple[Array, Array]:
    for _ in range(count):
        products = np.einsum("crmt,rmt->cmt", rest, rest[0])
        rest = rest[1:] - (products[1:] / products[0])[:, None] * rest[0]
        log_determinants = log_determinants + np.log(products[0])
    return rest, log_determinants
