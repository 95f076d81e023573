"""What changes if patients are flagged by the updated model instead of the old one."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptive_core.errors import InputError
from adaptive_core.evaluation.bootstrap import resamples, with_interval
from adaptive_core.evaluation.curves import SMALLEST_GROUP
from adaptive_core.evaluation.validation import INTERVAL, Validation
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort

MOVES = ("newly flagged", "no longer flagged", "flagged by both", "flagged by neither")
_ROUND_THRESHOLDS = np.array([0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9])
_TRAITS = 2
_NOTABLE_DIFFERENCE_IN_SD = 0.3


@dataclass(frozen=True, eq=False)
class Reclassification:
    """A patient is flagged when their held-out risk is at or above `threshold`.

    `per_100` has events caught and missed, false alarms, patients rightly left and net benefit,
    under the `old` and `updated` models, and the change with its 95% interval. `moves` counts
    `patients` and `events`. `traits` gives, for the two groups that moved, the
    terms that set them apart: (term, their mean, everyone's mean).
    """

    threshold: float
    per_100: pd.DataFrame
    moves: pd.DataFrame
    traits: dict[str, list[tuple[str, float, float]]]


def default_threshold(y: Array) -> float:
    """A round number near the event rate."""
    return float(_ROUND_THRESHOLDS[np.abs(np.log(_ROUND_THRESHOLDS / y.mean())).argmin()])


def checked_threshold(threshold: float | None, y: Array) -> float:
    if threshold is None:
        return default_threshold(y)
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
    y, line = validation.patients.y, validation.contenders
    threshold = checked_threshold(threshold, y)
    old, updated = (validation.risks(key) >= threshold for key in (line.old, line.chosen))

    def outcomes(flagged: NDArray[np.bool_]) -> pd.DataFrame:
        caught, false_alarms = y * flagged, (1 - y) * flagged
        return 100 * pd.DataFrame(
            {
                "caught": caught,
                "missed": y - caught,
                "false_alarms": false_alarms,
                "rightly_left": 1 - y - false_alarms,
                "net_benefit": caught - false_alarms * threshold / (1 - threshold),
            }
        )

    before, after = outcomes(old), outcomes(updated)
    change = (after - before).to_numpy() / len(y)
    per_100 = pd.DataFrame({"old": before.mean(), "updated": after.mean()})
    per_100[INTERVAL] = with_interval(np.vstack([w @ change for w in resamples(len(y), seed)]))
    groups = dict(
        zip(MOVES, [updated & ~old, old & ~updated, old & updated, ~old & ~updated], strict=True)
    )
    counts = [(int(members.sum()), int(y[members].sum())) for members in groups.values()]
    return Reclassification(
        threshold,
        per_100,
        pd.DataFrame(counts, list(MOVES), ["patients", "events"]),
        {move: _traits(validation.patients, groups[move]) for move in MOVES[:2]},
    )


def _traits(patients: Cohort, members: NDArray[np.bool_]) -> list[tuple[str, float, float]]:
    """Means of fewer than ten patients would come close to showing their rows."""
    plain = [term.expression[0] in ("column", "level") for term in patients.design.terms]
    terms = pd.DataFrame(patients.matrix, columns=list(patients.terms)).loc[:, plain]
    group = terms[members]
    distance = ((group.mean() - terms.mean()) / terms.std()).abs()
    notable = distance[(distance > _NOTABLE_DIFFERENCE_IN_SD) & (group.count() >= SMALLEST_GROUP)]
    return [
        (term, float(group[term].mean()), float(terms[term].mean()))
        for term in notable.nlargest(_TRAITS).index
    ]
