"""What is known of an old model. Only this file asks whether that is rows or a table."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from adaptive_core.families.family import Regression
from adaptive_core.numerics.types import Array
from adaptive_core.study.checks import cautions
from adaptive_core.study.checks.origin import mark_of
from adaptive_core.study.checks.outcome_doubts import unlike_outcomes
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.published.covariance import from_study_size, reassumed

Source = Cohort | HistoricalModel


@dataclass(frozen=True, eq=False)
class Published:
    """A paper's table, or an exported model."""

    source: HistoricalModel
    rows = None
    notes = ()
    in_plain_words = "was taken from its published results"

    @property
    def in_report(self) -> str:
        if not self.source.has_size:
            return "gives the direction and the relative sizes of its effects, but not their scale"
        if self.source.study_size:
            return "was read from an equation, with the covariance of a study of its stated size"
        if self.source.has_uncertainty:
            return "was read from a table of estimates"
        return "was read from an equation with no standard errors"

    @property
    def table(self) -> HistoricalModel:
        return self.source

    @property
    def has_uncertainty(self) -> bool:
        return self.source.has_uncertainty

    @property
    def has_intercept(self) -> bool:
        return self.source.intercept is not None

    @property
    def marks(self) -> str:
        """What lets an exported model recognize the patients behind this history."""
        return self.source.origin

    @property
    def equation(self) -> tuple[float | None, Array]:
        """An intercept and slopes, quickly, for judging other patients by."""
        return self.source.intercept, self.source.mean

    def model(self, fit_rows: Callable[[Cohort], HistoricalModel]) -> HistoricalModel:
        return self.source

    def for_patients(self, current: Cohort, constant: Collection[str]) -> Source:
        """The same history, with nothing in it that came from other current patients."""
        if self.source.study_size:
            return from_study_size(self.source, current, self.source.study_size)
        return reassumed(self.source, current, constant) if self.source.assumed else self.source

    def in_other_units(self, current: Cohort) -> Iterator[str]:
        return cautions.implausible_effects(current, self.source)


@dataclass(frozen=True, eq=False)
class Rows:
    """The old patients. Its members are those of `Published`."""

    source: Cohort
    table = None
    has_intercept = has_uncertainty = True

    @property
    def rows(self) -> Cohort:
        return self.source

    @property
    def notes(self) -> tuple[str, ...]:
        return self.source.notes

    @property
    def marks(self) -> str:
        return mark_of(self.source.variables, self.source.values, self.source.y)

    @property
    def in_plain_words(self) -> str:
        y = self.source.y
        events = "" if self.source.event is None else f", of whom {y.mean():.0%} had it"
        ever = " during their follow-up" if self.source.horizon else ""
        return f"was built on {len(y):,} earlier patients{events}{ever}"

    @property
    def in_report(self) -> str:
        return (
            "is the posterior mean and covariance of a regularized horseshoe fit to "
            f"{len(self.source.y):,} historical patients"
        )

    @cached_property
    def equation(self) -> tuple[float | None, Array]:
        rough: Regression = cautions.rough_model(self.source)
        return rough.intercept, rough.slopes

    def model(self, fit_rows: Callable[[Cohort], HistoricalModel]) -> HistoricalModel:
        return fit_rows(self.source)

    def for_patients(self, current: Cohort, constant: Collection[str]) -> Source:
        return self.source

    def in_other_units(self, current: Cohort) -> Iterator[str]:
        yield from cautions.on_other_scales(current, self.source)
        yield from unlike_outcomes(current, self.source)


History = Rows | Published


def history_of(source: Source) -> History:
    return Rows(source) if isinstance(source, Cohort) else Published(source)
