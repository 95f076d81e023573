import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from openpyxl import Workbook

from adaptive_core.errors import InputError
from adaptive_core.files import limits
from adaptive_core.files.tables import Upload, sheet_names
from adaptive_core.study.load import load_cohort, load_study
from tests.data.clinic import (
    FORMS,
    by_term,
    history,
    patients,
    read_table,
    saved_as,
    text,
    workbook,
)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_both_inputs_gives_the_same_study(form, tmp_path):
    current, old = patients(), history()
    current.loc[[3, 9], "crp"] = np.nan
    current.loc[5, "severity"] = None
    expected = load_study(current, "died", historical=old)
    for new_form, old_form in [(form, "csv"), ("csv", form)]:
        study = load_study(
            saved_as(new_form, current, tmp_path),
            "DIED",
            historical=saved_as(old_form, old.iloc[:, ::-1].rename(columns=str.upper), tmp_path),
        )
        pd.testing.assert_frame_equal(by_term(study.current), by_term(expected.current))
        pd.testing.assert_frame_equal(by_term(study.historical), by_term(expected.historical))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("age;crp\n61;2,4\n70;11,5\n", {"age": [61, 70], "crp": [2.4, 11.5]}),
        ("age;crp\n61;2,4\n", {"age": [61], "crp": [2.4]}),
        ("age\n61\n70\n", {"age": [61, 70]}),
        ("crp\n2,4\n3,1\n1,5\n", {"crp": [2.4, 3.1, 1.5]}),
        ("sep=;\na;b\n1.234,5;1\n2,5;2\n", {"a": [1234.5, 2.5], "b": [1, 2]}),
        ('a,b\n"1,234.5",1\n"2,000",2\n', {"a": [1234.5, 2000], "b": [1, 2]}),
        ("a;b\n1.234;0,5\n2.000;1,5\n", {"a": [1234, 2000], "b": [0.5, 1.5]}),
        ("a,b\n1.234,1\n2.000,2\n", {"a": [1.234, 2], "b": [1, 2]}),
        ("a\tb\n−1\u00a0234,5\t.85\n１２\t1e-3\n", {"a": [-1234.5, 12], "b": [0.85, 0.001]}),
        ("ef,b\n45%,1\n50 %,2\n", {"ef": [45, 50], "b": [1, 2]}),
        ('"a" "b"\n1 2\n3 4\n', {"a": [1, 3], "b": [2, 4]}),
        ("a,b\ryears,mg/L\r1,2\r3,4\rTotal,6\r", {"a": [1, 3], "b": [2, 4]}),
        ("Labs,Labs\na,b\n1,2\n3,4\nSource: the ward book\n", {"a": [1, 3], "b": [2, 4]}),
        ("a,b,\n1,2,\n3,4,\n,,\n", {"a": [1, 3], "b": [2, 4]}),
    ],
)
def test_typed_files_are_read_as_meant(content, expected):
    assert read_table(text(content)).to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("1.5,2\n3,4\n", "no header"),
        ("age,y,Age\n1,0,2\n", "duplicate headers.*'age'"),
        ("a,b\n1,2\n3,2,4\n5,6\n", "row 3 has 3 cells"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "row 3 has 2 cells"),
        ("a,b\n61,2,4\n62,3,5\n", "row 2 has 3 cells"),
        ('a,b\n1,"x\n2,y\n3,z\n', "row 2 opens a quote"),
        ("a;b\n1,234;1\n2,500;2\n", "'1,234' could be 1234 or 1.234"),
        ("<html><table><tr><td>1", "HTML"),
    ],
)
def test_files_that_cannot_be_trusted_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_table(text(content))


def test_a_stated_decimal_mark_settles_the_doubt():
    file = text("a;b\n1,234;1\n2,500;2\n")
    assert read_table(file, decimal=",")["a"].tolist() == [1.234, 2.5]
    assert read_table(file, decimal=".")["a"].tolist() == [1234, 2500]


@pytest.mark.parametrize(
    ("encoding", "name", "level"),
    [
        ("cp1252", "Créatinine (µmol/L)", "sévère"),
        ("mac_roman", "Créatinine", "décès"),
        ("cp1250", "Płeć", "mężczyzna"),
        ("cp1251", "Возраст", "женский"),
        ("cp932", "年齢", "女性です"),
        ("utf-16-le", "Größe", "groß"),
        ("utf-32", "Größe", "groß"),
    ],
)
def test_encodings(encoding, name, level):
    table = read_table(Upload("t.csv", f"y,{name}\n1,{level}\n0,{level}\n".encode(encoding)))
    assert table[name].tolist() == [level, level]


def test_a_workbook_with_two_tables_asks_for_the_sheet():
    book = workbook(new=patients(), old=history())
    assert sheet_names(book) == ["new", "old"]
    with pytest.raises(InputError, match=r"'new', 'old'. Choose one"):
        read_table(book)
    study = load_study(book, "died", sheet="NEW", historical=book, historical_sheet="old")
    assert (len(study.current.y), len(study.historical.y)) == (160, 500)


def test_a_sheet_of_notes_is_passed_over_and_cells_keep_their_row_numbers():
    rows = patients().astype({"crp": object})
    rows.loc[4, "crp"] = "#DIV/0!"
    book = workbook(about=pd.DataFrame({"Notes": ["Typed by the ward"]}), data=rows)
    with pytest.raises(InputError, match="row 8, column 'crp': '#DIV/0!'"):
        load_cohort(book, "died")


def test_a_cell_merged_down_several_rows_stands_in_each():
    book = Workbook()
    for row in [["ward", "Labs", None], [None, "crp", "hb"], ["A", 1, 2], [None, 3, 4]]:
        book.active.append(row)
    for cells in ("A1:A2", "B1:C1", "A3:A4"):
        book.active.merge_cells(cells)
    book.save(buffer := io.BytesIO())
    table = read_table(Upload("t.xlsx", buffer.getvalue()))
    assert table.to_dict("list") == {"ward": ["A", "A"], "crp": [1, 3], "hb": [2, 4]}


def test_spss_blanks_and_labelled_gaps_are_gaps(tmp_path):
    rows = patients()
    rows.loc[:4, "severity"] = ["", " ", "", "", ""]
    rows["stage"] = np.tile([1.0, 2, 3, 9], 40)
    rows.loc[7, "age"] = 999
    labels = {"stage": {1: "Early", 2: "Late", 3: "", 9: "Missing"}, "age": {999: "Unknown"}}
    pyreadstat.write_sav(rows, str(tmp_path / "t.sav"), variable_value_labels=labels)
    read = load_cohort(tmp_path / "t.sav", "died").rows
    assert set(read["severity"].cat.categories) == {"None", "Mild", "Severe"}
    assert set(read["stage"].cat.categories) == {"Early", "Late", "3"}
    assert read.isna().sum().to_dict() == {"age": 1, "sex": 0, "severity": 5, "crp": 0, "stage": 40}


def test_labels_in_one_file_match_codes_in_the_other(tmp_path):
    coded = history().assign(sex=lambda f: f["sex"].map({"male": 1, "female": 2}))
    labelled = patients().assign(sex=lambda f: f["sex"].map({"male": 1, "female": 2}))
    labels = {"sex": {1: "male", 2: "female"}, "died": {0: "Home", 1: "Lost"}}
    pyreadstat.write_sav(labelled, str(tmp_path / "t.sav"), variable_value_labels=labels)
    study = load_study(tmp_path / "t.sav", "died", historical=coded)
    expected = load_study(patients(), "died", historical=history())
    assert study.current.event == "Lost"
    pd.testing.assert_frame_equal(by_term(study.historical), by_term(expected.historical))
    assert (study.current.encoder.matrices(labelled)[0] == study.current.matrix).all()


def test_a_declared_category_of_numbers_stays_one():
    rows = pd.DataFrame(
        {"y": [0, 1, 0], "stage": pd.Categorical(["1", "2", "3"]), "x": ["1", "2", "5"]}
    )
    for source in (rows, Upload("t", rows.to_parquet())):
        assert load_cohort(source, "y").terms == ("stage=2", "stage=3", "x")


def test_single_precision_does_not_cross_a_cut_point():
    rows = pd.DataFrame({"y": [0, 1, 0, 1], "x": np.float32([2.4, 2.5, 2.3, 2.4])})
    rows.to_stata(buffer := io.BytesIO(), write_index=False)
    cohort = load_cohort(Upload("t.dta", buffer.getvalue()), "y", terms=["x>2.4"])
    assert cohort.matrix[:, 0].tolist() == [0, 1, 0, 0]


def zipped(**members):
    with zipfile.ZipFile(
        buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return Upload("t.zip", buffer.getvalue())


def test_compressed_tables_are_read():
    content = b"a,b\n1,2\n"
    for file in (Upload("t.gz", gzip.compress(content)), zipped(t=content)):
        assert read_table(file).to_dict("list") == {"a": [1], "b": [2]}


def test_large_files_and_small_ones_that_expand_are_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit of 200 MB"):
        read_table(tmp_path / "big.csv")
    megabyte = gzip.compress(b"1,2\n" * 2**18)
    for file in (Upload("t.gz", megabyte * 201), zipped(**{"xl/workbook.xml": bytes(201 * 2**20)})):
        with pytest.raises(InputError, match="expands to more than the limit"):
            read_table(file)


def test_a_far_cell_in_a_tiny_workbook_is_refused():
    book = Workbook()
    book.active["A1"], book.active["GA900000"] = "y", 1
    book.save(buffer := io.BytesIO())
    with pytest.raises(InputError, match="limit of 20,000,000 cells"):
        read_table(Upload("t.xlsx", buffer.getvalue()))


def test_the_row_limit_is_exact():
    assert len(read_table(text("x\n" + "1\n" * limits.MAX_ROWS))) == limits.MAX_ROWS
    pq.write_table(pa.table({"x": np.zeros(limits.MAX_ROWS + 1)}), buffer := io.BytesIO())
    for file in (text("x\n" + "1\n" * (limits.MAX_ROWS + 1)), Upload("t", buffer.getvalue())):
        with pytest.raises(InputError, match="limit of 1,000,000 rows"):
            read_table(file)


def test_the_term_limit_is_exact():
    rows = (
        pd.DataFrame(np.random.default_rng(0).random((12, 501)))
        .add_prefix("x")
        .assign(y=[0, 1] * 6)
    )
    assert len(load_cohort(rows, "y", ignore=["x0"]).terms) == limits.MAX_TERMS
    with pytest.raises(InputError, match="501 terms, and the limit is 500"):
        load_cohort(rows, "y")


def test_parquet_with_lists_records_and_bytes():
    rows = patients(30)
    stored = rows.assign(
        sex=rows["sex"].str.encode("ascii"), codes=[[1, 2]] * 30, at=[{"x": 1}] * 30
    )
    cohort = load_cohort(Upload("file", stored.to_parquet()), "died")
    pd.testing.assert_frame_equal(by_term(cohort), by_term(load_cohort(rows, "died")))
    assert "left out 'codes', 'at'" in cohort.notes[0]


def test_arrow_single_precision_is_read_as_it_was_typed():
    table = read_table(pd.DataFrame({"crp": [2.4, 3.3]}, dtype="float[pyarrow]"))
    assert table["crp"].tolist() == [2.4, 3.3]


@pytest.mark.parametrize(
    ("kind", "month"), [("dta", "%tm"), ("sav", "MOYR8"), ("xport", "MONYY7.")]
)
def test_a_month_is_a_date_and_no_predictor(kind, month, tmp_path):
    rows = patients(30)[["died", "age"]].assign(seen=[720.0, 725.0, np.nan] * 10)
    getattr(pyreadstat, f"write_{kind}")(rows, tmp_path / "f", variable_format={"seen": month})
    cohort = load_cohort(tmp_path / "f", "died")
    assert cohort.terms == ("age",) and "'seen' (a date)" in cohort.notes[0]
