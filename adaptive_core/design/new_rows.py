"""Read new patients for a model whose variables are already fixed."""

import numpy as np
import pandas as pd

from adaptive_core.design.matrix import Design
from adaptive_core.design.variables import Variable
from adaptive_core.errors import InputError
from adaptive_core.files.categories import labels_of, match_level
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.limits import MAX_TERMS
from adaptive_core.files.measurements import numbers_of, recorded, refuse_gap_codes, with_gaps
from adaptive_core.files.names import counted, key, listing, quote
from adaptive_core.files.tables import Source, open_table
from adaptive_core.numerics.types import Array


def check_defined(design: Design, values: Array, table: Table) -> None:
    """Name the cell at which a derived term has no value, such as the log of zero."""
    for term in design.terms:
        if term.expression[0] in ("column", "level"):
            continue
        sources = values[:, [design.positions[name] for name in term.columns]]
        usable = np.abs(design.evaluate(term, values.T)) < 1e100
        undefined = ~usable & ~np.isnan(sources).any(axis=1)
        if undefined.any():
            zero = np.abs(sources[undefined.argmax()]).argmin()
            problem = f"leaves the term {quote(term.name)} undefined."
            raise table.cell_error(table[term.columns[zero]], undefined, problem)


def _levels(table: Table, column: Column, variable: Variable, otherwise: str = "") -> Array:
    """A value that the model does not know is an error, unless it counts as `otherwise`."""
    if column.distinct_count > 4 * MAX_TERMS and not otherwise:
        raise InputError(f"{table.name}: {quote(column.name)} has too many values for a category.")
    labels, aliases = labels_of(column), dict(variable.aliases)
    codes = {level: code for code, level in labels.aliases.items()}
    if variable.keeps_spelling:
        known = labels.found_in(variable.levels, aliases)
    else:
        known = {
            level: match_level(level, variable.levels, aliases) or "" for level in labels.levels
        }
    found = {
        level: known.get(level)
        or (codes[level] if codes.get(level) in variable.levels else otherwise)
        for level in labels.levels
    }
    unknown = labels.rows_of([level for level, known in found.items() if not known])
    if unknown.any():
        problem = f"is not a level that the model knows. It has {listing(variable.levels)}."
        raise table.cell_error(column, unknown, problem)
    return labels.renamed(found).positions_in(variable.levels)


def _centres(table: Table, variable: Variable) -> Array:
    """An unknown, blank or absent centre is a new one."""
    new = len(variable.levels) - 1
    if (column := table.get(variable.name)) is None:
        return np.full(len(table), float(new))
    column = with_gaps(column, variable.gap_codes, variable.levels)
    return np.nan_to_num(_levels(table, column, variable, variable.levels[new]), nan=new)


def _numbers(table: Table, column: Column, variable: Variable) -> Array:
    is_flag = variable.binary and (variable.low, variable.high) == (0, 1)
    numbers = numbers_of(table, column, variable.detection_limits, yes_no=is_flag)
    refuse_gap_codes(table, recorded(column), variable.low, variable.high, fitted=True)
    return numbers


def read_values(design: Design, source: Source) -> Array:
    """Values (rows, variables), with the columns found by name and NaN at gaps."""
    if isinstance(source, pd.DataFrame):
        wanted = {key(variable.name) for variable in design.variables}
        if any(needed := [key(str(name)) in wanted for name in source.columns]):
            source = source.loc[:, needed]
    table = open_table(source, name="The new rows")
    lacking = [name for name in design.positions if name != design.centre and not table.get(name)]
    if lacking:
        raise InputError(
            f"{table.name}: the model needs {listing(lacking)}, and no column has that name. "
            "For something that was not measured, add an empty column."
        )
    values = np.empty((len(table), len(design.variables)))
    for index, variable in enumerate(design.variables):
        if variable.name == design.centre:
            values[:, index] = _centres(table, variable)
            continue
        column = with_gaps(table[variable.name], variable.gap_codes, variable.levels)
        values[:, index] = (_levels if variable.is_category else _numbers)(table, column, variable)
    check_defined(design, values, table)
    return values


def new_row_notes(design: Design, values: Array) -> list[str]:
    """Say where a prediction rests on imputation, or reaches far past the fitted data."""
    notes = []
    if gaps := int(np.isnan(values).any(axis=1).sum()):
        notes.append(f"Imputed the gaps in {counted(gaps, 'row')}; the intervals allow for that.")
    if new := int(design.at_new_centre(values).sum()):
        notes.append(
            f"In {counted(new, 'row')}, {quote(design.centre)} is not given or is not one of the "
            "model's centres, so the prediction is for a new centre."
        )
    for variable, column in zip(design.variables, values.T, strict=True):
        margin = 0 if variable.binary else (variable.high - variable.low) / 2
        if far := int(((column < variable.low - margin) | (column > variable.high + margin)).sum()):
            shown = variable.without_extremes()
            notes.append(
                f"In {counted(far, 'row')}, {quote(variable.name)} is far outside the fitted "
                f"range, {shown.low:g} to {shown.high:g}. Check its unit and coding."
            )
    return notes
