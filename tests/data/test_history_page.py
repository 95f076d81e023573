"""The Data page with an equation, several histories or none."""

import pytest

from adaptive_core.files.tables import Upload
from adaptive_core.results.analysis import Analysis, analysis_bytes, load_analysis
from tests.data.clinic import history, patients
from tests.data.test_data_page import choose, said, sources, upload
from tests.support import settle


@pytest.fixture
def page(open_page):
    return upload(open_page("pages/data.py"), "Current", "new.csv", patients())


def control(controls, label):
    return next(each for each in controls if label in each.label)


def press(page, label):
    control(page.button, label).click()
    return settle(page)


def test_an_equation_takes_a_size_and_a_predictor_that_is_not_recorded(page):
    upload(page, "History", "old.txt", b"logit = -6 + 0.05*age + 0.01*weight")
    assert "--" not in said(page.error)
    choose(page, "weight", "Not recorded at this site")
    assert "drift prior is used" in said(page.caption) and "new intercept" in said(page.info)
    control(page.text_input, "Typical weight").set_value("80")
    control(page.number_input, "Patients in the old").set_value(2000)
    assert "number of events" in said(settle(page).error)
    control(page.number_input, "Events among").set_value(200)
    assert "drift prior" not in said(settle(page).caption)
    model = page.session_state["study_inputs"].study().historical
    assert (model.study_size, model.intercept) == ((2000, 200), pytest.approx(-5.2))
    upload(page, "History", "other.txt", b"logit = -5 + 0.04*age + 0.3*male")
    assert page.success and control(page.number_input, "Patients in the old").value is None


def test_histories_are_added_and_removed_with_what_was_said_of_each(page):
    upload(
        page,
        "History",
        "a.csv",
        b"term,estimate\nsex=male,1.5\nseverity=Mild,1.2\nseverity=Severe,2",
    )
    control(page.radio, "Your answer").set_value(1)
    press(settle(page), "Add another")
    upload(page, "History", "wrong.csv", b"term,estimate\nsex=male,0.5\ncrp,0.9")
    assert "History 2" in said(page.warning)
    upload(page, "History", "old.csv", history())
    assert page.success and sources(page)["crp"] == "Added"
    inputs = page.session_state["study_inputs"]
    study = load_analysis(Upload("a", analysis_bytes(Analysis(inputs, {})))).study()
    assert [old.source.name for old in study.histories] == ["a.csv", "old.csv"]
    assert study.histories[0].source.mean[0] == pytest.approx(0.405, abs=0.001)
    page.button(key="history_0_remove").click()
    inputs = settle(page).session_state["study_inputs"]
    assert page.success and not inputs.earlier and not inputs.choices.answers


def test_the_user_may_say_that_there_is_no_history(page):
    assert not page.success
    control(page.checkbox, "no history").check()
    assert set(sources(settle(page)).values()) == {"Added"}
    assert "horseshoe prior is used" in said(page.caption)
