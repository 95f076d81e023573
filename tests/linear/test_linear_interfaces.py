"""The two commands and the two lessons, as a user meets them."""

import json

import pytest
from typer.testing import CliRunner

from adaptive_core.cli.main import app
from adaptive_core.default_priors.linear.examples import blood_pressure_example
from adaptive_core.default_priors.linear.factors import bayes_factor
from adaptive_core.default_priors.linear.priors import FactorPrior, ShrinkagePrior
from tests.support import settle

EXAMPLE = blood_pressure_example()
TABLE = EXAMPLE.rows.assign(systolic=EXAMPLE.y)


@pytest.fixture
def run(tmp_path):
    def invoke(command, *options, table=TABLE):
        table.to_csv(tmp_path / "data.csv", index=False)
        data = [str(tmp_path / "data.csv"), "--outcome", "systolic"]
        return CliRunner().invoke(app, [command, *data, *options])

    return invoke


@pytest.mark.parametrize("prior", list(FactorPrior))
def test_bayes_factor_command_gives_the_api_s_number(run, prior):
    models = ["--model", "age, bmi", "--against", "age"]
    result = run("bayes-factor", *models, "--prior", prior, "--format", "json")
    expected = bayes_factor(EXAMPLE, ["age", "bmi"], "age", prior=prior)
    printed = json.loads(result.stdout)
    assert printed["log_bayes_factor"] == pytest.approx(expected.log_bayes_factor)
    assert printed["error"] == pytest.approx(expected.error)


def test_bayes_factor_table_and_a_name_with_a_comma(run):
    table = TABLE.rename(columns={"age": "age, years"})
    result = run("bayes-factor", "--model", "age, years,bmi", "--prior", "gibf", table=table)
    assert "age, years + bmi against intercept only" in result.stdout
    assert "subsampling error" in result.stdout and "20,000 random" in result.stdout


def test_all_models(run):
    printed = json.loads(
        run("bayes-factor", "--all-models", "--top", "32", "--format", "json").stdout
    )
    assert sum(model["probability"] for model in printed["models"]) == pytest.approx(1)
    assert printed["models"][0]["predictors"] == ["age", "bmi"]
    assert "age + bmi" in run("bayes-factor", "--all-models", "--against", "age").stdout


@pytest.mark.parametrize("prior", list(ShrinkagePrior))
def test_shrink_command(run, prior):
    printed = json.loads(run("shrink", "--prior", prior, "--format", "json").stdout)
    age = printed["coefficients"]["age"]
    assert abs(age["mean"] - 0.6) < 3 * age["sd"] < 0.6
    assert printed["diagnostics"]["ok"]
    assert ("inclusion" in printed) == (prior == "directional-g")


def test_shrink_table_warns_of_a_short_run(run):
    result = run("shrink", "--draws", "30")
    assert "least_squares" in result.stdout and "failed its checks" in result.stderr


@pytest.mark.parametrize(
    "options", [["bayes-factor"], ["bayes-factor", "--model", "height"], ["shrink", "--g", "4"]]
)
def test_bad_input_exits_2_with_one_message(run, options):
    result = run(*options)
    assert (result.exit_code, result.stdout, result.stderr.count("Error:")) == (2, "", 1)


@pytest.mark.parametrize(
    "options", [["bayes-factor", "--model", "age"], ["shrink", "--prior", "g"]]
)
def test_a_yes_no_outcome_is_pointed_to_the_logistic_model(run, options):
    assert "just two values" in run(*options, table=TABLE.assign(systolic=[0, 1] * 20)).stderr


def shown(chart):
    return str(json.loads(chart.proto.spec))


def upload(page):
    table = TABLE.rename(columns={"age": "<b>age</b> $x$"})
    page.file_uploader[0].set_value(("clinic.csv", table.to_csv(index=False).encode(), "text/csv"))
    settle(page)
    next(box for box in page.selectbox if "outcome" in box.label.lower()).set_value("systolic")
    settle(page)


def visit(page, key, step, charts):
    page.session_state[key] = step
    settle(page)
    assert not page.error and not page.warning
    assert len(page.get("plotly_chart")) == charts


def test_training_lesson(open_page):
    page = open_page("pages/learn_training_samples.py")
    vague, trained = (float(metric.value) for metric in page.metric)
    assert vague < 1 < trained
    page.select_slider(key="vague_width").set_value(20)
    settle(page)
    wider, still_trained = (float(metric.value) for metric in page.metric)
    assert (wider, still_trained) == pytest.approx((vague / 10, trained), rel=0.05)
    for step, charts in [("Real samples", 1), ("Imaginary samples", 1), ("Model probabilities", 2)]:
        visit(page, "training_step", step, charts)
    upload(page)
    assert page.multiselect[0].value == ["<b>age</b> $x$"]
    visit(page, "training_step", "Model probabilities", 2)
    assert all("<b>" not in shown(chart) for chart in page.get("plotly_chart"))


def test_heavy_tails_lesson(open_page):
    page = open_page("pages/learn_heavy_tails.py")
    before = [chart.proto.spec for chart in page.get("plotly_chart")]
    page.slider(key="tails_correlation").set_value(-0.95)
    settle(page)
    after = [chart.proto.spec for chart in page.get("plotly_chart")]
    changed = [old != new for old, new in zip(before, after, strict=True)]
    assert changed == [True, True, False, False, True, True]
    for step, charts in [("One signal grows", 2), ("Sparse or dense", 2), ("Fit data", 1)]:
        visit(page, "tails_step", step, charts)
    assert sum("Checks passed" in caption.value for caption in page.caption) == 3
    upload(page)
    visit(page, "tails_step", "Fit data", 1)
    slopes = shown(page.get("plotly_chart")[0])
    assert "systolic per SD" in slopes and "Truth" not in slopes and "<b>" not in slopes
