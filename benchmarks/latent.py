"""Speed of the latent-trait models: python -m benchmarks.latent [--recovery N | --real FOLDER]"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import find_peaks

from adaptive_core.default_priors.latent import examples, irt_prior
from adaptive_core.default_priors.latent.factor import fit_factors
from adaptive_core.default_priors.latent.factor_prior import REMEDIES, factor_probabilities
from adaptive_core.default_priors.latent.irt import MODELS, fit_irt
from adaptive_core.default_priors.latent.predictive import Comparison
from adaptive_core.default_priors.latent.sphere_prior import sphere_prior_variance
from adaptive_core.default_priors.latent.votes import GEOMETRIES, fit_votes
from benchmarks.measure import Table, measured

FIT_COLUMNS = ("Fit", "Seconds", "CPU s", "Least ESS", "ESS / s", "R-hat", "Passed", "Peak MB")
BOTH_REMEDIES = ("inclusion", "variance")


def measure(table: Table, name: str, fit_once: Callable[[], Any]) -> Any:
    with measured(memory=True) as cost:
        fit = fit_once()
    checks = fit.diagnostics
    speed = cost.seconds, cost.cpu_seconds, checks.min_ess_bulk, checks.min_ess_bulk / cost.seconds
    table.row(name, *speed, f"{checks.max_rhat:.3f}", checks.ok, cost.megabytes)
    return fit


def compare(label: str, fitters: dict[str, Callable[[], Any]]) -> None:
    table = Table(*FIT_COLUMNS)
    fits = {name: measure(table, f"{label}, {name}", fit) for name, fit in fitters.items()}
    table = Table("Model", "Log score", "Difference", "SE", "DIC", "Pareto k over 0.7")
    for name, scores in Comparison(fits).table().iterrows():
        numbers = (f"{scores[key]:.0f}" for key in ("elpd", "difference", "difference_se", "dic"))
        table.row(name, *numbers, f"{scores['unreliable']:.2%}")


def item_models(responses: Any) -> dict[str, Callable[[], Any]]:
    return {model: partial(fit_irt, responses, model) for model in MODELS}


def vote_models(responses: Any, dimensions: list[int]) -> dict[str, Callable[[], Any]]:
    return {
        f"{geometry}-{size}": partial(fit_votes, responses, geometry, size)
        for size in dimensions
        for geometry in GEOMETRIES
    }


def compile_samplers() -> None:
    quick: dict[str, Any] = {"chains": 1, "draws": 30}
    answers = examples.vote_example().responses.values[::6, :6]
    started = time.process_time()
    fit_factors(answers, **quick)
    fit_factors(examples.factor_example().values[:30], **quick)
    fit_irt(examples.irt_example().responses.values[:30, 5:9], "rasch-normal", **quick)
    for geometry in GEOMETRIES:
        fit_votes(answers, geometry, **quick)
    print(f"Loading or compiling the samplers: {time.process_time() - started:.1f} CPU s")


def time_prior_pictures() -> None:
    def item_picture(width: float) -> object:
        normal = irt_prior.IrtPrior(intercept_variance=width, standard=True)
        flexible = irt_prior.IrtPrior(intercept_variance=width)
        return irt_prior.prior_distance(normal, flexible), irt_prior.tuned_width(normal)

    pictures: dict[str, Callable[[float], object]] = {
        "Factors": lambda power: [factor_probabilities(name, 50, power) for name in REMEDIES],
        "Item response": item_picture,
        "Spheres": sphere_prior_variance,
    }
    table = Table("Prior picture", "CPU ms for a new slider value")
    for name, picture in pictures.items():
        picture(1.0)
        started = time.process_time()
        for value in (1.5, 2.0, 2.5):
            picture(value)
        table.row(name, f"{1000 * (time.process_time() - started) / 3:.0f}")


def time_examples() -> None:
    time_prior_pictures()
    table = Table(*FIT_COLUMNS)
    for binary in (False, True):
        for remedy in BOTH_REMEDIES:
            name = f"{'Probit' if binary else 'Gaussian'} factors, falling {remedy}"
            measure(table, name, partial(fit_factors, examples.factor_example(binary), remedy))
    compare("Tasks", item_models(examples.irt_example().responses))
    compare("Chamber", vote_models(examples.vote_example().responses, [1, 2]))


def study_recovery(replicates: int) -> None:
    """Fresh simulated data for each replicate, and one short chain."""
    seeds, quick = range(101, 101 + replicates), {"chains": 1, "draws": 200}
    table = Table("Factors", "Likeliest count is right", "Likeliest sizeable count is right")
    for binary in (False, True):
        for remedy in BOTH_REMEDIES:
            fits = (fit_factors(examples.factor_example(binary, s), remedy, **quick) for s in seeds)
            modes = np.array([fit.dimension()[["posterior", "sizeable"]].idxmax() for fit in fits])
            right = (f"{n} of {replicates}" for n in (modes == examples.FACTOR_DIMENSION).sum(0))
            table.row(f"{'Probit' if binary else 'Gaussian'}, falling {remedy}", *right)
    table = Table(
        "Abilities", "Number of humps is right", "90% intervals that hold the discrimination"
    )
    for humps in (2, 1):
        found, covered = 0, []
        for seed in seeds:
            example = examples.irt_example(humps == 2, seed)
            fit = fit_irt(example.responses, **quick)
            found += len(find_peaks(fit.ability_density()["mean"], prominence=0.03)[0]) == humps
            items, truth = fit.discriminations(), example.discriminations
            covered.append((items["q05"] < truth) & (truth < items["q95"]))
        table.row(
            "Two humps" if humps == 2 else "Normal",
            f"{found} of {replicates}",
            f"{np.mean(covered):.0%}",
        )


def time_health_factors(items: Path, seeds: int) -> None:
    """The probit factor model on slices of real items, whose number of factors is in doubt."""
    table, answers = Table(*FIT_COLUMNS), pd.read_csv(items)
    fits = {
        f"Rows {start + 1:,} to {start + 500:,}": partial(fit_factors, answers[start : start + 500])
        for start in (0, 500, 1000, 10_000)
    }
    fits["Example, independent"] = partial(fit_factors, examples.factor_example(True), "none")
    for name, seed in product(fits, range(1, seeds + 1)):
        measure(table, f"{name}, seed {seed}", partial(fits[name], seed=seed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recovery", type=int, metavar="N", help="recover the truth N times")
    parser.add_argument("--real", type=Path, help="holds health_items.csv and house116.ord")
    parser.add_argument("--dimensions", type=int, nargs="*", default=[1], help="for the House")
    parser.add_argument("--factors", type=int, metavar="SEEDS", help="with --real: factors only")
    options = parser.parse_args()
    compile_samplers()
    if options.recovery:
        study_recovery(options.recovery)
    elif options.real and options.factors:
        time_health_factors(options.real / "health_items.csv", options.factors)
    elif options.real:
        compare("Health", item_models(options.real / "health_items.csv"))
        if options.dimensions:
            compare("House", vote_models(options.real / "house116.ord", options.dimensions))
    else:
        time_examples()


if __name__ == "__main__":
    main()
