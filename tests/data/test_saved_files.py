import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray
from typer.testing import CliRunner

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.cli.main import app
from adaptive_core.errors import InputError
from adaptive_core.files.options import command_arguments
from adaptive_core.files.tables import Upload
from adaptive_core.files.writing import csv_bytes, write_atomically
from adaptive_core.results import export
from adaptive_core.results.analysis import Analysis, analysis_bytes, load_analysis, save_analysis
from adaptive_core.results.saving import fit_bytes, load_fit, save_fit
from adaptive_core.study.inputs import Inputs
from adaptive_core.study.load import load_study
from tests.data.clinic import awkward_rows, history, made_up_fit, patients, workbook
from tests.data.test_released_files import SAVED


def test_a_saved_model_predicts_the_same_with_gaps_and_derived_terms(tmp_path):
    fitted, rows = made_up_fit(), awkward_rows()
    save_fit(fitted, tmp_path / "model.json")
    loaded = load_fit(tmp_path / "model.json")
    pd.testing.assert_frame_equal(loaded.predict(rows), fitted.predict(rows), check_exact=True)
    assert loaded.to_dict() == fitted.to_dict()


def test_a_saved_model_does_not_grow_with_the_patients():
    def leaves(value):
        items = value.values() if isinstance(value, dict) else value
        return sum(map(leaves, items)) if isinstance(value, dict | list) else 1

    small, large = (json.loads(fit_bytes(made_up_fit(count))) for count in (100, 3000))
    assert leaves(small) == leaves(large)


def test_other_and_newer_files_are_refused():
    document = json.loads(fit_bytes(made_up_fit()))
    for content, message in [
        (b"a,b\n1,2", "not a saved model"),
        (json.dumps(document | {"version": "1"}).encode(), "damaged"),
        (json.dumps(document | {"version": 3}).encode(), "version 3.*Update"),
        (json.dumps(document | {"intercept": [[1.0]]}).encode(), "damaged"),
        (json.dumps(document | {"origin": 5}).encode(), "damaged.*origin"),
        (json.dumps(document | {"unheard_of": 5}).encode(), "damaged.*unheard_of"),
    ]:
        with pytest.raises(InputError, match=message):
            load_fit(Upload("model.json", content))


def _swap(items):
    items[0], items[1] = items[1], items[0]


def _category(document):
    return next(entry for entry in document["variables"] if entry["levels"])


CHANGES = {
    "terms": lambda d: _swap(d["terms"]),
    "variables": lambda d: _swap(d["variables"]),
    "draws": lambda d: _swap(d["coefficients"][0][0]),
    "levels": lambda d: _swap(_category(d)["levels"]),
    "aliases": lambda d: _category(d)["aliases"].append(["1", _category(d)["levels"][0]]),
    "gap codes": lambda d: d["variables"][0]["gap_codes"].append("65"),
    "expression": lambda d: d["terms"][0].update(expression=["log", d["terms"][0]["expression"]]),
    "imputer": lambda d: _swap(d["imputer"]["mean"]),
    "link": lambda d: d.update(link="identity"),
    "checks": lambda d: d["diagnostics"].update(max_rhat=1.001),
    "settings": lambda d: d["settings"].update(event="0"),
    "no checksum": lambda d: d.pop("sha256"),
    "version and link": lambda d: d.update(version=1, link="identity"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_to_a_model_is_refused(change):
    CHANGES[change](document := json.loads(fit_bytes(made_up_fit())))
    with pytest.raises(InputError, match="damaged model"):
        load_fit(Upload("model.json", json.dumps(document).encode()))


@pytest.mark.parametrize("change", ["terms", "variables", "draws"])
def test_a_model_of_format_1_is_refused_if_its_parts_disagree(change):
    CHANGES[change](document := json.loads((SAVED / "model.json").read_bytes()))
    with pytest.raises(InputError, match="changed since it was saved"):
        load_fit(Upload("model.json", json.dumps(document).encode()))


def test_a_model_keeps_the_mark_of_its_cohorts():
    fitted = made_up_fit()
    marked = replace(fitted, encoder=replace(fitted.encoder, origin="a sketch"))
    assert load_fit(Upload("model.json", fit_bytes(marked))).encoder.origin == "a sketch"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    write_atomically(tmp_path / "model", b"old")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(tmp_path / "model", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_cells_that_start_like_a_formula_stay_text():
    table = pd.DataFrame(
        {"@a": [-1.5, 2.0], "b": ["+x", "-y"]}, pd.Index(["=1+1", "z"], name="term")
    )
    lines = csv_bytes(table).decode("utf-8-sig").splitlines()
    assert lines == ["term,'@a,b", "'=1+1,-1.5,'+x", "z,2.0,'-y"]
    numbers = csv_bytes(pd.DataFrame({"kept": ["-0.5", "+1e-3", "-1+1"]})).decode("utf-8-sig")
    assert numbers.split() == ["kept", "-0.5", "+1e-3", "'-1+1"]


def test_arviz_opens_the_draws(tmp_path):
    fitted = made_up_fit()
    export.export_draws(fitted, tmp_path / "draws.nc")
    # arviz.from_netcdf is this function.
    tree = xarray.open_datatree(tmp_path / "draws.nc")
    assert tuple(tree.posterior["term"].values) == fitted.terms
    assert tree.posterior["coefficients"].dims == ("chain", "draw", "term")
    np.testing.assert_array_equal(tree.posterior["coefficients"], fitted.coefficients)
    np.testing.assert_array_equal(tree.posterior["phi"], fitted.hyperparameters["phi"])


def test_an_exported_model_is_the_history_of_the_next_update(tmp_path):
    fitted = made_up_fit()
    export.export_historical_model(fitted, tmp_path / "next.csv")
    later = awkward_rows(300, seed=5).assign(new=np.linspace(0, 1, 300))
    study = load_study(later, "died", historical_model=tmp_path / "next.csv")
    assert study.terms == (*fitted.terms, "new")
    np.testing.assert_allclose(study.historical.mean, fitted.flat_coefficients.mean(axis=0))
    np.testing.assert_allclose(study.historical.covariance, np.cov(fitted.flat_coefficients.T))
    assert study.historical.intercept == pytest.approx(fitted.intercept.mean())
    np.testing.assert_array_equal(
        study.current.matrix[:, :-1], fitted.encoder.design.matrix(fitted.encoder.read(later))
    )


def test_a_fit_that_failed_its_checks_is_marked_and_cannot_become_history():
    fitted = made_up_fit()
    failed = replace(fitted, diagnostics=replace(fitted.diagnostics, divergences=9))
    assert export.coefficient_table(failed)["warning"].str.contains("9 divergent").all()
    with pytest.raises(InputError, match="9 divergent"):
        export.historical_model_table(failed)


def test_an_analysis_reopens_as_it_was(tmp_path):
    book, prior = workbook(new=patients(), old=history()), Prior(method="nab", c=0.3)
    options = {"historical": book, "sheet": "new", "historical_sheet": "old", "terms": ["log(crp)"]}
    save_analysis(Analysis.of(book, "died", prior=prior, seed=7, **options), tmp_path / "a")
    opened = load_analysis(tmp_path / "a")
    assert opened.study().fingerprint == load_study(book, "died", **options).fingerprint
    assert (Prior(**opened.prior_settings), opened.seed) == (prior, 7)
    assert opened.version_note is None and "numpy" in opened.software
    assert "numpy 1.0" in replace(opened, software={"numpy": "1.0"}).version_note


@pytest.mark.parametrize(("answers", "version"), [({}, 1), ({"units of crp": "mg/L"}, 2)])
def test_an_analysis_takes_the_oldest_format_that_holds_it(answers, version):
    def document(file):
        return json.loads(zipfile.ZipFile(file).read("analysis.json"))

    content = analysis_bytes(Analysis.of(patients(), "died", historical=history(), answers=answers))
    saved, released = document(io.BytesIO(content)), document(SAVED / "analysis.abayes")
    assert saved["version"] == version
    assert saved["inputs"].keys() == released["inputs"].keys()
    assert saved["inputs"]["choices"].keys() - released["inputs"]["choices"].keys() == (
        {"answers"} if answers else set()
    )
    assert load_analysis(Upload("a", content)).inputs.choices.answers == answers


def test_an_analysis_keeps_a_dataframes_categories_of_numbers():
    stage, mixed = pd.Categorical([1, 2, 3, 1, None] * 32), [0.5, "2", None, 3] * 40
    rows = patients().assign(stage=stage, dose=mixed)
    content = analysis_bytes(Analysis.of(rows, "died", historical=history()))
    opened = load_analysis(Upload("a", content)).study().current
    expected = load_study(rows, "died", historical=history()).current
    assert opened.terms == expected.terms and "stage=3" in opened.terms
    np.testing.assert_array_equal(opened.matrix, expected.matrix)


def test_an_example_is_saved_without_the_files_set_aside_for_it():
    inputs = Inputs(example="helps", current=Upload("private.csv", b"y\n1"))
    content = analysis_bytes(Analysis(inputs, {}))
    assert zipfile.ZipFile(io.BytesIO(content)).namelist() == ["analysis.json"]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_a_sweep_of_an_analysis_starts_from_its_saved_prior(tmp_path):
    prior = Prior(phi_mean=0.9, phi_sd=0, d=3)
    save_analysis(
        Analysis.of(patients(), "died", historical=history(), prior=prior), tmp_path / "a"
    )
    swept = run("sensitivity", "--analysis", tmp_path / "a", "--d", "2", "--format", "json")
    (point,) = json.loads(swept.stdout)["points"]
    assert (point["phi_mean"], point["phi_sd"], point["d"]) == (0.9, 0, 2)


def test_the_commands_fit_save_reopen_and_predict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients().to_excel("new.xlsx", index=False)
    history().rename(columns={"sex": "gender"}).to_csv("old.csv", index=False, sep=";")
    options = {"match": {"gender": "sex"}, "terms": ["log(crp)"], "references": {"sex": "male"}}
    study = load_study("new.xlsx", "died", historical="old.csv", **options)
    data = command_arguments(study.options)
    outputs = ["--out", "model.json", "--out-analysis", "a.abayes", "--out-table", "table.csv"]
    first = run("fit", *data, "--method", "nab", "--seed", 5, *outputs, "--format", "json")
    assert first.exit_code == 0, first.output
    again = run("fit", "--analysis", "a.abayes", "--format", "json")
    assert again.exit_code == 0, again.output
    coefficients = json.loads(first.stdout)["coefficients"]
    assert tuple(coefficients) == study.terms
    assert json.loads(again.stdout)["coefficients"] == coefficients

    Path("rows.csv").write_text("id;CRP;Age;sex;severity\nA;2,5;61;M;none\nB;;400;F;Severe\n")
    scored = run("predict", "model.json", "rows.csv", "--keep", "id", "--format", "json")
    risks = pd.DataFrame(json.loads(scored.stdout)["risks"])
    assert risks[["row", "id"]].to_numpy().tolist() == [[2, "A"], [3, "B"]]
    np.testing.assert_allclose(risks["mean"], load_fit("model.json").predict("rows.csv")["mean"])
    assert "'age' is far outside" in scored.stderr and "Imputed the gaps in 1 row" in scored.stderr

    before = Path("old.csv").read_bytes()
    for refused in [
        run("fit", *data, "--out", "old.csv"),
        run("fit", "--analysis", "a.abayes", "--ignore", "age"),
        run("select", "old.csv", "--outcome", "died", "--out", "old.csv"),
        run("predict", "old.csv", "rows.csv"),
    ]:
        assert refused.exit_code == 2 and refused.stderr.count("Error:") == 1
    assert Path("old.csv").read_bytes() == before
