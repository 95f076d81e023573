"""Original terms that are the same for every row. The rows say nothing of them.

They are left out of the sampled model, and put back from the history given the other coefficients.
"""

from dataclasses import dataclass

import numpy as np

from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.study import Study


def sampled_terms(study: Study) -> IntArray:
    """The positions of the terms that are sampled.

    The model needs an original term. If all are carried, the first stays as a column of zeros.
    """
    is_sampled = ~np.isin(study.terms, study.carried)
    is_sampled[0] |= not is_sampled[: study.n_original].any()
    return np.flatnonzero(is_sampled)


@dataclass(frozen=True, eq=False)
class Carried:
    """The terms at `positions` have the constant `values`. Everything is in natural units."""

    history: HistoricalModel
    positions: IntArray
    values: Array
    sampled: IntArray

    @staticmethod
    def of(study: Study, history: HistoricalModel, x: Array) -> "Carried":
        positions = np.flatnonzero(np.isin(study.terms, study.carried))
        return Carried(history, positions, x[:, positions].mean(axis=0), sampled_terms(study))

    @property
    def tested(self) -> IntArray:
        """The other original terms. They are the first of those sampled."""
        return np.setdiff1d(np.arange(len(self.history.terms)), self.positions)

    @property
    def sampled_originals(self) -> IntArray:
        return self.sampled[self.sampled < len(self.history.terms)]

    def left_out_of(self, x: Array) -> Array:
        return np.where(np.isin(self.sampled, self.positions), 0.0, x[:, self.sampled])

    def draw(self, implied: Array, rng: np.random.Generator) -> Array:
        """One draw for each row of `implied`, the old model's values of the `tested` terms."""
        order, known = np.r_[self.tested, self.positions], len(self.tested)
        mean = self.history.mean[order]
        root = np.linalg.cholesky(self.history.covariance[np.ix_(order, order)])
        surprise = np.linalg.solve(root[:known, :known], (implied - mean[:known]).T).T
        noise = rng.standard_normal((len(implied), len(self.positions)))
        return mean[known:] + np.column_stack([surprise, noise]) @ root[known:].T

    def put_back(self, of_sampled: Array, of_carried: Array | float) -> Array:
        """Values for all of the study's terms, on the last axis."""
        count = len(np.union1d(self.sampled, self.positions))
        whole = np.empty((*of_sampled.shape[:-1], count))
        whole[..., self.sampled] = of_sampled
        whole[..., self.positions] = of_carried
        return whole
