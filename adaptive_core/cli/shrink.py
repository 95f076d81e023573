"""`adaptive-bayes shrink`"""

from typing import Annotated

import typer

from adaptive_core.cli.bundles import data_options
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, tell
from adaptive_core.cli.study_options import DataFile
from adaptive_core.default_priors.linear.priors import TITLES, Mixing, ShrinkagePrior


@data_options
def command(
    data: DataFile,
    prior: Annotated[
        ShrinkagePrior, typer.Option(help="The prior on the slopes.")
    ] = ShrinkagePrior.horseshoe,
    g: Annotated[
        float | None, typer.Option("--g", help="The g-prior's g; by default, the number of rows.")
    ] = None,
    mixing: Annotated[
        Mixing | None,
        typer.Option(help="The directional g-prior's local scales; by default, hyper-g-n."),
    ] = None,
    concentration: Annotated[
        float | None,
        typer.Option(help="How closely the Pólya tree keeps to the horseshoe; by default, 1."),
    ] = None,
    chains: Annotated[int, typer.Option(help="Chains of the sampler.")] = 4,
    draws: Annotated[int, typer.Option(help="Draws kept from each chain.")] = 1000,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Regress a continuous outcome under a shrinkage prior. Slopes are in your own units."""
    with reporting():
        cohort = data.load(continuous_outcome=True)

        from adaptive_core.default_priors.linear.shrinkage import shrink

        fit = shrink(
            cohort,
            prior,
            g=g,
            mixing=mixing,
            concentration=concentration,
            chains=chains,
            draws=draws,
            seed=seed,
        )
    tell(fit.notes, fit.diagnostics.problem)
    if output_format is Format.json:
        emit(output_format, fit.to_dict(), {})
        return
    tables = {
        f"Coefficients ({TITLES[prior]})": fit.table(),
        "Noise and hyperparameters": fit.hyperparameter_summary(),
        "Checks": fit.diagnostics.verdict,
    }
    emit(output_format, {}, tables)
