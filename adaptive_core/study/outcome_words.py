"""What one study predicts, in words. A saved fit keeps enough to say the same."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from adaptive_core.design.steps import Step
from adaptive_core.families import Family

_TIME_UNIT = re.compile(r"(?<![a-z])(hour|day|week|month|year)s?(?![a-z])")


@dataclass(frozen=True)
class OutcomeWords:
    """The fields are the `Cohort`'s."""

    family: type[Family]
    outcome: str
    event: str | None = None
    time_name: str = "time"
    horizon: float | None = None
    prevalence: float | None = None

    @staticmethod
    def of(family: type[Family], settings: Mapping[str, Any]) -> "OutcomeWords":
        """From a fit's settings."""
        kept = {
            k: settings[k] for k in ("event", "time_name", "horizon", "prevalence") if k in settings
        }
        return OutcomeWords(family, settings.get("outcome", "the outcome"), **kept)

    @property
    def settings(self) -> dict[str, Any]:
        timed = {"time_name": self.time_name, "horizon": self.horizon} if self.horizon else {}
        sampled = {"prevalence": self.prevalence} if self.prevalence else {}
        return {"outcome": self.outcome, "event": self.event, **timed, **sampled}

    @property
    def name(self) -> str:
        """The outcome, with the event's label unless that only says yes."""
        is_flag = self.event is None or self.event.casefold() in ("1", "yes", "true")
        return self.outcome if is_flag else f"{self.outcome}: {self.event}"

    def when(self, time: float) -> str:
        """ "5 years" if the time column's name gives its unit, and otherwise "time 5"."""
        unit = _TIME_UNIT.search(self.time_name.casefold())
        return str(Step(time, f"{unit[1]}s")) if unit else f"{self.time_name} {time:.10g}"

    @property
    def by(self) -> str:
        """ " by 5 years", or nothing if there is no horizon."""
        return f" by {self.when(self.horizon)}" if self.horizon else ""

    @property
    def prediction(self) -> str:
        """ "risk", "risk by 5 years" or "expected weight"."""
        return self.family.prediction.replace("outcome", self.outcome) + self.by

    @property
    def title(self) -> str:
        """`prediction`, to start a sentence. The user's own letters keep their case."""
        return self.prediction[0].upper() + self.prediction[1:]

    @property
    def population(self) -> str:
        """What to say of the risks if patients were sampled by outcome, or ""."""
        if not self.prevalence:
            return ""
        return (
            "Patients were sampled by outcome, so the risks are those of a population in which "
            f"{100 * self.prevalence:.4g}% have the event."
        )
