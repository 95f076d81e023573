"""`adaptive-bayes report`"""

from pathlib import Path
from typing import Annotated

import typer

from adaptive_core.cli.bundles import data_options
from adaptive_core.cli.export_options import check_outputs
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, tell
from adaptive_core.cli.prior_options import PriorOptions
from adaptive_core.cli.study_options import StudyFiles
from adaptive_core.cli.units import PerOption, units_from
from adaptive_core.cli.validate import SubgroupOption, ValidationOptions


@data_options
def command(
    files: StudyFiles,
    options: PriorOptions,
    how: ValidationOptions,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The file to write: .html, or .docx for Word.")
    ],
    per: PerOption = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="RISK", help="Flag patients from this risk, such as 0.2."),
    ] = None,
    subgroups: SubgroupOption = None,
    min_count: Annotated[
        int, typer.Option(min=0, metavar="N", help="Conceal counts under this; 0 shows them all.")
    ] = 5,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Write the whole analysis as one HTML or Word file that holds no patient rows."""
    with reporting():
        check_outputs([out], [*files.paths, files.analysis, how.validation])
        study, prior = files.load_with(options.prior())

        from adaptive_core.report.document import write_report

        written = write_report(
            study,
            prior,
            out=out,
            units=units_from(per),
            threshold=threshold,
            subgroups=subgroups or (),
            min_count=min_count,
            seed=seed,
            **vars(how),
        )
    how.tell(written.validation.patients)
    tell((), *written.problems)
    verdict = written.validation.verdict.text
    payload = {"out": str(out), "verdict": verdict, "problems": written.problems}
    emit(output_format, payload, {"Verdict": verdict, "Report": str(out)})
