"""Each lesson, from its first picture to a fit whose dispersed chains pass their checks."""

from functools import partial

import pytest

from adaptive_core.default_priors.latent import votes
from adaptive_core.default_priors.latent.chains import MIN_DRAWS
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
    assert "“Circle” predicts best" in fitted(app).info[0].value
    assert passed_checks(app)
    assert len(app.get("plotly_chart")) == 4


def test_three_dimensions_are_mapped_and_short_chains_give_no_verdict(open_page, monkeypatch):
    briefly = partial(votes.fit_votes, chains=2, draws=MIN_DRAWS)
    monkeypatch.setattr(votes, "fit_votes", briefly)
    app = open_page("pages/learn_spherical_models.py")
    app.session_state["vote_dimension"] = 3
    titles = [chart.proto.alt for chart in fitted(app).get("plotly_chart")]
    assert "Euclidean, 3 dimensions: ideal points" in titles
    assert "There is no verdict" in app.warning[1].value
    assert not any("predicts best" in box.value for box in app.info)
    settle(app.switch_page("pages/learn_drift.py"))
    assert settle(app.switch_page("pages/learn_spherical_models.py")).radio[0].value == 3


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
