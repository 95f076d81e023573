"""A model of the predictors alone, which fills gaps with no outcome and holds no rows.

Numbers become normal scores, so skewed ones keep their shape and range; categories and two-valued
numbers become indicators. One mean and precision matrix then give every column's conditional
distribution: a normal regression for a score, a linear discriminant for a level.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from adaptive_core import progress
from adaptive_core.design.variables import Variable
from adaptive_core.numerics.types import Array, IntArray

NEW_ROW_IMPUTATIONS = 20
_NEW_ROW_SWEEPS = 15
_FITTING_SWEEPS, _AVERAGED_SWEEPS = 12, 6
_GRID_POINTS = 21
_OUTERMOST = 4


@dataclass(frozen=True, eq=False)
class Margin:
    """One variable's distribution: a grid of `values`, each with its normal score or its share."""

    values: Array
    scores: Array | None = None
    shares: Array | None = None

    @property
    def width(self) -> int:
        return 1 if self.shares is None else len(self.values) - 1

    def encode(self, values: Array) -> Array:
        if self.scores is None:
            return (values[:, None] == self.values[1:]).astype(float)
        return np.interp(values, *self._without_ties)[:, None]

    @cached_property
    def _without_ties(self) -> tuple[Array, Array]:
        distinct, group = np.unique(self.values, return_inverse=True)
        return distinct, np.bincount(group, self.scores) / np.bincount(group)

    def quantile(self, uniforms: Array) -> Array:
        if self.scores is not None:
            return np.interp(ndtri(uniforms), self.scores, self.values)
        return self.values[pick(np.asarray(self.shares), uniforms)]


def pick(probabilities: Array, uniforms: Array) -> IntArray:
    """The option that each uniform selects, with the options on the last axis."""
    return (probabilities.cumsum(axis=-1)[..., :-1] < uniforms[:, None]).sum(axis=-1)


def margins_of(variables: Sequence[Variable], values: Array) -> tuple[Margin, ...]:
    return tuple(map(_margin, variables, values.T))


def _margin(variable: Variable, column: Array) -> Margin:
    seen = np.sort(column[~np.isnan(column)])
    if variable.is_category or variable.binary:
        options = np.linspace(variable.low, variable.high, len(variable.levels) or 2)
        counts = (seen[:, None] == options).sum(axis=0)
        # A level that no row has, kept for the history's sake, must not appear by imputation.
        counts = np.where(counts > 0, counts + 0.5, 1e-300)
        return Margin(options, shares=counts / counts.sum())
    if not len(seen):
        seen = np.array([variable.typical], float)
    reach = ndtri(1 - 0.5 / max(len(seen), 2))
    scores = np.linspace(-reach, reach, _GRID_POINTS)
    return Margin(np.interp(ndtr(scores) * len(seen) - 0.5, np.arange(len(seen)), seen), scores)


def _top_coded(variables: Sequence[Variable], values: Array) -> Array:
    """A saved model keeps the margins, so the few outermost patients take the next one's value."""
    values = values.copy()
    for variable, column in zip(variables, values.T, strict=True):
        seen = np.sort(column[~np.isnan(column)])
        if len(seen) and not (variable.is_category or variable.binary):
            outer = min(_OUTERMOST, (len(seen) - 1) // 4)
            column.clip(seen[outer], seen[-1 - outer], out=column)
    return values


class Completion:
    """Rows whose gaps hold provisional values, kept beside their scores and indicators."""

    def __init__(self, margins: Sequence[Margin], values: Array) -> None:
        self.margins, self.values = margins, values.copy()
        self.gaps = {
            int(column): np.flatnonzero(np.isnan(values[:, column]))
            for column in np.flatnonzero(np.isnan(values).any(axis=0))
        }
        self.encoded = np.hstack([m.encode(v) for m, v in zip(margins, values.T, strict=True)])
        ends = np.cumsum([margin.width for margin in margins])
        self.blocks = [slice(end - m.width, end) for m, end in zip(margins, ends, strict=True)]

    def fill(self, column: int, values: Array) -> None:
        rows = self.gaps[column]
        self.values[rows, column] = values
        self.encoded[rows, self.blocks[column]] = self.margins[column].encode(values)

    def start(self, uniforms: Callable[[IntArray], Array]) -> None:
        for column, rows in self.gaps.items():
            self.fill(column, self.margins[column].quantile(uniforms(rows)))

    def moments(self, weights: Array | None = None) -> tuple[Array, Array]:
        """The mean and covariance, pulled toward independence when the rows are few."""
        count, width = self.encoded.shape
        mean = np.average(self.encoded, axis=0, weights=weights)
        centred = self.encoded - mean
        if weights is not None:
            centred *= np.sqrt(weights / weights.mean())[:, None]
        covariance = centred.T @ centred / count
        pull = width * max(1.0, 10 * width / count) / (4 * count)
        floor = 0.25 / count
        return mean, (covariance + np.diag(pull * covariance.diagonal() + floor)) / (1 + pull)


@dataclass(frozen=True, eq=False)
class Imputer:
    """The margins, with the mean and covariance of their scores and indicators."""

    margins: tuple[Margin, ...]
    mean: Array
    covariance: Array

    @classmethod
    def fit(cls, variables: Sequence[Variable], values: Array) -> "Imputer":
        """By stochastic EM, when `values` have gaps themselves."""
        margins = margins_of(variables, _top_coded(variables, values))
        state = Completion(margins, values)
        if not state.gaps:
            return cls(margins, *state.moments())
        random = np.random.default_rng(0)

        def uniforms(rows: IntArray) -> Array:
            return random.random(len(rows))

        state.start(uniforms)
        moments = [state.moments()]
        for _ in range(_FITTING_SWEEPS):
            cls(margins, *moments[-1]).sweep(state, uniforms)
            moments.append(state.moments())
        means, covariances = zip(*moments[-_AVERAGED_SWEEPS:], strict=True)
        return cls(margins, np.mean(means, axis=0), np.mean(covariances, axis=0))

    @cached_property
    def _precision(self) -> Array:
        return np.linalg.inv(self.covariance)

    def _pull(self, state: Completion, column: int) -> Array:
        """The other columns' part in the gradient of the log density, at this column's gaps."""
        block = state.blocks[column]
        weights = self._precision[:, block].copy()
        weights[block] = 0.0
        return self.mean @ weights - state.encoded[state.gaps[column]] @ weights

    def level_probabilities(self, state: Completion, column: int) -> Array:
        """(gaps, levels): the density of the other columns given a level, times its share."""
        margin, block = self.margins[column], state.blocks[column]
        levels = margin.encode(margin.values) - self.mean[block]
        curvature = self._precision[block, block] - np.linalg.inv(self.covariance[block, block])
        base = np.log(np.asarray(margin.shares)) - 0.5 * ((levels @ curvature) * levels).sum(axis=1)
        return softmax(base + self._pull(state, column) @ levels.T, axis=1)

    def numbers(self, state: Completion, column: int, uniforms: Array) -> Array:
        """A number's conditional quantiles at `uniforms` (gaps, any)."""
        margin, at = self.margins[column], state.blocks[column].start
        variance = 1 / self._precision[at, at]
        centre = self.mean[at] + variance * self._pull(state, column)
        scores = centre + np.sqrt(variance) * ndtri(uniforms)
        return np.interp(scores, np.asarray(margin.scores), margin.values)

    def sweep(self, state: Completion, uniforms: Callable[[IntArray], Array]) -> None:
        """Redraw each column's gaps given the other columns."""
        for column, rows in state.gaps.items():
            progress.report()
            margin = self.margins[column]
            if margin.scores is None:
                drawn = margin.values[pick(self.level_probabilities(state, column), uniforms(rows))]
            else:
                drawn = self.numbers(state, column, uniforms(rows)[:, None])[:, 0]
            state.fill(column, drawn)

    def complete(self, values: Array) -> Array:
        """Imputations (NEW_ROW_IMPUTATIONS, rows, variables).

        All rows share one set of stratified random numbers, so that a patient's result does not
        depend on who else is in the file.
        """
        count = NEW_ROW_IMPUTATIONS
        state = Completion(self.margins, np.tile(values, (count, 1)))
        strata = np.tile((np.arange(count) + 0.5) / count, (values.shape[1], 1))
        random = np.random.default_rng(0)
        for sweep in range(_NEW_ROW_SWEEPS + 1):
            shuffled = iter(random.permuted(strata, axis=1)[list(state.gaps)])

            def uniforms(rows: IntArray, shuffled: Iterator[Array] = shuffled) -> Array:
                return next(shuffled)[rows // len(values)]

            if sweep:
                self.sweep(state, uniforms)
            else:
                state.start(uniforms)
        return state.values.reshape(count, *values.shape)
