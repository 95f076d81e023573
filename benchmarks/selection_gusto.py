"""Choosing predictors on GUSTO-I, beside Porwal and Rodríguez's results.

    python -m benchmarks.selection_gusto gusto.csv [--all]

The file is the GUSTO data of their R package LPEP: 2,188 patients, with death by 30 days as `y`.
"""

import argparse
import time

import pandas as pd

from adaptive_core.default_priors.selection.methods import Method
from adaptive_core.default_priors.selection.select import fit_method
from adaptive_core.evaluation.selection import cross_validate_selection
from adaptive_core.study.load import load_cohort
from benchmarks.measure import Table

_SAVED_METHODS = [Method(), Method("lpep", "robust"), Method("lpep", "hyper-g-n"), Method("lcl")]
AUTHORS_INCLUSION = pd.DataFrame(
    {
        "SEX": (0.212, 0.341, 0.258, 0.121),
        "AGE": (1, 1, 1, 1),
        "KILLIP": (1, 1, 1, 1),
        "DIA": (0.031, 0.090, 0.052, 0.013),
        "HYP": (1, 1, 1, 1),
        "HRT": (0.887, 0.913, 0.872, 0.778),
        "ANT": (0.150, 0.258, 0.177, 0.101),
        "PMI": (0.418, 0.641, 0.523, 0.246),
        "HEI": (0.066, 0.123, 0.102, 0.031),
        "WEI": (0.316, 0.451, 0.390, 0.154),
        "HTN": (0.073, 0.177, 0.127, 0.026),
        "SMK": (0.035, 0.088, 0.057, 0.013),
        "LIP": (0.042, 0.102, 0.077, 0.017),
        "PAN": (0.087, 0.160, 0.109, 0.039),
        "FAM": (0.055, 0.112, 0.075, 0.018),
        "STE": (0.925, 0.954, 0.947, 0.902),
        "TTR": (0.105, 0.233, 0.164, 0.039),
    },
    [method.label for method in _SAVED_METHODS],
).T
# AUC, calibration slope, log score and Brier score, each a mean over ten folds.
AUTHORS_SCORES = {
    Method(): (0.8324, 0.9971, 0.1824, 0.0496),
    Method("lcl"): (0.8300, 0.9931, 0.1831, 0.0497),
    Method("lasso"): (0.8305, 1.0369, 0.1816, 0.0492),
    Method("lpep", "robust"): (0.8322, 1.0129, 0.1822, 0.0495),
    Method("lpep", "hyper-g-n"): (0.8319, 1.0074, 0.1823, 0.0495),
    Method("crpep"): (0.7789, 1.0578, 0.1965, 0.0521),
    Method("drpep"): (0.7790, 1.0569, 0.1963, 0.0521),
    Method("scad"): (0.8243, 0.9135, 0.1838, 0.0496),
    Method("mcp"): (0.8250, 0.9196, 0.1838, 0.0496),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--all", action="store_true", help="every method, not only three")
    options = parser.parse_args()
    cohort = load_cohort(options.file, "y")
    table = Table(
        "Method", "Largest gap in inclusion", "AUC", "Slope", "Log score", "Brier", "Fit (CPU s)"
    )
    for method, theirs in list(AUTHORS_SCORES.items())[: None if options.all else 3]:
        ours = cross_validate_selection(cohort, method).scores["fold_mean"]
        started = time.process_time()
        inclusion = fit_method(cohort, method).inclusion
        seconds = time.process_time() - started
        gap = "–"
        if method.label in AUTHORS_INCLUSION:
            gaps = inclusion - AUTHORS_INCLUSION[method.label]
            gap = f"{gaps[gaps.abs().idxmax()]:+.3f} ({gaps.abs().idxmax()})"
        scores = (
            f"{a:.{digits}f} ({b:.{digits}f})"
            for a, b, digits in zip(ours, theirs, (3, 2, 4, 4), strict=True)
        )
        table.row(method.label, gap, *scores, seconds)


if __name__ == "__main__":
    main()
