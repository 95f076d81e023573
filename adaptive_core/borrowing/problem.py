"""One complete data set and its histories, on the scale where the priors apply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from adaptive_core.borrowing.carried import Layout
from adaptive_core.borrowing.priors.prior import INTERCEPT_SCALES
from adaptive_core.families import Family, with_intercept
from adaptive_core.families.newton import Mode
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.study import Study

_REFERENCE_PRIOR_SD = 2.5


class Aligned(NamedTuple):
    """A history's mean and covariance for a problem's `columns`, which are its terms at `rows`."""

    columns: IntArray
    rows: IntArray
    m: Array
    S: Array


@dataclass(frozen=True, eq=False)
class Problem:
    """`design` holds the intercepts' columns, then `(x - centre) / scale`.

    The first p predictors are the original ones, and `layout` says where each lies in the study.
    """

    family: Family
    design: Array
    centre: Array
    scale: Array
    p: int
    layout: Layout
    histories: tuple[Aligned, ...] = ()

    @staticmethod
    def of(
        x: Array,
        family: Family,
        history: HistoricalModel | None = None,
        *,
        standardize: bool = True,
        is_current: Array | None = None,
    ) -> "Problem":
        """`history` is of the first columns. `is_current` marks rows for a second intercept."""
        K = x.shape[1]
        centre: Array = np.zeros(K)
        scale: Array = np.ones(K)
        if standardize:
            centre = x.mean(axis=0)
            scale = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0, ddof=1), 1.0)
        design = (x - centre) / scale
        if is_current is not None:
            design = np.column_stack([is_current, design])
        problem = Problem(family, with_intercept(design), centre, scale, K, Layout(K, np.arange(K)))
        if history is None:
            return problem
        first = np.arange(len(history.terms))
        return replace(problem, p=len(first), histories=(problem._aligned(history, first, x),))

    @staticmethod
    def of_study(study: Study, x: Array, models: Sequence[HistoricalModel]) -> "Problem":
        """`x` is one completion of the current patients, with all of the study's terms."""
        layout = Layout.of(study, models, x)
        alone = Problem.of(
            layout.columns_of(x), study.current.family, standardize=study.standardize
        )
        problem = replace(alone, layout=layout, p=int(study.is_original[layout.sampled].sum()))
        aligned = (problem._aligned(model, study.positions(model.terms), x) for model in models)
        return replace(problem, histories=tuple(aligned))

    def _aligned(self, model: HistoricalModel, positions: IntArray, x: Array) -> Aligned:
        rows, columns = np.nonzero(positions[:, None] == self.layout.sampled)
        units, (m, S) = self.scale[columns], model.as_prior(x[:, positions])
        return Aligned(
            columns, rows, m[rows] * units, S[np.ix_(rows, rows)] * np.outer(units, units)
        )

    @property
    def n(self) -> int:
        return len(self.family.y)

    @property
    def K(self) -> int:
        return len(self.scale)

    @property
    def n_intercepts(self) -> int:
        return int(self.design.shape[1]) - self.K

    @property
    def x(self) -> Array:
        return self.design[:, self.n_intercepts :]

    @property
    def intercept_scales(self) -> Array:
        """Of their logistic priors."""
        return np.array(INTERCEPT_SCALES[: self.n_intercepts])

    @property
    def intercept_precision(self) -> Array:
        """Of normal priors with the same variances."""
        return 3 / np.square(np.pi * self.intercept_scales)

    @property
    def ridge_precision(self) -> Array:
        """A weak prior for each slope: unit variance for a standardized column."""
        spread = self.x.var(axis=0) if self.n else np.ones(self.K)
        return np.where(spread > 0, spread, 1.0)

    @cached_property
    def ridge_fit(self) -> Mode:
        precision = np.concatenate([self.intercept_precision, self.ridge_precision])
        return self.family.mode(self.design, prior_precision=precision, max_steps=8)

    @cached_property
    def data_precision(self) -> Array:
        """The likelihood's information on each slope, with the intercepts estimated."""
        information, first = self.ridge_fit.information, self.n_intercepts
        cross = information[:first, first:]
        own = information[:first, :first] + np.diag(self.intercept_precision)
        return np.diag(information)[first:] - (cross * np.linalg.solve(own, cross)).sum(axis=0)

    @cached_property
    def refits(self) -> list[tuple[Array, Array]]:
        """Each old model's slopes and their covariance in the current data, under a weak prior."""
        first, found = self.n_intercepts, []
        for history in self.histories:
            design = self.design[:, np.r_[:first, first + history.columns]]
            mode = self.family.mode(design, prior_precision=_REFERENCE_PRIOR_SD**-2)
            found.append((mode.coefficients[first:], mode.covariance[first:, first:]))
        return found

    def in_natural_units(self, intercepts: Array, beta: Array) -> tuple[Array, Array]:
        """The current rows' intercept and the coefficients, from draws on this scale."""
        coefficients = beta / self.scale
        return intercepts.sum(axis=-1) - coefficients @ self.centre, coefficients
