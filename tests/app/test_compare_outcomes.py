"""Compare offers what each kind of outcome allows."""

import pytest
from streamlit.testing.v1 import AppTest

import adaptive_core as ac
from adaptive_core.ui.state import study as study_state
from tests.evaluation.outcomes import patients
from tests.support import ROOT, settle


def view_switch(app):
    return next(each for each in app.segmented_control if each.key.startswith("compare_view"))


def captions(app):
    return " ".join(caption.value for caption in app.caption)


@pytest.mark.slow
def test_every_view_of_a_time_to_event_and_then_of_a_measurement_in_centres(monkeypatch):
    def show_every_view(rows, slopes, **options):
        old = ac.HistoricalModel(["x0", "x1"], slopes)
        study = ac.load_study(rows, "y", historical_model=old, **options)
        monkeypatch.setattr(study_state, "example_study", lambda name: study)
        views = view_switch(settle(app)).options
        for view in views:
            settle(view_switch(app).set_value(view).run())
            assert not app.error and (app.get("plotly_chart") or view == "Subgroups"), view
        settle(view_switch(app).set_value("Scores").run())
        return views

    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=240)
    app.switch_page("pages/compare.py")
    views = show_every_view(patients("time to event", 150, 0), [0.7, -0.5], time="years", horizon=3)
    assert "ROC and decisions" in views and "Kaplan-Meier" in captions(app) and not app.radio
    settle(app.selectbox(key="compare_score").set_value("auc").run())

    rows = patients("continuous", 150, 0).assign(site=list("ABCDE") * 30)
    views = show_every_view(rows, [7, -5], continuous=True, centre="site")
    assert "Centres" in views and "ROC and decisions" not in views
    assert "R²" in app.selectbox(key="compare_score").options
    assert "leaving out whole centres" in captions(app)
    settle(app.radio(key="control_leave_out").set_value("patients").run())
    assert "10-fold cross-validation" in captions(app)
