"""Score every prior and classical update on real cohorts, as docs/real-cohorts.md describes."""

import argparse
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
from platformdirs import user_cache_path

from benchmarks.cohorts import tables
from benchmarks.cohorts.averages import averages
from benchmarks.cohorts.protocol import DATA, PRIORS, Draw, RealCohort
from benchmarks.cohorts.store import Store

_RESULTS = user_cache_path("adaptive-bayes-benchmarks") / "cohorts.db"


def report(draws: list[Draw], store: Store) -> None:
    rows, failed = {}, Counter[str]()
    for done, draw in enumerate(draws):
        print(f"{draw.size} patients: draw {done + 1} of {len(draws)}", end="\r", file=sys.stderr)
        labels = draw.labels
        made = {method: store.prediction(draw, method) for method in labels}
        failed.update(labels[method] for method in made if not made[method].passed)
        risks = {labels[method]: made[method].test for method in made}
        risks |= averages(made, draw.study.current.y)
        rows[draw.key] = {label: draw.excess(each) for label, each in risks.items()}
    excess = pd.DataFrame.from_dict(rows, "index").rename_axis(["cohort", "size", "draw"])
    classical = [label for method, label in labels.items() if method not in PRIORS]
    best = tables.geometric_means(excess)[classical].idxmin()
    print(f"\n## {draws[0].size} patients\n\nThe best classical model is “{best}”.")
    tables.print_excess(excess)
    bayesian = [label for label in excess if label not in classical]
    tables.print_ratios(excess, bayesian, [best, PRIORS["sab"], PRIORS["drift"]])
    counts = ", ".join(f"{label} {count}" for label, count in failed.items()) or "none"
    print(f"\nFits that failed their checks and were kept, of {len(draws)} each: {counts}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="a folder for each cohort")
    parser.add_argument("--results", type=Path, default=_RESULTS, help="the file to resume from")
    parser.add_argument("--sizes", type=int, nargs="+", default=[150, 75, 250], metavar="N")
    parser.add_argument("--draws", type=int, default=12, help="from each cohort, at each size")
    options = parser.parse_args()
    cohorts = [RealCohort(file.parent) for file in sorted(options.data.glob("*/pool.csv"))]
    if not cohorts:
        parser.error(f"No folder in {options.data} has a pool.csv. Name the cohorts with --data.")
    if options.draws < 2:
        parser.error("A Monte Carlo error needs --draws of 2 or more.")
    store = Store(options.results)
    print(f"Predictions are kept in {options.results}. Delete it after changing a model or data.")
    for size in options.sizes:
        report([Draw(each, size, at) for each in cohorts for at in range(options.draws)], store)


if __name__ == "__main__":
    main()
