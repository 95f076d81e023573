"""Effects, predictions and saved files for a time to event, a measurement, centres and samples."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from typer.testing import CliRunner

import adaptive_core as ac
from adaptive_core.cli.main import app as commands
from adaptive_core.families import Binary, Continuous
from adaptive_core.families.figures import figure_text
from adaptive_core.plots.clinical import forest_plot, survival_plot
from adaptive_core.report import outcome, patient_words, plain_words
from adaptive_core.results.export import as_history, coefficient_table
from tests.evaluation.other_outcomes import OPTIONS, SITES, fitted, rows_of, study_of

PATIENT = pd.DataFrame({"age": [75.0], "marker": [0.5]})


def run(*arguments, status=0):
    result = CliRunner().invoke(commands, list(map(str, arguments)))
    assert result.exit_code == status, result.output
    return result


@pytest.mark.parametrize("kind", OPTIONS)
def test_a_saved_fit_predicts_the_same_and_says_the_same(kind, tmp_path):
    study, fit = fitted(kind)
    ac.save_fit(fit, tmp_path / "model.json")
    saved, rows = ac.load_fit(tmp_path / "model.json"), rows_of(kind, 8, seed=1)
    rows.loc[0, "marker"] = np.nan
    pd.testing.assert_frame_equal(saved.predict(rows), fit.predict(rows))
    assert saved.words == study.current.words


@pytest.mark.parametrize("kind", OPTIONS)
def test_an_exported_history_reads_back_with_its_baseline(kind, tmp_path):
    fit, path = fitted(kind)[1], tmp_path / "history.csv"
    ac.export_historical_model(fit, path)
    later = ac.load_study(rows_of(kind, seed=3), historical_model=path, **OPTIONS[kind])
    model = ac.historical_model(later)
    assert np.r_[model.intercept, model.mean] == pytest.approx(fit.summary()["mean"].to_numpy())
    assert model.standard_errors == pytest.approx(fit.summary()["sd"].to_numpy()[1:])


def test_figures_are_written_out():
    assert Binary.effect_texts(*np.log([1490, 2e-5, 1e9])) == [
        "1,490",
        "0.00002",
        "over\u00a01,000,000",
    ]
    assert Continuous.effect_texts(-1520.4, -3100, 12) == ["−1,520", "−3,100", "12"]
    assert figure_text(73.67, 4) == "73.67"
    assert Continuous.effect_texts(2.5, 0.004, 5) == ["2.500", "0.004", "5.000"]


def test_hazard_ratios_and_curves_agree_with_a_cox_fit():
    (study, fit), rows = fitted("survival"), rows_of("survival")
    cox = sm.PHReg(rows["years"], rows[["age", "marker"]], rows["died"]).fit()
    marker = ac.effect_sizes(study, fit, {"marker": 1}).to_dict()["marker"]["updated"]
    assert np.log(marker["hazard_ratio"]) == pytest.approx(cox.params[1], abs=0.3 * cox.bse[1])
    times = [0.5, 2, 4]
    hazard = cox.baseline_cumulative_hazard_function[0](times) * np.exp(PATIENT.values @ cox.params)
    curve = fit.survival(PATIENT, times).loc[0]
    assert curve["mean"].to_numpy() == pytest.approx(np.exp(-hazard), abs=0.03)
    risk = fit.predict(PATIENT).loc[0]
    assert 1 - curve.loc[2].to_numpy() == pytest.approx(risk[["mean", "q95", "q05"]].to_numpy())


def test_the_reports_equation_gives_the_risk_at_each_time():
    _, fit = fitted("survival")
    score = fit.summary()["mean"] @ np.r_[1, PATIENT.loc[0]]
    factor = float(outcome.baseline_table(fit).loc["1 year"].iloc[0])
    survival = fit.survival(PATIENT, 1)["mean"].iloc[0]
    assert np.exp(-factor * np.exp(score)) == pytest.approx(survival, abs=0.005)


@pytest.mark.parametrize("baseline", ["refitted", "paper", "rows"])
def test_each_curve_passes_through_its_risk_and_the_old_one_names_its_source(baseline):
    study, fit = fitted("survival")
    if baseline == "paper":
        study = study_of("survival", intercept=-3.0)
    if baseline == "rows":
        old = rows_of("survival", seed=2).drop(columns="marker")
        study = ac.load_study(rows_of("survival"), historical=old, **OPTIONS["survival"])
    result = ac.patient_risk(study, fit, PATIENT)
    assert result.old_baseline == baseline
    for name, risk in (("old", result.old), ("updated", result.updated)):
        curve = result.curves[name]
        ends = [risk.mean, risk.q95, risk.q05]
        assert 1 - curve.loc[2].to_numpy() == pytest.approx(ends, nan_ok=True)
        assert curve["mean"].iloc[0] == 1 and curve["mean"].is_monotonic_decreasing
    if baseline == "paper":
        assert result.old.mean == pytest.approx(1 - np.exp(-1))


def test_without_a_history_no_old_risk_or_curve_is_shown():
    study, fit = fitted("survival")
    result = ac.patient_risk(study.with_histories([]), fit, PATIENT)
    assert list(result.by_model) == ["Predicted"] and len(survival_plot(result).data) == 2
    assert "old" not in patient_words.against_threshold(fit, result, 0.1).split()


def test_predict_gives_risks_at_the_horizon_and_curves_within_the_follow_up(tmp_path):
    files = tmp_path / "model.json", tmp_path / "rows.csv"
    ac.save_fit(fitted("survival")[1], files[0])
    PATIENT.to_csv(files[1], index=False)
    found = json.loads(run("predict", *files, "--times=1,2", "--format=json").stdout)
    assert found["survival"][1]["mean"] == pytest.approx(1 - found["risks"][0]["mean"])
    assert found["survival"][1]["row"] == found["risks"][0]["row"]
    assert "by 2 years" in run("predict", *files).stdout
    assert "follow-up" in run("predict", *files, "--times=40", status=2).stderr
    with pytest.raises(ac.InputError, match="time to an event"):
        fitted("sampled")[1].survival(PATIENT)


def test_differences_and_prediction_intervals_agree_with_least_squares():
    (study, fit), rows = fitted("continuous"), rows_of("continuous")
    squares = sm.OLS(rows["weight"], sm.add_constant(rows[["age", "marker"]])).fit()
    effects = ac.effect_sizes(study, fit, {"age": 10})
    age = effects.to_dict()["age"]
    assert age["old"]["difference"] == pytest.approx(4)
    assert age["updated"]["difference"] == pytest.approx(10 * squares.params["age"], rel=0.03)
    assert age["conclusion"] == "raises the outcome"
    chart = forest_plot(effects).layout
    assert chart.xaxis.type != "log" and chart.shapes[0].x0 == 0
    theirs = squares.get_prediction(np.c_[1, PATIENT]).summary_frame(alpha=0.1)
    assert fit.predict(PATIENT).to_numpy() == pytest.approx(theirs.drop(columns="mean_se"), abs=0.3)
    assert "risk" not in plain_words.what_changed(study, fit, effects).casefold()


@pytest.mark.parametrize("kind", ["survival", "continuous", "sampled"])
def test_a_refitted_intercepts_error_is_its_spread_over_new_data(kind):
    intercepts, variances = [], []
    for seed in range(150):
        rows = rows_of(kind, 300, seed)
        cohort = ac.Cohort.from_arrays(rows[["age"]], rows[OPTIONS[kind]["outcome"]], ["age"])
        if kind == "survival":
            cohort = replace(cohort, time=rows["years"].to_numpy(), horizon=0.5)
        score = cohort.matrix[:, 0] * (0.4 if kind == "continuous" else 0.04)
        # The shift is the same in every sample, since the rate is only a stand-in here.
        family = Binary(cohort.y, -2.0) if kind == "sampled" else cohort.family
        intercepts.append(family.regress(cohort.matrix[:, :0], 1, score).intercept)
        variances.append(1 / family.intercept_information(score + intercepts[-1]).sum())
    assert np.sqrt(np.mean(variances)) == pytest.approx(np.std(intercepts), rel=0.2)


def test_centres_stand_apart_from_the_predictors():
    study, fit = fitted("centres")
    found, predictors = fit.to_dict(), ["age", "marker"]
    assert list(found["coefficients"]) == list(found["shrinkage"]) == predictors
    assert list(found["centres"]) == [*SITES, "(new centre)"]
    assert np.corrcoef(fit.centres()["mean"].iloc[:-1], list(SITES.values()))[0, 1] > 0.8
    assert list(ac.effect_sizes(study, fit).to_dict()) == list(as_history(fit).terms) == predictors
    assert coefficient_table(fit).loc["site=F", "mean"] == found["centres"]["F"]["mean"]


def test_fit_and_sensitivity_give_hazard_ratios_with_the_centres_apart(tmp_path):
    rows = rows_of("survival", 200).assign(site=np.resize(list(SITES), 200))
    rows.to_csv(tmp_path / "rows.csv", index=False)
    study = ["--current", tmp_path / "rows.csv", "--outcome=died", "--time=years", "--horizon=2"]
    (tmp_path / "cox.csv").write_text("term,hazard_ratio,lower,upper\nage,1.04,1.03,1.05\n")
    study += ["--historical-model", tmp_path / "cox.csv", "--centre=site", "--method=drift"]
    found = json.loads(run("fit", *study, "--format=json").stdout)
    (point,) = json.loads(run("sensitivity", *study, "--format=json").stdout)["points"]
    for each in (found, point):
        assert list(each["coefficients"]) == list(each["hazard_ratios"]) == ["age", "marker"]
    ratio = found["hazard_ratios"]["marker"]["updated"]["hazard_ratio"]
    assert ratio == pytest.approx(np.exp(found["coefficients"]["marker"]["mean"]))
    assert "odds_ratios" not in found and set(SITES) < set(found["centres"])


def test_a_new_centre_is_less_certain_than_a_known_one_and_neither_is_a_driver():
    study, fit = fitted("centres")
    known, new = (ac.patient_risk(study, fit, PATIENT.assign(site=site)) for site in ("D", "Z"))
    assert new.is_new_centre and not known.is_new_centre
    assert new.updated.q95 - new.updated.q05 > 1.5 * (known.updated.q95 - known.updated.q05)
    assert not known.drivers.index.str.contains("site").any()
    assert len(ac.patient_risk(study, fit, PATIENT.assign(marker=np.nan)).drivers) == 1


def test_risks_from_a_sample_are_said_to_be_the_populations(tmp_path):
    study, fit = fitted("sampled")
    ac.save_fit(fit, tmp_path / "model.json")
    PATIENT.to_csv(tmp_path / "rows.csv", index=False)
    said = run("predict", tmp_path / "model.json", tmp_path / "rows.csv").stderr
    assert "population in which 5%" in said
    assert "population in which 5%" in plain_words.who_was_studied(study)
