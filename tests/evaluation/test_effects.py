"""One unit for an effect, what changed, and carried effects, from made-up draws."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from adaptive_core.design.steps import Step
from adaptive_core.errors import InputError
from adaptive_core.evaluation import drift
from adaptive_core.evaluation.effects import odds_ratios
from adaptive_core.evaluation.patient import example_patient, patient_risk
from adaptive_core.evaluation.reclassification import reclassify
from adaptive_core.evaluation.subgroups import default_subgroups
from adaptive_core.families import Binary
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.plots.clinical import forest_plot
from adaptive_core.plots.common import interval_plot
from adaptive_core.report import patient_words, plain_words
from adaptive_core.report.tables import effect_table
from adaptive_core.study.contrasts import contrasts
from adaptive_core.study.examples import example_study
from adaptive_core.study.load import load_study
from tests.evaluation.made_up import (
    TRUTH,
    clinic,
    clinic_study,
    fit_around,
    true_risks,
    validation_of,
)


def paper(*rows):
    columns = ["term", "odds_ratio", "lower", "upper", "per"]
    return pd.DataFrame([*rows, ["(Intercept)", 0.01, None, None, None]], columns=columns)


def shown(study, units=None, truth=TRUTH):
    table = effect_table(odds_ratios(study, fit_around(study, truth), units))
    return table.replace("\u00a0", " ", regex=True)


@pytest.mark.parametrize(("per", "label"), [(7, "per 7 years"), (None, "per 1 year")])
def test_the_papers_own_odds_ratio_is_shown_until_the_user_sets_a_step(per, label):
    study = clinic_study(paper=paper(["Age (years)", 1.65, 1.5, 1.82, per]))
    assert shown(study).loc[f"Age (years), {label}", "Old model"].startswith("1.65 (")
    assert shown(study).index[-1] == "crp, per 5"
    assert shown(study, {"Age (years)": 2}).index[0] == "Age (years), per 2 years"


def test_a_published_cut_off_or_logarithm_keeps_its_printed_odds_ratio():
    rows = clinic().rename(columns={"Age (years)": "age"})
    model = paper(["age>70", 2.2, 1.6, 3.03, None], ["log(crp)", 1.8, 1.4, 2.31, None])
    study = load_study(rows, "died", historical_model=model)
    old = shown(study)["Old model"]
    assert old["age>70, yes vs no"].startswith("2.20") and old["log(crp), per 1"].startswith("1.80")


def test_platelets_per_microlitre_never_read_as_one():
    platelets = np.random.default_rng(0).normal(250_000, 60_000, 500).round(-3)
    model = pd.DataFrame({"term": ["platelets"], "estimate": [-4e-6], "se": [1e-6]})
    study = load_study(clinic().assign(platelets=platelets), "died", historical_model=model)
    study = replace(study, paper_steps={"platelets": Step(1)})
    assert shown(study)["Old model"]["platelets, per 50000"] == "0.82 (0.75 to 0.89)"
    assert shown(study, {"platelets": 1})["Old model"].iloc[0].startswith("0.9999960 (0.9999944")
    assert Binary.effect_text(*np.log([1.3, 1.002, 1.7])).split()[1] == "(1.002"


@pytest.mark.parametrize("name", ["Age (years)", "age"])
@pytest.mark.parametrize(("typed", "years"), [("per 1 decade", 10), ("2 Decades", 20)])
def test_a_decade_is_ten_years(name, typed, years):
    rows = clinic().rename(columns={"Age (years)": name})
    study = load_study(rows, "died", historical_model=paper([name, 1.6, 1.3, 1.97, 10]))
    effects = contrasts(study, {name: typed})
    assert effects.labels[0] == f"{name}, per {years} years" and effects.matrix[0, 0] == years


def test_a_steps_words_never_label_another_change_than_its_number():
    study = clinic_study()
    assert contrasts(study, {"Age (years)": "6 months"}).labels[0].endswith("per 0.5 years")
    for column, typed in [("crp", "1 SD"), ("crp", "1 thousand"), ("crp", "2 IQRs"), ("crp", "1k")]:
        with pytest.raises(InputError, match="number of its own units"):
            contrasts(study, {column: typed})
    with pytest.raises(InputError, match="number of g/dL"):
        contrasts(example_study(), {"Haemoglobin (g/dL)": "10 g/L"})


def test_an_interaction_has_a_row_in_its_factors_steps():
    rows = clinic().rename(columns={"Age (years)": "age"})
    model = paper(["age", 1.6, 1.3, 1.97, 10])
    effects = contrasts(load_study(rows, "died", historical_model=model, terms=["age:crp"]))
    assert effects.labels[0] == "age, per 10 (others typical)"
    assert effects.labels[-1] == "age:crp, interaction per 10 × 5"
    assert effects.matrix[-1].sum() == 50


def test_a_curved_effect_gets_one_conclusion_for_its_whole_range():
    rows = clinic().rename(columns={"Age (years)": "age"})
    study = load_study(
        rows, "died", historical_model=paper(["crp", 1.6, 1.3, 1.97, 5]), terms=["age^2"]
    )
    for lowest, conclusion in [(65, "goes both ways"), (20, "raises risk"), (110, "lowers risk")]:
        fit = fit_around(study, {"age": -0.04 * lowest, "age^2": 0.02})
        found = odds_ratios(study, fit).to_dict()
        assert found["age"]["conclusion"] == conclusion and "age^2" not in found


def test_a_limit_within_sampling_error_of_one_is_borderline():
    study = clinic_study()
    spread = fit_around(study).summary().loc["crp", "sd"]
    for sds, conclusion in [(1.645, "borderline"), (-1.645, "borderline"), (1, "unclear")]:
        fit = fit_around(study, TRUTH | {"crp": sds * spread})
        assert odds_ratios(study, fit).to_dict()["crp"]["conclusion"] == conclusion


@pytest.mark.parametrize(
    ("old", "borrowed", "expected"),
    [
        (1.6, 312, ["The old predictors show no clear change", "about 310 more patients"]),
        (0.6, 2, ["Age (years) now points the other way", "almost nothing"]),
        (1.05, 312, ["Age (years) is now stronger"]),
        (3.0, 312, ["Age (years) is now weaker"]),
    ],
)
@pytest.mark.parametrize("updated", [0.0, 0.11])
def test_what_changed_follows_the_data_and_not_the_adjusted_fit(old, borrowed, expected, updated):
    study = clinic_study(2000, paper(["Age (years)", old, old / 1.1, old * 1.1, 10]))
    fitted = fit_around(study, TRUTH | {"Age (years)": updated, "crp": 0.0}, borrowed)
    text = plain_words.what_changed(study, fitted, odds_ratios(study, fitted))
    assert "Risk rises with stage (II vs I)" in text and "No clear effect was found for crp" in text
    assert all(words in text for words in expected), text


def test_only_effects_that_were_simulated_to_change_are_said_to():
    helps, conflict = (example_study(name) for name in ("helps", "conflict"))
    assert set(drift.changes(helps, contrasts(helps), 1)) == {drift.SAME}
    changes = drift.changes(conflict, contrasts(conflict), 1)
    moved = {label.split(",")[0] for label in changes.index[changes != drift.SAME]}
    assert moved and moved <= {"Age (years)", "Systolic BP (mmHg)", "Heart failure"}


def test_nothing_is_concluded_from_fits_that_failed():
    study = clinic_study()
    fit = replace(fit_around(study), diagnostics=Diagnostics(9, 1.3, 20))
    effects, risk = (
        odds_ratios(study, fit),
        patient_risk(study, fit, example_patient(study.current)),
    )
    compared = validation_of(study, chosen=true_risks(study) * np.nan, old=true_risks(study))
    texts = [
        plain_words.what_changed(study, fit, effects),
        plain_words.how_sure(compared),
        plain_words.at_threshold(compared, reclassify(compared)),
    ]
    assert all(text.startswith("This cannot be judged") for text in texts)
    assert set(effects.conclusions) == {"unknown"}
    assert not patient_words.against_threshold(fit, risk, 0.1)


def test_the_patient_is_placed_against_the_threshold():
    study = clinic_study()
    fit = fit_around(study)
    risk = patient_risk(study, fit, example_patient(study.current))
    low, close, near, high = (
        patient_words.against_threshold(fit, risk, threshold)
        for threshold in (
            0.01,
            *(risk.updated.mean + errors * risk.error for errors in (1, 4)),
            0.9,
        )
    )
    assert low == "The updated risk is above the threshold of 1%. The old risk is above it too."
    assert close.startswith("The updated risk is too close to the threshold")
    assert "below" in near and "interval includes" in near and "is below the" in high


def test_carried_terms_levels_and_measurements_are_marked_and_get_no_conclusion():
    rows = clinic().assign(shock=0, dose=40.0)[["shock", "dose", "stage", "crp", "died"]]
    model = paper(
        ["shock", 6.0, 4.0, 9.0, None],
        ["dose", 1.5, 1.2, 1.88, 10],
        *([f"stage={level}", 2.0, 1.5, 2.67, None] for level in ("II", "III", "IV")),
    )
    study = load_study(rows, "died", historical_model=model)
    fit = fit_around(study, {"shock": 1.8, "dose": 0.04, "stage=IV": 0.7, "stage=II": 0.8})
    effects = odds_ratios(study, fit)
    untested = effects.conclusions.index[effects.conclusions == "untested"]
    assert [label.removesuffix(" (untested)") for label in untested if "(untested)" in label] == [
        *("shock, 1 vs 0", "dose, per 10", "stage, IV vs I")
    ]
    assert "shock, dose and stage=IV is untested" in plain_words.what_changed(study, fit, effects)
    assert "untested" in "".join(forest_plot(effects).layout.yaxis.ticktext)
    assert default_subgroups(study.current) == ["stage"]
    usual = example_patient(study.current)
    assert not patient_risk(study, fit, usual).untested
    shocked = patient_risk(study, fit, usual.assign(shock=1, stage="IV"))
    assert shocked.untested == ("shock", "stage=IV") and not shocked.outside
    assert shocked.old.mean == pytest.approx(expit(np.log(0.01 * 6 * 1.5**4 * 2)))


def test_one_huge_interval_is_cut_off_and_long_names_get_room():
    names = ["a", "b", "A very long name for a measurement on admission " * 3 + "per 10", "d", "e"]
    logs = [[0.4, 0.2, 0.6], [-0.2, -0.5, 0.1], [3, -9, 30], [3.9, 3.4, 4.4], [0, -0.2, 0.2]]
    table = pd.DataFrame(logs, names, ["mean", "q05", "q95"])
    chart = interval_plot({"Updated": table}, "", "Odds ratio", ratios=True)
    dots, arrows = chart.data
    assert np.log(arrows.x) == pytest.approx([-1, 4.4]) and "1,000,000" in dots.hovertext[2]
    assert (dots.x + dots.error_x.array).max() == pytest.approx(np.exp(4.4))
    lines = chart.layout.yaxis.ticktext[2].split("<br>")
    assert len(lines) == 4 and lines[-1].endswith("per 10")
    assert (chart.layout.height - 110) / 5 > 16 * 2.5
