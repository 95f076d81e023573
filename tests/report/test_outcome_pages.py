"""The pages speak of each outcome in its own words."""

import json

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.study.inputs import Inputs
from tests.evaluation.other_outcomes import OPTIONS, rows_of
from tests.report.test_walk_through import shown_text
from tests.support import ROOT, settle

pytestmark = pytest.mark.slow


def visit(kind, page, **state):
    """The page's text, with that of its charts."""
    slope = 0.4 if kind == "continuous" else 0.04
    equation = pd.DataFrame({"term": ["age"], "coefficient": [slope]})
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=240)
    inputs = Inputs.of(rows_of(kind, 150), historical_model=equation, **OPTIONS[kind])
    for key, value in ({"study_inputs": inputs, "prior": Prior("drift")} | state).items():
        app.session_state[key] = value
    settle(app.switch_page(f"pages/{page}.py"))
    layouts = [json.loads(chart.proto.spec)["layout"] for chart in app.get("plotly_chart")]
    axes = [
        layout[axis]["title"].get("text", "") for layout in layouts for axis in ("xaxis", "yaxis")
    ]
    titles = [each.proto.body for each in app.get("html")[1:]]
    return "\n".join([shown_text(app), *axes, *titles, *(each.label for each in app.metric)])


def test_a_time_to_event_has_hazard_ratios_and_a_survival_curve():
    text = visit("survival", "clinician_review") + visit("survival", "posterior")
    assert "Hazard ratio" in text and "odds" not in text.casefold()
    assert "Updated risk by 2 years" in text and "Time (years)" in text


def test_a_measurement_has_nothing_that_needs_a_risk():
    review = visit("continuous", "clinician_review")
    assert "prediction interval" in review and "Updated expected weight" in review
    views = ("Curves", "Conclusions", "Prior alone")
    others = [
        visit("continuous", "sensitivity", sensitivity_view=v, quantity="risk") for v in views
    ]
    text = "\n".join([review, *others, visit("continuous", "posterior")]).casefold()
    assert not [word for word in ("odds", "risk", "threshold", "event", "nan%") if word in text]


def test_centres_have_their_own_chart_and_stay_out_of_the_others():
    text = visit("centres", "posterior")
    assert "The SD between centres" in text and "against the average" in text
    assert "site" not in text
