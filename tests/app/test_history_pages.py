"""The pages for an equation, a score beside a table, and a study with no history."""

from dataclasses import replace

import pytest
from streamlit.testing.v1 import AppTest

import adaptive_core as ac
from adaptive_core.borrowing.sensitivity import anchors
from adaptive_core.ui.state import study as study_state
from adaptive_core.ui.views import posterior as posterior_views
from tests.cases import simulated_study
from tests.support import ROOT, settle

STUDY = simulated_study([1.0, -0.8], [0.5], n=120, seed=6)
TABLE = STUDY.historical
EQUATION = ac.HistoricalModel(TABLE.terms, TABLE.mean, intercept=-1.0)
SCORE = ac.HistoricalModel(TABLE.terms, [5.0, -4.0], has_size=False, name="*the score*")


@pytest.fixture
def open_with(monkeypatch):
    # No slider is moved here, so no grid of anchors need be fitted behind the page.
    monkeypatch.setattr(anchors, "_LARGEST_GRID_COST", 0)

    def opened(page, history, **state):
        study = replace(STUDY, historical=history)
        monkeypatch.setattr(study_state, "example_study", lambda name: study)
        app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=240)
        for key, value in state.items():
            app.session_state[key] = value
        app = settle(app.switch_page(f"pages/{page}.py"))
        assert not app.error, app.error[0].value
        return app

    return opened


def captions(app):
    return " ".join(caption.value for caption in app.caption).replace("\\", "")


def show_every_view(app):
    for view in app.segmented_control(key="posterior_view").options:
        settle(app.segmented_control(key="posterior_view").set_value(view).run())
        assert app.get("plotly_chart") and not app.error, view


def test_an_equation_gets_drift_with_the_reason_and_only_the_settings_that_drift_uses(open_with):
    app = open_with("posterior", EQUATION, prior=ac.Prior("nab"))
    control = app.segmented_control(key="control_method")
    assert (control.options, control.value) == (["Horseshoe", "Drift"], "drift")
    for words in ("so the drift prior is used", "NAB, SAB and Power need", "Drift is this soft"):
        assert words in captions(app)
    assert "--" not in captions(app).replace("\u2060", "")
    assert [each.key for each in app.number_input] == ["control_global_df", "control_seed"]
    assert "may have moved" in app.slider(key="control_phi_mean").help
    show_every_view(app)
    assert app.session_state["prior"].method == "nab"


def test_two_histories_stand_side_by_side(open_with):
    app = open_with("posterior", (TABLE, SCORE))
    trust, effects = (table.value for table in app.table)
    assert len(trust) == 2 and r"\*the score\*" in trust.iloc[1, 0]
    assert "rescaled" in effects.columns[2]
    assert all(f"Old model {number}" in app.get("plotly_chart")[0].proto.spec for number in (1, 2))
    show_every_view(app)


def test_with_no_history_nothing_speaks_of_trust(open_with):
    app = open_with("posterior", None, posterior_view="What moved")
    views = app.segmented_control(key="posterior_view").options
    assert set(posterior_views.VIEWS) - set(views) == {"What moved", "Trust (φ)"}
    assert not app.slider and [metric.label for metric in app.metric] == ["Effective parameters"]
    show_every_view(app)


@pytest.mark.slow
def test_each_history_has_its_own_conflict(open_with):
    wrong = replace(EQUATION, mean=-2 * EQUATION.mean)
    app = open_with("sensitivity", (SCORE, wrong), sensitivity_view="Conflict")
    first, second = (each.value for each in app.markdown if "is worth" in each.value)
    assert "No predictor" in first and "disagree with the history on x0" in second


@pytest.mark.slow
@pytest.mark.parametrize("history", [(SCORE, TABLE), None], ids=["two", "none"])
def test_the_review_and_the_report_show_each_history(open_with, history, tmp_path):
    app = open_with("clinician_review", history)
    headings = [heading.value for heading in app.subheader]
    assert ("Which old effects have moved" in headings) == bool(history)
    report = ac.write_report(
        replace(STUDY, historical=history), out=tmp_path / "r.html", quick=True
    )
    text = report.html[: report.html.index("<noscript>")]
    assert text.count("against the updated model") == len(history or ())
    assert ("for one point is" in text) == bool(history)
    assert ("so the drift prior" if history else "so the horseshoe prior") in text
