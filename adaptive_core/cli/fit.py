"""`adaptive-bayes fit`"""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from adaptive_core.cli.bundles import data_options
from adaptive_core.cli.export_options import ExportOptions
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, tell
from adaptive_core.cli.prior_options import PriorOptions
from adaptive_core.cli.study_options import StudyFiles
from adaptive_core.cli.units import PerOption, units_from


@data_options
def command(
    files: StudyFiles,
    options: PriorOptions,
    exports: ExportOptions,
    chains: Annotated[int, typer.Option(help="Chains to run.")] = 4,
    draws: Annotated[int, typer.Option(help="Draws to keep from each chain.")] = 1000,
    prior_only: Annotated[bool, typer.Option("--prior-only", help="Ignore the outcomes.")] = False,
    per: PerOption = None,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Fit the updated model. It prints old and updated odds ratios, then the coefficients."""
    with reporting():
        exports.check(files)
        prior, study = options.prior(), files.load()

        from adaptive_core.borrowing.fit import fit
        from adaptive_core.evaluation.effects import odds_ratios
        from adaptive_core.report.tables import odds_ratio_table
        from adaptive_core.study.contrasts import typed_steps

        typed_steps(study, units := units_from(per))
        run: dict[str, Any] = {
            "seed": seed,
            "chains": chains,
            "draws": draws,
            "prior_only": prior_only,
        }
        fitted = fit(study, prior, **run)
        exports.write(fitted, files, asdict(prior) | run)
        effects = odds_ratios(study, fitted, units)
    tell((), fitted.diagnostics.problem)
    ratios = odds_ratio_table(effects, "Prior alone" if prior_only else "Updated model")
    tables = {
        "Odds ratios (90% intervals)": ratios.rename_axis(None).replace("\u00a0", " ", regex=True),
        "Cautions": effects.cautions,
        "Log odds ratios, for one unit of each term": fitted.summary(),
        "Their Monte Carlo errors": fitted.errors(),
        "Hyperparameters": fitted.hyperparameter_summary(),
        "Checks": fitted.diagnostics.verdict,
    }
    emit(output_format, fitted.to_dict() | {"odds_ratios": effects.to_dict()}, tables)
