"""An outcome that nothing predicts, and the mistake that would seem to predict it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.evaluation.comparators import RIDGE
from adaptive_core.evaluation.contenders import contenders
from adaptive_core.evaluation.folds import folds_for
from adaptive_core.evaluation.held_out import cross_validated
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.load import load_cohort
from adaptive_core.study.study import Study
from tests.evaluation.outcomes import KINDS, outcome_columns


def noise_study(seed, n=150, predictors=30, original=3, gaps=0.3, kind="yes/no"):
    rng = np.random.default_rng(seed)
    x = np.where(rng.random((n, predictors)) < gaps, np.nan, rng.standard_normal((n, predictors)))
    terms = [f"x{j}" for j in range(predictors)]
    history = HistoricalModel(terms[:original], rng.normal(0, 0.2, original), np.eye(original) / 25)
    if kind == "yes/no":
        return Study(Cohort.from_arrays(x, rng.random(n) < 0.35, terms), history)
    rows = pd.DataFrame(x, columns=terms).assign(**outcome_columns(kind, np.zeros(n), rng))
    return Study(load_cohort(rows, "y", **KINDS[kind]), history)


def auc_after_leaky_imputation(study):
    """Impute once with everyone's outcomes, and only then cross-validate."""
    leaked = replace(study, current=replace(study.current, values=study.current.completed(1)[-1]))
    method = contenders(study, Prior()).methods[RIDGE]
    folds = folds_for(study.current, repeats=1)
    return cross_validated(leaked, [method], folds, 1)[RIDGE].replicates[0, 0]
