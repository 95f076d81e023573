"""The one description of a model from which every export is written."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from adaptive_core.design.matrix import Design
from adaptive_core.families.figures import figure_text
from adaptive_core.numerics.types import Array
from adaptive_core.report.exports.averages import (
    Target,
    printable_sets,
    representative_draws,
)
from adaptive_core.report.exports.inputs import Input, inputs_of, invented_patients
from adaptive_core.report.plain_words import DISCLAIMER, UNRELIABLE
from adaptive_core.results.fit import Fit
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.outcome_words import OutcomeWords

_GUIDING, _CHECKING = 400, 2000
_PRIOR_ALONE = "This model is the prior alone: it was not fitted to the patients' outcomes."


class Accuracy(NamedTuple):
    """How far an export is from `predict`'s means, in their own units."""

    largest_gap: float
    mean_gap: float
    text: str


@dataclass(frozen=True, eq=False)
class Description:
    """A prediction is the average of `family.formula` over some sets of coefficients.

    Accuracy is measured on the `cohort`, or without one on invented patients like it.
    """

    fit: Fit
    cohort: Cohort | None = None

    @property
    def design(self) -> Design:
        return self.fit.encoder.design

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        return inputs_of(self.fit.encoder)

    @cached_property
    def named(self) -> dict[str, Input]:
        return {each.name: each for each in self.inputs}

    @property
    def example(self) -> Array:
        """The values of an invented, typical patient."""
        values = np.zeros(len(self.design.variables))
        values[[each.position for each in self.inputs]] = [each.example for each in self.inputs]
        return values

    @property
    def words(self) -> OutcomeWords:
        return self.fit.words

    @property
    def is_risk(self) -> bool:
        return self.fit.family.is_risk

    @property
    def formula(self) -> str:
        """In arithmetic that Python, R, JavaScript and Excel all read."""
        return self.fit.family.formula.replace("−", "-")

    @property
    def title(self) -> str:
        return f"Risk of “{self.words.name}”{self.words.by}" if self.is_risk else self.words.title

    @property
    def warnings(self) -> list[str]:
        failed, prior_only = not self.fit.diagnostics.ok, self.fit.settings.get("prior_only")
        doubts = [UNRELIABLE * failed, _PRIOR_ALONE * bool(prior_only), self.words.population]
        doubts.append(self.words.competing)
        return [DISCLAIMER, *filter(None, doubts)]

    @cached_property
    def values(self) -> Array:
        """The patients on whom accuracy is stated, with any gaps filled."""
        encoder = self.fit.encoder
        if self.cohort is None:
            return invented_patients(encoder, _CHECKING, seed=0, varied=False)
        values = self.cohort.values.copy()
        if (gaps := np.isnan(values).any(axis=1)).any():
            values[gaps] = encoder.imputer.complete(values[gaps])[0]
        return values[np.isfinite(self.design.matrix(values)).all(axis=1)]

    @cached_property
    def patients(self) -> Target:
        return Target(self.fit, self.design.matrix(self.values))

    def _invented(self, count: int, seed: int) -> Target:
        count = max(count, 2 * len(self.inputs))
        return Target(
            self.fit, self.design.matrix(invented_patients(self.fit.encoder, count, seed))
        )

    @cached_property
    def _varied(self) -> Target:
        return self._invented(_CHECKING, seed=1)

    @cached_property
    def draws(self) -> Array:
        """For programs: enough sets to give the interval too."""
        both = Target(self.fit, np.vstack([self.patients.terms, self._varied.terms]))
        return representative_draws(self._invented(_GUIDING, seed=2), both)

    @cached_property
    def printed(self) -> Array:
        """For a reader: as few sets as come within a point."""
        return printable_sets(self.patients, self._varied)

    @cached_property
    def single(self) -> Array:
        """For a chart, which can only add up: the best one set."""
        return printable_sets(self.patients, self._varied, most=1)[0]

    def accuracy(self, sets: Array) -> Accuracy:
        return self.accuracy_of(self.patients.under(sets))

    def accuracy_of(self, predictions: Array, how: str = "") -> Accuracy:
        """From a prediction for each of `patients`, which is NaN where there is none."""
        gaps = np.abs(predictions - self.patients.means)
        largest, mean = float(np.nanmax(gaps)), float(np.nanmean(gaps))
        size, unit = (100, " percentage points") if self.is_risk else (1, "")
        most, usual = (figure_text(round(size * gap, 6), 2) for gap in (largest, mean))
        who = f"the {len(gaps):,} current patients"
        if self.cohort is None:
            who = f"{len(gaps):,} invented patients like those that it was fitted to"
        text = (
            f"{f'{how}, the' if how else 'The'} largest gap from the full model's "
            f"{self.fit.family.prediction} is {most}{unit} and the mean gap {usual}, among {who}."
        )
        return Accuracy(largest, mean, text)
