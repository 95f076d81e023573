"""Every page and command gives an effect in one unit, and marks what is untested."""

import json
import math

import pytest
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

from adaptive_core.cli.main import app as commands
from adaptive_core.study.inputs import Inputs
from tests.report.test_walk_through import shown_text
from tests.support import ROOT, settle, upload_study, wait_for, wait_until_drawn

EXAMPLE = ROOT / "docs" / "example"
STUDY = ["--current", EXAMPLE / "current.csv", "--historical-model", EXAMPLE / "paper.csv"]


def run(*arguments):
    result = CliRunner().invoke(commands, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def test_fit_prints_the_papers_odds_ratio_beside_the_new_one():
    printed = run("fit", *STUDY, "--outcome", "died").splitlines()
    assert printed[2].split()[:4] == ["age,", "per", "10", "1.65"]
    payload = json.loads(run("fit", *STUDY, "--outcome=died", "--per=age=5", "--format=json"))
    age = payload["odds_ratios"]["age"]
    assert age["effect"] == "age, per 5" and age["old"]["odds_ratio"] == pytest.approx(1.65**0.5)
    per_year = math.exp(payload["coefficients"]["age"]["mean"])
    assert age["updated"]["odds_ratio"] == pytest.approx(per_year**5)
    (point,) = json.loads(run("sensitivity", *STUDY, "--outcome=died", "--format=json"))["points"]
    assert point["odds_ratios"]["age"]["odds_ratio"] == pytest.approx(per_year**10)


def test_fit_marks_a_carried_term_as_untested(shared_data):
    folder = shared_data / "awkward" / "no-shock"
    files = ["--current", folder / "current.csv", "--historical-model", folder / "model.csv"]
    printed = run("fit", *files, "--outcome", "y")
    assert "SHO, 1 vs 0 (untested)" in printed and "SHO is untested" in printed


@pytest.mark.slow
def test_the_step_the_threshold_and_the_horseshoe_are_the_same_on_every_page():
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=240)
    app.session_state["study_inputs"] = Inputs.of(
        EXAMPLE / "current.csv", "died", historical_model=EXAMPLE / "paper.csv"
    )
    settle(app.switch_page("pages/posterior.py"))
    assert '"age, per 10",1.65' in shown_text(app)
    app.text_input[0].set_value("5 years")
    app.segmented_control(key="control_method").set_value("horseshoe")
    assert "age, per 5 years" in settle(app).get("plotly_chart")[0].proto.spec

    (ranked,) = settle(app.switch_page("pages/sensitivity.py")).get("plotly_chart")
    assert "age, per 5 years" in ranked.proto.spec
    settle(app.segmented_control(key="sensitivity_view").set_value("Curves").run())
    charts = app.get("plotly_chart")
    assert app.segmented_control(key="control_method").value == "horseshoe"
    titles = [f"Odds ratio for age, per 5 years, along {setting}" for setting in "cd"]
    assert [chart.proto.alt for chart in charts] == titles
    settle(app.segmented_control(key="sensitivity_view").set_value("Conflict").run())
    assert "uses no history" in app.info[0].value
    settle(app.segmented_control(key="sensitivity_view").set_value("Conclusions").run())
    text = shown_text(settle(app.number_input(key="control_threshold").set_value(90.0).run()))
    assert '"age, per 5 years",raises risk' in text and "below the threshold" in text

    app.switch_page("pages/clinician_review.py").run()
    wait_for(lambda: app.run().metric)
    text = shown_text(app)
    assert "age, per 5 years" in text and "updated risk is below the threshold of 90%" in text


@pytest.mark.slow
def test_on_a_dark_phone_a_swipe_scrolls_and_nothing_covers_the_legend(browser_page, dashboard):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    page = browser_page.context.browser.new_page(**phone, color_scheme="dark")
    page.set_default_timeout(300_000)
    upload_study(page, dashboard, EXAMPLE / "current.csv", EXAMPLE / "paper.csv")
    button = page.get_by_role("button", name="Fit the model")
    # White on this blue has a contrast of 5.2 to 1.
    assert button.evaluate("b => getComputedStyle(b).backgroundColor") == "rgb(0, 114, 178)"
    button.click()
    chart = page.locator(".js-plotly-plot")
    chart.wait_for()
    wait_until_drawn(page)
    chart.scroll_into_view_if_needed()
    legend, toolbar = (chart.locator(part).bounding_box() for part in (".legend", ".modebar"))
    assert legend["x"] + legend["width"] <= toolbar["x"]

    ticks, before = chart.locator(".ytick").all_text_contents(), chart.bounding_box()["y"]
    area, touch = chart.locator(".nsewdrag").bounding_box(), page.context.new_cdp_session(page)
    x, y = area["x"] + area["width"] / 2, area["y"] + area["height"] / 2
    for step, kind in enumerate(["touchStart", *["touchMove"] * 8]):
        point = {"x": x, "y": y - 12 * step}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    wait_until_drawn(page)
    assert chart.bounding_box()["y"] < before - 40
    assert chart.locator(".ytick").all_text_contents() == ticks
