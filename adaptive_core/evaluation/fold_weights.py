"""Importance weights that turn a fit to all patients into a fit to a fold's training patients.

Without gaps, a draw weighs 1 / p(the held-out outcomes | draw). With gaps that is not enough, since
the imputations of the other patients have seen those outcomes too. So the training patients are
imputed afresh, and a draw weighs its likelihood under their imputation over its likelihood under
the mixture of imputations that it came from.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, logsumexp

from adaptive_core import progress
from adaptive_core.evaluation.split import Split
from adaptive_core.families import Family
from adaptive_core.inference.weights import (
    MAX_PARETO_K,
    mixture_offsets,
    smoothed_weights,
    weighted_ess,
)
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.results.fit import Fit
from adaptive_core.study.cohort import Cohort

# A mean risk is then within a tenth of its posterior SD.
FOLD_ESS = 100
_CELLS_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class WholeFit:
    """`log_mixture` is each draw's likelihood of the patients with gaps, over the imputations."""

    fit: Fit
    log_mixture: Array

    @staticmethod
    def of(fit: Fit, patients: Cohort, seed: int) -> "WholeFit":
        """`fit` takes the imputations of these `patients` in turn."""
        rows, completed = _with_gaps(patients), patients.completed(seed)
        each = np.array([_log_likelihood(fit, patients.family[rows], x[rows]) for x in completed])
        count = fit.settings["imputations"]
        each = each[np.arange(count) % len(each)]
        offsets = mixture_offsets(each, np.full(count, fit.intercept.size // count))
        return WholeFit(fit, logsumexp(each + offsets[:, None], axis=0))

    def log_ratios(self, split: Split, seed: int) -> Array:
        """(the fold's imputations, draws). The complete training patients cancel out."""
        patients, train = split.study.current, split.fold.train
        incomplete = _with_gaps(patients)
        gone = np.setdiff1d(np.arange(len(patients.y)), np.r_[train, incomplete])
        drawn_from = self.log_mixture + _log_likelihood(
            self.fit, patients.family[gone], patients.matrix[gone]
        )
        redone = np.flatnonzero(np.isin(train, incomplete))
        if not len(redone):
            return -drawn_from[None]
        family, completed = patients.family[train[redone]], split.training.current.completed(seed)
        wanted = [_log_likelihood(self.fit, family, x[redone]) for x in completed]
        return np.array(wanted) - drawn_from


def new_centre_log_ratio(fit: Fit, split: Split, slab: float) -> Array | float:
    """What to add to the log ratios of a fold that holds out whole centres.

    No weights could widen such a centre's intercept from its posterior to its prior. But nothing
    uses it, since its patients are predicted as those of a new centre. So it may be given any
    distribution in place of its prior, and one near its posterior keeps the weights even.
    """
    if not split.new_centres:
        return 0.0
    prior_precision = fit.hyperparameters["centre_sd"].ravel() ** -2 + slab**-2
    centres = split.study.positions(split.study.current.design.centre_terms)
    x = split.test_matrices.mean(axis=0)
    x[:, centres] = 0
    total = np.zeros(fit.intercept.size)
    for at, rows in split.new_centres.items():
        family, own = (
            split.study.current.family[split.fold.test[rows]],
            fit.flat_coefficients[:, at],
        )
        middle, step = own.mean(), own.std()
        low, level, high = (
            _log_likelihood(fit, family, x[rows], middle + side * step) for side in (-1, 0, 1)
        )
        curvature = np.maximum(2 * level - low - high, 0) / step**2
        precision = prior_precision + curvature
        mean = (curvature * middle + (high - low) / (2 * step)) / precision
        total += np.log(precision / prior_precision) / 2
        total += (prior_precision * own**2 - precision * (own - mean) ** 2) / 2
    return total


def own_log_ratios(fit: Fit) -> Array:
    """`WholeFit.log_ratios` for a fit of the fold itself, where each imputation has its draws."""
    count = fit.settings["imputations"]
    return np.where(np.eye(count), 0.0, -np.inf).repeat(fit.intercept.size // count, axis=1)


def checked_weights(log_ratios: Array) -> Array | None:
    """Smoothed weights in which each imputation counts the same; None if they fail their checks."""
    weights, pareto_k = smoothed_weights(logsumexp(log_softmax(log_ratios, axis=1), axis=0))
    return weights if pareto_k < MAX_PARETO_K and weighted_ess(weights) >= FOLD_ESS else None


def weighted_risks(fit: Fit, matrices: Array, weights: Array) -> Array:
    parts = _in_parts(fit, matrices.shape[1])
    return np.concatenate([weights @ fit.risks_of(matrices[:, rows]) for rows in parts])


def _with_gaps(patients: Cohort) -> IntArray:
    return np.flatnonzero(np.isnan(patients.values).any(axis=1))


def _log_likelihood(fit: Fit, family: Family, x: Array, offset: float = 0.0) -> Array:
    """Each draw's, of all these patients."""
    total = np.zeros(fit.intercept.size)
    for rows in _in_parts(fit, len(x)):
        progress.report()
        linear = fit.flat_coefficients @ x[rows].T + (fit.intercept.reshape(-1, 1) + offset)
        total += family[rows].log_density(linear, fit.hyperparameters, fit.settings).sum(axis=1)
    return total


def _in_parts(fit: Fit, rows: int) -> list[slice]:
    step = max(1, _CELLS_AT_ONCE // fit.intercept.size)
    return [slice(start, start + step) for start in range(0, rows, step)]
