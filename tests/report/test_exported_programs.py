"""Each program that a model is exported as, run by its own interpreter against `predict`."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import adaptive_core as ac
from adaptive_core.cli.export import Form
from adaptive_core.cli.main import app
from adaptive_core.report.exports.description import Description
from adaptive_core.report.exports.formats import FORMS
from adaptive_core.report.plain_words import DISCLAIMER
from tests.report.exported import AGE, CRP, LEVELS, OUTCOMES, STAGE, new_patients, study_and_fit
from tests.support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:.*Check its unit")


@cache
def described(kind):
    return Description(ac.with_old_model(*study_and_fit(kind)))


def written(kind, to, folder):
    (path := folder / f"{kind}_{FORMS[to].file_name}").write_bytes(FORMS[to].write(described(kind)))
    return path


def assert_like_predict(kind, rows, found, shown_to=0.0):
    """`found` has the mean, the interval's ends and the old prediction for each row."""
    fit, found = described(kind).fit, np.array(found, float)
    wanted = fit.predict(rows)[["mean", "q05", "q95"]].to_numpy()
    assert found[:, 0] == pytest.approx(
        wanted[:, 0], abs=0.01 if fit.family.is_risk else shown_to + 1e-8
    )
    width = wanted[:, 2:] - wanted[:, 1:2]
    assert (np.abs(found[:, 1:3] - wanted[:, 1:]) < 0.15 * width + shown_to).all()
    intercept, *slopes = fit.old_equation
    assert slopes[fit.terms.index("smoker")] == 0.5
    old = fit.family.mean(intercept + fit.encoder.matrices(rows)[0] @ slopes)
    assert found[:, 3] == pytest.approx(old, abs=shown_to + 1e-9)


def python_model(path):
    exec(compile(path.read_text(encoding="ascii"), path.name, "exec"), names := {})
    return names


@pytest.mark.parametrize("kind", OUTCOMES)
def test_python_with_no_packages(kind, tmp_path):
    rows, module = new_patients(described(kind).fit), written(kind, "python", tmp_path).stem
    script = (
        f"import json, sys; sys.path.append('.'); from {module} import *;"
        "print([[risk(p), *interval(p), old_risk(p)] for p in json.load(sys.stdin)])"
    )
    command, given = [sys.executable, "-IS", "-c", script], rows.to_json(orient="records")
    output = subprocess.check_output(command, input=given, text=True, cwd=tmp_path)
    assert_like_predict(kind, rows, json.loads(output))


def test_python_reads_other_spellings_and_refuses_what_it_cannot_use(tmp_path):
    model = python_model(written("centres", "python", tmp_path))
    risk, patient = model["risk"], model["EXAMPLE"] | {"sex": "male", "smoker": 1, AGE: 60}
    assert risk(patient | {"sex": " MALE", "smoker": True, AGE: "60"}) == risk(patient)
    assert risk({k: v for k, v in patient.items() if k != "site"}) == risk(patient)
    assert risk(patient | {"site": "North"}) != risk(patient)
    for change, message in [
        ({"sex": "other"}, "must be one of"),
        ({AGE: None}, "must be a number"),
        ({AGE: float("nan")}, "must be a number"),
        ({CRP: 0}, "undefined"),
    ]:
        with pytest.raises(ValueError, match=message):
            risk(patient | change)
    with pytest.warns(UserWarning, match="Check its unit"):
        risk(patient | {AGE: 650})


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
@pytest.mark.parametrize("kind", OUTCOMES)
def test_r(kind, tmp_path):
    rows = new_patients(described(kind).fit)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "run.R").write_text(
        f"source('{written(kind, 'r', tmp_path).name}')\n"
        "p <- read.csv('rows.csv', encoding = 'UTF-8')\n"
        "write.csv(cbind(risk(p), risk_interval(p), old_risk(p)), 'out.csv', row.names = FALSE)\n"
        "stopifnot(length(risk(risk_model$example)) == 1)\n"
        "p$weight[1] <- NA; stopifnot(identical(is.na(risk(p))[1:2], c(TRUE, FALSE)))\n"
        "p$sex[2] <- 'other'; stopifnot(grepl('must be one of', try(risk(p), silent = TRUE)))\n"
    )
    locale = {"LC_ALL": "C.UTF-8"} if sys.platform == "linux" else {}
    subprocess.run(["Rscript", "run.R"], cwd=tmp_path, check=True, env=os.environ | locale)
    assert_like_predict(kind, rows, pd.read_csv(tmp_path / "out.csv"))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("localc"), reason="LibreOffice is not installed")
def test_excel(tmp_path):
    cases = {kind: new_patients(described(kind).fit, 2) for kind in OUTCOMES}
    fills = {f"{kind}{at}": (kind, row) for kind in cases for at, row in cases[kind].iterrows()}
    good = cases["binary"].iloc[0].to_dict()
    fills |= {"blank": ("binary", good | {AGE: None}), "level": ("binary", good | {STAGE: "*"})}
    fills["stored"] = ("survival", {})
    for name, (kind, patient) in fills.items():
        book = openpyxl.load_workbook(written(kind, "excel", tmp_path))
        for label, value in book["Calculator"].iter_rows(max_col=2):
            if label.value in patient:
                value.value = patient[label.value]
        book.save(tmp_path / f"{name}.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["localc", profile, "--headless", "--convert-to", "xlsx", "--outdir", "done"]
    subprocess.run([*command, *(f"{name}.xlsx" for name in fills)], cwd=tmp_path, check=True)

    def results(path):
        sheet = openpyxl.load_workbook(path, data_only=True, read_only=True)["Calculator"]
        return [cell.value for (cell,) in sheet["B4:B7"]]

    for kind, rows in cases.items():
        found = [results(tmp_path / "done" / f"{kind}{at}.xlsx") for at in rows.index]
        assert_like_predict(kind, rows, found)
    for name in ("blank", "level"):
        assert set(results(tmp_path / "done" / f"{name}.xlsx")) == {"Check the values"}
    stored = results(tmp_path / "survival_model.xlsx")
    assert stored == pytest.approx(results(tmp_path / "done" / "stored.xlsx"))


def test_a_workbook_keeps_names_and_levels_as_text(tmp_path):
    sheet = openpyxl.load_workbook(written("binary", "excel", tmp_path))["Levels"]
    assert {STAGE, *LEVELS} <= {
        cell.value for row in sheet for cell in row if cell.data_type == "s"
    }


@pytest.mark.slow
def test_the_calculator_on_a_phone(browser_page, tmp_path):
    page, requests, errors = browser_page, [], []
    page.set_viewport_size({"width": 360, "height": 700})
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)

    def enter(name, value):
        field = page.get_by_label(name, exact=True)
        if name == "smoker":
            field.select_option(str(value))
        elif name in (STAGE, "sex", "site"):
            field.select_option(label=value.replace("Elsewhere", "(new centre)"))
        else:
            field.fill(str(value))

    def figures():
        texts = [page.inner_text(f"#{name}") for name in ("risk", "interval", "old")]
        words = " ".join(texts).replace("90% interval", "").split()
        numbers = [word for word in words if word not in ("to", "under", "over")]
        return [float(word[:-1]) / 100 if "%" in word else float(word) for word in numbers]

    for kind in OUTCOMES:
        page.goto(written(kind, "calculator", tmp_path).as_uri())
        assert DISCLAIMER in page.inner_text("body") and page.is_hidden("#results")
        rows, found = new_patients(described(kind).fit, 2), []
        for patient in rows.to_dict("records"):
            for name, value in patient.items():
                enter(name, value)
            found.append(figures())
        assert_like_predict(kind, rows, found, shown_to=0.001)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    enter(AGE, 650)
    assert "Check the unit" in page.inner_text("form") and AGE in page.inner_text("#message")
    for name, value in [(CRP, 0), (CRP, "1,500"), (CRP, "high")]:
        enter(name, value)
        assert page.is_hidden("#results")
    page.get_by_text("Fill in an example").click()
    assert page.is_visible("#results")
    assert not errors and all(url.startswith("file:") for url in requests)


def test_the_command_exports_a_saved_model_with_its_old_equation(tmp_path):
    ac.save_fit(described("binary").fit, model := tmp_path / "model.json")
    arguments = ["export", str(model), "--to", "python", "--format", "json", "--out"]
    result = CliRunner().invoke(app, [*arguments, str(tmp_path / "m.py")])
    assert json.loads(result.stdout)["largest_gap"] < 0.005
    assert "old_risk" in python_model(tmp_path / "m.py")
    assert CliRunner().invoke(app, [*arguments, str(model)]).exit_code == 2
    assert set(Form.__args__) == set(FORMS)


def test_a_model_saved_by_the_first_release_is_exported(tmp_path):
    fit = ac.load_fit(next((ROOT / "tests/data/saved_by_0.1.0").glob("*model*.json")))
    ac.export_model(fit, "python", tmp_path / "m.py")
    model = python_model(tmp_path / "m.py")
    wanted = fit.predict(pd.DataFrame([model["EXAMPLE"]]))["mean"].item()
    assert model["risk"](model["EXAMPLE"]) == pytest.approx(wanted, abs=0.01)
