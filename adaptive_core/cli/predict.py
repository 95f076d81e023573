"""`adaptive-bayes predict`"""

from pathlib import Path
from typing import Annotated

import typer

from adaptive_core.cli.export_options import check_outputs
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, tell
from adaptive_core.cli.study_options import DecimalOption, SheetOption


def command(
    model: Annotated[Path, typer.Argument(metavar="FILE", help="A model from `fit --out`.")],
    new_rows: Annotated[Path, typer.Argument(metavar="NEW_ROWS", help="One row a patient.")],
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="Show this column beside the risks. Repeatable."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a CSV.")] = None,
    sheet: SheetOption = None,
    decimal: DecimalOption = None,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Give each new patient's risk, with a 90% interval. The result does not depend on the seed."""
    with reporting():
        check_outputs([out], [model, new_rows])

        from adaptive_core.files.tables import open_table
        from adaptive_core.results.export import export_table
        from adaptive_core.results.saving import load_fit
        from adaptive_core.results.scoring import score_table

        fitted = load_fit(model)
        risks, notes = score_table(
            fitted, open_table(new_rows, sheet=sheet, decimal=decimal), keep or []
        )
        if out is not None:
            export_table(risks, out)
    tell(notes, fitted.diagnostics.problem)
    records = risks.reset_index().to_dict("records") if output_format is Format.json else []
    title = fitted.family.prediction.capitalize()
    if fitted.settings.get("event"):
        title += f" of {fitted.settings['outcome']} = {fitted.settings['event']}"
    emit(output_format, {"risks": records, "notes": notes}, {f"{title}, with 90% interval": risks})
