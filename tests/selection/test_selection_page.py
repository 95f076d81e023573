import json

from tests.support import settle

PAGE = "pages/choose_predictors.py"


def charts(app):
    return [json.loads(element.proto.spec)["data"] for element in app.get("plotly_chart")]


def show(app, view, **state):
    for key, value in {"choose_view": view, **state}.items():
        app.session_state[key] = value
    return settle(app)


def test_every_view_draws_from_the_example(open_page):
    app = open_page(PAGE)
    assert any(
        "More likely in than out" in text.value and "lactate" in text.value for text in app.markdown
    )
    assert len(charts(app)) == 3
    assert not app.warning

    app = show(app, "Compare methods", choose_Prior="lcl", choose_compare_lcl=["lasso"])
    assert charts(app)[0][0]["x"] == ["LCL", "LASSO"]

    app = show(app, "Cross-validation", choose_validate_lcl=[])
    assert list(app.table[0].value.columns) == [
        "AUC",
        "Calibration slope",
        "Log score",
        "Brier score",
    ]

    app = show(app, "Simulation study")
    assert [[trace["name"] for trace in chart] for chart in charts(app)] == [
        ["This run", "Published"],
        ["This run"],
        ["This run", "Published"],
    ]
    assert len(charts(show(app, "Simulation study", choose_true_size=0))) == 2
