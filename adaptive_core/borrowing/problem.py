"""One complete data set and its history, on the scale where the priors apply."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from adaptive_core.borrowing.carried import Carried
from adaptive_core.borrowing.priors.prior import INTERCEPT_SCALES
from adaptive_core.borrowing.priors.projection import imputed_projections, linear_projection
from adaptive_core.numerics.logistic import LogisticFit, fit_logistic, with_intercept
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.study.historical import HistoricalModel

_REFERENCE_PRIOR_SD = 2.5


@dataclass(frozen=True, eq=False)
class Problem:
    """`design` holds the intercepts' columns, then `(x - centre) / scale`.

    `m` and `S` are the history on that scale, and cover the first p predictors. `carried`
    holds the study's terms that were left out, if there are any.
    """

    design: Array
    y: Array
    centre: Array
    scale: Array
    m: Array
    S: Array
    n_original: int
    carried: Carried | None = None

    @staticmethod
    def of(
        x: Array,
        y: Array,
        history: HistoricalModel | None = None,
        *,
        standardize: bool = True,
        n_original: int | None = None,
        is_current: Array | None = None,
    ) -> "Problem":
        """`is_current` marks the rows that get the second intercept of a pooled fit."""
        centre: Array = np.zeros(x.shape[1])
        scale: Array = np.ones(x.shape[1])
        if standardize:
            centre = x.mean(axis=0)
            scale = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0, ddof=1), 1.0)
        design = (x - centre) / scale
        if is_current is not None:
            design = np.column_stack([is_current, design])
        m: Array = np.zeros(0)
        S: Array = np.zeros((0, 0))
        if history is not None:
            units = scale[: len(history.terms)]
            m, S = history.mean * units, history.covariance * np.outer(units, units)
        originals = n_original or len(m) or x.shape[1]
        return Problem(with_intercept(design), np.asarray(y, float), centre, scale, m, S, originals)

    @staticmethod
    def without(carried: Carried, x: Array, y: Array, *, standardize: bool) -> "Problem":
        """`x` has all of the study's terms."""
        old, kept = carried.history, carried.sampled_originals
        history = HistoricalModel(
            tuple(old.terms[at] for at in kept), old.mean[kept], old.covariance[np.ix_(kept, kept)]
        )
        problem = Problem.of(carried.left_out_of(x), y, history, standardize=standardize)
        return replace(problem, carried=carried)

    @property
    def original_positions(self) -> IntArray:
        """Where the first p predictors are among the study's terms."""
        return self.carried.sampled_originals if self.carried else np.arange(self.p)

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def K(self) -> int:
        return len(self.scale)

    @property
    def p(self) -> int:
        return len(self.m)

    @property
    def n_intercepts(self) -> int:
        return int(self.design.shape[1]) - self.K

    @property
    def x(self) -> Array:
        return self.design[:, self.n_intercepts :]

    @property
    def intercept_precision(self) -> Array:
        """Of the normal priors with the variances of the intercepts' logistic priors."""
        return 3 / np.square(np.pi * np.array(INTERCEPT_SCALES[: self.n_intercepts]))

    @property
    def ridge_precision(self) -> Array:
        """A weak prior for each slope: unit variance for a standardized column."""
        spread = self.x.var(axis=0) if self.n else np.ones(self.K)
        return np.where(spread > 0, spread, 1.0)

    @cached_property
    def ridge_fit(self) -> LogisticFit:
        precision = np.concatenate([self.intercept_precision, self.ridge_precision])
        return fit_logistic(self.design, self.y, prior_precision=precision, max_steps=8)

    @cached_property
    def data_precision(self) -> Array:
        """The likelihood's information on each slope, with the intercepts estimated."""
        information, first = self.ridge_fit.information, self.n_intercepts
        cross = information[:first, first:]
        own = information[:first, :first] + np.diag(self.intercept_precision)
        return np.diag(information)[first:] - (cross * np.linalg.solve(own, cross)).sum(axis=0)

    @cached_property
    def reference_fit(self) -> LogisticFit:
        """The old model refitted to the current data under a weak prior, intercept first."""
        x = with_intercept(self.x[:, : self.p])
        return fit_logistic(x, self.y, prior_precision=_REFERENCE_PRIOR_SD**-2)

    def projections(self, kind: str, seed: int) -> Array:
        """P is the mean of these."""
        original, added = self.x[:, : self.p], self.x[:, self.p :]
        if kind == "imputed":
            return imputed_projections(original, added, self.S, seed)
        return linear_projection(original, added)[None]

    def in_natural_units(self, intercepts: Array, beta: Array) -> tuple[Array, Array]:
        """The current rows' intercept and the coefficients, from draws on this scale."""
        coefficients = beta / self.scale
        return intercepts.sum(axis=-1) - coefficients @ self.centre, coefficients
