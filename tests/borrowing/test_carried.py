"""An original term that is the same for every current patient keeps its published effect."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import adaptive_core as ac
from adaptive_core.borrowing.history import problems_of
from adaptive_core.evaluation import comparators
from tests.cases import simulated_rows

TERMS = ["a", "shock", "b", "added"]
MEAN, ERRORS = np.array([0.8, 1.8, -0.5]), np.array([0.2, 0.25, 0.2])
CORRELATIONS = np.array([[1, 0.6, 0], [0.6, 1, -0.3], [0, -0.3, 1]])
HISTORY = ac.HistoricalModel(TERMS[:3], MEAN, CORRELATIONS * np.outer(ERRORS, ERRORS), -2.0)
X, Y = simulated_rows(150, [1.1, -0.4, 0.7], np.random.default_rng(0))
X = X * [1.5, 0.7, 1] + 1
OTHERS = [0, 2]
WITHOUT = ac.Study(
    ac.Cohort.from_arrays(X, Y, ["a", "b", "added"]),
    ac.HistoricalModel(["a", "b"], MEAN[OTHERS], HISTORY.covariance[np.ix_(OTHERS, OTHERS)]),
)


def study_with(shock, **settings):
    return ac.Study(
        ac.Cohort.from_arrays(np.insert(X, 1, shock, axis=1), Y, TERMS), HISTORY, **settings
    )


def assert_follows_the_history(fit, study):
    """Given A beta, the carried draws are normal with the history's conditional mean and SD."""
    draws = fit.flat_coefficients
    implied = draws[:, OTHERS]
    if fit.prior.method == "sab":
        x = study.current.matrix
        slopes = np.linalg.lstsq(np.column_stack([x[:, OTHERS], np.ones(len(x))]), x[:, 3])[0]
        implied = implied + draws[:, [3]] * slopes[:2]
    precision = np.linalg.inv(HISTORY.covariance)[1]
    expected = MEAN[1] - (implied - MEAN[OTHERS]) @ precision[OTHERS] / precision[1]
    z = (draws[:, 1] - expected) * np.sqrt(precision[1])
    assert abs(z.mean()) < 0.1 and z.std() == pytest.approx(1, abs=0.07)
    assert fit.shrinkage.loc["shock"].tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("method", "value", "run"),
    [("sab", 0, {}), ("nab", 3, {}), ("horseshoe", 1, {}), ("sab", 1, {"prior_only": True})],
)
def test_the_rest_is_fitted_as_if_the_term_were_absent(method, value, run):
    study, run = study_with(value), {"chains": 2, **run}
    fit, without = (ac.fit(each, ac.Prior(method), **run) for each in (study, WITHOUT))
    assert fit.diagnostics.ok
    assert fit.prior.c == without.prior.c
    assert fit.patients_borrowed == pytest.approx(without.patients_borrowed, rel=0.15)
    risks = [f.predict(each.current.rows)["mean"] for f, each in [(fit, study), (without, WITHOUT)]]
    np.testing.assert_allclose(*risks, atol=0.05 if "prior_only" in run else 0.015)
    assert_follows_the_history(fit, study)


def test_an_unstandardized_fit_corrects_its_intercept():
    study = study_with(40.0, standardize=False)
    fit = ac.fit(study, chains=2)
    assert ac.leave_one_out(fit, study.current).risks.mean() == pytest.approx(Y.mean(), abs=0.02)
    assert_follows_the_history(fit, study)


@pytest.mark.slow
def test_sliders_sweeps_and_conflict_keep_the_term_out_of_the_model():
    study, prior = study_with(1), ac.Prior(phi_mean=0.8, phi_sd=0.5)
    answer = ac.posterior(study, prior)
    assert answer.reweighted and answer.prior.c == ac.solve_c(3, 150)
    assert_follows_the_history(answer, study)
    swept = ac.sensitivity(study, prior).coefficient("shock")
    assert swept["mean"][0] == pytest.approx(answer.summary()["mean"]["shock"])
    found = ac.conflict(study)
    assert list(found.disagreement.index) == ["a", "b"]
    assert list(found.power_scaling.index) == ["a", "b", "added"]


def test_a_fold_without_the_term_carries_it():
    study = study_with(np.arange(150) < 2)
    assert problems_of(study, ac.Prior(), 1)[0].K == 4
    fold = study.subset(np.arange(2, 150))
    assert_follows_the_history(ac.fit(fold, chains=2), fold)


@pytest.mark.parametrize("terms", [["shock"], ["shock", "added"]])
def test_every_original_term_may_be_carried(terms):
    x = np.column_stack([np.ones(150), X[:, 2]])[:, : len(terms)]
    history = ac.HistoricalModel(["shock"], [1.8], [[0.25**2]])
    study = ac.Study(ac.Cohort.from_arrays(x, Y, terms), history)
    fit = ac.fit(study, chains=2)
    assert fit.summary().loc["shock", ["mean", "sd"]].tolist() == pytest.approx(
        [1.8, 0.25], abs=0.03
    )
    assert fit.predict(study.current.rows)["mean"].mean() == pytest.approx(Y.mean(), abs=0.02)
    assert fit.patients_borrowed == 0


def test_historical_rows_give_the_term_to_the_horseshoe_and_the_pooled_fit():
    rng = np.random.default_rng(1)
    old = np.column_stack(
        [rng.standard_normal(900), rng.random(900) < 0.3, rng.standard_normal(900)]
    )
    rows = ac.Cohort.from_arrays(old, rng.random(900) < expit(old @ MEAN - 1), TERMS[:3])
    study = replace(study_with(0), historical=rows)
    model = ac.historical_model(study)
    for fit in (ac.fit(study, ac.Prior("horseshoe"), chains=2), ac.fit_pooled(study, chains=2)):
        shock = fit.summary().loc["shock"]
        assert shock["mean"] == pytest.approx(model.mean[1], abs=model.standard_errors[1])
        # The other coefficients are correlated with it, and pass on their own uncertainty.
        assert 0.8 < shock["sd"] / model.standard_errors[1] < 1.6
        assert fit.predict(study.current.rows)["mean"].mean() == pytest.approx(Y.mean(), abs=0.02)


@pytest.mark.parametrize("kind", ["PUBLISHED", "NEW_INTERCEPT", "RECALIBRATED", "EXTENDED"])
def test_the_classical_updates_keep_the_term(kind):
    study = study_with(1)
    model = comparators.classical_update(getattr(comparators, kind), study, 1)
    assert model.coefficients[1] / model.coefficients[0] == pytest.approx(MEAN[1] / MEAN[0])
    if kind != "PUBLISHED":
        assert model.risks_of(study.current.matrix).mean() == pytest.approx(Y.mean(), abs=1e-3)


@pytest.mark.parametrize("method", ["sab", "horseshoe"])
def test_patients_in_shock_keep_their_risk_though_no_current_one_had_it(shared_data, method):
    folder = shared_data / "awkward" / "no-shock"
    study = ac.load_study(folder / "current.csv", "y", historical_model=folder / "model.csv")
    fit, new = ac.fit(study, ac.Prior(method), chains=2), pd.read_csv(folder / "new.csv")
    assert fit.summary().loc["SHO", ["mean", "sd"]].tolist() == pytest.approx(
        [1.79, 0.25], abs=0.03
    )
    assert fit.predict(new)["mean"].mean() > 2.5 * fit.predict(new.assign(SHO=0))["mean"].mean()
