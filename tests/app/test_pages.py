"""The pages, run in process."""

import ast
import re
import threading

import pytest
from streamlit.testing.v1 import AppTest

from adaptive_core import progress
from adaptive_core.simulation import saved_runs
from adaptive_core.ui import first_run
from adaptive_core.ui.navigation import SECTIONS
from adaptive_core.ui.views import posterior as posterior_views
from adaptive_core.ui.views import sensitivity as sensitivity_views
from tests.app.conventions import faults
from tests.support import ROOT, settle, wait_for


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


def unopened():
    return AppTest.from_file(str(ROOT / "app.py"), default_timeout=240)


def test_the_lessons_are_headed_as_in_the_menu_and_lead_from_one_to_the_next():
    app, lessons = unopened(), SECTIONS["Learn"]
    for stem, following in zip(lessons, [*list(lessons)[1:], ""], strict=True):
        settle(app.switch_page(f"pages/{stem}.py"))
        assert app.title[0].value == lessons[stem][0]
        link = app.get("page_link")[0].proto
        assert link.label.startswith("Next: ")
        assert link.page == following or (not following and link.page == "start")


def test_every_page_is_in_the_menu_and_starts_with_the_call_that_a_deep_link_needs():
    files = list((ROOT / "pages").glob("*.py"))
    assert {file.stem for file in files} == {stem for part in SECTIONS.values() for stem in part}
    for file in files:
        statements = map(ast.unparse, ast.parse(file.read_text(encoding="utf-8")).body)
        drawing = (text for text in statements if re.match(r"(\w+ = )?(st\.|\w+\()", text))
        assert next(drawing).startswith("start_page("), file.name


def test_the_conventions_catch_a_careless_page():
    def careless():
        import streamlit as st

        from adaptive_core.plots.theme import GREY, PURPLE, figure

        for control in (st.button, st.slider, st.toggle, st.file_uploader):
            control(control.__name__)
        st.pills("pills", [1])
        st.download_button("download", "")
        chart = figure("", "x")
        for name, color in (("SAB", GREY), ("NAB", PURPLE)):
            chart.add_scatter(y=[1], name=name, line_color=color)
        st.plotly_chart(chart)

    found = " ".join(faults(AppTest.from_function(careless).run()))
    for control in ("button", "slider", "toggle", "file_uploader", "pills", "download"):
        assert f"{control} has no help" in found
    for fault in ("chart has no title", "yaxis has no title", "SAB is not in", "look alike"):
        assert fault in found


def test_the_first_runs_set_up_goes_on_while_a_lesson_is_read(monkeypatch):
    starts, finish = [], threading.Event()

    def compile_slowly(program):
        starts.append(program)
        while not finish.wait(0.01):
            progress.report()
        return program

    monkeypatch.setattr(first_run, "executable", compile_slowly)
    monkeypatch.setattr(first_run, "_PATIENCE_SECONDS", 0)
    app = unopened().switch_page("pages/posterior.py").run()
    assert "only once" in app.info[0].value and not app.slider
    wait_for(lambda: starts)
    app.switch_page("pages/learn_drift.py").run()
    assert app.switch_page("pages/sensitivity.py").run().get("progress")
    finish.set()
    assert settle(app.switch_page("pages/posterior.py")).slider
    assert len(starts) == 1


@pytest.mark.slow
def test_the_selection_study_runs_the_cell_that_is_shown(tmp_path, monkeypatch):
    monkeypatch.setattr(saved_runs, "runs_folder", lambda: tmp_path)
    app = unopened()
    app.session_state["choose_view"] = "Simulation study"
    settle(app.switch_page("pages/choose_predictors.py"))
    app.segmented_control(key="choose_true_size").set_value(10)
    app.number_input[0].set_value(1)
    app.number_input[1].set_value(100)
    assert settle(app).caption[0].value.startswith("Recorded run")
    next(button for button in app.button if button.label == "Run").click().run()
    (run,) = saved_runs.saved_runs(saved_runs.selection_folder()).values()
    assert run.job.finished.wait(600) and run.job.error is None
    assert (run.done, run.manifest["settings"]) == (1, {"sweeps": 100})
    assert [cell["true_size"] for cell in run.manifest["cells"]] == [10]
    assert any(caption.value.startswith("Your run") for caption in settle(app).caption)
    app.segmented_control(key="choose_true_size").set_value(5)
    assert settle(app).caption[0].value.startswith("Recorded run")
