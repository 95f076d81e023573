"""Effective draws a second: `fit` at its defaults against the published parameterization."""

import argparse
from statistics import geometric_mean

import adaptive_core as ac
from adaptive_core.engine.programs import executable
from benchmarks.baseline import PROGRAM, fit_published
from benchmarks.measure import Table, measured
from benchmarks.studies import add_cases_option, chosen_studies

SEEDS = (1, 2, 3)
ADAPT_DELTAS = (0.999, 0.9)


def compare(study: ac.Study, prior: ac.Prior, chains: int) -> tuple[list[object], list[float]]:
    """The table's cells, and the ratios by the clock and by CPU time at each adapt_delta."""
    with measured() as ours:
        checks = [ac.fit(study, prior, seed=seed, chains=chains).diagnostics for seed in SEEDS]
    ess = sum(check.min_ess_bulk for check in checks)
    cells: list[object] = [f"{ess / ours.seconds:,.0f} ({sum(c.divergences for c in checks)})"]
    ratios = []
    for adapt_delta in ADAPT_DELTAS:
        with measured() as theirs:
            baseline = fit_published(study, prior, adapt_delta=adapt_delta, chains=chains)
        gain = ess / baseline.min_ess_bulk
        ratios += [
            gain * baseline.seconds / ours.seconds,
            gain * theirs.cpu_seconds / ours.cpu_seconds,
        ]
        cells += [
            f"{baseline.min_ess_bulk / baseline.seconds:.1f} ({baseline.divergences})",
            *ratios[-2:],
        ]
    return cells, ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_cases_option(parser)
    parser.add_argument(
        "--methods", nargs="+", default=["sab"], choices=["sab", "nab", "horseshoe"]
    )
    parser.add_argument("--chains", type=int, default=4, help="for both samplers")
    arguments = parser.parse_args()
    executable(PROGRAM)
    example = ac.example_study()
    ac.fit(example)
    with measured(memory=True) as cost:
        ac.fit(example, seed=2)
    print(f"The example, historical fit included: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB.")

    against = [cell for delta in ADAPT_DELTAS for cell in (f"At {delta}", "Ratio", "By CPU time")]
    table = Table("Method", "Case", "ESS/s (divergences)", *against)
    for method in arguments.methods:
        ratios = []
        for name, study in chosen_studies(arguments).items():
            cells, own = compare(study, ac.Prior(method), arguments.chains)
            table.row(method, name, *cells)
            ratios.append(own)
        means = [geometric_mean(column) for column in zip(*ratios, strict=True)]
        table.row(method, "**geometric mean**", "", "", *means[:2], "", *means[2:])


if __name__ == "__main__":
    main()
