"""`adaptive-bayes bayes-factor`"""

from collections.abc import Collection
from typing import Annotated, Any

import typer

from adaptive_core.cli.bundles import data_options
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, tell
from adaptive_core.cli.study_options import DataFile
from adaptive_core.default_priors.linear.priors import (
    DEFAULT_SAMPLES,
    TITLES,
    FactorPrior,
    ModelPrior,
)
from adaptive_core.errors import InputError


def _names(lists: list[str] | None, known: Collection[str]) -> list[str]:
    """Split at commas, except those inside a predictor's own name."""
    names = []
    for text in lists or []:
        parts = text.split(",")
        while parts:
            ends = range(len(parts), 0, -1)
            end = next((end for end in ends if ",".join(parts[:end]).strip() in known), 1)
            names.append(",".join(parts[:end]).strip())
            parts = parts[end:]
    return [name for name in names if name]


@data_options
def command(
    data: DataFile,
    model: Annotated[
        list[str] | None, typer.Option(metavar="x1,x2", help="The model's predictors.")
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="x1", help="The other model's; by default, the intercept only."),
    ] = None,
    prior: Annotated[
        FactorPrior,
        typer.Option(
            help="Power-expected-posterior, expected-posterior, intrinsic or g prior; or the "
            "arithmetic, geometric or median intrinsic Bayes factor."
        ),
    ] = FactorPrior.pep,
    all_models: Annotated[
        bool,
        typer.Option(
            "--all-models",
            help="Give the probability of each subset of --model (by default, of all predictors) "
            "added to --against.",
        ),
    ] = False,
    model_prior: Annotated[
        ModelPrior, typer.Option(help="The prior over models, with --all-models.")
    ] = ModelPrior.beta_binomial,
    top: Annotated[int, typer.Option(min=1, help="Models to list, with --all-models.")] = 10,
    samples: Annotated[
        int, typer.Option(help="Most training samples to use, for aibf, gibf and mibf.")
    ] = DEFAULT_SAMPLES,
    training_size: Annotated[
        int | None, typer.Option(help="Imaginary rows for ep; by default, as many as the data.")
    ] = None,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Compare linear models of a continuous outcome by a default Bayes factor."""
    with reporting():
        if model is None and not all_models:
            raise InputError(
                "Name the model's predictors, as in --model x1,x2, or use --all-models."
            )
        cohort = data.load(continuous_outcome=True)

        from adaptive_core.default_priors.linear.columns import predictors_of
        from adaptive_core.default_priors.linear.factors import bayes_factor
        from adaptive_core.default_priors.linear.probabilities import model_probabilities

        first, second = (_names(names, predictors_of(cohort)) for names in (model, against))
        options: dict[str, Any] = {"samples": samples, "training_size": training_size, "seed": seed}
        if all_models:
            candidates = None if model is None else first
            weighed = model_probabilities(
                cohort, candidates, keep=second, prior=prior, model_prior=model_prior, **options
            )
            notes, training, payload = weighed.notes, weighed.training, weighed.to_dict(top)
            unused = ["error"] if training is None or training.exhaustive else []
            tables: dict[str, Any] = {
                f"Most probable models ({TITLES[prior]})": weighed.top(top).drop(columns=unused),
                "Inclusion": weighed.inclusion.drop(columns=unused),
            }
        else:
            factor = bayes_factor(cohort, first, second, prior=prior, **options)
            notes, training, payload = factor.notes, factor.training, factor.to_dict()
            tables = {f"Bayes factor ({TITLES[prior]})": str(factor)}
    tell(notes)
    emit(output_format, payload, {**tables, "Training": training.describe() if training else ""})
