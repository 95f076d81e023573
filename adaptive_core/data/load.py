"""Files in, a cohort or a study out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from adaptive_core.data.cohort import Cohort
from adaptive_core.data.design import Design, plain_terms
from adaptive_core.data.historical import HistoricalModel
from adaptive_core.data.study import Study
from adaptive_core.data.tables import Source, read_table
from adaptive_core.data.variables import category_variable, numeric_variable


def load_cohort(
    source: Source,
    outcome: str,
    *,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    continuous_outcome: bool = False,
    **options: Any,
) -> Cohort:
    rows = read_table(source)
    variables, columns = [], {}
    for name in rows.columns.drop([outcome, *ignore]):
        if name in categorical or not pd.api.types.is_numeric_dtype(rows[name]):
            codes, levels = pd.factorize(rows[name].astype(str), sort=True)
            columns[name] = codes.astype(float)
            variables.append(category_variable(name, tuple(levels), columns[name]))
        else:
            columns[name] = rows[name].to_numpy(float)
            variables.append(numeric_variable(name, columns[name]))
    design = Design(tuple(variables), tuple(t for v in variables for t in plain_terms(v)))
    event = None if continuous_outcome else "1"
    values = pd.DataFrame(columns).to_numpy()
    return Cohort(design, values, rows[outcome].to_numpy(float), outcome, event)


def load_study(
    current: Source,
    outcome: str,
    *,
    historical: Source | None = None,
    historical_model: Source | None = None,
    standardize: bool = True,
    **options: Any,
) -> Study:
    history: Cohort | HistoricalModel
    if historical is not None:
        history = load_cohort(historical, outcome)
    else:
        assert historical_model is not None
        table = read_table(historical_model).set_index("term")
        terms = list(table.index)
        history = HistoricalModel(tuple(terms), table["estimate"], table[terms])
    cohort = load_cohort(current, outcome, **options)
    order = list(dict.fromkeys(history.terms + cohort.terms))
    ordered = tuple(sorted(cohort.design.terms, key=lambda term: order.index(term.name)))
    return Study(replace(cohort, design=Design(cohort.variables, ordered)), history, standardize)
