"""Measurements, centres and samples chosen by outcome, from the options to the Data page."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import adaptive_core as ac
from adaptive_core.design.matrix import NEW_CENTRE
from adaptive_core.design.new_rows import new_row_notes
from adaptive_core.evaluation.validation_file import validation_patients
from adaptive_core.files.choices import Choices
from adaptive_core.study.load import load_like
from tests.data.clinic import history, patients
from tests.data.followed import (
    followed,
    followed_history,
    in_centres,
    measured,
    measured_study,
    timed_study,
)
from tests.data.test_data_page import choose, said, upload
from tests.data.test_follow_up import dated
from tests.support import settle


def centred_study(rows, **keywords):
    return ac.load_study(rows, "died", **({"historical": history(), "centre": "site"} | keywords))


def case_control():
    rows = patients(3000, 5)
    return pd.concat([rows[rows["died"] == 1][:200], rows[rows["died"] == 0][:50]])


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"continuous": True, "time": "t"}, "no follow-up time"),
        ({"continuous": True, "event": "1"}, "no event"),
        ({"continuous": True, "prevalence": 0.1}, "no event rate"),
        ({"time": "t", "prevalence": 0.1}, "not a time to event"),
        ({"horizon": 5}, "--time"),
        ({"time": "t", "horizon": float("nan")}, "above 0"),
        ({"prevalence": 5}, "0.05 for 5%"),
        ({"time": "died"}, "both the outcome and the time"),
        ({"centre": "site", "ignore": ["Site"]}, "both the centre and ignored"),
    ],
)
def test_options_that_contradict_each_other_are_refused(options, problem):
    with pytest.raises(ac.InputError, match=problem):
        Choices(outcome="died", **options)


def test_a_measurement_is_offered_and_read_in_silence():
    with pytest.raises(ac.Question, match="--continuous"):
        measured_study(continuous=False)
    study, new = measured_study(), measured(seed=8)
    assert (study.current.y == measured()["sbp"]).all() and not study.notes
    assert (load_like(study.current, new).y == new["sbp"]).all()
    assert "Events" not in study.cohort_table().index
    with pytest.raises(ac.InputError, match="just two values"):
        ac.load_study(patients(), "died", historical=history(), continuous=True)


def test_the_design_checks_suit_a_measurement():
    rows, old = measured(), measured(500, 1).drop(columns="crp")
    with pytest.raises(ac.Question, match="copy of 'sbp'"):
        measured_study(rows.assign(v2=rows["sbp"] / 7.5))
    with pytest.raises(ac.Question, match="code for a gap"):
        measured_study(rows.assign(sbp=rows["sbp"].mask(rows.index == 3, 999)))
    with pytest.raises(ac.Question, match="same people"):
        measured_study(old=pd.concat([old, rows[:80].drop(columns="crp")]))
    assert "same unit" in measured_study(old=old.eval("sbp = sbp / 7.5")).warnings[0]
    assert "scored the other way" in measured_study(old=old.eval("sbp = 270 - sbp")).warnings[0]


def test_a_sample_chosen_by_outcome_is_offered_the_populations_rate():
    (warning,) = ac.load_study(case_control(), "died", historical=history()).warnings
    assert "--prevalence" in warning
    study = ac.load_study(case_control(), "died", historical=history(), prevalence=0.35)
    assert study.current.family.shift == pytest.approx(logit(0.35) - logit(0.8))
    assert study.historical.prevalence is None and not study.warnings
    (wrong,) = ac.load_study(case_control(), "died", historical=history(), prevalence=0.02).warnings
    assert "Check that rate" in wrong


def test_each_centre_has_a_term_that_is_neither_original_nor_added():
    study = centred_study(in_centres(patients()), historical=in_centres(history(), 9))
    assert study.current.design.centre_terms == tuple(f"site={c}" for c in [*"123456", NEW_CENTRE])
    assert study.added == ("crp",) and "averages over its centres" in " ".join(study.notes)
    assert study.cohort_table()["Current"]["Centres"] == "6, of 26 to 27 patients"
    elsewhere = validation_patients(study, patients(seed=4).assign(site=99))
    assert elsewhere.matrix[:, -1].all()


@pytest.mark.parametrize(("count", "problem"), [(1, "only the centre '1'"), (100, "Group the")])
def test_one_centre_or_very_many_are_refused(count, problem):
    with pytest.raises(ac.InputError, match=problem):
        centred_study(in_centres(patients(), count))


def test_a_blank_centre_is_imputed_among_the_real_ones_or_dropped():
    rows = in_centres(patients())
    rows["site"] = rows["site"].mask(rows.index % 5 == 0)
    for matrix in centred_study(rows).current.completed():
        assert (matrix[:, -7:-1].sum(axis=1) == 1).all() and not matrix[:, -1].any()
    assert len(centred_study(rows, missing="complete").current.y) == 128


def test_a_fit_with_centres_is_saved_and_predicts_for_known_and_new_ones(tmp_path):
    rows = in_centres(followed())
    rows["days"] = np.ceil(rows["days"] / np.where(rows["site"] == 1, 5, 1))
    paper = ac.HistoricalModel(["age"], [0.06], [[1e-4]])
    study = ac.load_study(
        rows, "died", historical_model=paper, time="days", horizon=365, centre="site"
    )
    ac.save_fit(fit := ac.fit(study, ac.Prior("drift")), tmp_path / "model.json")
    saved = ac.load_fit(tmp_path / "model.json")
    new = rows.iloc[[0] * 4].assign(site=["1", "2", "Leeds", None], crp=np.nan)
    risks = saved.predict(new)
    np.testing.assert_allclose(risks, fit.predict(new))
    high, usual, unknown, blank = risks["mean"]
    assert high > unknown == blank == saved.predict(new.drop(columns="site"))["mean"].iloc[0]
    assert high > 1.5 * usual
    notes = new_row_notes(saved.encoder.design, saved.encoder.read(new))
    assert "In 2 rows, 'site' is not given" in " ".join(notes)


def test_choosing_predictors_does_not_pass_over_the_time():
    with pytest.raises(ac.InputError, match="no time"):
        ac.select(timed_study().current)


def labels(page):
    return {each.label for each in [*page.selectbox, *page.toggle, *page.number_input]}


def type_number(page, label, value):
    next(box for box in page.number_input if label in box.label).set_value(value)
    return settle(page)


def test_the_page_offers_only_what_the_data_call_for(open_page):
    page = open_page("pages/data.py")
    upload(page, "Current", "new.csv", case_control())
    upload(page, "History", "old.csv", history())
    assert not labels(page) & {"Follow-up time", "Centre", "The outcome is a measurement"}
    assert "population's rate" in said(page.warning) and "--" not in said(page.warning)
    type_number(page, "population", 35.0)
    assert not page.warning and page.session_state["study_inputs"].choices.prevalence == 0.35

    upload(page, "Current", "measured.csv", measured())
    upload(page, "History", "measured then.csv", measured(500, 1))
    choose(page, "Outcome", "sbp")
    next(each for each in page.toggle if "measurement" in each.label).set_value(True)
    assert "200 current patients" in said(settle(page).success)
    assert "event" not in said(page.success)


def test_the_page_takes_dates_a_horizon_and_a_centre(open_page):
    page = open_page("pages/data.py")
    upload(page, "Current", "new.csv", in_centres(dated(followed(), "%d/%m/%Y")))
    upload(page, "History", "old.csv", dated(followed_history(), "%Y-%m-%d"))
    choose(page, "Follow-up time", "last_seen")
    choose(page, "Start of follow-up", "admitted")
    assert "needs a horizon" in said(page.warning) and "--" not in said(page.warning)
    type_number(page, "Horizon", 730.0)
    choose(page, "Centre", "site")
    assert "6 centres" in said(page.info) and len(page.get("plotly_chart")) == 1
    at_risk = next(frame.value for frame in page.dataframe if "At risk at" in frame.value)
    assert list(at_risk["0"]) == ["200", "500"]
    type_number(page, "Horizon", -1.0)
    assert page.session_state["study_inputs"].choices.horizon == 730
    choose(page, "Follow-up time", None)
    assert page.success and not page.get("plotly_chart")
