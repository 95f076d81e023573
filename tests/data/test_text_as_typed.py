import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from adaptive_core.cli.main import app
from adaptive_core.errors import InputError
from adaptive_core.files.tables import Upload, open_table
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.results.export import export_historical_model
from adaptive_core.results.fit import Fit
from adaptive_core.results.saving import load_fit, save_fit
from adaptive_core.study.load import load_cohort, load_study
from tests.data.clinic import FORMS, saved_as, text, workbook

LONG = ["12345678901234567890", "12345678901234567891"]
IDENTIFIERS = ["00123", "12E3", *LONG, "1.50", "123"]
CODES = ["250.1", "250.10", "038.9", "38.9"]


def coded(codes, repeats=6):
    cells = [code for code in codes for _ in range(repeats)]
    return pd.DataFrame({"died": np.arange(len(cells)) % 2, "dx": cells})


def as_csv(frame):
    return text(frame.to_csv(index=False))


def encoder_of(codes):
    return load_cohort(as_csv(coded(codes)), "died", categorical=["dx"]).encoder


def levels_read(encoder, rows):
    return [encoder.variables[0].levels[int(at)] for at in encoder.read(rows)[:, 0]]


def saved_model(encoder, path):
    draws = np.random.default_rng(0).normal(size=(2, 20, len(encoder.terms) + 1))
    save_fit(Fit(encoder, draws[..., 0], draws[..., 1:], {}, Diagnostics(0, 1.0, 500.0), {}), path)
    return path


@pytest.mark.parametrize("form", [form for form in FORMS if form != "titled"])
def test_identifiers_come_back_as_typed_from_every_format(form, tmp_path):
    rows = pd.DataFrame({"id": IDENTIFIERS, "age": np.arange(6) + 60})
    table = open_table(saved_as(form, rows, tmp_path))
    assert table["id"].as_typed() == IDENTIFIERS
    assert table["age"].as_typed() == list(map(str, rows["age"]))
    assert table.take(np.arange(6) > 2)["id"].as_typed() == IDENTIFIERS[3:]


def test_stored_values_come_back_whole():
    stored = pa.table(
        {
            "id": pa.array([2**63 - 1, 2**63 - 2, None]),
            "short": pa.array([2**53 + 1, 7, 8]),
            "double": [1234567890123456.0, 0.1 + 0.2, None],
            "seen": pa.array([19_000, None, 19_001], pa.date32()),
            "flag": [True, False, True],
        }
    )
    pq.write_table(stored, buffer := io.BytesIO())
    for source in (Upload("t", buffer.getvalue()), stored.to_pandas(types_mapper=pd.ArrowDtype)):
        assert [column.as_typed() for column in open_table(source).columns] == [
            ["9223372036854775807", "9223372036854775806", ""],
            ["9007199254740993", "7", "8"],
            ["1234567890123456", "0.30000000000000004", ""],
            ["2022-01-08", "", "2022-01-09"],
            ["True", "False", "True"],
        ]


def test_predict_keeps_cells_as_typed_in_the_table_json_and_csv(tmp_path):
    model = saved_model(encoder_of(CODES), tmp_path / "model.json")
    rows = pd.DataFrame({"id": IDENTIFIERS, "dx": [*CODES, *CODES[:2]]})
    rows.to_csv(new := tmp_path / "new.csv", index=False)
    command = ["predict", str(model), str(new), "--keep", "id", "--keep", "dx"]
    shown = CliRunner().invoke(app, [*command, "--out", str(tmp_path / "out.csv")]).stdout
    assert [line.split()[1:3] for line in shown.splitlines()[-6:]] == rows.to_numpy().tolist()
    records = json.loads(CliRunner().invoke(app, [*command, "--format", "json"]).stdout)["risks"]
    for risks in (pd.DataFrame(records), pd.read_csv(tmp_path / "out.csv", dtype=str)):
        pd.testing.assert_frame_equal(risks[["id", "dx"]], rows)
        assert risks["mean"].nunique() == len(CODES)


def test_an_exported_history_keeps_its_codes(tmp_path):
    encoder, rows = encoder_of(CODES), as_csv(coded(CODES))
    fit = load_fit(saved_model(encoder, tmp_path / "model.json"))
    export_historical_model(fit, tmp_path / "history.csv")
    study = load_study(rows, "died", historical_model=tmp_path / "history.csv")
    assert study.historical.terms == encoder.terms
    np.testing.assert_allclose(study.historical.mean, fit.flat_coefficients.mean(axis=0))


def test_long_identifiers_are_no_predictor():
    rows = coded([str(10**19 + 1500 * n) for n in range(30)], 1).assign(age=np.arange(30) % 7)
    assert load_cohort(as_csv(rows), "died").terms == ("age",)


@pytest.mark.parametrize(
    "codes", [CODES, ["250", "250.0", "250.00", "401.9"], ["01", "1", "12E3", "12000"], LONG]
)
def test_codes_stay_apart_in_both_files_and_in_a_saved_model(codes, tmp_path):
    old = coded(codes[::-1], 8)
    study = load_study(as_csv(coded(codes)), "died", historical=old, categorical=["dx"])
    assert study.current.rows["dx"].tolist() == coded(codes)["dx"].tolist()
    assert study.historical.rows["dx"].tolist() == old["dx"].tolist()
    encoder = load_fit(saved_model(study.current.encoder, tmp_path / "model.json")).encoder
    for code in codes:
        assert levels_read(encoder, text(f"dx\n{code}\n")) == [code]


def test_a_code_that_only_one_file_has_is_not_its_namesake():
    both, one = as_csv(coded(["250.1", "250.10", "401"])), as_csv(coded(["250.10", "401"]))
    study = load_study(both, "died", historical=one, categorical=["dx"])
    assert set(study.historical.rows["dx"]) == {"250.10", "401"}
    study = load_study(one, "died", historical=both, categorical=["dx"])
    assert (study.historical.rows["dx"] == "250.10").sum() == 6
    with pytest.raises(InputError, match=r"'0250\.1' is not a level"):
        encoder_of(CODES).read(text("dx\n0250.1\n"))


@pytest.mark.parametrize(
    ("fitted", "new"),
    [
        (["1", "2"], ["1.0", "2.0"]),
        (["01", "02"], [1, 2]),
        (["0.50", "1.50"], [0.5, 1.5]),
        (["101", "102"], ["101.0", "102.0"]),
        (["0.5", "1"], ["0,50", "1,00"]),
        (["038.9", "250.10"], [38.9, 250.1]),
    ],
)
def test_other_spellings_match_where_only_one_level_fits(fitted, new):
    for source in (as_csv(coded(new, 1)), workbook(data=coded(new, 1))):
        assert levels_read(encoder_of(fitted), source) == fitted
    study = load_study(as_csv(coded(fitted)), "died", historical=coded(new), categorical=["dx"])
    assert study.historical.rows["dx"].tolist() == coded(fitted)["dx"].tolist()


def test_only_a_model_that_merged_codes_takes_one_for_another(tmp_path):
    rows, path = as_csv(coded(CODES, 1)), saved_model(encoder_of(["250.1", "38.9"]), tmp_path / "m")
    encoder = load_fit(path).encoder
    with pytest.raises(InputError, match=r"'250\.10' \(and 1 more\) is not a level"):
        encoder.read(rows)
    earlier = (replace(encoder.variables[0], keeps_spelling=False),)
    encoder = replace(encoder, design=replace(encoder.design, variables=earlier))
    assert levels_read(encoder, rows) == ["250.1", "250.1", "38.9", "38.9"]


def test_a_whole_number_written_as_a_float_is_the_same_level():
    assert encoder_of(["1", "1.0", "2.0", "3"]).variables[0].levels == ("1", "2", "3")
    assert levels_read(encoder_of([*CODES, "7"]), text("dx\n7.0\n")) == ["7"]


def test_a_stored_number_that_could_be_two_codes_is_refused():
    sheet, typed = workbook(data=coded([250.1, 401.9])), as_csv(coded([*CODES, "401.9"]))
    message = r"250\.1 is stored as a number.*'250\.1', '250\.10'"
    with pytest.raises(InputError, match=message):
        encoder_of([*CODES, "401.9"]).read(sheet)
    for current, old in ((sheet, typed), (typed, sheet)):
        with pytest.raises(InputError, match=message):
            load_study(current, "died", historical=old, categorical=["dx"])
