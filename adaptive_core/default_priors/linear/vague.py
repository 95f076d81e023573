"""What a vague prior does to a Bayes factor, and what training samples do about it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from adaptive_core import progress
from adaptive_core.default_priors.linear.columns import FullModel, design_of, named_predictors
from adaptive_core.default_priors.linear.intrinsic import log_corrections, log_odds_of_submodel
from adaptive_core.default_priors.linear.least_squares import triangle_of
from adaptive_core.default_priors.linear.priors import DEFAULT_SAMPLES
from adaptive_core.default_priors.linear.quadrature import log_integral
from adaptive_core.default_priors.linear.training import training_samples
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort

# Prior SDs of each tested slope, in SDs of the outcome per SD of the term.
WIDTHS = 10.0 ** np.arange(-1, 6.01, 0.25)
TRACED_SAMPLES = 21


@dataclass(frozen=True, eq=False)
class TrainedPaths:
    """Log Bayes factors with a training sample spent on the prior.

    `paths` is (samples, `WIDTHS`), for a few samples. `limits` is for every sample drawn, with
    an infinitely wide prior, and `limits_of_paths` for the few.
    """

    paths: Array
    limits_of_paths: Array
    limits: Array
    rows_each: int

    @property
    def median_path(self) -> Array:
        return self.paths[len(self.paths) // 2]


def _nested(
    cohort: Cohort, tested: Sequence[str], keep: Sequence[str]
) -> tuple[FullModel, list[int]]:
    kept = named_predictors(cohort, keep)
    design = design_of(cohort, kept + named_predictors(cohort, tested))
    return design, design.positions(kept)


def _log_factors(table: Array, rows: int, kept: int) -> Array:
    """log B at each of `WIDTHS`, for independent normal priors on the slopes after `kept`."""
    triangle = triangle_of(table)
    rotation, lengths, _ = np.linalg.svd(triangle[kept:-1, kept:-1])
    effects, residual = (rotation.T @ triangle[kept:-1, -1]) ** 2, triangle[-1, -1] ** 2
    freedom, total = rows - kept, residual + effects.sum()

    def log_density(log_variance: Array) -> Array:
        variance = np.exp(log_variance)
        spread = variance[..., None] + (WIDTHS[:, None, None] * lengths) ** 2
        tested = (np.log(spread) + effects / spread).sum(axis=-1)
        return -0.5 * ((freedom - len(effects)) * log_variance + residual / variance + tested)

    ones = np.ones(len(WIDTHS))
    low, high = ones * (np.log(residual / freedom) - 6), ones * (np.log(total) + 64)
    null = gammaln(freedom / 2) - freedom / 2 * np.log(total / 2)
    return log_integral(log_density, low, high) - null


def vague_path(
    cohort: Cohort, tested: Sequence[str], keep: Sequence[str]
) -> tuple[Array, tuple[str, ...]]:
    """The log Bayes factor for adding `tested` to `keep` at each of `WIDTHS`, and any notes."""
    design, kept = _nested(cohort, tested, keep)
    return _log_factors(design.triangle, design.n, len(kept)), design.notes


def trained_paths(
    cohort: Cohort,
    tested: Sequence[str],
    keep: Sequence[str],
    samples: int = DEFAULT_SAMPLES,
    seed: int = 1,
) -> TrainedPaths:
    """Conditioning on a training sample divides the Bayes factor by that sample's own."""
    design, kept = _nested(cohort, tested, keep)
    with progress.span(0, 0.4):
        training = training_samples(design, samples, np.random.default_rng(seed))
    with progress.span(0.4, 0.8):
        improper = -log_odds_of_submodel(design.triangle, kept, design.n)
        limits = improper + log_corrections(design, training, kept)
    # Samples at even quantiles show the spread of them all, and the middle one is the median.
    ranks = (np.arange(TRACED_SAMPLES) + 0.5) / TRACED_SAMPLES * len(limits)
    traced, size = np.argsort(limits)[ranks.astype(int)], design.size + 1
    own = [_log_factors(design.columns[rows], size, len(kept)) for rows in training.rows[traced]]
    paths = _log_factors(design.triangle, design.n, len(kept)) - np.array(own)
    return TrainedPaths(paths, limits[traced], limits, size)
