"""The conflict view names a predictor only when its change is beyond chance."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import adaptive_core as ac
from adaptive_core.borrowing.history import problems_of
from adaptive_core.borrowing.sensitivity.disagreement import change_limit, disagreement_of
from adaptive_core.families import Binary, with_intercept
from tests.cases import simulated_study, with_gaps


def judged(study):
    return disagreement_of(study, problems_of(study, ac.Prior(), 1))


def test_eight_unchanged_effects_seldom_raise_an_alarm():
    tables = [judged(simulated_study([0.3, -0.3] * 4, [], n=400, seed=s)) for s in range(100)]
    assert sum(table["disagrees"].any() for table in tables) <= 12
    every = pd.concat(tables)
    assert every["difference"].std() == pytest.approx(1, abs=0.1)
    assert (every["disagrees"] == (every["difference"].abs() > change_limit(8))).all()


def test_a_spline_can_disagree_though_none_of_its_terms_does():
    rng = np.random.default_rng(0)
    age = rng.normal(60, 10, 1500).round(1)
    rows = pd.DataFrame({"age": age, "y": 1 * (rng.random(1500) < expit((age - 65) / 15))})
    cohort = ac.load_cohort(rows, "y", terms=["rcs(age,4)"])
    now = Binary(cohort.y).mode(with_intercept(cohort.matrix))
    covariance = now.covariance[1:, 1:]
    moved = now.coefficients[1:] + np.sqrt(np.diag(covariance))
    table = judged(ac.Study(cohort, ac.HistoricalModel(cohort.terms, moved, covariance)))
    assert (table["difference"].abs() < 1.5).all()
    assert table["disagrees"].all() and set(table["predictor"]) == {"age"}


def test_gaps_make_a_difference_less_sure():
    study = simulated_study([0.8, -0.6], [], n=400, old=[-0.5, -0.6])
    whole, gappy = judged(study), judged(replace(study, current=with_gaps(study.current, 0.5)))
    assert list(gappy["disagrees"]) == [True, False]
    assert gappy["difference"]["x0"] < 0.9 * whole["difference"]["x0"]
