"""The pages of the main job, run in process."""

import pytest

from adaptive_core.ui import posterior_views, sensitivity_views
from tests.support import settle


def metrics(app):
    return {metric.label: metric.value for metric in app.metric}


def test_the_posterior_page_has_every_view_and_keeps_its_settings(open_page):
    app = open_page("pages/posterior.py")
    before = metrics(app)
    settle(app.button(key="preset_optimist").click().run())
    assert app.slider(key="control_phi_sd").value == 0.25
    optimist = metrics(app)
    assert float(optimist["Trust (mean φ)"]) > float(before["Trust (mean φ)"])
    for view in posterior_views.VIEWS:
        settle(app.segmented_control(key="posterior_view").set_value(view).run())
        assert app.get("plotly_chart"), view
        assert not app.error, view
    settle(app.switch_page("pages/learn_drift.py"))
    assert metrics(settle(app.switch_page("pages/posterior.py"))) == optimist


def test_the_sensitivity_page_has_every_view(open_page):
    app = open_page("pages/sensitivity.py")
    for view in sensitivity_views.VIEWS:
        settle(app.segmented_control(key="sensitivity_view").set_value(view).run())
        assert app.get("plotly_chart") or "priors tried" in app.info[0].value, view
        assert not app.error, view
    next(button for button in app.button if button.label == "Pin these settings").click().run()
    settle(app.slider(key="control_phi_mean").set_value(0.1).run())
    assert all(name in app.get("plotly_chart")[0].proto.spec for name in ("1: SAB", "Now: SAB"))


@pytest.mark.parametrize("lesson", ["horseshoe", "drift", "projection"])
def test_a_lessons_numbers_follow_its_controls(open_page, lesson):
    app = open_page(f"pages/learn_{lesson}.py")
    before = app.info[0].value
    app.select_slider[-1].set_value(400).run()
    assert not app.exception
    assert app.info[0].value != before
