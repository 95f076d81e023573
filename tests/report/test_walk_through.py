"""The walk-through's own commands and code, then the two pages, on its files."""

import html
import json
import re
import shlex
import shutil

import pytest
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

from adaptive_core.cli.main import app as commands
from adaptive_core.evaluation import held_out
from adaptive_core.files.tables import Upload
from adaptive_core.report.exports.formats import FORMS
from adaptive_core.study.inputs import Inputs
from tests.support import ROOT, settle

GUIDE = (ROOT / "docs" / "walk-through.md").read_text(encoding="utf-8")
STUDY = "--current current.csv --outcome died --historical-model paper.csv"
JARGON = re.compile(
    r"[\u0370-\u03ff]|\b(phi|tau|posterior|sampl(er|ing)|MCMC|chains?|draws?|R-hat|ESS|"
    r"divergen\w+|horseshoe|SAB|NAB|PSIS)\b",
    re.IGNORECASE,
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "example", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def run(command):
    program, *arguments = shlex.split(command.replace("\\\n", " "))
    assert program == "adaptive-bayes"
    return CliRunner().invoke(commands, arguments)


def test_the_files_shown_are_the_files_shipped(folder):
    paper, current = blocks("csv")
    assert (folder / "paper.csv").read_text() == paper
    assert (folder / "current.csv").read_text().startswith(current)


def test_the_commands_say_what_is_quoted_and_the_reports_command_reproduces_it(folder):
    results = [run(command) for command in blocks("sh")]
    assert [result.exit_code for result in results] == [0, 0, 0], results[-1].output
    for quoted, result in zip(re.findall(r"^> (.*)", GUIDE, re.M), results[1:], strict=True):
        assert quoted in result.stdout
    first = (folder / "report.html").read_text(encoding="utf-8")
    assert "age, per 10 years" in first and "threshold of 15%" in first
    (folder / "report.html").unlink()
    command = html.unescape(re.search(r'<pre id="command">(.*?)</pre>', first, re.DOTALL)[1])
    assert run(command).exit_code == 0
    is_same = (folder / "report.html").read_text(encoding="utf-8") == first
    assert is_same


def test_the_python_runs(folder, capsys):
    exec(blocks("python")[0], {})
    assert "predicts better than the old one" in capsys.readouterr().out
    assert (folder / "report.html").stat().st_size > 1_000_000


def test_validate_prints_json_alone():
    result = run(f"adaptive-bayes validate {STUDY} --validation validation.csv --format json")
    methods = json.loads(result.stdout)["methods"]
    assert {"historical", "historical_recalibrated", "horseshoe", "sab_user"} < set(methods)
    for metric in ("auc", "brier", "rmse", "log_score", "calibration_slope"):
        assert set(methods["sab_user"][metric]) == {"estimate", "lower", "upper"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("report --out current.csv", "already an input"),
        ("report --out nowhere/report.html", "Cannot write"),
        ("report --out r.html --threshold 15", "0.2 for 20%"),
        ("report --out r.html --per age", "step of 'age'"),
        ("report --out r.html --per weight=5", "no numeric predictor 'weight'"),
        ("validate --subgroup sex", "no predictor 'sex'"),
        ("validate --compare powr_agnostic", "Did you mean 'power_agnostic'"),
        ("validate --folds 1", "folds must be"),
        ("validate --validation current.csv", "also in the current data"),
        ("validate --validation paper.csv", "died"),
    ],
)
def test_bad_options_are_refused_before_any_fit(folder, monkeypatch, options, message):
    for fitting in ("fold_risks", "source_of", "whole_fit"):
        monkeypatch.setattr(held_out, fitting, None)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run(f"adaptive-bayes {options} {STUDY}")
    assert result.exit_code == 2 and message in result.stderr and not result.stdout
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def opened(page, folder, validation=False):
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=240)
    app.session_state["study_inputs"] = Inputs.of(
        "current.csv", "died", historical_model="paper.csv"
    )
    if validation:
        upload = Upload("validation.csv", (folder / "validation.csv").read_bytes())
        app.session_state["validation_file_None"] = {"validation": upload, "validation_sheet": None}
    return settle(app.switch_page(page))


def shown_text(app):
    elements = [*app.markdown, *app.caption, *app.subheader, *app.success, *app.warning, *app.error]
    tables = [table.value.to_csv() for table in app.table]
    return "\n".join([*(element.value for element in elements), *tables]).replace("\\", "")


def test_the_compare_page_shows_every_view(folder):
    app = opened("pages/compare.py", folder, validation=True)
    assert "separate validation file" in shown_text(app) and "tuned on these" in shown_text(app)
    assert app.selectbox[1].value == "historical" and len(app.table[0].value) == 6
    app.multiselect("compare_more_models").select("power_agnostic")
    assert len(settle(app).table[0].value) == 7 and "Power, agnostic" in shown_text(app)
    views = {"Scores": 1, "Calibration": 1, "ROC and decisions": 2, "Subgroups": 0}
    for view, charts in views.items():
        app.session_state["compare_view_5"] = view
        assert len(settle(app).get("plotly_chart")) == charts and not app.error
    assert "heart_failure: yes" in shown_text(app).replace("\u2060", "")


@pytest.mark.slow
def test_the_clinician_page_answers_in_plain_words_and_follows_its_controls(folder):
    app = opened("pages/clinician_review.py", folder)
    text = shown_text(app)
    assert not JARGON.search(text), JARGON.search(text)
    for words in ("not a medical device", "300 new patients", "How sure", "sets of starting"):
        assert words in text

    def field(elements, start):
        return next(element for element in elements if element.label.startswith(start))

    risk = app.metric[0].value
    field(app.number_input, "lactate").set_value(30.0)
    field(app.text_input, "age").set_value("5 years")
    field(app.number_input, "Flag patients").set_value(99.0)
    text = shown_text(settle(app))
    assert app.metric[0].value != risk and "lactate is outside the range" in text
    assert "age, per 5 years" in text and "catches 0.0 events" in text

    field(app.number_input, "lactate").set_value(None)
    field(app.text_input, "age").set_value("ten")
    text = shown_text(settle(app))
    assert "Estimated from the other values: lactate" in text and "must be a number" in text


def test_the_report_button_leads_to_a_download_for_these_settings_only(folder):
    app = opened("pages/clinician_review.py", folder, validation=True)

    def offered():
        return {button.label for button in settle(app).get("download_button")}

    before = offered()
    assert {form.title for form in FORMS.values()} <= before
    next(button for button in app.button if button.label == "Prepare the report").click()
    assert offered() - before == {"Download the report", "In Word"}
    app.number_input[-1].set_value(30.0)
    assert offered() == before
