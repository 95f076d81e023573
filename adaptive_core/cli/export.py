"""`adaptive-bayes export`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from adaptive_core.cli.export_options import check_outputs
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, tell

Form = Literal["calculator", "excel", "r", "python", "equation", "nomogram", "points"]


def command(
    model: Annotated[Path, typer.Argument(metavar="FILE", help="A model from `fit --out`.")],
    to: Annotated[Form, typer.Option(help="The form to write.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")],
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Write a model in a form that needs none of this software. The seed changes nothing."""
    with reporting():
        check_outputs([out], [model])

        from adaptive_core.report.exports.formats import export_model
        from adaptive_core.results.saving import load_fit

        fitted = load_fit(model)
        written = export_model(fitted, to, out)
    tell((), fitted.diagnostics.problem)
    payload = {"out": str(out), "to": to, **written._asdict()}
    emit(output_format, payload, {"Written": str(out), "Accuracy": written.text})
