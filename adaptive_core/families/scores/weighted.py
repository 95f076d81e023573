"""Risks for patients who do not each stand for one member of the population."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from adaptive_core.families.scores.risks import Risks
from adaptive_core.families.scores.scorer import Rows
from adaptive_core.numerics.types import Array, IntArray


@dataclass(frozen=True, eq=False)
class SampledRisks(Risks):
    """Patients chosen by outcome, whose log odds are `shift` below the population's.

    The whole sample's event rate is known, so no resample moves it. A subgroup's is not.
    """

    shift: float
    is_whole: bool = True

    def __getitem__(self, rows: Rows) -> Self:
        return replace(super().__getitem__(rows), is_whole=False)

    @property
    def note(self) -> str:
        return (
            "The patients are weighted back to the population's event rate of "
            f"{100 * self.observed:.3g}%, so scores, curves and thresholds are the population's."
        )

    def in_population(self, counts: Array) -> Array:
        weights = counts * np.exp(self.shift * self.y)
        if self.is_whole:
            for outcome in (self.y == 0, self.y == 1):
                taken = counts[:, outcome].sum(axis=1, keepdims=True)
                weights[:, outcome] *= outcome.sum() / np.maximum(taken, 1)
        return weights * (counts.sum(axis=1) / weights.sum(axis=1))[:, None]

    def _deviations(self, values: Array, weights: Array) -> Array:
        return values - np.where(self.y, values[self.y == 1].mean(), values[self.y == 0].mean())


@dataclass(frozen=True, eq=False)
class CensoredRisks(Risks):
    """`y` is 1 if the event came by the horizon. Follow-up ended at `time`, in any case."""

    time: Array
    horizon: float

    def __getitem__(self, rows: Rows) -> Self:
        return replace(self, y=self.y[rows], time=self.time[rows])

    @cached_property
    def _lost(self) -> NDArray[np.bool_]:
        return (self.y == 0) & (self.time < self.horizon)

    @cached_property
    def _order(self) -> IntArray:
        """A patient who left at the time of an event was still at risk of it."""
        return np.lexsort((self._lost, self.time))

    @property
    def non_events(self) -> int:
        return super().non_events - int(self._lost.sum())

    @property
    def note(self) -> str:
        text = f"Risks and events are those by time {self.horizon:g}."
        if not self._lost.any():
            return text
        return (
            f"{text} Follow-up ended earlier, with no event, for {self._lost.sum():,} of "
            f"{len(self.y):,} patients. Scores allow for that by weighting the others, and "
            "observed risks and events are Kaplan-Meier estimates."
        )

    def with_known_outcome(self, weights: Array) -> Array:
        """Each patient lost shares their weight among those followed for longer.

        That divides by the Kaplan-Meier chance of being uncensored, for each resample afresh.
        """
        ordered, lost = weights[:, self._order], self._lost[self._order]
        later = np.zeros_like(ordered)
        later[:, :-1] = np.cumsum(ordered[:, :0:-1], axis=1)[:, ::-1]
        handed_on = np.divide(ordered * lost, later, out=np.zeros_like(later), where=later > 0)
        known = np.empty_like(ordered)
        known[:, self._order] = ordered * ~lost * np.cumprod(1 + handed_on, axis=1)
        return known
