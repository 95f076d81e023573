"""The column that says where each patient was treated, as an intercept for each centre."""

from dataclasses import replace

import numpy as np

from adaptive_core.design.matrix import NEW_CENTRE, Design
from adaptive_core.design.term_names import term_of
from adaptive_core.design.variables import category_variable
from adaptive_core.errors import InputError
from adaptive_core.files import limits
from adaptive_core.files.categories import Labels, labels_of
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.measurements import recorded
from adaptive_core.files.names import counted, listing, quote
from adaptive_core.study.cohort import Cohort

MOST_CENTRES = 200
_FEWEST_PATIENTS_EACH = 3
_ENOUGH_CENTRES = 5


def _centres(table: Table, name: str) -> Labels:
    column = recorded(table[name])
    where, rows = f"{quote(name)} in {table.name}", int(column.is_filled.sum())
    labels = labels_of(column)
    count = len(labels.levels)
    if count < 2:
        found = f"only the centre {listing(labels.levels)}" if count else "no values"
        raise InputError(f"{where} has {found}, so there are no centres to tell apart (--centre).")
    if count > min(MOST_CENTRES, rows / _FEWEST_PATIENTS_EACH):
        raise InputError(
            f"{where} has {count:,} centres for {counted(rows, 'patient')}. There may be at most "
            f"{MOST_CENTRES}, with {_FEWEST_PATIENTS_EACH} or more patients on average. Group "
            "the centres, by region for example, or fit without them (--centre)."
        )
    if NEW_CENTRE in labels.levels:
        raise InputError(f"{where} has a centre called {quote(NEW_CENTRE)}. Rename it.")
    return labels


def with_centres(cohort: Cohort, table: Table, choices: Choices) -> Cohort:
    """`cohort` with a term for each centre in `table`, and a last one for any other centre."""
    name = table[choices.centre or ""].name
    labels, design = _centres(table, name), cohort.design
    levels = (*labels.levels, NEW_CENTRE)
    limits.check_terms(len(design.terms) + len(levels), table.name, len(table))
    codes = labels.positions_in(levels)
    variable = category_variable(name, levels, codes, tuple(labels.aliases.items()))
    variable = replace(variable, gap_codes=choices.gap_codes_of(name))
    terms = tuple(term_of(("level", name, level)) for level in levels)
    note = f"each of the {len(labels.levels)} centres in {quote(name)} has its own intercept."
    if len(labels.levels) < _ENOUGH_CENTRES:
        note += " So few say little about how centres differ, or about a new centre."
    if gaps := int(np.isnan(codes).sum()):
        note += f" The centre of {counted(gaps, 'patient')} is blank, and is imputed among these."
    return replace(
        cohort,
        design=Design((*design.variables, variable), (*design.terms, *terms), name),
        values=np.column_stack([cohort.values, codes]),
        notes=(*cohort.notes, f"{table.name}: {note}"),
    )
