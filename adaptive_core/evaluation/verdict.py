"""Whether the update is better, by one rule fixed in advance and in words for a clinician."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from adaptive_core.evaluation.bootstrap import LEVEL
from adaptive_core.families.scores.scorer import Size
from adaptive_core.files.names import counted

# Under this many events no interval is trusted; under the next, an open result is put down to them.
TOO_FEW_EVENTS, ENOUGH_EVENTS = 20, 100
# A change in the log score below this share of it matters to nobody, however certain it is.
NEGLIGIBLE = 0.005
# Nor does a change in the calibration intercept or slope below this.
NEGLIGIBLE_MISCALIBRATION = 0.1
# How far other folds and draws may move a gain, in its standard errors over patients.
SEED_ALLOWANCE = 0.3
_ORDER = ("worse", "no_gain", "leans_better", "better")

_HEADLINES = {
    "better": "The {new} predicts better than {old}.",
    "worse": "The {new} predicts worse than {old}.",
    "leans_better": "The {new} may be better than {old}, but that is not proven.",
    "no_gain": "There is no sign that the {new} predicts better than {old}.",
    "too_few": "There are too few {lacking} to tell whether the {new} is better.",
    "unreliable": "The calculation failed its own checks, so the models cannot be compared.",
}
_BORDERLINE = {
    "better": "The {new} may be better than {old}, but the result is borderline.",
    "worse": "The {new} may be worse than {old}, but the result is borderline.",
}
_AN_UPDATE = {"new": "updated model", "old": "the old one"}
_A_FIRST_MODEL = {"new": "model", "old": "one with no predictors"}
_ADVICE = {
    "better": "These data support the update.",
    "worse": "These data speak against the update: keep the old model.",
    "leans_better": "These data alone do not justify replacing the old model.",
    "no_gain": "These data give no reason to replace the old model.",
    "too_few": "Collect more patients before deciding.",
    "unreliable": "Ask a statistician to look at it.",
}
_ADVICE_WITHOUT_HISTORY = _ADVICE | {
    "better": "These data support the model.",
    "worse": "These data speak against using it.",
    "leans_better": "These data alone do not justify using it.",
    "no_gain": "These data give no reason to use it.",
}
_RECALIBRATION = {
    "better": "It beats simply rescaling the old score to these patients.",
    "worse": "Simply rescaling the old score to these patients does better than the update.",
    **dict.fromkeys(
        ("leans_better", "no_gain"),
        "It is not clearly better than simply rescaling the old score to these patients.",
    ),
}
_BORROWING = {
    "better": "Borrowing from the old model helps: it beats a model built on the new patients "
    "alone.",
    "worse": "Borrowing from the old model does not help: a model built on the new patients alone "
    "predicts better.",
    "leans_better": "Borrowing from the old model may help, but the gain over a model built on "
    "the new patients alone could be chance.",
    "no_gain": "Borrowing from the old model does not help here by any clear margin: a model "
    "built on the new patients alone did about as well.",
    "too_few": "There are also too few to tell whether borrowing from the old model helps.",
    "unreliable": "Whether borrowing helps is unknown, because a calculation failed its checks.",
}
_WORSE_CALIBRATION = (
    "Its calibration is worse than the old model's: its predictions are further from what was "
    "observed."
)
_BETTER_PRIOR = (
    "Other starting assumptions (another “prior”) would clearly serve this study better."
)
_BETTER_CLASSICAL = "A simpler, classical model clearly predicts better here."


@dataclass(frozen=True)
class Standing:
    """The `least` and the `most` that another seed might say of a model against its rival."""

    least: str
    most: str

    @classmethod
    def of(cls, gain: float, error: float, matters: float) -> Self:
        """From a gain, its standard error, and the smallest gain that `matters`."""
        if not np.isfinite([gain, error, matters]).all():
            return cls("unreliable", "unreliable")
        reach = ndtri((1 + LEVEL) / 2) * error

        def word(gain: float) -> str:
            if gain > matters:
                return "better" if gain > reach else "leans_better"
            return "worse" if -gain > max(reach, matters) else "no_gain"

        return cls(word(gain - SEED_ALLOWANCE * error), word(gain + SEED_ALLOWANCE * error))

    @property
    def word(self) -> str:
        """The one that claims less."""
        return self.most if self.least == "worse" else self.least

    @property
    def borderline(self) -> str | None:
        """ "better" or "worse", if that is within the seed's reach but not sure."""
        return next(
            (w for w in (self.most, self.least) if w in _BORDERLINE and w != self.word), None
        )

    def differs_from(self, other: Self) -> bool:
        """Whether the two differ by more than a seed would explain."""
        if not {self.word, other.word} <= set(_ORDER):
            return False
        low, high = sorted((self, other), key=lambda each: _ORDER.index(each.least))
        return _ORDER.index(low.most) < _ORDER.index(high.least)


@dataclass(frozen=True)
class Verdict:
    """Each standing is better, leans_better, no_gain, worse, too_few or unreliable.

    `borderline` is "better" or "worse" if another seed might say that against the old model.
    `other_priors` were compared with the old model too, and those `disagreeing` gave another
    answer. `warnings` cast doubt on the data. `better_prior` and `better_classical` name the best
    model of their kind that clearly beats the chosen one. With no history, the old model is one
    with no predictors, and the two other standings are None. A continuous outcome has
    no `events`.
    """

    against_old: str
    against_recalibrated: str | None
    borrowing: str | None
    patients: int
    events: int | None
    size: Size
    borderline: str | None = None
    calibration_worsened: bool = False
    other_priors: tuple[str, ...] = ()
    disagreeing: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    better_prior: str | None = None
    better_classical: str | None = None

    @property
    def headline(self) -> str:
        text = _BORDERLINE[self.borderline] if self.borderline else _HEADLINES[self.against_old]
        names = _AN_UPDATE if self.borrowing else _A_FIRST_MODEL
        return text.format(**names, lacking=self._lacking)

    @property
    def _usual_advice(self) -> str:
        return (_ADVICE if self.borrowing else _ADVICE_WITHOUT_HISTORY)[self.against_old]

    @property
    def _lacking(self) -> str:
        return "patients" if self.events is None else "events"

    @property
    def advice(self) -> str:
        if self.warnings and self.against_old in ("better", "worse"):
            return "Do not act on this until the warning about the data has been explained."
        if self.against_old != "better":
            return self._usual_advice
        if self.calibration_worsened:
            return "Do not use its predictions as they stand: they need recalibrating first."
        if self.against_recalibrated in ("worse", "no_gain"):
            return "The old model needs changing, but rescaling it would be enough."
        return self._usual_advice

    @property
    def tone(self) -> str:
        """ "good", "bad" or "open"."""
        if self.against_old == "better" and self.advice == self._usual_advice:
            return "good"
        return "bad" if self.against_old in ("worse", "unreliable") else "open"

    @property
    def details(self) -> list[str]:
        sentences = [
            _WORSE_CALIBRATION if self.calibration_worsened else None,
            self.against_recalibrated and _RECALIBRATION.get(self.against_recalibrated),
            self.better_classical and _BETTER_CLASSICAL,
            self.borrowing and _BORROWING[self.borrowing],
            self.better_prior and _BETTER_PRIOR,
            self.under_other_priors if self.disagreeing else None,
            self._sample_size,
        ]
        return [sentence for sentence in sentences if sentence]

    @property
    def suggestion(self) -> str | None:
        """It names models, so it is kept out of the `details` that a clinician reads."""
        labels = {"prior": self.better_prior, "classical model": self.better_classical}
        named = " and ".join(f"the {kind} “{label}”" for kind, label in labels.items() if label)
        return f"The chosen model is clearly beaten by {named}." if named else None

    @property
    def under_other_priors(self) -> str:
        """Whether other priors give this verdict against the old model; "" if none was judged."""
        count = len(self.other_priors)
        if not count:
            return ""
        tested = f"the {count} other settings" if count > 1 else "the other setting"
        if not self.disagreeing:
            return f"The answer does not clearly change under {tested} tested in full."
        share = f"{len(self.disagreeing)} of " if count > 1 else ""
        return (
            "The answer depends on the starting assumptions (the “prior”): it is different under "
            f"{share}{tested} tested in full."
        )

    @property
    def _sample_size(self) -> str | None:
        rarer, noun = self.size
        if rarer >= ENOUGH_EVENTS:
            return None
        have = counted(rarer, noun)
        if rarer < TOO_FEW_EVENTS:
            return f"The test has {have}; it needs at least {TOO_FEW_EVENTS}."
        return (
            f"The test has {have}: too few {self._lacking} to tell small differences apart, which "
            f"takes {ENOUGH_EVENTS} or more."
        )

    @property
    def text(self) -> str:
        parts = [self.headline, self.advice, *self.warnings, *self.details, self.suggestion]
        return " ".join(filter(None, parts))

    def to_dict(self) -> dict[str, Any]:
        return {key: own for key, own in asdict(self).items() if key != "size"} | {
            "text": self.text
        }
