"""The CPU time of a default fit under each of our priors, as a share of SAB's."""

import argparse
from statistics import geometric_mean

import adaptive_core as ac
from adaptive_core.borrowing.priors.kinds import KINDS
from benchmarks.measure import Table, measured
from benchmarks.studies import add_cases_option, chosen_studies

SEEDS = (1, 2, 3)


def cpu_seconds(study: ac.Study, prior: ac.Prior) -> float:
    with measured() as cost:
        passed = [ac.fit(study, prior, seed=seed).diagnostics.ok for seed in SEEDS]
    return cost.cpu_seconds / len(SEEDS) if all(passed) else float("nan")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_cases_option(parser)
    studies = chosen_studies(parser.parse_args())
    ours = [kind for kind in KINDS.values() if not kind.is_published]
    ac.fit(next(iter(studies.values())), draws=100)
    table, ratios = Table("Case", "SAB (CPU s)", *(f"{kind.name} / SAB" for kind in ours)), []
    for name, study in studies.items():
        usual = cpu_seconds(study, ac.Prior())
        ratios.append([cpu_seconds(study, ac.Prior(kind.key)) / usual for kind in ours])
        table.row(name, usual, *ratios[-1])
    table.row("**Geometric mean**", "", *map(geometric_mean, zip(*ratios, strict=True)))


if __name__ == "__main__":
    main()
