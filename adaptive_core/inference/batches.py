"""Monte Carlo errors from batches of draws, for estimates that are not one chain's average."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from adaptive_core.numerics.types import Array, IntArray


def batch_changes(parts: Array, most: int) -> Array:
    """What each of `most` batches does to the mean of independent `parts`, on the first axis.

    The squares of these changes add up to that mean's variance.
    """
    batches = np.array_split(parts - parts.mean(axis=0), min(most, len(parts)))
    sums = np.array([batch.sum(axis=0) for batch in batches])
    return sums / len(parts) * np.sqrt(len(batches) / (len(batches) - 1))


@dataclass(frozen=True, eq=False)
class PooledBatches:
    """Batches of the pooled draws of a mixture. Each has a stretch of every source's chains.

    `shares` (sources, draws) holds each source's share of the density at each draw, and
    `offset_changes` (batches, sources) what each batch did to the sources' solved offsets.
    """

    batch_of: IntArray
    shares: Array
    offset_changes: Array

    @staticmethod
    def of(log_terms: Array, counts: IntArray, batches: int) -> "PooledBatches":
        """`log_terms` (sources, draws) holds the sources' log densities, offsets included."""
        batch_of = np.concatenate([np.arange(count) * batches // count for count in counts])
        shares = softmax(log_terms, axis=0)
        surplus = shares - np.repeat(np.eye(len(counts)), counts, axis=1)
        by_batch = np.array([np.bincount(batch_of, row) for row in surplus])
        curvature = np.diag(shares.sum(axis=1) + 1e-9) - shares @ shares.T
        # Only differences between offsets matter, so the first stays where it is.
        changes = -np.linalg.solve(curvature[1:, 1:], by_batch[1:])
        return PooledBatches(batch_of, shares, np.pad(changes, [(1, 0), (0, 0)]).T)

    def shifts(self, rows: IntArray | slice) -> Array:
        """What each batch does to the log weights of these draws, itself and through the offsets.

        So errors count the chains' autocorrelation, the weights and the linking of the sources.
        """
        count = len(self.offset_changes)
        own = self.batch_of[rows] == np.arange(count)[:, None]
        return (own - self.offset_changes @ self.shares[:, rows]) * np.sqrt(count / (count - 1))
