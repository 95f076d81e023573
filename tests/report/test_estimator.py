"""The scikit-learn classifier, and results in a notebook."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import adaptive_core as ac
from adaptive_core import estimator
from adaptive_core.inference.diagnostics import Diagnostics
from tests.evaluation.made_up import PAPER, clinic, clinic_study, fit_around
from tests.report.exported import LEVELS, study_and_fit


@pytest.fixture
def unsampled(monkeypatch):
    """A ridge's mode, with the slab as its scale, stands in for the sampler."""

    def fit(study, prior, *, seed, **run):
        cohort = study.current
        found = cohort.family.regress(cohort.completed(seed)[0], prior.d)
        draws = np.full((1, 2), found.intercept), np.tile(found.slopes, (1, 2, 1))
        return ac.Fit(cohort.encoder, *draws, {}, Diagnostics(0, 1.0, 1000), {"seed": seed})

    monkeypatch.setattr(estimator, "fit", fit)


@pytest.mark.slow
def test_scikit_learns_own_checks(unsampled):
    results = check_estimator(ac.AdaptiveBayesClassifier(), on_fail=None, on_skip=None)
    failed = {r["check_name"]: str(r["exception"]) for r in results if r["status"] == "failed"}
    assert failed == {} and len(results) > 40


@pytest.mark.filterwarnings("ignore:.stage. had no .III.")
def test_a_pipeline_is_searched_scored_and_pickled(unsampled):
    X = clinic(200)
    y = X.pop("died").map({0: "alive", 1: "dead"})
    X.loc[:5, "crp"] = np.nan
    model = ac.AdaptiveBayesClassifier(historical_model=PAPER, options={"imputations": 10})
    pipeline = make_pipeline(FunctionTransformer(), clone(model))
    grid = {"adaptivebayesclassifier__d": [0.001, 2]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss", error_score="raise")
    assert search.fit(X, y).best_params_ == {"adaptivebayesclassifier__d": 2}
    assert cross_val_score(model, X, y, cv=2, scoring="roc_auc").min() > 0.6
    copy = pickle.loads(pickle.dumps(search.best_estimator_))
    assert copy.predict_proba(X) == pytest.approx(search.predict_proba(X))
    assert set(copy.predict(X)) == {"alive", "dead"}


@pytest.mark.slow
def test_the_classifier_is_the_update():
    X, run = clinic(200), {"chains": 2, "draws": 500}
    fit = ac.fit(clinic_study(200), ac.Prior("drift", phi_mean=1), seed=3, **run)
    model = ac.AdaptiveBayesClassifier(PAPER, method="drift", phi_mean=1, random_state=3, **run)
    y = X.pop("died")
    copy = pickle.loads(pickle.dumps(model.fit(X, y)))
    assert copy.predict_proba(X)[:, 1] == pytest.approx(fit.predict(X)["mean"])


def test_the_outcome_among_the_predictors_is_refused():
    rows = clinic(100)
    with pytest.raises(ac.InputError, match="Drop or rename"):
        ac.AdaptiveBayesClassifier(PAPER).fit(rows, rows["died"])


def test_a_notebook_shows_tables_in_which_names_stay_text():
    for shown in study_and_fit("survival"):
        html = shown._repr_html_()
        assert "<table" in html and "&lt;img src=x" in html and LEVELS[-1] not in html


def test_figures_in_one_call():
    study = clinic_study(100)
    charts = ac.figures(study, fit := fit_around(study))
    assert set(charts) == {"case_mix", "effects", "coefficients", "shares", "trace"}
    assert charts["coefficients"].data[0].x == pytest.approx(fit.summary()["mean"][1:])
    with pytest.raises(ac.InputError):
        ac.figures(pd.DataFrame())
