"""`adaptive-bayes predict`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from adaptive_core.cli.export_options import check_outputs
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, tell
from adaptive_core.cli.study_options import DecimalOption, SheetOption
from adaptive_core.cli.units import numbers_from


def command(
    model: Annotated[Path, typer.Argument(metavar="FILE", help="A model from `fit --out`.")],
    new_rows: Annotated[Path, typer.Argument(metavar="NEW_ROWS", help="One row a patient.")],
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="Show this column beside the risks. Repeatable."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a CSV.")] = None,
    times: Annotated[
        str | None,
        typer.Option(metavar="T,T", help="For a time to event: add survival at these times."),
    ] = None,
    sheet: SheetOption = None,
    decimal: DecimalOption = None,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Give each new patient's risk or expected value, with a 90% interval. No seed changes it."""
    with reporting():
        check_outputs([out], [model, new_rows])

        from adaptive_core.files.tables import open_table
        from adaptive_core.results.export import export_table
        from adaptive_core.results.saving import load_fit
        from adaptive_core.results.scoring import curves_table, score_table

        fitted, wanted = load_fit(model), numbers_from(times, "--times")
        rows = open_table(new_rows, sheet=sheet, decimal=decimal)
        curves = None if wanted is None else curves_table(fitted, rows, wanted)
        risks, notes = score_table(fitted, rows, keep or [])
        if out is not None:
            export_table(risks, out)
    tell(notes, fitted.diagnostics.problem)
    words = fitted.words
    title = f"Risk of {words.outcome} = {words.event}{words.by}" if words.event else words.title
    shown = {"risks": (f"{title}, with 90% interval", risks)}
    if curves is not None:
        shown["survival"] = "The chance of no event by each time, with 90% interval", curves
    payload: dict[str, Any] = {
        key: table.reset_index().to_dict("records") if output_format is Format.json else []
        for key, (_, table) in shown.items()
    }
    emit(output_format, payload | {"notes": notes}, dict(shown.values()))
