"""CPU time and peak memory of reading and fitting, as the rows grow tenfold."""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.history import historical_model
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.study.examples import OUTCOME, TRUTH, example_study, simulate_patients
from adaptive_core.study.load import load_cohort, load_study
from benchmarks.measure import Table, measured, peak_megabytes

SIZES = [(2_000, 10_000), (20_000, 100_000)]


def cpu_seconds(work):
    with measured() as cost:
        result = work()
    return result, cost.cpu_seconds


def write_patients(path, rows, columns=None):
    simulate_patients(rows, TRUTH, np.random.default_rng(rows)).iloc[:, :columns].to_csv(
        path, index=False
    )
    return path


def measure_study(current, historical):
    fit(example_study(), Prior())
    study, reading = cpu_seconds(lambda: load_study(current, OUTCOME, historical=historical))
    _, baseline = cpu_seconds(lambda: (pd.read_csv(current), pd.read_csv(historical)))
    _, history = cpu_seconds(lambda: historical_model(study, seed=1))
    fitted, fitting = cpu_seconds(lambda: fit(study, Prior(), seed=1))
    assert fitted.diagnostics.ok, fitted.diagnostics.problem
    gappy = study.current.rows.assign(y=study.current.y)
    for name in gappy.columns[:4]:
        gappy[name] = gappy[name].mask(np.random.default_rng(len(name)).random(len(gappy)) < 0.1)
    _, imputing = cpu_seconds(load_cohort(gappy, "y").completed)
    steps = [f"{seconds:.1f} s" for seconds in (history, fitting, imputing)]
    return (
        f"{reading:.2f} s ({reading / max(baseline, 0.01):.0f}×)",
        *steps,
        f"{peak_megabytes():.0f} MB",
    )


def measure_reading(path):
    _, reading = cpu_seconds(lambda: load_cohort(path, OUTCOME))
    peak, (_, baseline) = peak_megabytes(), cpu_seconds(lambda: pd.read_csv(path))
    return f"{reading:.1f} s ({reading / max(baseline, 0.01):.0f}×)", "", "", "", f"{peak:.0f} MB"


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--million", action="store_true", help="also read 1,000,000 rows")
    million = parser.parse_args().million
    table = Table(
        "Current, historical rows",
        "Read (× `pandas.read_csv`)",
        "Fit history",
        "Fit SAB",
        "Impute 4 columns",
        "Peak memory",
    )
    with tempfile.TemporaryDirectory() as folder:
        current, historical = Path(folder, "current.csv"), Path(folder, "historical.csv")
        for rows, old_rows in SIZES:
            paths = write_patients(current, rows), write_patients(historical, old_rows, 7)
            table.row(f"{rows:,}, {old_rows:,}", *in_new_process(measure_study, *paths))
        if million:
            in_new_process(write_patients, current, 1_000_000)
            table.row("1,000,000", *in_new_process(measure_reading, current))


if __name__ == "__main__":
    main()
