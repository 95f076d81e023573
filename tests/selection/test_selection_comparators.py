import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

from adaptive_core.default_priors.selection.methods import Method
from adaptive_core.default_priors.selection.select import fit_penalized, select
from adaptive_core.errors import InputError
from adaptive_core.evaluation.selection import cross_validate_selection
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.load import load_cohort
from benchmarks.selection_gusto import AUTHORS_INCLUSION, AUTHORS_SCORES
from tests.selection.patients import patients

SLOPES = {
    "lasso": lambda size, strength: strength + 0 * size,
    "mcp": lambda size, strength: np.maximum(strength - size / 3, 0),
    "scad": lambda size, strength: np.where(
        size <= strength, strength, np.maximum(3.7 * strength - size, 0) / 2.7
    ),
}


def simulated(n, p, effects, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) * rng.uniform(0.5, 2, p)
    y = rng.logistic(size=n) < (x / x.std(axis=0))[:, : len(effects)] @ effects - 0.5
    return Cohort.from_arrays(x, y, [f"x{j}" for j in range(p)])


@pytest.mark.parametrize("penalty", SLOPES)
def test_penalized_fits_meet_their_optimality_conditions(penalty):
    cohort = simulated(250, 20, [1.5, -1, 0.4, 0.3])
    fit = fit_penalized(cohort, penalty, force=["x19"])
    x, slopes = cohort.matrix, fit.coefficients[0]
    standard, risk = (x - x.mean(axis=0)) / x.std(axis=0), expit(fit.intercepts[0] + x @ slopes)
    gradient = standard.T @ (cohort.y - risk) / len(x)
    size = (risk * (1 - risk)) @ standard**2 / len(x) * np.abs(slopes) * x.std(axis=0)
    pull = SLOPES[penalty](size, fit.strength) * (np.arange(20) != 19)
    kept = slopes != 0
    assert kept[[0, 1, 19]].all()
    assert not kept.all()
    assert abs(np.mean(cohort.y - risk)) < 1e-4
    np.testing.assert_allclose(
        gradient[kept], (pull * np.sign(slopes))[kept], atol=0.01 * fit.strength
    )
    assert np.abs(gradient[~kept]).max() <= 1.001 * fit.strength
    np.testing.assert_array_equal(fit.inclusion, kept)
    np.testing.assert_allclose(fit.predict(cohort.rows)["mean"], risk)


def test_a_penalty_copes_with_more_predictors_than_rows():
    fit = fit_penalized(simulated(60, 90, [3.0]), "mcp")
    assert fit.inclusion["x0"] == 1
    assert fit.inclusion.sum() < 10


def test_a_forced_predictor_that_separates_is_refused():
    table = patients().assign(marker=lambda rows: rows["died"] * (rows.index % 5 == 0))
    with pytest.raises(InputError, match="LASSO leaves forced predictors unpenalized"):
        fit_penalized(load_cohort(table, "died"), force=["marker"])


def test_cross_validation_finds_no_skill_in_noise_that_a_fit_has_seen():
    cohort, method = simulated(120, 12, [0.0]), Method("lcl", "hyper-g-n", "uniform")
    result = cross_validate_selection(cohort, method)
    fit = select(cohort, "lcl", delta=method.delta, model_prior=method.model_prior, draws=300)
    estimates = result.scores["estimate"]
    assert estimates["auc"] < 0.55 < roc_auc_score(cohort.y, fit.predict(cohort.rows)["mean"])
    assert estimates["log_score"] == pytest.approx(log_loss(cohort.y, result.risks))
    assert estimates["brier"] == pytest.approx(brier_score_loss(cohort.y, result.risks))


def test_a_category_of_two_patients_does_not_stop_cross_validation():
    table = patients(80)[["age", "died"]]
    rare = table.index.isin(table.groupby("died").head(1).index)
    result = cross_validate_selection(
        load_cohort(table.assign(rare=rare), "died"), Method(), folds=4
    )
    assert result.scores["estimate"]["auc"] > 0.6


@pytest.fixture(scope="module")
def gusto(shared_data):
    return load_cohort(pd.read_csv(shared_data / "gusto.csv"), "y")


@pytest.mark.parametrize("prior", ["lpep", "lcl"])
def test_gusto_inclusion_is_near_the_authors(gusto, prior):
    ours = select(gusto, prior, chains=2, draws=1500, doublings=0).inclusion
    np.testing.assert_allclose(ours, AUTHORS_INCLUSION[Method(prior).label][ours.index], atol=0.07)


def test_gusto_predictions_score_near_the_authors(gusto):
    ours = cross_validate_selection(gusto, Method()).scores["fold_mean"]
    auc, _, log_score, brier = AUTHORS_SCORES[Method()]
    assert ours["auc"] == pytest.approx(auc, abs=0.015)
    assert ours["log_score"] == pytest.approx(log_score, abs=0.004)
    assert ours["brier"] == pytest.approx(brier, abs=0.001)
