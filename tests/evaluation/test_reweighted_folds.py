from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

import adaptive_core as ac
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.evaluation import fold_risks, fold_weights
from adaptive_core.evaluation.contenders import contenders
from adaptive_core.evaluation.folds import Fold, folds_for
from adaptive_core.evaluation.held_out import cross_validated
from tests.cases import simulated_study, with_gaps
from tests.evaluation.fold_agreement import agreement, real_study
from tests.evaluation.noise import noise_study

DRIFT = "drift_agnostic"


@pytest.fixture(scope="module")
def study():
    return simulated_study([0.8, -0.5], [0.6], n=120, seed=5)


def folds_of(study, count):
    return folds_for(study.current, folds=count, repeats=1)


def held_out(study, prior, folds, **how):
    line = contenders(study, prior)
    return cross_validated(study, [line.methods[line.chosen]], folds, 1, **how)[line.chosen]


def assert_agrees(found):
    assert found.reweighted.reweighted > found.reweighted.fits / 2
    assert found.refitted.reweighted == found.refitted.failed == found.reweighted.failed == 0
    # The Monte Carlo error of the two alone makes a distance of about 0.3.
    assert found.distance < 0.55 and abs(found.leak) < 0.25


def of_kind(study, kind):
    rows, rng = study.current, np.random.default_rng(0)
    linear = rows.matrix @ [0.8, -0.5, 0.6]
    time = rng.exponential(np.exp(-linear))
    changes = {
        "sampled by outcome": {"prevalence": 0.05},
        "measurement": {"y": 20 + linear + rng.normal(0, 2, len(time)), "event": None},
        "time to event": {"y": 1.0 * (time < 1), "time": time.clip(max=1), "horizon": 1.0},
        "gaps": {"values": with_gaps(rows, 0.15).values},
    }
    return replace(study, current=replace(rows, **changes[kind]))


@pytest.mark.parametrize(
    "kind",
    [
        "sampled by outcome",
        "measurement",
        "time to event",
        pytest.param("gaps", marks=pytest.mark.slow),
    ],
)
def test_reweighting_gives_the_risks_of_true_refits(study, kind):
    study = of_kind(study, kind)
    assert_agrees(agreement(study, DRIFT, folds_of(study, 5)))


def test_the_pooled_fit_is_reweighted_too(study):
    old = simulated_study([0.8, -0.5], [], n=100, seed=6).current
    assert_agrees(agreement(replace(study, historical=old), "pooled", folds_of(study, 5)))


@pytest.mark.parametrize("settings", [{"phi_mean": 0.2, "phi_sd": 0.3}, {"c": 0.15, "d": 1}])
def test_a_slider_reuses_the_draws_and_agrees_with_its_own_refits(study, settings, monkeypatch):
    prior, folds = Prior("drift", **settings), folds_of(study, 5)
    held_out(study, Prior("drift"), folds)
    with monkeypatch.context() as patch:
        patch.setattr(fold_risks, "direct_samples", None)
        held_out(study, prior, folds)
    assert_agrees(agreement(study, "drift_user", folds, prior))


def test_a_prior_that_the_draws_cannot_stand_in_for_gets_its_own_fit(study):
    for settings in ({"phi_sd": 0}, {"phi_mean": 0, "phi_sd": 0.002}):
        line = contenders(study, Prior("drift", **settings))
        method = line.methods[line.chosen]
        assert fold_risks.source_of(study, method, 1).prior == method.prior


def test_a_fold_whose_weights_fail_is_refitted(study, monkeypatch):
    monkeypatch.setattr(fold_weights, "FOLD_ESS", np.inf)
    results = [held_out(study, Prior("drift"), folds_of(study, 2), refit=r) for r in (False, True)]
    assert results[0].reweighted == 0 and np.array_equal(results[0].risks, results[1].risks)


def test_a_fold_that_leaves_a_term_constant_is_refitted(study):
    values, rows = study.current.values.copy(), np.arange(120)
    values[:, 0] = rows < 2
    rare = replace(study, current=ac.Cohort.from_arrays(values, study.current.y, study.terms))
    tests = np.split(rows, 10)
    folds = [Fold(0, np.setdiff1d(rows, test), test) for test in tests]
    method = contenders(rare, Prior()).methods[DRIFT]
    source = fold_risks.source_of(rare, method, 1)
    splits = [fold_risks.Split(rare, fold) for fold in folds]
    assert [split.leaves_a_term_constant for split in splits] == [True] + 9 * [False]
    assert fold_risks.fold_risks(splits[0], method, source, 1).refitted


@pytest.mark.slow
def test_a_centre_that_is_left_out_is_predicted_as_a_new_one(study):
    rng, centre = np.random.default_rng(1), np.arange(400) % 8
    rows = pd.DataFrame(rng.standard_normal((400, 3)), columns=study.terms)
    linear = rows @ [0.8, -0.5, 0.6] + np.linspace(-1.2, 1.2, 8)[centre]
    rows = rows.assign(y=1 * (linear > rng.logistic(size=400)), site=[f"s{at}" for at in centre])
    study = ac.load_study(rows, "y", historical_model=study.historical.to_frame(), centre="site")
    assert_agrees(agreement(study, DRIFT, folds_for(study.current, leave_out="centres")))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "key"), [("gusto", DRIFT), ("breast", "sab_optimist")])
def test_scores_agree_with_true_refits_on_real_cohorts(shared_data, name, key):
    study = real_study(shared_data / "cohorts" / name)
    found = agreement(study, key, folds_of(study, 10))
    assert_agrees(found)
    ours, theirs = (log_loss(found.y, each.risks) for each in (found.reweighted, found.refitted))
    assert ours == pytest.approx(theirs, abs=0.004)


@pytest.mark.slow
def test_weights_carry_no_outcome_through_the_imputations():
    """Noise, a weak prior and many gaps give a leak its best chance."""
    study = noise_study(seed=0, predictors=6, gaps=0.25)
    found = agreement(
        study, "drift_user", folds_of(study, 10), Prior("drift", phi_mean=0.05, phi_sd=0)
    )
    assert found.reweighted.reweighted >= 5
    # Dividing by the held-out likelihood within each imputation gives 0.19 and 0.77.
    assert abs(found.leak) < 0.12 and found.distance < 0.4
