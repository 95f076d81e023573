import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn import metrics as sk

from adaptive_core.errors import InputError
from adaptive_core.evaluation.accuracy import coefficient_rmse
from adaptive_core.evaluation.bootstrap import bootstrap_scores, resamples, with_interval
from adaptive_core.evaluation.folds import stratified_folds
from adaptive_core.evaluation.metrics import scores
from adaptive_core.families.scores.risks import Risks


def predictions(seed, n=200, shift=0.3, stretch=1.4):
    rng = np.random.default_rng(seed)
    truth = rng.normal(-1, 1, n)
    # Rounding makes ties, which the AUC must count as halves.
    return rng.binomial(1, expit(truth)).astype(float), expit(np.round(stretch * truth + shift, 1))


def independent_scores(y, risk):
    glm = {"family": sm.families.Binomial()}
    return [
        sk.roc_auc_score(y, risk),
        sk.brier_score_loss(y, risk),
        sk.root_mean_squared_error(y, risk),
        sk.log_loss(y, risk),
        sm.GLM(y, np.ones(len(y)), offset=logit(risk), **glm).fit().params[0],
        sm.GLM(y, sm.add_constant(logit(risk)), **glm).fit().params[1],
    ]


@pytest.mark.parametrize(("shift", "stretch"), [(0, 1), (0.3, 1.4), (-7, 1), (6, 0.3), (0, -2)])
def test_scores_agree_with_scikit_learn_and_statsmodels(shift, stretch):
    y, risk = predictions(1, shift=shift, stretch=stretch)
    assert list(scores(y, risk).values()) == pytest.approx(independent_scores(y, risk), abs=1e-7)


def test_a_weight_counts_as_that_many_copies_of_a_patient():
    y, risk = predictions(2)
    weights = np.vstack(list(resamples(len(y), seed=1, count=5)))
    for counts, values in zip(weights.astype(int), Risks(y).scores(risk, weights), strict=True):
        assert counts.sum() == len(y)
        expected = independent_scores(y.repeat(counts), risk.repeat(counts))
        assert values == pytest.approx(expected, abs=1e-7)


def test_undefined_scores_are_nan():
    y = np.array([0.0, 0, 0, 1, 1])
    separated = scores(y, np.array([0.1, 0.2, 0.3, 0.6, 0.7]))
    assert separated["auc"] == 1 and np.isnan(separated["calibration_slope"])
    constant = scores(y, np.full(5, 0.4))
    assert constant["auc"] == 0.5 and np.isnan(constant["calibration_slope"])
    no_events = scores(np.zeros(5), np.linspace(0.1, 0.5, 5))
    assert np.isnan([no_events["auc"], no_events["calibration_intercept"]]).all()
    assert np.isfinite(scores(y, np.array([1.0, 0, 0, 0, 1]))["log_score"])


def test_bootstrap_intervals_cover_the_population_values():
    population = np.array(list(scores(*predictions(0, 400_000)).values()))
    covered = []
    for seed in range(1, 61):
        y, risk = predictions(seed, 150)
        _, lower, upper = with_interval(bootstrap_scores(Risks(y), risk, seed)).T
        covered.append((lower <= population) & (population <= upper))
    # 60 trials at 95% fall under 85% about once in a thousand.
    assert np.all(np.mean(covered, axis=0) >= 0.85), dict(
        zip(Risks.metrics, np.mean(covered, axis=0), strict=True)
    )


def test_folds_hold_each_row_out_once_a_repeat_and_keep_the_event_rate():
    y, _ = predictions(3)
    folds = stratified_folds(y, seed=2**40)
    assert len(folds) == 30
    for repeat in range(3):
        held = [fold.test for fold in folds if fold.repeat == repeat]
        assert sorted(np.concatenate(held)) == list(range(len(y)))
        assert np.ptp([y[rows].sum() for rows in held]) <= 1
    assert all(not set(fold.train) & set(fold.test) for fold in folds)
    assert set(folds[0].test) != set(folds[10].test)


def test_few_events_mean_fewer_folds_and_then_a_refusal():
    assert len(stratified_folds(np.arange(50) < 4, repeats=1)) == 4
    with pytest.raises(InputError, match="too few events"):
        stratified_folds(np.arange(50) < 2)
    with pytest.raises(InputError, match="folds must"):
        stratified_folds(np.arange(50) < 20, folds=1)


def test_coefficient_rmse_counts_bias_and_variance():
    draws = np.array([[[1.0, 2.0, 3.0], [-1.0, 2.0, 5.0]]])
    rmse = coefficient_rmse(draws, np.array([0.0, 0.0, 4.0]), np.arange(3) < 2)
    assert rmse == pytest.approx({"original": 5**0.5, "added": 1.0, "all": 6**0.5})
    assert np.isnan(coefficient_rmse(draws, np.zeros(3), np.arange(3) < 3)["added"])
