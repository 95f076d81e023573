"""What changes if patients are flagged by the updated model instead of the old one."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptive_core.errors import InputError
from adaptive_core.evaluation.bootstrap import resamples, with_interval
from adaptive_core.evaluation.curves import SMALLEST_GROUP, require_risks
from adaptive_core.evaluation.validation import INTERVAL, Validation
from adaptive_core.families.scores.scorer import Scorer
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort

MOVES = ("newly flagged", "no longer flagged", "flagged by both", "flagged by neither")
_ROUND_THRESHOLDS = np.array([0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9])
_OUTCOMES = ["caught", "missed", "false_alarms", "rightly_left", "net_benefit"]
_TRAITS = 2
_NOTABLE_DIFFERENCE_IN_SD = 0.3


@dataclass(frozen=True, eq=False)
class Reclassification:
    """A patient is flagged when their held-out risk is at or above `threshold`.

    `per_100` has events caught and missed, false alarms, patients rightly left and net benefit,
    under the `old` and `updated` models, and the change with its 95% interval. `moves` counts
    `patients` and `events`, which are estimates under censoring or sampling by outcome.
    `traits` gives, for the two groups that moved, the
    terms that set them apart: (term, their mean, everyone's mean).
    """

    threshold: float
    per_100: pd.DataFrame
    moves: pd.DataFrame
    traits: dict[str, list[tuple[str, float, float]]]


def default_threshold(patients: Cohort) -> float:
    """A round number near the event rate."""
    scorer = patients.family.scorer
    require_risks(scorer, "A threshold")
    rate = max(scorer.weights(scorer.once)[0] @ scorer.y / len(scorer.y), _ROUND_THRESHOLDS[0])
    return float(_ROUND_THRESHOLDS[np.abs(np.log(_ROUND_THRESHOLDS / rate)).argmin()])


def checked_threshold(threshold: float | None, patients: Cohort) -> float:
    require_risks(patients.family.scorer, "A threshold")
    if threshold is None:
        return default_threshold(patients)
    if not isinstance(threshold, Real) or not 0 < float(threshold) < 1:
        raise InputError(
            f"The threshold must be a risk between 0 and 1, such as 0.2 for 20%, not {threshold!r}."
        )
    return float(threshold)


def reclassify(
    validation: Validation, threshold: float | None = None, *, seed: int = 1
) -> Reclassification:
    """Count who is flagged by the updated model and not by the old one, and the reverse.

    Args:
        validation: The result of `validate`.
        threshold: The risk from which a patient is flagged; by default, near the event rate.
        seed: The same seed gives the same numbers.
    Returns:
        The outcomes `per_100` patients, and the `moves`.
    Example:
        >>> ac.reclassify(ac.validate(study), threshold=0.15).per_100
    """
    scorer, line = validation.scorer, validation.contenders
    threshold = checked_threshold(threshold, validation.patients)
    old, updated = (validation.risks(key) >= threshold for key in (line.old, line.chosen))
    blocks = [
        [_per_100(scorer, flagged, threshold, counts) for flagged in (old, updated)]
        for counts in resamples(len(old), seed)
    ]
    before, after = map(np.vstack, zip(*blocks, strict=True))
    per_100 = pd.DataFrame({"old": before[0], "updated": after[0]}, _OUTCOMES)
    per_100[INTERVAL] = with_interval(after - before)
    groups = dict(
        zip(MOVES, [updated & ~old, old & ~updated, old & updated, ~old & ~updated], strict=True)
    )
    moves = np.hstack([scorer.tally(members, scorer.once) for members in groups.values()]).T
    is_counted = (moves == moves.round()).all()
    return Reclassification(
        threshold,
        per_100,
        pd.DataFrame(
            moves.astype(int) if is_counted else moves, list(MOVES), ["patients", "events"]
        ),
        {move: _traits(validation.patients, groups[move]) for move in MOVES[:2]},
    )


def _per_100(scorer: Scorer, flagged: NDArray[np.bool_], threshold: float, counts: Array) -> Array:
    """(resamples, outcomes)."""
    size, caught = scorer.tally(flagged, counts)
    everyone, events = scorer.tally(np.ones_like(flagged), counts)
    # Under censoring the two estimates of events are separate, and can cross.
    missed, false_alarms = np.clip(events - caught, 0, everyone - size), size - caught
    benefit = caught - false_alarms * threshold / (1 - threshold)
    outcomes = caught, missed, false_alarms, everyone - size - missed, benefit
    return 100 * np.column_stack(outcomes) / len(flagged)


def _traits(patients: Cohort, members: NDArray[np.bool_]) -> list[tuple[str, float, float]]:
    """Means of fewer than ten patients would come close to showing their rows."""
    plain = [term.expression[0] in ("column", "level") for term in patients.design.terms]
    terms = pd.DataFrame(patients.matrix, columns=list(patients.terms)).loc[:, plain]
    scorer = patients.family.scorer
    weights = scorer.in_population(scorer.once)[0]
    theirs, overall = (
        terms.mul(own, axis=0).sum() / terms.notna().mul(own, axis=0).sum()
        for own in (weights * members, weights)
    )
    distance = ((theirs - overall) / terms.std()).abs()
    is_large = terms[members].count() >= SMALLEST_GROUP
    notable = distance[(distance > _NOTABLE_DIFFERENCE_IN_SD) & is_large]
    return [
        (term, float(theirs[term]), float(overall[term]))
        for term in notable.nlargest(_TRAITS).index
    ]
