"""The Monte Carlo error that a fit inherits from a sampled m and S, or an imputed P.

A small change in any of them changes each draw's log weight by the prior's derivative. Those are
the shifts of `results.monte_carlo`.
"""

from dataclasses import dataclass

import numpy as np

from adaptive_core import progress
from adaptive_core.borrowing.carried import Carried
from adaptive_core.borrowing.sampler.chains import Draws, Target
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

    def log_density_changes(self, gap: Array, gamma: Array | float, S: Array) -> Array:
        """Of log N(gap | 0, S / outer(gamma, gamma)), as (changes, draws), up to a constant."""
        pull = np.linalg.solve(S, (gamma * gap).T).T
        spread = [((pull @ change) * pull).sum(axis=1) / 2 for change in self.covariance]
        return self.mean @ (gamma * pull).T + np.array(spread)

    def through_carried(self, carried: Carried, implied: Array, drawn: Array) -> Array:
        """The shifts of carried terms, whose density is the history's divided by the rest's."""

        def changes(terms: IntArray, values: Array) -> Array:
            mean, S = carried.history.mean[terms], carried.history.covariance[np.ix_(terms, terms)]
            return self.of_terms(terms).log_density_changes(values - mean, 1.0, S)

        whole = changes(np.r_[carried.tested, carried.positions], np.column_stack([implied, drawn]))
        return whole - changes(carried.tested, implied)


def prior_shifts(
    target: Target, draws: Draws, error: HistoryError | None, rng: np.random.Generator
) -> Array:
    """The shifts from `error`, which is in natural units, and then those from an imputed P."""
    problem, structure = target.problem, target.structure
    rows = len(structure.A_changes) + (0 if error is None else len(error.mean))
    if not rows or not target.prior.borrows:
        return np.zeros((rows, len(draws)))
    if error is not None:
        error = error.of_terms(problem.original_positions, problem.scale[: problem.p])

    def derivatives(beta: Array, gamma: Array) -> Array:
        gap = beta @ structure.A.T - structure.m
        pull = gamma * np.linalg.solve(structure.S, (gamma * gap).T).T
        of_projection = [-((pull @ change) * beta).sum(axis=1) for change in structure.A_changes]
        if error is None:
            return np.array(of_projection)
        return np.array([*error.log_density_changes(gap, gamma, structure.S), *of_projection])

    def shifts_of(part: Draws) -> Array:
        gamma = structure.gamma(part.phi, part.eta)
        # The normalizing constant's derivative is this one's prior mean. One draw stands for that.
        from_prior = structure.draw(1 / (part.pull + target.prior.d**-2), gamma, rng)
        return derivatives(part.beta, gamma) - derivatives(from_prior, gamma)

    step = max(1, _CELLS_AT_ONCE // problem.p**2)
    starts = progress.track(range(0, len(draws), step))
    return np.hstack([shifts_of(draws[start : start + step]) for start in starts])
