"""Whether the update is better, by one rule fixed in advance and in words for a clinician."""

from dataclasses import dataclass

import numpy as np

from adaptive_core.data.names import counted
from adaptive_core.evaluation.bootstrap import with_interval
from adaptive_core.numerics.types import Array

# Under this many events no interval is trusted; under the next, an open result is put down to them.
TOO_FEW_EVENTS, ENOUGH_EVENTS = 20, 100
# A change in the log score below this share of it matters to nobody, however certain it is.
NEGLIGIBLE = 0.005

_HEADLINES = {
    "better": "The updated model predicts better than the old one.",
    "worse": "The updated model predicts worse than the old one.",
    "leans_better": "The updated model may be better than the old one, but that is not proven.",
    "no_gain": "There is no sign that the updated model predicts better than the old one.",
    "too_few": "There are too few events to tell whether the updated model is better.",
    "unreliable": "The calculation failed its own checks, so the models cannot be compared.",
}
_ADVICE = {
    "better": "These data support the update.",
    "worse": "These data speak against the update: keep the old model.",
    "leans_better": "These data alone do not justify replacing the old model.",
    "no_gain": "These data give no reason to replace the old model.",
    "too_few": "Collect more patients before deciding.",
    "unreliable": "Ask a statistician to look at it.",
}
_RECALIBRATION = {
    "better": "It beats simply rescaling the old score to these patients.",
    "worse": "Simply rescaling the old score to these patients does better than the update.",
    "leans_better": "It is not clearly better than simply rescaling the old score to these "
    "patients.",
    "no_gain": "Simply rescaling the old score to these patients does as well.",
}
_BORROWING = {
    "better": "Borrowing from the old model helps: it beats a model built on the new patients "
    "alone.",
    "worse": "Borrowing from the old model does not help: a model built on the new patients alone "
    "predicts better.",
    "leans_better": "Borrowing from the old model may help, but the gain over a model built on "
    "the new patients alone could be chance.",
    "no_gain": "Borrowing from the old model does not help here: a model built on the new "
    "patients alone did as well.",
    "too_few": "There are also too few to tell whether borrowing from the old model helps.",
    "unreliable": "Whether borrowing helps is unknown, because a calculation failed its checks.",
}


def standing(losses: Array, rival_losses: Array, rarer: int) -> str:
    """Judge a model by its log score: the estimate, then the paired bootstrap's replicates."""
    if rarer < TOO_FEW_EVENTS:
        return "too_few"
    gain, lower, upper = with_interval((rival_losses - losses)[:, np.newaxis])[0]
    matters = NEGLIGIBLE * rival_losses[0]
    if gain > matters:
        return "better" if lower > 0 else "leans_better"
    return "worse" if upper < 0 and gain < -matters else "no_gain"


@dataclass(frozen=True)
class Verdict:
    """Each standing is better, leans_better, no_gain, worse, too_few or unreliable."""

    against_old: str
    against_recalibrated: str
    borrowing: str
    patients: int
    events: int

    @property
    def headline(self) -> str:
        return _HEADLINES[self.against_old]

    @property
    def advice(self) -> str:
        if self.against_old == "better" and self.against_recalibrated in ("worse", "no_gain"):
            return "The old model needs changing, but rescaling it would be enough."
        return _ADVICE[self.against_old]

    @property
    def tone(self) -> str:
        """ "good", "bad" or "open"."""
        if self.advice == _ADVICE["better"]:
            return "good"
        return "bad" if self.against_old in ("worse", "unreliable") else "open"

    @property
    def details(self) -> list[str]:
        sentences = [_RECALIBRATION.get(self.against_recalibrated), _BORROWING[self.borrowing]]
        return [sentence for sentence in (*sentences, self._sample_size) if sentence]

    @property
    def _sample_size(self) -> str | None:
        rarer = min(self.events, self.patients - self.events)
        if rarer >= ENOUGH_EVENTS:
            return None
        have = counted(rarer, "event" if rarer == self.events else "non-event")
        if rarer < TOO_FEW_EVENTS:
            return f"The test has {have}; it needs at least {TOO_FEW_EVENTS}."
        return (
            f"The test has {have}: too few events to tell small differences apart, which takes "
            f"{ENOUGH_EVENTS} or more."
        )

    @property
    def text(self) -> str:
        return " ".join([self.headline, self.advice, *self.details])
