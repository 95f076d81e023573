"""Curves, verdicts and a patient's risk, from made-up predictions and draws."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import confusion_matrix, roc_auc_score

from adaptive_core.errors import InputError
from adaptive_core.evaluation import curves
from adaptive_core.evaluation.effects import odds_ratios
from adaptive_core.evaluation.patient import example_patient, patient_risk
from adaptive_core.evaluation.reclassification import reclassify
from adaptive_core.evaluation.subgroups import by_subgroup
from adaptive_core.families.scores.risks import Risks
from adaptive_core.study.contrasts import default_steps
from adaptive_core.study.load import load_study
from tests.evaluation.made_up import (
    PAPER,
    clinic,
    clinic_study,
    fit_around,
    true_risks,
    validation_of,
)


@pytest.fixture(scope="module")
def study():
    return clinic_study()


@pytest.fixture(scope="module")
def compared(study):
    truth = true_risks(study)
    return validation_of(study, chosen=truth, old=expit(0.4 * logit(truth) - 1))


def test_net_benefit_agrees_with_dcurves(study):
    dca = pytest.importorskip("dcurves").dca
    y, risk = study.current.y, true_risks(study).round(2)
    thresholds = np.arange(1, 60) / 100
    theirs = dca(pd.DataFrame({"y": y, "model": risk}), "y", ["model"], thresholds=thresholds)
    for name, risks in [("model", risk), ("all", np.ones(len(y))), ("none", np.zeros(len(y)))]:
        expected = theirs.loc[theirs["model"] == name, "net_benefit"].to_numpy()
        assert curves.net_benefit(Risks(y), risks, thresholds) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("decimals", [1, 8])
def test_the_roc_curve_encloses_the_auc(study, decimals):
    y, risk = study.current.y, true_risks(study).round(decimals)
    curve = curves.roc_curve(Risks(y), risk)
    area = np.trapezoid(curve["sensitivity"], curve["false_positive_rate"])
    assert area == pytest.approx(roc_auc_score(y, risk), abs=0.004)


def test_the_calibration_band_finds_a_curved_miscalibration():
    rng = np.random.default_rng(0)

    def actual(risk):
        return expit(0.6 * logit(risk) + 0.12 * logit(risk) ** 2 - 0.5)

    risk = expit(rng.normal(-1, 1.1, 3000))
    curve = curves.calibration_curve(Risks(rng.binomial(1, actual(risk)).astype(float)), risk)
    assert actual(curve["predicted"]).between(curve["lower"], curve["upper"]).mean() > 0.85
    assert curve["predicted"].between(curve["lower"], curve["upper"]).mean() < 0.4


@pytest.mark.parametrize("risks", [[0.3], [0.1, 0.5], [1e-30, 1e-20], [1.0, 0.999999]])
def test_curves_survive_a_model_with_hardly_any_distinct_risks(risks):
    y, risk = (np.arange(120) % 5 == 0).astype(float), np.resize(risks, 120)
    assert np.isfinite(curves.calibration_curve(Risks(y), risk)).all(axis=None)
    assert curves.calibration_groups(Risks(y), risk)["patients"].sum() == 120


def test_reclassification_agrees_with_confusion_matrices(study, compared):
    found, y = reclassify(compared, 0.25), study.current.y
    flags = {"old": compared.risks(compared.contenders.old), "updated": compared.risks("sab_user")}
    for name, risks in flags.items():
        expected = 100 * confusion_matrix(y, risks >= 0.25, normalize="all").ravel()
        rows = ["rightly_left", "false_alarms", "missed", "caught"]
        assert found.per_100.loc[rows, name].to_numpy() == pytest.approx(expected)
        benefit = 100 * curves.net_benefit(Risks(y), risks, np.array([0.25]))[0]
        assert found.per_100.loc["net_benefit", name] == pytest.approx(benefit)
    gained = found.moves.loc["newly flagged"] - found.moves.loc["no longer flagged"]
    assert 100 * gained["events"] / len(y) == pytest.approx(found.per_100.loc["caught", "estimate"])
    assert found.moves.sum().tolist() == [len(y), y.sum()]
    with pytest.raises(InputError, match=r"0\.2 for 20%"):
        reclassify(compared, 20)


def test_subgroups_partition_the_patients_and_hide_small_groups(study, compared):
    table = by_subgroup(compared, "AGE (years)", "stage")
    assert (table["patients"].groupby("predictor").sum() == len(study.current.y)).all()
    members = (study.current.rows["stage"] == "II").to_numpy()
    auc = roc_auc_score(study.current.y[members], compared.risks("sab_user")[members])
    assert table.loc[("stage", "II"), "updated_auc_estimate"] == pytest.approx(auc)
    rare = table.loc["stage", "III"]
    assert rare["patients"] == 6 and rare.drop("patients").isna().all()
    with pytest.raises(InputError, match="no predictor 'sex'"):
        by_subgroup(compared, "sex")


def test_the_verdict_says_better_worse_no_help_and_too_few(study):
    truth = true_risks(study)
    poor = expit(-0.3 * logit(truth) - 1)
    good = validation_of(study, chosen=truth, old=poor, horseshoe=truth).verdict
    assert good.tone == "good" and "does not help" in good.text
    bad = validation_of(study, chosen=poor, old=truth, horseshoe=truth).verdict
    assert (bad.against_old, bad.borrowing, bad.tone) == ("worse", "worse", "bad")
    rescaled = validation_of(study, chosen=truth, old=poor, recalibrated=truth).verdict
    assert "rescaling it would be enough" in rescaled.text and rescaled.tone == "open"
    few = validation_of(study.subset(range(40)), chosen=truth[:40], old=poor[:40]).verdict
    assert few.headline.startswith("There are too few events to tell")


def test_a_certain_but_negligible_gain_is_no_gain(study):
    truth = true_risks(study)
    nudged = expit(logit(truth) + 0.002 * (2 * study.current.y - 1))
    result = validation_of(study, chosen=nudged, old=truth)
    assert result.differences(result.contenders.old).loc[("sab_agnostic", "log_score"), "upper"] < 0
    assert result.verdict.against_old == "no_gain"


def test_odds_ratios_are_in_the_units_asked_for(study):
    fit = fit_around(study)
    assert str(default_steps(study)["Age (years)"]) == "10 years"
    table = odds_ratios(study, fit, {"age (years)": "5", "crp": "per 2,5 mg/L"}).summary()
    age = table.loc["Age (years), per 5 years"]
    assert age["old", "odds_ratio"] == pytest.approx(1.6**0.5)
    assert age["updated", "odds_ratio"] == pytest.approx(np.exp(5 * fit.summary().iloc[1]["mean"]))
    assert age["updated", "q95"] == pytest.approx(np.exp(5 * fit.summary().iloc[1]["q95"]))
    assert table.loc["crp, per 2.5 mg/L", "old"].isna().all()
    assert "stage, II vs I" in table.index


@pytest.mark.parametrize("step", ["0", "-10", "ten", "1,000", "1e9", "nan", "10 20"])
def test_a_bad_step_is_refused(study, step):
    with pytest.raises(InputError, match="step"):
        odds_ratios(study, fit_around(study), {"crp": step})


def test_a_curved_effect_is_the_ratio_of_two_patients_odds():
    study = load_study(clinic(), "died", historical_model=PAPER, terms=["rcs(crp,4)"])
    fit = fit_around(study)
    effects = odds_ratios(study, fit, {"crp": 8})
    (label,) = [text for text, name in effects.predictors.items() if name == "crp"]
    end, start = map(float, label.removeprefix("crp, ").split(" vs "))
    pair = pd.concat([example_patient(study.current)] * 2).assign(crp=[start, end])
    assert end == start + 8
    expected = np.diff(logit(fit.risk_draws(pair))).mean()
    assert effects.updated.loc[label, "mean"] == pytest.approx(expected)


def test_a_patients_risks_drivers_and_flags(study):
    fit = fit_around(study)
    patient = pd.DataFrame([{"Age (years)": 120, "stage": "II", "crp": 9.0}])
    result = patient_risk(study, fit, patient)
    assert list(vars(result.updated).values()) == pytest.approx(fit.predict(patient).iloc[0])
    assert result.old.mean == pytest.approx(expit(np.log(0.01) + 12 * np.log(1.6)))
    assert np.isnan(result.old.q05)
    assert [variable.name for variable in result.outside] == ["Age (years)"]
    typical = patient.assign(**{"Age (years)": study.current.variables[0].typical})
    assert result.drivers.index[0].startswith("Age (years): 120")
    expected = result.updated.mean - fit.predict(typical)["mean"].iloc[0]
    assert result.drivers.iloc[0] == pytest.approx(expected)


def test_an_unknown_value_widens_the_interval(study):
    fit, known = fit_around(study), example_patient(study.current)
    sure, unsure = (patient_risk(study, fit, row) for row in (known, known.assign(crp=np.nan)))
    assert unsure.unknown == ("crp",) and not sure.outside
    assert unsure.updated.q95 - unsure.updated.q05 > sure.updated.q95 - sure.updated.q05
    assert not any(label.startswith("crp") for label in unsure.drivers.index)


def test_without_an_intercept_the_old_risk_is_fitted_and_its_interval_follows_the_paper(study):
    bare = replace(study, historical=replace(study.historical, intercept=None))
    patient = example_patient(study.current).assign(**{"Age (years)": 88})
    old = patient_risk(bare, fit_around(bare), patient).old
    rng, age, y = np.random.default_rng(0), study.current.values[:, 0], study.current.y
    draws = []
    for slope in rng.normal(bare.historical.mean[0], bare.historical.standard_errors[0], 1500):
        intercept = logit(y.mean()) - slope * age.mean()
        for _ in range(6):
            risk = expit(intercept + slope * age)
            intercept += (y - risk).sum() / (risk @ (1 - risk))
        draws.append(expit(rng.normal(intercept, (risk @ (1 - risk)) ** -0.5) + slope * 88))
    assert [old.q05, old.mean, old.q95] == pytest.approx(
        np.quantile(draws, [0.05, 0.5, 0.95]), abs=0.01
    )
