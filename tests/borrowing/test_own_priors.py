"""The drift and power priors, alone and with several histories."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import adaptive_core as ac
from adaptive_core.borrowing.priors.choice import prior_for, usable_methods, why_missing
from benchmarks.calibration import ranks
from tests.borrowing.test_sensitivity import assert_agrees_with_a_refit
from tests.cases import simulated_study

STUDY = simulated_study([1.0, -0.8, 0.6], [0.4], n=300, n_old=2000, seed=4)
RIGHT = STUDY.historical
WRONG = ac.HistoricalModel(RIGHT.terms[:2], -RIGHT.mean[:2], RIGHT.covariance[:2, :2], name="wrong")
EQUATION = ac.HistoricalModel(RIGHT.terms, RIGHT.mean)
SCORE = ac.HistoricalModel(RIGHT.terms, 10 * RIGHT.mean, has_size=False)


@pytest.mark.parametrize(
    ("history", "methods", "reason"),
    [
        (EQUATION, ["horseshoe", "drift"], "give the number of patients"),
        ((RIGHT, SCORE), ["horseshoe", "drift"], "is a points score"),
        (None, ["horseshoe"], "need a history"),
    ],
)
def test_a_study_gets_a_method_that_it_can_use_and_a_reason_for_the_rest(history, methods, reason):
    study = replace(STUDY, historical=history)
    assert usable_methods(study) == methods and reason in why_missing(study)
    assert prior_for(study, ac.Prior(**ac.Prior().to_dict())).method == methods[-1]
    with pytest.raises(ac.InputError, match="SAB needs"):
        ac.fit(study, ac.Prior("sab"))


@pytest.mark.parametrize(("method", "wrong_at"), [("drift", 0), ("drift", 1), ("power", 1)])
def test_a_wrong_history_loses_its_trust_and_a_right_one_keeps_it(method, wrong_at):
    both = (RIGHT, WRONG) if wrong_at else (WRONG, RIGHT)
    fit, alone = (
        ac.fit(study, ac.Prior(method), chains=2)
        for study in (replace(STUDY, historical=both), STUDY)
    )
    wrong, right, only = fit.histories[wrong_at], fit.histories[1 - wrong_at], alone.histories[0]
    assert fit.diagnostics.ok and wrong.name == "wrong"
    # The prior mean of phi is a half. It falls until the wrong history hardly pulls, not to zero.
    assert wrong.phi.mean() < 0.15 and wrong.patients < 0.1 * right.patients
    assert right.phi.mean() > 0.8 * only.phi.mean() > 0.3
    # Equal trust would move the effects half of the way to the wrong history.
    pull = (fit.flat_coefficients.mean(axis=0) - alone.flat_coefficients.mean(axis=0))[:2]
    assert np.abs(pull / (WRONG.mean - RIGHT.mean[:2])).max() < 0.1


@pytest.mark.slow
@pytest.mark.parametrize(("method", "history"), [("drift", EQUATION), ("power", RIGHT)])
def test_reweighting_agrees_with_refits(method, history):
    study = replace(STUDY, historical=history)
    corner = (0.1, 0.15, 0.001, 15)
    for settings in [corner, (1, 0.25, 5, 15), (0.3, 1, 0.1, 0.9)]:
        quick, direct = assert_agrees_with_a_refit(study, ac.Prior(method, *settings))
        ours, theirs = quick.histories[0].phi, direct.histories[0].phi
        assert quick.reweighted or settings == corner
        assert abs(ours.mean() - theirs.mean()) < 0.2 * theirs.std()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["drift", "power", "sab"])
def test_reweighting_agrees_with_refits_for_two_histories(method):
    study = replace(STUDY, historical=(RIGHT, WRONG))
    quick, direct = assert_agrees_with_a_refit(study, ac.Prior(method, 0.2, 0.5))
    assert quick.reweighted
    for ours, theirs in zip(quick.histories, direct.histories, strict=True):
        assert abs(ours.phi.mean() - theirs.phi.mean()) < 0.2 * theirs.phi.std()


@pytest.mark.parametrize("has_size", [True, False], ids=["equation", "score"])
def test_a_term_that_nobody_varies_in_keeps_its_place_in_an_equation_or_a_score(has_size):
    rows, terms = STUDY.current, [*RIGHT.terms, "shock"]
    published = np.r_[RIGHT.mean, 1.5] * (1 if has_size else 10)
    current = ac.Cohort.from_arrays(
        np.c_[rows.matrix, np.ones(300)], rows.y, [*rows.terms, "shock"]
    )
    study = ac.Study(current, ac.HistoricalModel(terms, published, has_size=has_size))
    fit = ac.fit(study, chains=2)
    without = ac.fit(replace(STUDY, historical=EQUATION if has_size else SCORE), chains=2)
    shock = fit.summary().loc["shock"]
    # A score's points are worth what the other terms show them to be.
    factor = fit.histories[0].implied.mean(axis=0) @ RIGHT.mean / (RIGHT.mean @ RIGHT.mean)
    assert shock["mean"] == pytest.approx(1.5 * (1 if has_size else factor), rel=0.07)
    assert 0.2 < shock["sd"] / shock["mean"] < 0.5
    risks = fit.predict(current.rows)["mean"], without.predict(rows.rows)["mean"]
    np.testing.assert_allclose(*risks, atol=0.015)
    assert [label[:2] for label in ac.moved_effects(study, fit)[0].now.index] == list(RIGHT.terms)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["drift", "power"])
def test_a_truth_drawn_from_the_prior_has_uniform_ranks(method):
    quantiles = np.array([ranks(ac.Prior(method, c=0.2, d=2), seed)[0] for seed in range(50)])
    assert stats.kstest(quantiles, "uniform").pvalue.min() > 0.001 / quantiles.shape[1]
    assert np.mean((quantiles > 0.05) & (quantiles < 0.95)) == pytest.approx(0.9, abs=0.07)
