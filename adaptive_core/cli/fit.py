"""`adaptive-bayes fit`"""

from pathlib import Path
from typing import Annotated

import typer

from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, warn
from adaptive_core.cli.prior_options import PriorOptions
from adaptive_core.cli.study_options import StudyFiles, data_options


@data_options
def command(
    files: StudyFiles,
    options: PriorOptions,
    chains: Annotated[int, typer.Option(help="Chains to run.")] = 4,
    draws: Annotated[int, typer.Option(help="Draws to keep from each chain.")] = 1000,
    prior_only: Annotated[bool, typer.Option("--prior-only", help="Ignore the outcomes.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the model, for `predict`.")
    ] = None,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Fit the updated model. Coefficients are log odds ratios in your own units."""
    with reporting():
        prior, study = options.prior(), files.load()

        from adaptive_core.borrowing.fit import fit

        fitted = fit(study, prior, seed=seed, chains=chains, draws=draws, prior_only=prior_only)
        if out is not None:
            from adaptive_core.results.saving import save_fit

            save_fit(fitted, out)
    if fitted.diagnostics.problem:
        warn(f"Warning: {fitted.diagnostics.problem}")
    tables = {
        "Log odds ratios": fitted.summary(),
        "Hyperparameters": fitted.hyperparameter_summary(),
        "Checks": fitted.diagnostics.verdict,
    }
    emit(output_format, fitted.to_dict(), tables)
