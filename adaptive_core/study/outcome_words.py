"""What one study predicts, in words. A saved fit keeps enough to say the same."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from adaptive_core.design.steps import Step
from adaptive_core.families import Family
from adaptive_core.files.names import quote

_TIME_UNIT = re.compile(r"(?<![a-z])(hour|day|week|month|year)s?(?![a-z])")


@dataclass(frozen=True)
class OutcomeWords:
    """The fields are the `Cohort`'s."""

    family: type[Family]
    outcome: str = "outcome"
    event: str | None = None
    time_name: str = "time"
    time_from: str | None = None
    horizon: float | None = None
    prevalence: float | None = None
    # Any other endings that were treated as censoring.
    censored: str = ""

    @staticmethod
    def of(family: type[Family], settings: Mapping[str, Any]) -> "OutcomeWords":
        """From a fit's settings, or a cohort's fields."""
        names = (each.name for each in fields(OutcomeWords)[1:])
        return OutcomeWords(family, **{name: settings[name] for name in names if name in settings})

    @property
    def settings(self) -> dict[str, Any]:
        timed = ("time_name", "time_from", "horizon") if self.horizon else ()
        special = (name for name in ("prevalence", "censored") if getattr(self, name))
        return {name: getattr(self, name) for name in ("outcome", "event", *timed, *special)}

    @property
    def name(self) -> str:
        """The outcome, with the event's label unless that only says yes."""
        is_flag = self.event is None or self.event.casefold() in ("1", "yes", "true")
        return self.outcome if is_flag else f"{self.outcome}: {self.event}"

    @property
    def time_unit(self) -> str:
        """ "years", say, if the time column's name gives it; and otherwise ""."""
        named = _TIME_UNIT.search("days" if self.time_from else self.time_name.casefold())
        return f"{named[1]}s" if named else ""

    def when(self, time: float) -> str:
        """ "5 years", or "time 5" if the unit is not known."""
        return str(Step(time, self.time_unit)) if self.time_unit else f"time {time:.10g}"

    @property
    def by(self) -> str:
        """ " by 5 years", or nothing if there is no horizon. It names any competing event."""
        caveat = f" (with {self.outcome} = {self.censored} as censoring)" if self.censored else ""
        return f" by {self.when(self.horizon)}{caveat}" if self.horizon else ""

    @property
    def brief(self) -> str:
        """ "risk" or "expected weight"."""
        return self.family.prediction.replace("outcome", self.outcome)

    @property
    def prediction(self) -> str:
        """`brief`, or "risk by 5 years"."""
        return self.brief + self.by

    @property
    def title(self) -> str:
        """`prediction`, to start a sentence. The user's own letters keep their case."""
        return self.prediction[0].upper() + self.prediction[1:]

    @property
    def competing(self) -> str:
        """What to say of the risks if another ending was treated as censoring, or ""."""
        if not self.censored:
            return ""
        return (
            f"{quote(self.outcome)} = {quote(self.censored)} counts as censoring. If it prevents "
            "the event, as another cause of death does, then every risk is that in a world "
            "without it, and is higher than the share of patients who will have the event."
        )

    @property
    def population(self) -> str:
        """What to say of the risks if patients were sampled by outcome, or ""."""
        if not self.prevalence:
            return ""
        return (
            "Patients were sampled by outcome, so the risks are those of a population in which "
            f"{100 * self.prevalence:.4g}% have the event."
        )
