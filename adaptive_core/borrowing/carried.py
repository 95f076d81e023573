"""Where the sampled terms lie among the study's.

The sampler takes the original terms, then any centres, then the added terms. An original term that
is the same for every row is left out, since the rows say nothing of it, and is put back from its
history given the other coefficients.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.study.historical import UNTESTED_SHARE, HistoricalModel
from adaptive_core.study.study import Study

# For a history with no standard errors: the SD of a tested effect, for one SD of its predictor.
_TESTED_SD = 0.07


def sampled_terms(study: Study) -> IntArray:
    """Their positions. If all of a history's are carried, its first stays as a column of zeros."""
    is_sampled = ~np.isin(study.terms, study.carried)
    for history in study.histories:
        own = study.positions(history.source.terms)
        is_sampled[own[0]] |= not is_sampled[own].any()
    order = np.argsort(1 - study.is_original + np.isin(study.terms, study.added), kind="stable")
    return order[is_sampled[order]]


@dataclass(frozen=True, eq=False)
class Carried:
    """The `rows` of history number `index` are carried, and its `tested` rows are not.

    They are at `positions` among the study's terms, and have the constant `values`.
    """

    index: int
    mean: Array
    covariance: Array
    rows: IntArray
    tested: IntArray
    positions: IntArray
    values: Array

    def draw(self, implied: Array, rng: np.random.Generator) -> Array:
        """One draw for each row of `implied`, the old model's values of the `tested` terms."""
        order, known = np.r_[self.tested, self.rows], len(self.tested)
        mean = self.mean[order]
        root = np.linalg.cholesky(self.covariance[np.ix_(order, order)])
        surprise = np.linalg.solve(root[:known, :known], (implied - mean[:known]).T).T
        noise = rng.standard_normal((len(implied), len(self.rows)))
        return mean[known:] + np.column_stack([surprise, noise]) @ root[known:].T


def _distribution(model: HistoricalModel, x: Array, tested: IntArray) -> tuple[Array, Array]:
    """Where no uncertainty was published, an effect that nobody tested is still not exact."""
    mean, covariance = model.as_prior(x)
    if model.has_uncertainty:
        return mean, covariance
    sd = UNTESTED_SHARE * np.hypot(mean, np.sqrt(covariance.diagonal())) + 1e-9
    sd[tested] = _TESTED_SD / np.fmax(x[:, tested].std(axis=0), 1e-9)
    return mean, covariance + np.diag(sd**2)


@dataclass(frozen=True, eq=False)
class Layout:
    """Of `count` terms, those at `sampled` are sampled, in that order."""

    count: int
    sampled: IntArray
    carried: tuple[Carried, ...] = ()

    @staticmethod
    def of(study: Study, models: Sequence[HistoricalModel], x: Array) -> "Layout":
        """A term of several histories is carried from the first of them."""
        carried, left = [], set(study.carried)
        for index, model in enumerate(models):
            rows = np.flatnonzero([term in left for term in model.terms])
            tested = np.flatnonzero([term not in study.carried for term in model.terms])
            if len(rows):
                own = study.positions(model.terms)
                known, values = (
                    _distribution(model, x[:, own], tested),
                    x[:, own[rows]].mean(axis=0),
                )
                carried.append(Carried(index, *known, rows, tested, own[rows], values))
            left -= set(model.terms)
        return Layout(len(study.terms), sampled_terms(study), tuple(carried))

    def columns_of(self, x: Array) -> Array:
        columns = x[:, self.sampled]
        for each in self.carried:
            columns[:, np.isin(self.sampled, each.positions)] = 0
        return columns

    def put_back(self, of_sampled: Array, of_carried: Array | float = 0.0) -> Array:
        """Values for all of the study's terms, on the last axis."""
        whole = np.zeros((*of_sampled.shape[:-1], self.count))
        whole[..., self.sampled] = of_sampled
        for each in self.carried:
            whole[..., each.positions] = of_carried
        return whole
