"""Scores of predictions, written once over the patients' weights.

`counts` (resamples, patients) says how often each patient is taken, so that a whole bootstrap is
one pass over an array.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from adaptive_core.numerics.types import Array, IntArray

Rows = IntArray | NDArray[np.bool_]


class Metric(NamedTuple):
    """`direction` is 1 where more is better and -1 where less is; others have an `ideal`.

    `power` is that of the outcome's unit in the score's.
    """

    name: str
    direction: int = 0
    ideal: float | None = None
    power: int = 0


class Size(NamedTuple):
    """What limits a validation, such as 12 of "event"."""

    number: int
    noun: str


@dataclass(frozen=True, eq=False)
class Scorer(ABC):
    """Some patients' outcomes, as far as they bear on one prediction a patient."""

    y: Array

    metrics: ClassVar[dict[str, Metric]]
    # The metric that a verdict rests on, the one that a clinician is told, and the squared error.
    loss: ClassVar[str]
    headline: ClassVar[str]
    squared_error: ClassVar[str]
    # Thresholds, ROC curves and decision curves need risks.
    of_risks: ClassVar[bool]
    # What is predicted, and how to read a table of the scores.
    noun: ClassVar[str]
    guide: ClassVar[str]

    def __getitem__(self, rows: Rows) -> Self:
        return replace(self, y=self.y[rows])

    @property
    def note(self) -> str:
        """How the patients are weighted, if they are."""
        return ""

    @property
    def unit(self) -> float:
        """The scale of a prediction on the scale of `link`."""
        return 1.0

    @property
    def once(self) -> Array:
        """The `counts` of the data as they are."""
        return np.ones((1, len(self.y)))

    def in_population(self, counts: Array) -> Array:
        """How many of the population each patient stands for. The total stays the same."""
        return counts

    def with_known_outcome(self, weights: Array) -> Array:
        """The weights, after patients whose outcome is unknown have handed theirs on."""
        return weights

    def weights(self, counts: Array) -> Array:
        return self.with_known_outcome(self.in_population(counts))

    def average(self, values: Array) -> float:
        """The population's mean of something that is known for every patient."""
        return float(np.average(values, weights=self.in_population(self.once)[0]))

    @cached_property
    def observed(self) -> float:
        """The mean outcome; NaN if some patients' weight has nobody to go to."""
        weights = self.weights(self.once)[0]
        is_whole = np.isclose(weights.sum(), len(self.y))
        return float(np.average(self.y, weights=weights)) if is_whole else np.nan

    def tally(self, members: NDArray[np.bool_], counts: Array) -> tuple[Array, Array]:
        """For each resample, the size of a group and the sum of its outcomes."""
        theirs = self.in_population(counts) * members
        return theirs.sum(axis=1), self.with_known_outcome(theirs) @ self.y

    def standard_error(self, values: Array, clusters: IntArray | None = None) -> float:
        """Of the weighted mean, over patients or over `clusters` numbered from 0."""
        weights = self.weights(self.once)[0]
        parts = weights * self._deviations(values, weights) / weights.sum()
        parts = parts if clusters is None else np.bincount(clusters, parts)
        return float(np.sqrt(len(parts) * parts.var(ddof=1)))

    def _deviations(self, values: Array, weights: Array) -> Array:
        return values - np.average(values, weights=weights)

    def scores(
        self,
        predicted: Array,
        counts: Array,
        metrics: Collection[str] | None = None,
        spreads: Array | None = None,
    ) -> Array:
        """(resamples, metrics), NaN where undefined. `spreads` are the predictive SDs."""
        metrics = self.metrics if metrics is None else metrics
        if not np.isfinite(predicted).all():
            return np.full((len(counts), len(metrics)), np.nan)
        with np.errstate(all="ignore"):
            ways = self._ways(predicted, self.weights(counts), spreads)
            return np.column_stack([ways[name]() for name in metrics])

    def _calibration_slope(self, predicted: Array, weights: Array) -> Array:
        linked = self.link(predicted)
        spread = linked.std()
        if spread < 1e-9 * self.unit:
            return np.full(len(weights), np.nan)
        x = np.column_stack([np.ones(len(linked)), (linked - linked.mean()) / spread])
        return self.regress(x, weights)[:, 1] / spread

    @abstractmethod
    def _ways(
        self, predicted: Array, weights: Array, spreads: Array | None
    ) -> dict[str, Callable[[], Array]]:
        """How to compute each metric, since some cost far more than others."""

    @abstractmethod
    def losses(self, predicted: Array) -> Array:
        """Each patient's part in the metric `loss`."""

    @property
    @abstractmethod
    def events(self) -> int | None:
        """How many of the patients were seen to have the event, if there is one."""

    @property
    @abstractmethod
    def size(self) -> Size: ...

    @property
    @abstractmethod
    def strata(self) -> Array:
        """Groups that each fold should have its share of."""

    @abstractmethod
    def link(self, predicted: Array) -> Array:
        """The scale on which calibration is judged."""

    @abstractmethod
    def unlink(self, linked: Array) -> Array: ...

    @abstractmethod
    def regress(self, x: Array, weights: Array, ridge: float = 0.0) -> Array:
        """For each row of `weights`, the outcome's coefficients on the scale of `link`."""

    @abstractmethod
    def rounded_range(self, low: float, high: float) -> Any:
        """Two round predictions around these, so that a chart shows no patient's own."""
