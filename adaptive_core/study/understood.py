"""Tables that show how the inputs were understood."""

import numpy as np
import pandas as pd

from adaptive_core.files.categories import labels_of, yes_level
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.measurements import recorded
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.contrasts import contrasts
from adaptive_core.study.rows.patients import with_declared_gaps
from adaptive_core.study.rows.roles import CHOSEN, Role, role_of
from adaptive_core.study.study import Study

_SHOWN_VALUES = 6


def _values(column: Column, role: Role) -> str:
    numbers = column.distinct_numbers
    if role.reason not in ("", CHOSEN):
        return f"Looks like {role.reason}" if " " in role.reason else role.reason.capitalize()
    if len(numbers) > 2 and role.kind not in ("category", "centre"):
        return f"{numbers[0]:g} to {numbers[-1]:g}"
    if column.distinct_count > 200:
        return f"{column.distinct_count:,} different values"
    levels = labels_of(column).levels
    return ", ".join(levels[:_SHOWN_VALUES]) + ", …" * (len(levels) > _SHOWN_VALUES)


def column_roles(table: Table, choices: Choices, cohort: Cohort | None = None) -> pd.DataFrame:
    """Each column's role, values and gaps. A `cohort` made from `table` has the last word."""
    table = with_declared_gaps(table, choices)
    outcome = table.get(choices.outcome)
    if outcome is not None and recorded(outcome).is_filled.any():
        table = table.take(recorded(outcome).is_filled)
    used = {v.name: v for v in cohort.variables if v.name != cohort.design.centre} if cohort else {}
    rows = []
    for column in table.columns:
        role, variable = role_of(column, choices), used.get(column.name)
        if variable is not None and role.reason != CHOSEN:
            role = Role(variable.kind)
        elif cohort is not None and role.is_predictor:
            role = Role("ignored")
        reference = variable.levels[0] if variable and variable.is_category else ""
        gaps = int((~column.is_filled).sum())
        rows.append((column.name, role.kind, reference, _values(column, role), gaps))
    return pd.DataFrame(rows, columns=["column", "role", "reference", "values", "gaps"])


def term_table(study: Study) -> pd.DataFrame:
    """Each term: original or added, and its reference level."""
    design = study.current.design
    table = pd.DataFrame(
        {
            "Source": np.where(study.is_original, "Original", "Added"),
            "Reference": design.references,
        },
        index=pd.Index(study.terms, name="Term"),
    )
    table = table.drop(index=list(design.centre_terms))
    if len(study.histories) > 1:
        table["Histories"] = [
            ", ".join(old.source.name for old in study.histories if term in old.source.terms)
            for term in table.index
        ]
    effects = contrasts(study)
    if truth := effects.of_truth(study):
        shown = effects.family.as_effect(pd.Series(truth))
        table[f"True {effects.family.effect}"] = pd.Series(
            {each.key: f"{shown[each.label]:.2f}, {each.change}" for each in effects.each}
        )
    return table if any(design.references) else table.drop(columns="Reference")


def suggested_terms(table: Table, choices: Choices) -> list[str]:
    """The names that a published table could use: each number, and each level of a category."""
    names = []
    for column in with_declared_gaps(table, choices).columns:
        kind = role_of(column, choices).kind
        if kind == "numeric":
            names.append(column.name)
        elif kind == "category" and column.distinct_count < 100:
            levels = labels_of(column).levels
            yes = yes_level(levels)
            names += [f"{column.name}={level}" for level in ([yes] if yes else levels)]
    return names
