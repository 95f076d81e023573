"""How a program coded a category, which its table's numbers cannot show."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from adaptive_core.design.matrix import leaves
from adaptive_core.errors import InputError
from adaptive_core.files.choices import Choices
from adaptive_core.files.names import find, listing, quote
from adaptive_core.files.papers.published import Published
from adaptive_core.files.questions import ask
from adaptive_core.study.published.terms import Line

_SAS_HEADING = re.compile(r"(wald|pr|prob) chi ?sq")


def _categories(lines: Sequence[Line]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for at, line in enumerate(lines):
        if line.expression[0] == "level":
            found.setdefault(line.expression[1], []).append(at)
    # A reference with a row of its own shows that each level is compared with it.
    return {
        name: own
        for name, own in found.items()
        if all(lines[at].row.estimate is not None for at in own)
    }


def _against_reference(lines: Sequence[Line]) -> tuple[list[Line], float]:
    """Effects against the average level as against the reference, and the intercept's change.

    The errors are exact for two levels, and for more if their groups are alike in size.
    """
    changed, shift = list(lines), 0.0
    for own in _categories(lines).values():
        total = sum(lines[at].row.estimate or 0.0 for at in own)
        shift -= total
        for at in own:
            row, growth = lines[at].row, math.sqrt(2 * (len(own) + 1) / len(own))
            row = replace(row, estimate=(row.estimate or 0.0) + total, se=row.se * growth)
            changed[at] = replace(lines[at], row=row)
    return changed, shift


def _match_contrasts(lines: Sequence[Line]) -> bool:
    rows = [lines[at].row for own in _categories(lines).values() for at in own]
    return all(
        row.contrast is not None and abs(row.contrast - (row.estimate or 0.0)) < 0.01
        for row in rows
    )


def with_reference_coding(
    lines: list[Line], model: Published, choices: Choices
) -> tuple[list[Line], Published]:
    """SAS by default compares each level with the average of all, and its table looks the same."""
    categories = _categories(lines)
    if (
        not categories
        or not any(map(_SAS_HEADING.search, model.headings))
        or _match_contrasts(lines)
    ):
        return lines, model
    changed, shift = _against_reference(lines)
    rows = [lines[at].row for own in categories.values() for at in own]
    if not _match_contrasts(changed):
        if not find("coding", choices.answers) and all(row.level in ("0", "1") for row in rows):
            warning = (
                f"{model.name} is taken to compare each level of {listing(categories)} with the "
                "other one, as SAS does with PARAM=REF. Under its default, effect coding, these "
                "effects are twice as large: use its table of odds ratios (--answer coding=effect)."
            )
            return lines, replace(model, warnings=(*model.warnings, warning))
        at = next(iter(categories.values()))[0]
        ratios = [math.exp(min(each[at].row.estimate or 0.0, 700)) for each in (changed, lines)]
        answer = ask(
            choices,
            "coding",
            f"How was {quote(next(iter(categories)))} coded in {model.name}? Its table looks the "
            "same under SAS's two codings. Which gives its 'Odds Ratio Estimates'?",
            {
                "effect": f"Effect coding, the default: {rows[0].label} has {ratios[0]:.3g}",
                "reference": f"Reference coding (PARAM=REF): it has {ratios[1]:.3g}",
            },
        )
        if answer == "reference":
            return lines, model
    if any(
        line.expression[0] != "level" and leaf[0] == "level"
        for line in lines
        for leaf in leaves(line.expression)
    ):
        raise InputError(f"{model.name} has products under effect coding. Fit it with PARAM=REF.")
    intercept = None if model.intercept is None else model.intercept + shift
    return changed, replace(model, intercept=intercept)
