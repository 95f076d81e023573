"""Scores under censoring, sampling by outcome and for a measurement, from made-up predictions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn import metrics as sk

from adaptive_core.errors import InputError
from adaptive_core.evaluation import curves
from adaptive_core.evaluation.bootstrap import bootstrap_scores, resamples
from adaptive_core.evaluation.reclassification import default_threshold, reclassify
from adaptive_core.evaluation.subgroups import by_subgroup
from adaptive_core.families import Binary, Continuous, Survival
from adaptive_core.report import plain_words, tables
from tests.evaluation.made_up import validation_of
from tests.evaluation.outcomes import HORIZON, study_of

THRESHOLDS = np.arange(5, 50, 5) / 100


def followed(n, seed):
    """Event times, the ends of follow-up, and risks that are a little too extreme."""
    rng = np.random.default_rng(seed)
    linear = rng.normal(-0.8, 0.8, n)
    event = rng.exponential(HORIZON * np.exp(-linear))
    return event, rng.uniform(0, 6, n), Survival.mean(1.2 * linear + 0.3)


def censored(event, leaving):
    return Survival.of(1.0 * (event <= leaving), np.minimum(event, leaving), HORIZON)


def kaplan_meier(time, ended):
    return pytest.importorskip("lifelines").KaplanMeierFitter().fit(time, ended)


def risk_by_horizon(family):
    return 1 - kaplan_meier(family.time, family.y).predict(HORIZON)


def weighted_by_others(y, risk, weights):
    glm = {"family": sm.families.Binomial(), "var_weights": weights}
    return [
        sk.roc_auc_score(y, risk, sample_weight=weights),
        sk.brier_score_loss(y, risk, sample_weight=weights),
        sk.root_mean_squared_error(y, risk, sample_weight=weights),
        sk.log_loss(y, risk, sample_weight=weights),
        sm.GLM(y, np.ones(len(y)), offset=logit(risk), **glm).fit().params[0],
        sm.GLM(y, sm.add_constant(logit(risk)), **glm).fit().params[1],
    ]


def test_each_resample_is_weighted_by_its_own_censoring_curve_from_lifelines():
    event, leaving, risks = followed(300, 1)
    family, counts = censored(event, leaving), np.vstack(list(resamples(300, 1, count=2)))
    for taken, ours in zip(counts.astype(int), family.scorer.scores(risks, counts), strict=True):
        time, ended, risk = (each.repeat(taken) for each in (family.time, family.y, risks))
        staying = kaplan_meier(time, 1 - ended).predict(np.minimum(time, HORIZON)).to_numpy()
        known = (ended == 1) | (time > HORIZON)
        expected = weighted_by_others(1 * (time <= HORIZON)[known], risk[known], 1 / staying[known])
        assert ours == pytest.approx(expected, abs=1e-6)


def test_censored_scores_and_curves_are_those_of_complete_follow_up():
    event, leaving, risk = followed(40_000, 2)
    scorer, complete = censored(event, leaving).scorer, Binary(1.0 * (event <= HORIZON)).scorer
    expected = complete.scores(risk, complete.once)
    assert scorer.scores(risk, scorer.once) == pytest.approx(expected, abs=0.03)
    for curve in (curves.roc_curve, curves.calibration_groups):
        ours, theirs = (curve(each, risk).to_numpy() for each in (scorer, complete))
        assert ours == pytest.approx(theirs, abs=0.03)
    ignoring = Binary(scorer.y).scorer
    assert np.abs(ignoring.scores(risk, scorer.once) - expected).max() > 0.3


def test_observed_risk_and_net_benefit_are_kaplan_meiers_even_with_ties_at_the_horizon():
    event, leaving, risk = followed(400, 3)
    family = censored(np.ceil(2 * event) / 2, np.ceil(2 * leaving) / 2)
    assert family.scorer.observed == pytest.approx(risk_by_horizon(family))
    rows = pd.DataFrame({"y": family.y, "time": family.time, "model": risk})
    timing = {"time": HORIZON, "time_to_outcome_col": "time"}
    theirs = pytest.importorskip("dcurves").dca(rows, "y", ["model"], THRESHOLDS, **timing)
    expected = theirs.loc[theirs["model"] == "model", "net_benefit"].to_numpy(float)
    assert curves.net_benefit(family.scorer, risk, THRESHOLDS) == pytest.approx(expected)


def test_follow_up_that_all_ends_at_the_horizon_is_a_yes_no_outcome():
    event, _, risk = followed(200, 4)
    scorer, plain = censored(event, np.full(200, HORIZON)).scorer, Binary(1.0 * (event <= HORIZON))
    assert scorer.size == plain.scorer.size
    assert bootstrap_scores(scorer, risk, 1) == pytest.approx(
        bootstrap_scores(plain.scorer, risk, 1)
    )


def test_a_group_that_is_not_followed_to_the_horizon_has_no_observed_risk():
    scorer = Survival.of(np.array([1.0, 0, 1, 0]), np.array([1, 2, 2.5, 4]), HORIZON).scorer
    assert scorer.observed == pytest.approx(1 - 3 / 4 * 1 / 2)
    assert np.isnan(scorer[np.arange(2)].observed)


def test_subgroups_and_reclassification_count_events_by_kaplan_meier():
    study = study_of("time to event")
    x, family = study.current.matrix, study.current.family
    risk = Survival.mean(x @ [0.7, -0.5, 1] - 0.7)
    compared = validation_of(study, chosen=risk, old=Survival.mean(-0.2 * x[:, 0] - 0.7))
    group = by_subgroup(compared, "x2").iloc[0]
    lowest = np.argsort(x[:, 2])[: int(group["patients"])]
    assert group["observed"] == pytest.approx(risk_by_horizon(family[lowest]))
    flagged, per_100 = np.flatnonzero(risk >= 0.3), reclassify(compared, 0.3).per_100["updated"]
    caught = 100 * len(flagged) / len(x) * risk_by_horizon(family[flagged])
    assert per_100["caught"] == pytest.approx(caught)
    assert per_100["caught"] + per_100["missed"] == pytest.approx(100 * risk_by_horizon(family))
    assert compared.verdict.against_old == "better"
    assert compared.verdict.events == family.y[family.time <= HORIZON].sum() < family.y.sum()
    assert f"{tables.percent(risk_by_horizon(family))} had" in plain_words.how_sure(compared)


def test_a_sample_drawn_by_outcome_gives_the_figures_of_its_population():
    sample = study_of("sampled")
    y, x = sample.current.y, sample.current.matrix
    rows = np.arange(len(y)).repeat(np.where(y, 1, 6))
    population = replace(sample.current.subset(rows), prevalence=None)
    sample = replace(sample, current=replace(sample.current, prevalence=population.y.mean()))
    risk, old = expit(x @ [0.7, -0.5, 1] - 2.2), expit(x[:, 0] - 2.2)

    def figures(compared):
        scorer, risks = compared.scorer, compared.risks(compared.contenders.chosen)
        moved = reclassify(compared)
        halves = [scorer[compared.patients.matrix[:, 0] * side > 0].observed for side in (1, -1)]
        return np.concatenate(
            [
                compared.summary().to_numpy().ravel(),
                curves.net_benefit(scorer, risks, curves.decision_thresholds(scorer)),
                curves.roc_curve(scorer, risks)["sensitivity"],
                moved.per_100[["old", "updated"]].to_numpy().ravel(),
                moved.moves.to_numpy().ravel() / len(risks),
                [moved.threshold, scorer.average(risks), *halves],
            ]
        )

    ours = validation_of(sample, chosen=risk, old=old)
    theirs = validation_of(replace(sample, current=population), chosen=risk[rows], old=old[rows])
    assert figures(ours) == pytest.approx(figures(theirs), abs=1e-6)
    assert ours.verdict.events == y.sum() and "population" in ours.to_dict()["weighting"]


@pytest.mark.parametrize("kind", ["time to event", "sampled", "continuous"])
def test_the_verdicts_standard_error_is_the_bootstraps(kind):
    cohort = study_of(kind, 600).current
    scorer, family, x = cohort.family.scorer, cohort.family, cohort.matrix
    fits = [(part, family.regress(part, 10)) for part in (x, x[:, :1])]
    good, poor = (family.mean(part @ fit.slopes + fit.intercept) for part, fit in fits)
    own, other = (bootstrap_scores(scorer, each, 1, [scorer.loss]) for each in (good, poor))
    error = scorer.standard_error(scorer.losses(poor) - scorer.losses(good))
    assert error == pytest.approx((other - own).std(), rel=0.1)


def test_a_measurements_scores_agree_with_scikit_learn_and_statsmodels():
    rng = np.random.default_rng(5)
    mean = rng.normal(1e4, 30, 300)
    y, counts = 0.8 * mean + rng.normal(2010, 20, 300), np.vstack(list(resamples(300, 1, count=2)))
    scores = Continuous(y).scorer.scores(mean, counts, spreads=np.full(300, 20.0))
    for taken, ours in zip(counts.astype(int), scores, strict=True):
        pair = y.repeat(taken), mean.repeat(taken)
        expected = [
            *(f(*pair) for f in (sk.r2_score, sk.mean_squared_error, sk.root_mean_squared_error)),
            np.subtract(*pair).mean(),
            sm.OLS(pair[0], sm.add_constant(pair[1])).fit().params[1],
            np.mean(np.abs(np.subtract(*pair)) <= 20 * 1.644854),
        ]
        assert ours == pytest.approx(expected)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_measurements_verdict_and_calibration_hold_in_any_unit(unit):
    study = study_of("continuous")
    x = study.current.matrix
    study = replace(study, current=replace(study.current, y=unit * study.current.y))
    truth, old = unit * (50 + x @ [7, -5, 10]), unit * (50 + x @ [7, -5, 0])
    compared = validation_of(study, chosen=truth, old=old)
    assert compared.verdict.tone == "good" and "event" not in compared.verdict.text
    assert validation_of(study, chosen=old, old=truth).verdict.against_old == "worse"
    biased = validation_of(study, chosen=truth + 6 * unit, old=old).verdict
    assert biased.against_old == "better" and biased.calibration_worsened
    few = validation_of(study.subset(range(15)), chosen=truth[:15], old=old[:15]).verdict
    assert few.headline.startswith("There are too few patients")
    curve = curves.calibration_curve(compared.scorer, truth / 2)
    assert (2 * curve["predicted"]).between(curve["lower"], curve["upper"]).mean() > 0.7
    shown = tables.score_table(compared)["RMSE"].iloc[0].split()[0].replace(",", "")
    assert float(shown) == pytest.approx(compared.summary()["rmse"].iloc[0], rel=0.002)


def test_what_needs_a_risk_is_refused_for_a_measurement():
    study = study_of("continuous")
    mean = 50 + 7 * study.current.matrix[:, 0]
    compared = validation_of(study, chosen=mean, old=mean)
    for work in (
        lambda: reclassify(compared, 0.2),
        lambda: default_threshold(study.current),
        lambda: curves.roc_curve(compared.scorer, mean),
        lambda: curves.net_benefit(compared.scorer, mean, THRESHOLDS),
    ):
        with pytest.raises(InputError, match="needs risks, and a continuous outcome has none"):
            work()
