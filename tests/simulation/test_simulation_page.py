import json
import os
import re
import shutil

import pytest

from adaptive_core.simulation import saved_runs
from adaptive_core.simulation.results import recorded_simulation
from tests.data.test_released_files import SAVED
from tests.simulation.toys import wait_for
from tests.support import settle

PAGE = "pages/simulation.py"


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.setattr(saved_runs, "runs_folder", lambda: tmp_path)
    yield saved_runs.saved_runs
    for run in saved_runs.running():
        run.stop()


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def switch(app, view):
    app.session_state["simulation_view"] = view
    return settle(app)


def panels(app):
    return [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]


def test_the_page_opens_on_the_recorded_run_and_filters_it(open_page):
    app = open_page(PAGE)
    assert any(recorded_simulation().command in caption.value for caption in app.caption)
    assert len({tuple(panel["layout"]["yaxis"]["range"]) for panel in panels(app)}) == 10
    app.toggle(key="simulation_one_scale").set_value(True)
    assert len({tuple(panel["layout"]["yaxis"]["range"]) for panel in panels(settle(app))}) == 1
    app.session_state["simulation_scenario_recorded"] = ["b4"]
    app.session_state["simulation_methods_True_5"] = ["sab_optimist"]
    (panel,) = panels(settle(app))
    boxes = [trace["name"] for trace in panel["data"] if trace["type"] == "box"]
    assert boxes == ["SAB optimist"] * 2
    for score in app.selectbox(key="simulation_score").options:
        app.selectbox(key="simulation_score").select(score)
        assert len(panels(settle(app))) == 1
    app.session_state["simulation_scenario_recorded"] = []
    assert "at least one" in settle(app).info[0].value
    app.segmented_control(key="simulation_recording").set_value("drift")
    drifted = panels(settle(app))
    assert len(drifted) == 4 and "Drift agnostic" in [box["name"] for box in drifted[-1]["data"]]


def test_a_run_outlives_its_session_and_can_be_cancelled_resumed_and_deleted(open_page, runs):
    app = switch(open_page(PAGE), "Your scenario")
    app.text_input(key="own_drift").set_value("1, 2")
    assert "each of the 4" in press(app, "Run this scenario").error[0].value and not runs()
    for name, text in {"drift": "0", "n_hist": "50", "n_curr": "50", "name": "<b>*x*"}.items():
        app.text_input(key=f"own_{name}").set_value(text)
    app.number_input(key="own_replicates").set_value(2)
    press(press(app, "Run this scenario"), "Cancel")
    ((name, run),) = runs().items()
    assert not run.is_running and run.done < 2
    press(app, "Resume")
    del app
    wait_for(lambda: not run.is_running)

    reopened = open_page(PAGE)
    reopened.selectbox(key="simulation_run").set_value(name)
    assert run.done == 2 and len(panels(settle(reopened))) == 1
    assert any("&lt;b&gt;*x*" in block.proto.body for block in reopened.get("html"))
    assert "Extend to 4" in [button.label for button in reopened.button]
    assert len(panels(press(reopened, "Delete its results for good"))) == 10 and not runs()


def test_a_damaged_run_is_listed_with_its_fault_and_kept_until_deleted(open_page, runs, tmp_path):
    manifest = tmp_path / "cut" / "run.json"
    manifest.parent.mkdir()
    manifest.write_text('{"format": "adaptive-bayes simul')
    app = open_page(PAGE)
    settle(app.selectbox(key="simulation_run").set_value("cut").run())
    assert "damaged" in app.error[0].value and manifest.exists()
    press(app, "Delete its results for good")
    assert not manifest.parent.exists()


def test_a_run_of_the_first_release_is_listed_with_its_files_date(runs, tmp_path):
    folder = shutil.copytree(SAVED / "run", tmp_path / "old")
    os.utime(folder / "run.json", (1_700_000_000, 1_700_000_000))
    assert re.fullmatch(r"Scenario b1 · 1\d Nov 2023, \S+ \(old\)", runs()["old"].title)


@pytest.mark.slow
def test_a_selection_study_goes_on_and_is_shown_after_a_reload(open_page, runs):
    def open_study():
        app = open_page("pages/choose_predictors.py")
        app.session_state["choose_view"] = "Simulation study"
        return settle(app)

    app = open_study()
    app.session_state["choose_true_size"] = 0
    app.number_input(key="choose_study_replicates").set_value(1)
    app.number_input(key="choose_study_sweeps").set_value(100).run()
    press(app, "Run")
    del app
    reloaded = open_study()
    assert reloaded.session_state["choose_true_size"] == 0 and len(panels(reloaded)) == 2
    assert any(caption.value.startswith("Your run: 1 data set") for caption in reloaded.caption)
    assert not runs(), "the Simulation page cannot show it"
    press(reloaded, "Delete its results for good")
    assert any(caption.value.startswith("Recorded run") for caption in reloaded.caption)


def test_a_plan_from_the_example_names_a_number_of_patients(open_page, runs):
    app = switch(open_page(PAGE), "Plan from my data")
    app.text_input(key="plan_sizes_200").set_value("60, 400")
    app.number_input(key="plan_replicates").set_value(2)
    settle(press(app, "Run the plan"))
    ((name, run),) = runs().items()
    study, truth, date = (title := run.title).split(" · ")
    assert study.startswith("Plan for Simulated example: ") and truth == "truth from the SAB fit"
    assert re.fullmatch(rf"\d+ \w+ \d+, \d\d:\d\d \({name}\)", date)
    assert title in app.selectbox(key="simulation_run").options
    saved_runs.start(run.experiment, 3, run.folder).stop()
    assert runs()[name].title == title
    without, borrowing = app.metric
    assert (without.label, borrowing.label) == (
        "Without borrowing (Horseshoe)",
        "With borrowing (SAB)",
    )
    assert 60 < int(without.value.split()[0]) < 400
