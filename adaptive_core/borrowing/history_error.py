"""The Monte Carlo error that a fit inherits from a sampled m and S, or an imputed P.

A small change in any of them changes each draw's log weight by the prior's derivative. Those are
the shifts of `inference.monte_carlo`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from adaptive_core import progress
from adaptive_core.borrowing.carried import Carried
from adaptive_core.borrowing.sampler.model import Draws, Model
from adaptive_core.inference.batches import batch_changes
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.results.fit import Fit

_BATCHES = 20
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class HistoryError:
    """Changes in the history's mean (changes, p) and covariance (changes, p, p).

    Each is what one batch of the historical draws did, so their squares add up to the error.
    """

    mean: Array
    covariance: Array

    @staticmethod
    def of(history: Fit) -> "HistoryError":
        """A batch holds whole imputations, if there are several, so that their error counts."""
        centred = history.flat_coefficients - history.flat_coefficients.mean(axis=0)
        imputations = history.noise.imputations
        parts = np.array_split(centred, imputations if imputations > 1 else _BATCHES)
        means = np.array([part.mean(axis=0) for part in parts])
        products = np.array([part.T @ part / len(part) for part in parts])
        return HistoryError(batch_changes(means, _BATCHES), batch_changes(products, _BATCHES))

    def of_terms(self, terms: IntArray, units: Array | float = 1.0) -> "HistoryError":
        covariance = self.covariance[:, terms][:, :, terms]
        return HistoryError(self.mean[:, terms] * units, covariance * np.outer(units, units))

    def changes(self, in_mean: Array, in_covariance: Array) -> Array:
        """Of a log density with these `Structure.derivatives`, as (changes, draws)."""
        spread = [((in_covariance @ each) * in_covariance).sum(1) / 2 for each in self.covariance]
        return self.mean @ in_mean.T + np.array(spread)

    def through_carried(self, carried: Carried, implied: Array, drawn: Array) -> Array:
        """The shifts of carried terms, whose density is the history's divided by the rest's."""

        def changes(terms: IntArray, values: Array) -> Array:
            mean, S = carried.mean[terms], carried.covariance[np.ix_(terms, terms)]
            pull = np.linalg.solve(S, (values - mean).T).T
            return self.of_terms(terms).changes(pull, pull)

        whole = changes(np.r_[carried.tested, carried.rows], np.column_stack([implied, drawn]))
        return whole - changes(carried.tested, implied)


def prior_shifts(
    model: Model, draws: Draws, errors: Mapping[int, HistoryError], rng: np.random.Generator
) -> Array:
    """The shifts from each history's error, in natural units, and then those from an imputed P."""
    structure = model.structure
    rows = len(structure.projection_changes) + sum(len(error.mean) for error in errors.values())
    if not rows or not model.prior.borrows:
        return np.zeros((rows, len(draws)))

    def derivatives(beta: Array, gamma: Array) -> Array:
        in_mean, in_covariance = structure.derivatives(beta, gamma)
        found = []
        for at, error in errors.items():
            history, own = structure.histories[at], structure.history_of_row == at
            scaled = error.of_terms(history.rows, model.problem.scale[history.columns])
            found += list(scaled.changes(in_mean[:, own], in_covariance[:, own]))
        found += [-((in_mean @ each) * beta).sum(axis=1) for each in structure.projection_changes]
        return np.array(found)

    def shifts_of(part: Draws) -> Array:
        gamma = structure.gamma(part.phi, part.eta)
        # The normalizing constant's derivative is this one's prior mean. One draw stands for that.
        from_prior = structure.draw(model.variances(part), gamma, rng)
        return derivatives(part.beta, gamma) - derivatives(from_prior, gamma)

    step = max(1, _CELLS_AT_ONCE // len(structure.m) ** 2)
    starts = progress.track(range(0, len(draws), step))
    return np.hstack([shifts_of(draws[start : start + step]) for start in starts])
