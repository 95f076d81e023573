"""What a comparison costs, whether its reweighted folds match true refits, and if it is honest."""

import argparse
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.evaluation.folds import folds_for
from adaptive_core.evaluation.validate import validate
from benchmarks.measure import COMMAND, Table, measured
from tests.cases import simulated_study
from tests.evaluation.fold_agreement import agreement, real_study
from tests.evaluation.noise import auc_after_leaky_imputation, noise_study

EFFECTS = [0.7, 0.6, -0.5, 0.3, 0.4, 0, 0.2, 0, 0, 0]
# Rows, terms, and the columns that have gaps. The first study's `fit` is the unit of cost.
SIZES = [(250, 10, 0), (250, 10, 3), (160, 25, 6)]


def with_gaps_in(study, columns):
    """So many columns, both original and added, lose a tenth of their values."""
    values, rng = study.current.values.copy(), np.random.default_rng(0)
    for column in np.linspace(0, values.shape[1] - 1, columns).astype(int):
        values[rng.random(len(values)) < 0.1, column] = np.nan
    return replace(study, current=replace(study.current, values=values))


def cpu_seconds(command, rows, terms, gaps):
    effects = np.r_[EFFECTS, np.zeros(terms - len(EFFECTS))]
    study = with_gaps_in(simulated_study(effects[::2], effects[1::2], n=rows, seed=2027), gaps)
    with tempfile.TemporaryDirectory() as folder, measured() as cost:
        study.current.rows.assign(y=study.current.y).to_csv(f"{folder}/new.csv", index=False)
        study.historical.to_frame().to_csv(f"{folder}/old.csv", index=False)
        words = f"{command} --current new.csv --outcome y --historical-model old.csv".split()
        subprocess.run([COMMAND, *words], check=True, capture_output=True, cwd=folder)
    return cost.cpu_seconds


def speed(commands):
    unit = min(cpu_seconds("fit", *SIZES[0]) for _ in range(2))
    table = Table("Command", "Rows", "Terms", "Columns with gaps", "CPU seconds", "In `fit`s")
    table.row("`fit`", *SIZES[0], unit, 1)
    for command in commands:
        for size in SIZES:
            seconds = cpu_seconds(command, *size)
            table.row(f"`{command}`", *size, seconds, seconds / unit)


def against_refits(folder, gaps, names):
    scores = [f"{score}, {way}" for score in ("Log score", "AUC") for way in ("reweighted", "seen")]
    table = Table("Cohort", "Terms", "Folds reweighted", *scores)
    for cohort in sorted(each for each in folder.iterdir() if each.is_dir()):
        if names and cohort.name not in names:
            continue
        study = with_gaps_in(real_study(cohort), gaps)
        found = agreement(study, "sab_agnostic", folds_for(study.current, repeats=1))
        departures = [
            f"{score(found.y, risks) - score(found.y, found.refitted.risks):+.4f}"
            for score in (log_loss, roc_auc_score)
            for risks in (found.reweighted.risks, found.apparent)
        ]
        table.row(cohort.name, len(study.terms), found.reweighted.reweighted, *departures)


def noise(count, predictors, gaps):
    rows, reweighted = [], []
    for seed in range(1, count + 1):
        study = noise_study(seed, predictors=predictors, gaps=gaps)
        result = validate(study, Prior("drift"), quick=True, essential=True)
        aucs = result.summary()["auc"].rename(result.labels)
        rows.append({**aucs, "Imputed before splitting": auc_after_leaky_imputation(study)})
        sampled = [key for key in result.results if result.contenders.methods[key].is_sampled]
        reweighted += [result.results[key].reweighted / result.scheme.folds for key in sampled]
    table = Table("Model", f"Mean AUC over {count} data sets", "Standard error")
    for name, aucs in pd.DataFrame(rows).items():
        table.row(name, aucs.mean(), aucs.std() / np.sqrt(count))
    print(f"\n{np.mean(reweighted):.0%} of the Bayesian models' folds were reweighted.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", nargs="+", default=["validate"], help="the ones to time")
    parser.add_argument("--cohorts", type=Path, help="set folds beside refits on these real ones")
    parser.add_argument("--only", nargs="+", help="names of the cohorts")
    parser.add_argument("--columns", type=int, default=0, help="their columns to put gaps in")
    parser.add_argument("--noise", type=int, metavar="N", help="score N data sets of pure noise")
    parser.add_argument("--predictors", type=int, default=10, help="of the noise")
    parser.add_argument("--gaps", type=float, default=0.2, help="the share missing from the noise")
    given = parser.parse_args()
    if given.noise:
        noise(given.noise, given.predictors, given.gaps)
    elif given.cohorts:
        against_refits(given.cohorts, given.columns, given.only)
    else:
        speed(given.commands)


if __name__ == "__main__":
    main()
