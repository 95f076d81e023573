"""How long the comparison takes on the example, and with --noise, whether it is honest."""

import argparse

import numpy as np
import pandas as pd

from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.engine.memo import forget_all
from adaptive_core.evaluation.validate import validate
from adaptive_core.report.document import build_report
from adaptive_core.study.examples import example_study
from benchmarks.measure import Table, measured
from tests.evaluation.noise import auc_after_leaky_imputation, noise_study


def timed(work):
    with measured() as cost:
        work()
    return cost.seconds, cost.cpu_seconds


def speed():
    study = example_study()
    fit(study)
    baseline = timed(lambda: fit(study, seed=1))[1]
    forget_all()
    steps = {
        "First answer": lambda: validate(study, quick=True, essential=True),
        "Then the Clinician review's verdict": lambda: validate(study, essential=True),
        "Then the full comparison": lambda: validate(study),
        "Then the report": lambda: build_report(study),
        "Another phi_mean": lambda: validate(study, Prior(phi_mean=0.8), essential=True),
    }
    table = Table("Step", "Wall seconds", "CPU seconds", "CPU, in default fits")
    for name, work in steps.items():
        wall, cpu = timed(work)
        table.row(name, wall, cpu, round(cpu / baseline))


def noise(count):
    rows = []
    for seed in range(1, count + 1):
        study = noise_study(seed)
        result = validate(study, folds=3, repeats=1, essential=True)
        aucs = result.summary()["auc"].rename(result.labels)
        rows.append({**aucs, "Imputed before splitting": auc_after_leaky_imputation(study)})
    table = Table("Model", f"Mean AUC over {count} data sets", "Standard error")
    for name, aucs in pd.DataFrame(rows).items():
        table.row(name, aucs.mean(), aucs.std() / np.sqrt(count))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=int, metavar="N", help="score N data sets of pure noise")
    count = parser.parse_args().noise
    if count:
        noise(count)
    else:
        speed()


if __name__ == "__main__":
    main()
