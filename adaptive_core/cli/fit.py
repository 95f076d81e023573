"""`adaptive-bayes fit`"""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from adaptive_core.cli.bundles import data_options
from adaptive_core.cli.export_options import ExportOptions
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, warn
from adaptive_core.cli.prior_options import PriorOptions
from adaptive_core.cli.study_options import StudyFiles


@data_options
def command(
    files: StudyFiles,
    options: PriorOptions,
    exports: ExportOptions,
    chains: Annotated[int, typer.Option(help="Chains to run.")] = 4,
    draws: Annotated[int, typer.Option(help="Draws to keep from each chain.")] = 1000,
    prior_only: Annotated[bool, typer.Option("--prior-only", help="Ignore the outcomes.")] = False,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Fit the updated model. Coefficients are log odds ratios in your own units."""
    with reporting():
        exports.check(files)
        prior, study = options.prior(), files.load()

        from adaptive_core.borrowing.fit import fit

        run: dict[str, Any] = {
            "seed": seed,
            "chains": chains,
            "draws": draws,
            "prior_only": prior_only,
        }
        fitted = fit(study, prior, **run)
        exports.write(fitted, files, asdict(prior) | run)
    if fitted.diagnostics.problem:
        warn(f"Warning: {fitted.diagnostics.problem}")
    tables = {
        "Log odds ratios": fitted.summary(),
        "Hyperparameters": fitted.hyperparameter_summary(),
        "Checks": fitted.diagnostics.verdict,
    }
    emit(output_format, fitted.to_dict(), tables)
