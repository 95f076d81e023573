"""Full disks, damaged files, and closed tabs and terminals: a clear message, and nothing left."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

import adaptive_core as ac
from adaptive_core.cli.main import app
from adaptive_core.engine import stan
from adaptive_core.engine.memo import forget_all
from adaptive_core.results.analysis import analysis_bytes
from adaptive_core.results.saving import fit_bytes
from tests.data.clinic import awkward_rows, history, made_up_fit, patients, workbook
from tests.processes import ENDLESS_SAMPLING, has_ended, samplers
from tests.support import serving, settle, wait_for

COMMAND = Path(sys.executable).with_name("adaptive-bayes")
STUDY = ["--current", "new.csv", "--outcome", "died", "--historical", "old.csv"]
DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: content[:200] + bytes(len(content) - 400) + content[-200:],
}


@pytest.fixture(autouse=True)
def clinic(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients().to_csv("new.csv", index=False)
    history().to_csv("old.csv", index=False)


@pytest.fixture
def temporary(tmp_path):
    (folder := tmp_path / "temporary").mkdir()
    return folder


def saved_analysis():
    return analysis_bytes(ac.Analysis.of("new.csv", "died", historical="old.csv"))


def upload(page, label, name, content):
    uploader = next(each for each in page.file_uploader if label in each.label)
    uploader.set_value((name, content, "application/octet-stream"))
    return settle(page)


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", ["analysis", "model", "validation"])
def test_a_damaged_file_is_named_by_the_api_and_the_command(kind, damage):
    def validate(path):
        ac.validate(ac.load_study("new.csv", "died", historical="old.csv"), validation=path)

    make, load, arguments = {
        "analysis": (saved_analysis, ac.load_analysis, ["fit", "--analysis"]),
        "model": (lambda: fit_bytes(made_up_fit()), ac.load_fit, ["predict"]),
        "validation": (
            lambda: workbook(rows=patients(seed=2)).content,
            validate,
            ["validate", *STUDY, "--validation"],
        ),
    }[kind]
    Path("kept").write_bytes(DAMAGE[damage](make()))
    with pytest.raises(ac.InputError, match=r"^kept .*(damaged|empty)") as refusal:
        load("kept")
    result = CliRunner().invoke(app, [*arguments, "kept", *["new.csv"] * (kind == "model")])
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.endswith(f"Error: {refusal.value}\n")


def test_one_changed_digit_of_a_model_is_noticed_and_reformatting_is_not():
    document, expected = json.loads(fit_bytes(made_up_fit())), made_up_fit().predict(awkward_rows())
    # JavaScript and jq write 65.0 as 65.
    whole = json.loads(re.sub(r"(\d)\.0(?=[,\]}])", r"\1", json.dumps(document)))
    for sound in (document, whole):
        Path("model").write_text(json.dumps(sound, indent=1, sort_keys=True))
        assert ac.load_fit("model").predict(awkward_rows()).equals(expected)
    document["coefficients"][1][7][2] += 8
    Path("model").write_text(json.dumps(document))
    with pytest.raises(ac.InputError, match=r"damaged model .it has changed"):
        ac.load_fit("model")


def test_pages_explain_damaged_files_and_a_failed_sampler(open_page, monkeypatch):
    def killed(*_, **__):
        raise ac.SamplingError("The sampler stopped")

    page = upload(open_page("pages/data.py"), "saved analysis", "good", saved_analysis())
    for damage in DAMAGE.values():
        upload(page, "saved analysis", "bad", damage(saved_analysis()))
        assert "damaged" in page.error[0].value and "160 current patients" in page.success[0].value

    forget_all()
    monkeypatch.setattr(stan, "sample", killed)
    settle(page.switch_page("pages/compare.py"))
    assert page.error[0].value == "The sampler stopped"
    assert "Try again" in [button.label for button in page.button]
    upload(page, "alidation", "bad", DAMAGE["cut short"](workbook(rows=patients()).content))
    assert "damaged" in page.error[0].value and not page.get("plotly_chart")


def test_results_that_fit_neither_the_encoding_nor_the_disk_give_one_message():
    Path("model").write_bytes(fit_bytes(made_up_fit()))
    awkward_rows().assign(id="δ").to_csv("rows.csv", index=False)
    limited = ["sh", "-c", 'ulimit -f 1; PYTHONIOENCODING=cp1252 "$@" > risks', "sh"]
    predict = [sys.executable, "-B", COMMAND, "predict", "model", "rows.csv", "--keep", "id"]
    done = subprocess.run([*limited, *predict], capture_output=True, text=True)
    assert r"\u03b4" in Path("risks").read_text()
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert done.stderr.endswith("Error: Cannot write the results: File too large.\n")


def test_a_closed_terminal_stops_the_samplers_and_deletes_the_rows(temporary):
    command = subprocess.Popen(
        [COMMAND, "fit", *STUDY, "--draws", "1000000"],
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        # The tests themselves may run under nohup.
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    running = wait_for(lambda: samplers(command.pid))
    command.send_signal(signal.SIGHUP)
    assert b"Traceback" not in command.communicate(timeout=60)[1]
    assert all(map(has_ended, running)) and not list(temporary.iterdir())


def test_closing_the_tab_or_stopping_the_server_ends_a_fit(browser_page, temporary):
    def start_fit(page):
        page.goto(f"{url}/posterior")
        running = wait_for(lambda: samplers(server.pid))
        assert list(temporary.rglob("data.json"))
        return running

    launch = f"{ENDLESS_SAMPLING}; from adaptive_core.cli.main import main; main()"
    command = [sys.executable, "-c", launch, "--port"]
    settings = {"TMPDIR": str(temporary), "ADAPTIVE_BAYES_KEEP_HOURS": "0.0005"}
    with serving(command, env=settings) as (url, server):
        tab = browser_page.context.browser.new_page()
        start_fit(tab)
        tab.close()
        # Unlike rglob, walk passes over a folder that is deleted under it.
        wait_for(lambda: not any("data.json" in files for *_, files in os.walk(temporary)))
        assert not psutil.Process(server.pid).children()
        running = start_fit(browser_page)
    assert all(map(has_ended, running)) and not list(temporary.iterdir())
