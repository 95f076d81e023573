"""Each lesson, from its first picture to a fit whose dispersed chains pass their checks."""

import pytest

from tests.support import settle


def fitted(app):
    return settle(app.segmented_control[0].set_value("Fit to data").run())


def passed_checks(app):
    return any("Checks passed" in caption.value for caption in app.caption)


def test_factor_lesson(open_page):
    app = open_page("pages/learn_factor_models.py")
    assert "**10.0**" in app.info[0].value
    assert "**20.0**" in app.slider[0].set_value(40).run().info[0].value
    assert "included factors is **3**" in fitted(app).info[0].value
    assert passed_checks(app)


def test_item_response_lesson(open_page):
    app = open_page("pages/learn_item_response.py")
    before = float(app.metric[2].value)
    assert float(app.slider[0].set_value(0.4).run().metric[2].value) < before / 4
    assert "“Two-parameter, Dirichlet process” predicts best" in fitted(app).info[0].value
    assert passed_checks(app)


def test_spherical_lesson(open_page):
    app = open_page("pages/learn_spherical_models.py")
    assert len(app.get("plotly_chart")) == 2
    app.session_state["vote_dimension"] = 2
    assert "“Sphere” predicts best" in fitted(app).info[0].value
    assert passed_checks(app)
    assert len(app.get("plotly_chart")) == 4


@pytest.fixture
def factor_fit_view(open_page):
    return fitted(open_page("pages/learn_factor_models.py"))


def test_an_upload_is_explained_corrected_and_fitted(factor_fit_view):
    app = factor_fit_view
    rows = ["a,b,c", *["1,1,1", "2,2,2", "1,1,2", "2,9,2"] * 5]
    app.file_uploader[0].set_value(("mine.csv", "\n".join(rows).encode(), "text/csv"))
    assert "lies far from the other answers" in settle(app).error[0].value
    app.multiselect(key="factor_gap_codes").set_value(["9"])
    assert "which of them means yes" in settle(app).error[0].value
    app.text_input(key="factor_yes").set_value("2")
    assert any("20 people" in caption.value for caption in settle(app).caption)
    assert len(app.get("plotly_chart")) == 2
    app.button(key="factor_remove").click()
    assert any("600 people" in caption.value for caption in settle(app).caption)
