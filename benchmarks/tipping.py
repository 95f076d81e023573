"""Check each printed tipping point of "History conflicts" against direct fits."""

import argparse

import adaptive_core as ac
from benchmarks.measure import Table
from tests.borrowing.test_conclusions import direct_checks

SEEDS = 2


def run(seeds: int = SEEDS) -> None:
    study = ac.example_study("conflict")
    table = Table("Seed", "Effect", "Conclusion", "Changes for", "Direct fits that agree")
    for seed in range(1, seeds + 1):
        judged = ac.robustness(study, seed=seed)
        for term, checks in direct_checks(study, judged).items():
            claim = judged.table.loc[term, ["conclusion", "tipping_points"]]
            wrong = "".join(f"; not at {prior}" for prior, agrees in checks if not agrees)
            count = f"{sum(agrees for _, agrees in checks)} of {len(checks)}"
            table.row(seed, term, *claim, count + wrong)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=SEEDS)
    run(parser.parse_args().seeds)
