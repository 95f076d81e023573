"""`adaptive-bayes select`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from adaptive_core.cli.bundles import data_options
from adaptive_core.cli.export_options import check_outputs
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, tell
from adaptive_core.cli.study_options import DataFile
from adaptive_core.errors import InputError
from adaptive_core.progress import span, track

if TYPE_CHECKING:
    from adaptive_core.default_priors.selection.result import PenalizedFit, Selection
    from adaptive_core.study.cohort import Cohort


@data_options
def command(
    data: DataFile,
    prior: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="lpep, lpep-l, lcl, lce, crpep or drpep; or a penalty: lasso, scad or mcp.",
        ),
    ] = "lpep",
    delta: Annotated[
        Literal["n", "hyper-g-n", "robust"], typer.Option(help="The prior on the scale δ.")
    ] = "n",
    model_prior: Annotated[
        Literal["beta-binomial", "uniform"],
        typer.Option(help="Equal weight for every model size, or for every model."),
    ] = "beta-binomial",
    force: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="Keep a predictor in every model. Repeatable."),
    ] = None,
    compare: Annotated[
        str, typer.Option(metavar="NAMES", help="Other methods to set beside it, as lcl,lasso.")
    ] = "",
    cross_validate: Annotated[
        bool, typer.Option("--cross-validate", help="Score each method in 10 folds.")
    ] = False,
    chains: Annotated[int, typer.Option(help="Chains to run.")] = 4,
    draws: Annotated[int, typer.Option(help="Draws to keep from each chain.")] = 2000,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the averaged model, for `predict`.")
    ] = None,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Find which predictors of a yes/no outcome belong, and average over the choice."""
    with reporting():
        check_outputs([out], [data.source])

        from adaptive_core.default_priors.selection.methods import Method

        names = [name.strip().lower() for name in [prior, *filter(str.strip, compare.split(","))]]
        methods = [Method(name, delta, model_prior) for name in dict.fromkeys(names)]
        if out is not None and methods[0].penalized:
            raise InputError(f"--out saves a posterior, and {methods[0].name} has none.")
        with span(0, 0):
            cohort, forced = data.load(), force or []

        from adaptive_core.default_priors.selection.result import Selection
        from adaptive_core.default_priors.selection.select import fit_method
        from adaptive_core.evaluation import selection as comparing

        fitting = 0.4 if cross_validate else 1.0
        with span(0, fitting / len(methods)):
            fitted = fit_method(cohort, methods[0], forced, seed, chains=chains, draws=draws)
        if out is not None and isinstance(fitted, Selection):
            from adaptive_core.results.saving import save_fit

            save_fit(fitted, out)
        with span(fitting / len(methods), fitting):
            fits = {methods[0]: fitted} | {
                method: comparing.fit_or_refusal(cohort, method, forced, seed)
                for method in track(methods[1:])
            }
        with span(fitting, 1):
            validations = {
                method: comparing.validation_or_refusal(cohort, method, forced, seed)
                for method in track(methods if cross_validate else [])
            }

    warnings = comparing.cautions(fits) + comparing.cautions(validations)
    tell((), *warnings)
    payload, tables = fitted.to_dict() | {"warnings": warnings}, _tables(fitted, cohort)
    if len(methods) > 1:
        tables["Inclusion by method"] = comparing.inclusion_table(fits).round(3)
        payload["comparison"] = {
            method.prior: None if isinstance(fit, str) else fit.inclusion.to_dict()
            for method, fit in fits.items()
        }
    if cross_validate:
        tables["Cross-validation (95% intervals)"] = comparing.score_table(validations)
        payload["cross_validation"] = {
            method.prior: None if isinstance(result, str) else result.scores.to_dict("index")
            for method, result in validations.items()
        }
    emit(output_format, payload, tables)


def _tables(fitted: "Selection | PenalizedFit", cohort: "Cohort") -> dict[str, Any]:
    from adaptive_core.default_priors.selection.result import PenalizedFit
    from adaptive_core.evaluation.selection import odds_ratios_by_step

    if isinstance(fitted, PenalizedFit):
        return {f"Log odds ratios under {fitted.method.name}": fitted.summary()}
    models = fitted.top_models(5)
    return {
        f"Inclusion probabilities under {fitted.method.label}": fitted.inclusion_summary().round(3),
        "Most probable models": models.assign(
            predictors=[", ".join(names) or "(intercept only)" for names in models["predictors"]]
        ),
        "Model-averaged odds ratios (medians, 90% intervals)": odds_ratios_by_step(fitted, cohort),
        "Model-averaged log odds ratios, for one unit of each term": fitted.summary(),
        "Checks": fitted.diagnostics.verdict,
    }
