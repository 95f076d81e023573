"""Risks for a file of new patients, labelled so that each can be traced to its row."""

from collections.abc import Sequence

import pandas as pd

from adaptive_core.design.new_rows import new_row_notes
from adaptive_core.files.columns import Table
from adaptive_core.results.curves import survival_curves
from adaptive_core.results.fit import Fit


def score_table(fit: Fit, table: Table, keep: Sequence[str] = ()) -> tuple[pd.DataFrame, list[str]]:
    """The risks by the file's row numbers, after the columns in `keep`; and notes for the user."""
    kept = [table[name] for name in keep]
    notes = [*table.notes, *new_row_notes(fit.encoder.design, fit.encoder.read(table))]
    notes += filter(None, [fit.words.population, fit.words.competing])
    risks = fit.predict(table).set_axis(pd.Index(table.lines, name="row"))
    for column in dict.fromkeys(reversed(kept)):
        name = f"{column.name} (input)" if column.name in ("row", *risks) else column.name
        risks.insert(0, name, column.as_typed())
    return risks, notes


def curves_table(fit: Fit, table: Table, times: Sequence[float]) -> pd.DataFrame:
    """`Fit.survival`, by the file's row numbers."""
    return survival_curves(fit, fit.encoder.read(table), pd.Index(table.lines), times)
