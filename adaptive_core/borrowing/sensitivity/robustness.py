"""Which conclusions hold under every prior in the sliders' range, and where the others tip."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptive_core.borrowing.priors.choice import prior_for
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, Prior
from adaptive_core.borrowing.sensitivity import tipping
from adaptive_core.borrowing.sensitivity.clearness import (
    BORDERLINE,
    LIKELY,
    SURE,
    UNKNOWN,
    UNTESTED,
    chances_of_rise,
    clear_words,
    conclusions_from,
    side,
)
from adaptive_core.borrowing.sensitivity.sweep import (
    NARROWEST_PHI_SD,
    SETTINGS,
    Curves,
    affordable_count,
    curves_through,
)
from adaptive_core.numerics.types import Array
from adaptive_core.study.contrasts import Contrasts, Units, contrasts
from adaptive_core.study.study import Study

PATIENT = "(This patient)"
_NAMED_IN_A_SENTENCE = 5


@dataclass(frozen=True, eq=False)
class Robustness:
    """The priors tried, and what they conclude.

    `table` has a row for each effect, with its `conclusion` under the user's prior (by its 90%
    interval). It `holds` if every prior tried surely agrees, and `depends` on the prior if two
    surely differ, at the `tipping_points`. `lowest` and `highest` are effects for one unit.
    The last two columns, named after the family's effect, are for the change named in `effect`.
    A patient's row has risks as `lowest` and `highest`.
    """

    curves: Curves
    table: pd.DataFrame
    effects: Contrasts

    @property
    def kinds(self) -> pd.Series:
        """For each effect: its conclusion if that holds, or "depends", borderline or untested."""
        table = self.table.drop(PATIENT, errors="ignore")
        is_settled = table["holds"] | table["conclusion"].isin([UNTESTED, UNKNOWN])
        return table["conclusion"].where(is_settled, BORDERLINE).mask(table["depends"], "depends")

    @property
    def sentence(self) -> str:
        """The verdict in plain words."""
        kinds, tried = self.kinds, self.curves.sweep.points["ok"]
        if not tried.iloc[0]:
            return "The fit failed its checks, so its dependence on the prior cannot be judged."
        named = {kind: group.index for kind, group in kinds.groupby(kinds, sort=False)}
        priors = f"all {tried.sum()} priors tried"
        if not tried.all():
            priors += f" ({(~tried).sum()} more could not be fitted reliably)"
        clauses = [
            f"{in_words(names)} {kind if len(names) == 1 else _plural(kind)}"
            for kind, names in named.items()
            if kind in clear_words(self.effects)
        ]
        text = (
            f"Under {priors}, {', and '.join(clauses)}"
            if clauses
            else f"No predictor has a clear effect under {priors}"
        )
        if "depends" in named:
            text += f"; the conclusion for {in_words(named['depends'])} depends on the prior."
        else:
            text += "." if BORDERLINE in named else "; no conclusion depends on the prior."
        cautions = [
            borderline_sentence(
                named.get(BORDERLINE, ()), self.effects, " under at least one prior"
            ),
            untested_sentence(named.get(UNTESTED, ())),
        ]
        return " ".join(filter(None, [text, *cautions]))


def _plural(conclusion: str) -> str:
    return conclusion.replace("goes", "go").replace("s ", " ", 1)


def in_words(names: Iterable[str]) -> str:
    """A list for a sentence: "a, b and c", or the first few and a count of the rest."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _NAMED_IN_A_SENTENCE
    shown = [*distinct[:_NAMED_IN_A_SENTENCE], f"{more} more"] if more > 1 else distinct
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def borderline_sentence(names: Iterable[str], effects: Contrasts, where: str = "") -> str:
    """ "" if there are no `names`."""
    if not (names := list(names)):
        return ""
    return (
        f"The conclusion for {in_words(names)} is borderline{where}: a limit is within sampling "
        f"error of {effects.family.null:g}."
    )


def untested_sentence(names: Iterable[str]) -> str:
    """What to say of effects that the current patients cannot test; "" if there are none."""
    if not (names := list(names)):
        return ""
    return (
        f"The effect of {in_words(names)} is untested: the current patients say nothing about it, "
        "so it is carried over from the old model."
    )


def robustness(
    study: Study,
    prior: Prior = Prior(),
    *,
    patient: Any = None,
    threshold: float | None = 0.1,
    units: Units | None = None,
    seed: int = DEFAULT_SEED,
) -> Robustness:
    """Move each setting over its range, and try the corners of all four together.

    Args:
        study: The current patients with their history.
        prior: The prior to start from.
        patient: One row of predictors, to ask whether its mean risk crosses `threshold`.
        threshold: The risk at which that patient tips. A continuous outcome has none.
        units: The step of an effect, by predictor, such as {"age": "10 years"}.
        seed: The same seed gives the same numbers.
    Returns:
        A `table` of which conclusions hold, and a `sentence` that sums it up.
    Example:
        >>> ac.robustness(study).sentence
    """
    prior, effects = prior_for(study, prior), contrasts(study, units)
    firm = tipping.firm_trusts(prior, affordable_count(study, prior))
    corners = tipping.corners(prior)
    curves = curves_through(
        study,
        prior,
        [*firm, *corners],
        patient=patient,
        contrasts=effects.matrix,
        measure=lambda fitted: chances_of_rise(fitted, effects),
        seed=seed,
    )
    swept, priors = curves.sweep, _priors_of(curves, prior)
    chances = swept.measured
    words = np.array(
        [[conclusions_from(each, effects, errors) for each in chances] for errors in (SURE, LIKELY)]
    )
    judge = _Judge(curves, priors, firm, corners, effects.family.effect_key())
    rows = {}
    for at, effect in enumerate(effects.each):
        ends = _ends(swept.contrasts[:, at, 0])
        per_unit, per_step = map(effects.family.as_effect, (ends / effect.size, ends))
        rows[effect.key] = judge.row(words[..., at], per_unit, effect.label, per_step)
    if patient is not None and threshold is not None and effects.family.is_risk:
        risk = swept.risk[:, 0]
        error = swept.risk_errors[:, 0]
        sides = np.array([side(risk - threshold, error, errors) for errors in (SURE, LIKELY)])
        answers = ["above the threshold", "below the threshold", BORDERLINE]
        verdicts = np.select([sides > 0, sides < 0, sides == 0], answers, UNKNOWN)
        rows[PATIENT] = judge.row(verdicts, _ends(risk), PATIENT, np.full(2, np.nan))
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("term")
    return Robustness(curves, table, effects)


def _priors_of(curves: Curves, own: Prior) -> list[Prior]:
    """The prior at each point. The sweep has filled in an automatic c, which this undoes."""
    points = curves.sweep.points[list(SETTINGS)].to_dict("records")
    return [
        own.with_settings(**point | ({"c": own.c} if point["c"] == points[0]["c"] else {}))
        for point in points
    ]


def _ends(values: Array) -> Array:
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])


@dataclass(frozen=True, eq=False)
class _Judge:
    curves: Curves
    priors: list[Prior]
    firm: list[Prior]
    corners: list[Prior]
    effect_key: str

    def row(
        self, words: NDArray[np.str_], ends: Array, effect: str, per_step: Array
    ) -> dict[str, Any]:
        """One row of the table, from the sure and the likely conclusion under each prior."""
        own, is_settled = str(words[0, 0]), ~np.isin(words, [BORDERLINE, UNTESTED, UNKNOWN])
        sure, is_sure = words[0], is_settled[0]
        found = sorted(set(sure[is_sure])) if own != UNKNOWN else []
        if is_sure[0]:
            clauses = self._where(is_settled & (words != own), is_settled)
        else:
            # A borderline conclusion has no side to tip from, so say where each side is found.
            sides = found if len(found) > 1 else []
            clauses = [
                f"{word} for {at}"
                for word in sides
                for at in self._where(words == word, is_settled)
            ]
        return {
            "conclusion": own,
            "holds": bool(is_sure[0] and np.isin(sure, [own, UNKNOWN]).all()),
            "lowest": ends[0],
            "highest": ends[1],
            "tipping_points": "; ".join(clauses),
            "depends": len(found) > 1,
            "effect": effect,
            f"lowest_{self.effect_key}": per_step[0],
            f"highest_{self.effect_key}": per_step[1],
        }

    def _where(self, changes: tipping.Mask, is_settled: tipping.Mask) -> list[str]:
        """Changes of one setting, then of phi's two, and the corners only if nothing less tips."""
        curves, row_of = self.curves, self.priors.index
        (changed, likely), undecided = changes, ~is_settled[1]
        paths = [tipping.Path(name, rows) for name, rows in curves.points.items()]
        if self.firm and not changed[curves.points["phi_mean"]].any():
            held = f"phi_sd at {NARROWEST_PHI_SD:g}"
            paths.append(tipping.Path("phi_mean", list(map(row_of, self.firm)), held))
        clauses = [
            clause
            for path in paths
            for clause in tipping.changes_along(
                path, curves.sweep.points, changed, likely, undecided
            )
        ]
        far = [corner for corner in self.corners if changed[row_of(corner)]]
        return clauses or tipping.changes_at(far, self.priors[0])
