"""`adaptive-bayes simulate`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, warn
from adaptive_core.errors import InputError


def _own(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Your own scenario")


def command(
    out: Annotated[
        Path,
        typer.Option(metavar="DIR", help="The run's folder. Use it again to resume or extend."),
    ],
    scenarios: Annotated[
        str | None,
        typer.Option(
            metavar="b1,b2",
            help="The paper's b1 to b10, as by default, or drift-all, drift-one, drift-reversed.",
        ),
    ] = None,
    n_hist: Annotated[
        str, typer.Option(metavar="N,N", help="Historical sample sizes.")
    ] = "100,400,1600",
    n_curr: Annotated[str, typer.Option(metavar="N,N", help="Current sample sizes.")] = "100,200",
    replicates: Annotated[int, typer.Option(help="Data sets for each cell.")] = 20,
    projection: Annotated[
        str, typer.Option(metavar="linear|imputed", help="How P is found.")
    ] = "linear",
    methods: Annotated[
        str | None,
        typer.Option(metavar="sab,drift", help="Priors to set against the horseshoe; default all."),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Local processes. By default, and at most, one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    original: Annotated[
        str | None, _own("True log odds ratios of the original predictors.", "X,X")
    ] = None,
    added: Annotated[str | None, _own("Those of the added predictors.", "X,X")] = None,
    drift: Annotated[
        str | None, _own("Added to the original ones in the historical era; default 0.", "X,X")
    ] = None,
    correlation: Annotated[float | None, _own("Between all predictors; default 0.2.")] = None,
    historical_intercept: Annotated[float | None, _own("In log odds; default -1.")] = None,
    current_intercept: Annotated[float | None, _own("In log odds; default -2.")] = None,
    binary: Annotated[bool | None, _own("Make half the predictors binary, as by default.")] = None,
    name: Annotated[str | None, _own("What to call it; default 'custom'.")] = None,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Run the paper's simulation study, or your own: does borrowing lower the RMSE?"""
    with reporting():
        from adaptive_core.simulation.grid import parse_sizes
        from adaptive_core.simulation.number_lists import parse_numbers
        from adaptive_core.simulation.results import RATIOS
        from adaptive_core.simulation.scenarios import PAPER_SCENARIOS, Scenario
        from adaptive_core.simulation.simulate import simulate

        lists = {"original": original, "added": added, "drift": drift}
        own: dict[str, Any] = {
            **{
                key: parse_numbers(f"--{key}", text, tight=True)
                for key, text in lists.items()
                if text
            },
            "correlation": correlation,
            "historical_intercept": historical_intercept,
            "current_intercept": current_intercept,
            "binary": binary,
            "name": name,
        }
        own = {key: value for key, value in own.items() if value is not None}
        if (own or original is not None) and "original" not in own:
            raise InputError("Your own scenario needs its coefficients: give --original.")
        chosen: list[str | Scenario] = [Scenario(own.pop("name", "custom"), **own)] if own else []
        if scenarios is not None:
            chosen += scenarios.replace(",", " ").split()
        elif not own:
            chosen += PAPER_SCENARIOS
        result = simulate(
            out,
            chosen,
            n_hist=parse_sizes("--n-hist", n_hist, tight=True),
            n_curr=parse_sizes("--n-curr", n_curr, tight=True),
            replicates=replicates,
            seed=seed,
            projection=projection,
            methods=None if methods is None else methods.replace(",", " ").split(),
            workers=workers,
            scheduler=scheduler,
        )
    if len(result.failures):
        warn(f"Warning: {result.verdict}")
    columns = {f"median_{ratio}": block for block, ratio in RATIOS.items()}
    table = result.summary().rename(columns=columns | {"coverage_all": "coverage"})
    shown = table[["replicates", *RATIOS, "coverage", "risk_error", "phi"]].round(3)
    tables = {
        "Median log2 RMSE ratio to the horseshoe (below 0 is better), and mean scores": shown,
        "Checks": result.verdict,
        "Failed fits": result.failures,
    }
    emit(output_format, result.to_dict(), tables)
