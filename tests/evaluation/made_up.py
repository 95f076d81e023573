"""A small clinic, with fits and comparisons that are made up instead of sampled."""

import numpy as np
import pandas as pd
from scipy.special import expit

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.result import Borrowed, BorrowingFit
from adaptive_core.evaluation.bootstrap import bootstrap_scores
from adaptive_core.evaluation.comparators import RECALIBRATED
from adaptive_core.evaluation.contenders import HORSESHOE, contenders
from adaptive_core.evaluation.held_out import HeldOut
from adaptive_core.evaluation.validation import Scheme, Validation
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.study.load import load_study

INTERCEPT, TRUTH = -6.0, {"Age (years)": 0.05, "stage=II": 0.8, "stage=III": 1.0, "crp": 0.12}
PAPER = pd.DataFrame(
    [["Age (years)", 1.6, 1.3, 1.97, 10], ["(Intercept)", 0.01, None, None, None]],
    columns=["term", "odds_ratio", "lower", "upper", "per"],
)


def _risks(rows):
    terms = pd.get_dummies(rows, prefix_sep="=")[list(TRUTH)].to_numpy(float)
    return expit(INTERCEPT + terms @ list(TRUTH.values()))


def clinic(n=500, seed=0):
    rng = np.random.default_rng(seed)
    stage = np.r_[["III"] * 6, rng.choice(["I", "II"], n - 6, p=[0.6, 0.4])]
    age, crp = rng.normal(65, 11, n).round(), rng.lognormal(2, 0.6, n).round(2)
    rows = pd.DataFrame({"Age (years)": age, "stage": stage, "crp": crp})
    return rows.assign(died=(rng.random(n) < _risks(rows)).astype(int))


def clinic_study(n=500, paper=PAPER):
    return load_study(clinic(n), "died", historical_model=paper)


def true_risks(study):
    return _risks(study.current.rows)


def fit_around(study, truth=TRUTH, patients_borrowed=300.0):
    rng = np.random.default_rng(0)
    means = np.array([truth.get(term, 0.02) for term in study.terms])
    x = study.current.matrix
    errors = rng.normal(0, 0.1, (2, 500, len(means))) / np.where(x.std(axis=0), x.std(axis=0), 1)
    return BorrowingFit(
        encoder=study.current.encoder,
        intercept=INTERCEPT - errors @ x.mean(axis=0),
        coefficients=means + errors,
        hyperparameters={},
        diagnostics=Diagnostics(0, 1.0, 1000),
        settings={"seed": 1},
        prior=Prior(),
        kappa=np.zeros(errors.shape),
        shares=np.zeros((len(means), 3)),
        histories=(Borrowed("old", (), np.ones(2), np.zeros((2, 0)), patients_borrowed),),
    )


def validation_of(study, *, chosen, old, horseshoe=None, recalibrated=None):
    line = contenders(study, Prior())
    risks = {line.chosen: chosen, line.old: old, HORSESHOE: horseshoe, RECALIBRATED: recalibrated}
    results = {
        key: HeldOut(risk, bootstrap_scores(study.current.family.scorer, risk, 1), 1, 0)
        for key, given in risks.items()
        for risk in [old if given is None else given]
    }
    return Validation.of(study.current, line, Scheme("cross-validation", 10, 1), [results])
