"""One complete data set and its histories, on the scale where the priors apply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive_core.borrowing.carried import Layout
from adaptive_core.families import Family
from adaptive_core.families.newton import Mode
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.study import Study

_REFERENCE_PRIOR_SD = 2.5
# The logistic scale of the difference between the eras of a pooled fit.
_ERA_SCALE = 2.5


class Aligned(NamedTuple):
    """A history's mean and covariance for a problem's `columns`, which are its terms at `rows`."""

    columns: IntArray
    rows: IntArray
    m: Array
    S: Array


@dataclass(frozen=True, eq=False)
class Problem:
    """`design` holds the `rows` that the patients' `family` lays out: intercepts, then predictors.

    A coefficient is `scale` times its natural value. The first p predictors are the original ones,
    the next `n_centres` mark the centres, and `layout` says where each lies in the study.
    """

    family: Family
    rows: Family
    design: Array
    centre: Array
    scale: Array
    p: int
    layout: Layout
    histories: tuple[Aligned, ...] = ()
    n_centres: int = 0

    @staticmethod
    def of(
        x: Array,
        family: Family,
        history: HistoricalModel | None = None,
        *,
        standardize: NDArray[np.bool_] | bool = True,
        is_current: Array | None = None,
    ) -> "Problem":
        """`history` is of the first columns. `is_current` marks rows for a second intercept."""
        K = x.shape[1]
        centre = np.where(standardize, x.mean(axis=0), 0.0)
        scale = np.where(standardize & (np.ptp(x, axis=0) > 0), x.std(axis=0, ddof=1), 1.0)
        columns = (x - centre) / scale
        if is_current is not None:
            columns = np.column_stack([is_current, columns])
        rows, design = family.laid_out(columns)
        layout = Layout(K, np.arange(K))
        problem = Problem(family, rows, design, centre, scale / rows.unit, K, layout)
        if history is None:
            return problem
        first = np.arange(len(history.terms))
        return replace(problem, p=len(first), histories=(problem._aligned(history, first, x),))

    @staticmethod
    def of_study(study: Study, x: Array, models: Sequence[HistoricalModel]) -> "Problem":
        """`x` is one completion of the current patients, with all of the study's terms."""
        layout = Layout.of(study, models, x)
        is_centre = np.isin(study.terms, study.current.design.centre_terms)[layout.sampled]
        standardize = ~is_centre & study.standardize
        alone = Problem.of(layout.columns_of(x), study.current.family, standardize=standardize)
        p = int(study.is_original[layout.sampled].sum())
        problem = replace(alone, layout=layout, p=p, n_centres=int(is_centre.sum()))
        aligned = (problem._aligned(model, study.positions(model.terms), x) for model in models)
        return replace(problem, histories=tuple(aligned))

    def _aligned(self, model: HistoricalModel, positions: IntArray, x: Array) -> Aligned:
        rows, columns = np.nonzero(positions[:, None] == self.layout.sampled)
        units, (m, S) = self.scale[columns], model.as_prior(x[:, positions] / self.rows.unit)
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
        return self.design[: self.n, self.n_intercepts :]

    @property
    def intercept_scales(self) -> Array:
        """Of their logistic priors."""
        return np.array([*self.rows.intercept_scales, _ERA_SCALE][: self.n_intercepts])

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
        return self.rows.mode(self.design, prior_precision=precision, max_steps=8)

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
            mode = self.rows.mode(design, prior_precision=_REFERENCE_PRIOR_SD**-2)
            found.append((mode.coefficients[first:], mode.covariance[first:, first:]))
        return found

    def in_natural_units(self, intercepts: Array, beta: Array) -> tuple[Array, Array]:
        """The current rows' intercept and the coefficients, from draws on this scale."""
        coefficients, own = beta / self.scale, len(self.rows.intercept_scales)
        era = self.rows.unit * intercepts[:, own:].sum(axis=-1)
        intercept = self.rows.intercept(intercepts[:, :own]) + era
        return intercept - coefficients @ self.centre, coefficients
