"""What a model with one number a term leaves open: their scale, and the reference levels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adaptive_core.design.matrix import leaves
from adaptive_core.families import Family
from adaptive_core.files.choices import Choices
from adaptive_core.files.names import quote
from adaptive_core.files.papers.scores import Risks
from adaptive_core.files.questions import ask
from adaptive_core.study.checks.cautions import implausible_effects
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.published.terms import BANDS, Line
from adaptive_core.study.rows.predictors import Predictors


def with_references(
    lines: Sequence[Line], predictors: Predictors, is_score: bool
) -> tuple[list[Line], float]:
    """A level or band with no points is the reference. Also gives everybody's points."""
    changed: list[Line | None] = list(lines)
    groups: dict[tuple[bool, str], list[int]] = {}
    for at, line in enumerate(lines):
        if line.expression[0] in ("level", *BANDS):
            column = next(leaves(line.expression))[1]
            groups.setdefault((line.expression[0] == "level", column), []).append(at)
    everybody = 0.0
    for (are_levels, column), own in groups.items():
        rows = [lines[at].row for at in own]
        if len(own) < 2 or any(row.estimate is None or row.reference for row in rows):
            continue
        base = next((at for at in own if lines[at].row.estimate == 0), None)
        if base is None and is_score and are_levels:
            listed = {lines[at].expression[2] for at in own}
            base = own[0] if listed >= set(predictors.categories[column].levels) else None
        if base is None:
            continue
        everybody += (points := lines[base].row.estimate or 0.0)
        for at, row in zip(own, rows, strict=True):
            changed[at] = replace(
                lines[at], row=replace(row, estimate=(row.estimate or 0) - points)
            )
        reference = replace(lines[base].row, estimate=None, is_reference=True)
        changed[base] = replace(lines[base], row=reference) if are_levels else None
    return [line for line in changed if line], everybody


def confirm_coefficients(
    cohort: Cohort, history: HistoricalModel, lines: Sequence[Line], choices: Choices
) -> None:
    """Ask whether the numbers are ratios, unless as ratios they would be absurd in these data."""
    printed = np.array([line.row.estimate or 1.0 for line in lines])
    sizes = np.array([line.size for line in lines])
    as_ratios = replace(history, mean=np.log(np.abs(printed)) / sizes)
    if any(implausible_effects(cohort, as_ratios)) and not any(
        implausible_effects(cohort, history)
    ):
        return
    family, label, number = cohort.family, quote(lines[0].row.label), printed[0]
    ask(
        choices,
        "scale",
        f"{history.name} has one number for each term, and they could be {family.effect}s or "
        f"their logarithms. Which is right for {label}?",
        {
            "log": f"Coefficients: its {family.effect} is {family.as_effect(number):.3g}",
            "ratio": f"{family.effect.capitalize()}s: its {family.effect} is {number:.3g}",
        },
    )


def line_through(table: Risks, family: Family, name: str) -> tuple[float, float, str]:
    """The linear predictor at no points and its rise for each point, with a remark on the fit."""
    totals, risks = np.array(table.totals), np.array(table.risks)
    # A risk near 0 or 1 is rounded coarsely on this scale, so it counts for less.
    slope, level = np.polyfit(totals, family.linear(risks), 1, w=np.sqrt(risks * (1 - risks)))
    worst = np.abs(family.mean(level + slope * totals) - risks).max()
    remark = (
        f"The table of risks in {name} gives each point the {family.effect} "
        f"{family.as_effect(slope):.3g}. That reproduces its risks to within {100 * worst:.1f} "
        "percentage points."
    )
    return float(level), float(slope), remark
