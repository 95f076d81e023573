"""How long the comparison takes on the example, and with --noise, whether it is honest."""

import argparse
import os
import time

import numpy as np
import pandas as pd

from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.prior import Prior
from adaptive_core.data.examples import example_study
from adaptive_core.engine.memo import forget_all
from adaptive_core.evaluation.validate import validate
from adaptive_core.report.document import build_report
from tests.evaluation.noise import auc_after_leaky_imputation, noise_study


def timed(work):
    """Wall seconds, and CPU seconds with Stan's processes."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu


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
    print("| Step | Wall seconds | CPU seconds | CPU, in default fits |\n|---|---|---|---|")
    for name, work in steps.items():
        wall, cpu = timed(work)
        print(f"| {name} | {wall:.1f} | {cpu:.1f} | {cpu / baseline:.0f} |", flush=True)


def noise(count):
    rows = []
    for seed in range(1, count + 1):
        study = noise_study(seed)
        result = validate(study, folds=3, repeats=1, essential=True)
        aucs = result.summary()["auc"].rename(result.labels)
        rows.append({**aucs, "Imputed before splitting": auc_after_leaky_imputation(study)})
    print(f"| Model | Mean AUC over {count} data sets | Standard error |\n|---|---|---|")
    for name, aucs in pd.DataFrame(rows).items():
        print(f"| {name} | {aucs.mean():.3f} | {aucs.std() / np.sqrt(count):.3f} |")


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
