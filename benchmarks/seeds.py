"""Does a result vary between seeds by no more than its stated Monte Carlo error?"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

import adaptive_core as ac
from adaptive_core.engine.memo import forget_all
from adaptive_core.study.examples import example_study
from benchmarks.measure import Table, measured
from tests.cases import few_events_study, simulated_study, with_gaps

SEEDS = 8
PUBLISHED = simulated_study([0.8, -0.6, 0.2], [0.7, 0.0])
SLIDERS = [ac.Prior(phi_mean=1, phi_sd=0.25), ac.Prior(phi_mean=0.2, c=1), ac.Prior(c=0.002, d=8)]
HARD = [ac.Prior(phi_mean=0, phi_sd=0.1, c=10, d=50), ac.Prior(phi_mean=0, phi_sd=0.1, c=1, d=50)]


def _shrink(study: ac.Study, prior: str, seed: int) -> ac.Fit:
    """A linear model of the yes/no outcome, which serves as well as any to compare errors."""
    return ac.shrink(study.current, prior, seed=seed)


def _select(study: ac.Study, prior: str, seed: int) -> ac.Fit:
    return ac.select(study.current, prior, seed=seed)


def cases() -> dict[str, tuple[Callable[..., ac.Fit], ac.Study, Sequence[object]]]:
    example, default = example_study(), [ac.Prior()]
    gaps = replace(PUBLISHED, current=with_gaps(PUBLISHED.current))
    old_gaps = replace(example, historical=with_gaps(example.historical.subset(np.arange(400))))
    return {
        "Fit, published history": (ac.fit, PUBLISHED, default),
        "Fit, historical rows": (ac.fit, example, default),
        "Fit, imputed P": (ac.fit, PUBLISHED, [ac.Prior(projection="imputed")]),
        "Reweighted, historical rows": (ac.posterior, example, SLIDERS),
        "Reweighted or refitted, 8 events": (ac.posterior, few_events_study(), HARD),
        "Fit, imputed data": (ac.fit, gaps, default),
        "Reweighted, imputed data": (ac.posterior, gaps, [ac.Prior(phi_mean=0.8, phi_sd=0.7)]),
        "Fit, imputed historical rows": (ac.fit, old_gaps, default),
        "`shrink`, imputed data": (_shrink, gaps, ["hyper-g-n"]),
        "`select`, imputed data": (_select, gaps, ["lcl"]),
    }


def spread_over_stated(fits: list[ac.Fit]) -> np.ndarray:
    """(quantities, 5): for the mean, the SD and the ends, and for the mean by its bulk ESS."""
    summaries = [fit.summary() for fit in fits]
    values = [table[["mean", "sd", "q05", "q95", "mean"]] for table in summaries]
    stated = [
        fit.errors().assign(by_ess=table["sd"] / np.sqrt(table["ess_bulk"]))
        for fit, table in zip(fits, summaries, strict=True)
    ]
    spread, error = np.std(values, axis=0, ddof=1), np.sqrt(np.mean(np.square(stated), axis=0))
    # Under selection an end can be exactly zero for every seed, and then has no ratio.
    return np.divide(spread, error, out=np.full(spread.shape, np.nan), where=spread + error > 0)


def run(seeds: int = SEEDS, only: str = "") -> None:
    table = Table(
        "Case", "Reweighted", "Failed", "Means", "SDs", "Ends", "Means, by ESS", "Largest",
        "Largest end error (SD)", "CPU s",
    )  # fmt: skip
    for name, (answer, study, priors) in cases().items():
        if only not in name:
            continue
        with measured() as cost:
            by_seed = [[answer(study, each, seed=1 + at) for each in priors] for at in range(seeds)]
        forget_all()
        fits = [fit for row in by_seed for fit in row]
        ratios = np.vstack([spread_over_stated(list(row)) for row in zip(*by_seed, strict=True)])
        typical = [np.sqrt(np.nanmean(ratios[:, at] ** 2)) for at in (0, 1, [2, 3], 4)]
        ends = max(
            (fit.errors().iloc[:, 2:].max(axis=1) / fit.summary()["sd"]).max() for fit in fits
        )
        table.row(
            name,
            f"{sum(fit.settings.get('reweighted', False) for fit in fits)} of {len(fits)}",
            sum(not fit.diagnostics.ok for fit in fits),
            *(f"{value:.2f}" for value in [*typical, np.nanmax(ratios[:, :4]), ends]),
            round(cost.cpu_seconds),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=SEEDS)
    parser.add_argument("--only", default="", help="run the cases whose name holds this")
    run(**vars(parser.parse_args()))
