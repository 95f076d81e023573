"""Which conclusions hold under every prior in the sliders' range, and where the others tip."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from adaptive_core.borrowing.prior import DEFAULT_SEED, PRESETS, SLIDER_RANGES, Prior
from adaptive_core.borrowing.sweep import NARROWEST_PHI_SD, Curves, curves_through
from adaptive_core.data.study import Study
from adaptive_core.numerics.types import Array

PATIENT = "(This patient)"
_TERM_WORDS = {1: "raises risk", 0: "unclear", -1: "lowers risk"}
_PLURAL = {"raises risk": "raise risk", "lowers risk": "lower risk"}
_PATIENT_WORDS = {1: "above the threshold", -1: "below the threshold"}
_NAMED_IN_A_SENTENCE = 5


@dataclass(frozen=True, eq=False)
class Robustness:
    """The priors tried, and what they conclude.

    `table` has a row for each term: its `conclusion` under the user's prior (by its 90% interval),
    whether that `holds` under every prior tried, the `lowest` and `highest` odds ratio, and the
    `tipping_points`. A patient's row has risks in place of odds ratios.
    """

    curves: Curves
    table: pd.DataFrame

    @property
    def sentence(self) -> str:
        """The verdict in plain words."""
        table, tried = self.table.drop(PATIENT, errors="ignore"), self.curves.sweep.points["ok"]
        if not tried.iloc[0]:
            return "The fit failed its checks, so its dependence on the prior cannot be judged."
        steady = table[table["holds"] & (table["conclusion"] != _TERM_WORDS[0])]
        fragile = table.index[~table["holds"]]
        priors = f"all {tried.sum()} priors tried"
        if not tried.all():
            priors += f" ({(~tried).sum()} more could not be fitted reliably)"
        clauses = [
            f"{in_words(group.index)} {words if len(group) == 1 else _PLURAL[words]}"
            for words, group in steady.groupby("conclusion", sort=False)
        ]
        opening = (
            f"Under {priors}, {', and '.join(clauses)}"
            if clauses
            else f"No predictor has a clear effect under {priors}"
        )
        if not len(fragile):
            return f"{opening}; no conclusion depends on the prior."
        return f"{opening}; the conclusion for {in_words(fragile)} depends on the prior."


def in_words(names: Iterable[str]) -> str:
    """A list for a sentence: "a, b and c", or the first few and a count of the rest."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _NAMED_IN_A_SENTENCE
    shown = [*distinct[:_NAMED_IN_A_SENTENCE], f"{more} more"] if more > 1 else distinct
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def robustness(
    study: Study,
    prior: Prior = Prior(),
    *,
    patient: Any = None,
    threshold: float = 0.1,
    seed: int = DEFAULT_SEED,
) -> Robustness:
    """Move each setting over its range from `prior`, and try the corners of all four together.

    With a `patient`, also ask whether their mean risk stays on one side of `threshold`.
    """
    curves = curves_through(study, prior, _corners(prior), patient=patient, seed=seed)
    swept = curves.sweep
    mean, _, low, high = np.moveaxis(swept.coefficients, -1, 0)
    rows = {
        term: _judge(curves, low[:, j], high[:, j], np.exp(mean[:, j]), _TERM_WORDS)
        for j, term in enumerate(swept.terms)
    }
    if patient is not None:
        margin = swept.risk[:, 0] - threshold
        rows[PATIENT] = _judge(curves, margin, margin, swept.risk[:, 0], _PATIENT_WORDS)
    return Robustness(curves, pd.DataFrame.from_dict(rows, orient="index").rename_axis("term"))


def _corners(prior: Prior) -> list[Prior]:
    ends = [{"phi_mean": end, "phi_sd": NARROWEST_PHI_SD} for end in SLIDER_RANGES["phi_mean"]]
    trusts = [*ends, PRESETS["agnostic"]] if prior.borrows else [{}]
    box = itertools.product(trusts, SLIDER_RANGES["c"], SLIDER_RANGES["d"])
    fixed = [prior.with_settings(**end | {"phi_sd": 0}) for end in ends] if prior.borrows else []
    return [prior.with_settings(**trust, c=c, d=d) for trust, c, d in box] + fixed


def _judge(
    curves: Curves,
    low: Array,
    high: Array,
    shown: Array,
    words: dict[int, str],
) -> dict[str, Any]:
    """One row of the table, for a quantity that is clear where `low` to `high` excludes zero."""
    verdict = (low > 0).astype(int) - (high < 0)
    known = ~np.isnan(low)
    tipping = []
    for name, curve in curves.points.items() if known[0] else ():
        values, here = curves.sweep.points[name].to_numpy(), curve.index(0)
        for direction, path in (("below", curve[here::-1]), ("above", curve[here:])):
            path = [point for point in path if known[point]]
            steps = (pair for pair in itertools.pairwise(path) if verdict[pair[1]] != verdict[0])
            if step := list(next(steps, ())):
                bound = low if (verdict[0] or verdict[step[1]]) > 0 else high
                at = _crossing(values[step], bound[step], logarithmic=name in ("c", "d"))
                tipping.append(f"{name} {direction} {at:.2g}")
    holds = bool(known[0] and (verdict[known] == verdict[0]).all())
    return {
        "conclusion": words.get(verdict[0], "unclear") if known[0] else "unknown",
        "holds": holds,
        "lowest": shown[known].min(initial=np.inf) if known.any() else np.nan,
        "highest": shown[known].max(initial=0) if known.any() else np.nan,
        "tipping_points": "; ".join(tipping) or ("" if holds else "only at a corner of the range"),
    }


def _crossing(settings: Array, bounds: Array, *, logarithmic: bool) -> float:
    """Where a bound reaches zero, between two neighbouring settings."""
    share = bounds[0] / (bounds[0] - bounds[1])
    if logarithmic:
        return float(settings[0] * (settings[1] / settings[0]) ** share)
    return float(settings[0] + share * (settings[1] - settings[0]))
