import gzip
import io
from datetime import datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from openpyxl import Workbook

from adaptive_core.errors import InputError
from adaptive_core.files.formats.encodings import as_text
from adaptive_core.files.questions import Question
from adaptive_core.files.tables import Upload, open_table, read_grid
from adaptive_core.study.load import load_cohort, load_study
from tests.data.clinic import history, patients, read_table, text, workbook


@pytest.fixture
def awkward(shared_data):
    return shared_data / "awkward"


def package_file(kind, rows, folder, **options):
    getattr(pyreadstat, f"write_{kind}")(rows, folder / "file", **options)
    return Upload(kind, (folder / "file").read_bytes())


def answers_of(question):
    return [answer.keywords for answer in question.value.answers]


def test_the_awkward_files_are_read_rightly(awkward):
    for name in ("current.dta", "current.xpt"):
        assert "adm" not in load_cohort(awkward / "date-formats" / name, "died").terms
    cohort = load_cohort(awkward / "labelled-missing-codes/current.dta", "died")
    assert cohort.rows["crp"].isna().sum() == 10
    cohort = load_cohort(awkward / "sav-bad-date/current.sav", "died")
    assert (len(cohort.y), cohort.terms) == (60, ("age", "diabetes"))
    assert len(read_table(awkward / "latin1-xpt/current.xpt")) == 40
    assert "temp °C" in read_table(awkward / "degree-sign/current.csv")
    names = open_table(awkward / "redcap-two-complete/current.csv").names
    assert names[-2:] == ("Complete?", "Complete? (2)")
    with pytest.raises(Question) as question:
        read_table(awkward / "two-sheets/current.xls")
    assert answers_of(question) == [{"sheet": "data"}, {"sheet": "pilot"}]


_DAY = 21_473.0
_SPSS_DAY = (datetime(2018, 10, 16) - datetime(1582, 10, 14)).total_seconds()
_DISPLAYS = {
    "dta": [
        *((f, _DAY, "2018-10-16") for f in ("%tdDD/NN/CCYY", "%-tdMonth_dd", "%dD_m_Y", "%d")),
        ("%tcDDmonCCYY_HH:MM", _DAY * 864e5 + 36e5, "2018-10-16 01:00:00"),
        ("%tmCCYY!mNN", 705, "2018-10"),
        ("%tq", 235, "2018q4"),
    ],
    "sav": [
        *((f, _SPSS_DAY, "2018-10-16") for f in ("EDATE10", "ADATE8", "JDATE7", "YMDHMS19")),
        ("TIME8", 3_661, "01:01:01"),
        ("DTIME11", 90_000, "25:00:00"),
    ],
    "xport": [
        *((f, _DAY, "2018-10-16") for f in ("WORDDATX.", "DDMMYYP10.", "E8601DA.", "NLDATE20.")),
        ("DTDATE9.", _DAY * 86_400, "2018-10-16"),
        ("HHMM5.", 3_660, "01:01:00"),
    ],
}
_NOT_DATES = {"dta": "%9.0gc", "sav": "DOLLAR8", "xport": "DAYGRP."}
_PADDED = {"dta": "%05.0f", "sav": "N5", "xport": "Z5."}


@pytest.mark.parametrize("kind", _DISPLAYS)
def test_a_display_format_says_what_is_a_date(kind, tmp_path):
    formats, values, shown = zip(*_DISPLAYS[kind], strict=True)
    formats = (*formats, _NOT_DATES[kind], _PADDED[kind])
    rows = pd.DataFrame(
        [[*values, 5, 123], [np.nan] * len(formats), [1e200] * len(values) + [6, 7]]
    )
    rows = rows.add_prefix("v").clip(upper=1e60)
    file = package_file(kind, rows, tmp_path, variable_format=dict(zip(rows, formats, strict=True)))
    columns = open_table(file).columns
    assert [column.is_date for column in columns] == [True] * len(values) + [False] * 2
    assert [column.as_typed()[:2] for column in columns] == [
        [cell, ""] for cell in (*shown, "5", "00123")
    ]


def test_a_calendar_year_is_a_predictor_only_on_request(tmp_path):
    rows = patients(30)[["died", "age"]].assign(seen=[2018.0, 2019, 2020] * 10)
    file = package_file("dta", rows, tmp_path, variable_format={"seen": "%ty"})
    assert load_cohort(file, "died").terms == ("age",)
    assert load_cohort(file, "died", numeric=["seen"]).rows["seen"].equals(rows["seen"])


def test_a_workbook_date_in_any_format_is_no_predictor():
    formats = ["dddd, mmmm d", "mmm-yy", "[$-407]d. mmm", "yyyymmdd", "[h]:mm", "h AM/PM", "mm:ss"]
    book = Workbook()
    book.active.append(["died", "age", *(f"v{at}" for at in range(len(formats)))])
    for row in range(12):
        book.active.append([row % 2, 50 + row % 5, *[20_000.25 + row % 3] * len(formats)])
        for cell, display in zip(book.active[row + 2][2:], formats, strict=True):
            cell.number_format = display
    book.save(buffer := io.BytesIO())
    assert load_cohort(Upload("t.xlsx", buffer.getvalue()), "died").terms == ("age",)


def labelled(folder, column, cells, labels):
    rows = patients(60)[["died", "age"]].assign(**{column: np.resize(cells, 60).astype(float)})
    return package_file("sav", rows, folder, variable_value_labels={column: labels})


@pytest.mark.parametrize(
    ("cells", "labels", "gaps"),
    [
        ([3, 8, 20, -1, -7], {-1: "Not asked", -7: "Patient refused test"}, [-1, -7]),
        ([3, 8, 20, 0, 97], {0: "Not done", 97: "Don't know"}, [0, 97]),
        ([0, 3, 5, 7, 10], {0: "No pain", 10: "Worst pain"}, []),
        ([1, 2, 3, 4, 5, 7], {1: "Disagree", 7: "Agree"}, []),
        ([1, 2, 98, 99], {1: "Lung", 2: "Gut", 98: "Unknown primary", 99: "Refused/DK"}, [99]),
        ([60, 71, 85, 90], {90: "90 or older"}, []),
        ([1, 2, 3, 9], {1: "A", 2: "B", 3: "Not recorded", 9: "Refused"}, [3, 9]),
        ([0, 1, -8], {0: "No", 1: "Yes", -8: "Don't know"}, [-8]),
        ([1, 2, 3, 8, 9], {1: "Had", 2: "Refused", 3: "Due", 8: "Not applicable", 9: "Other"}, []),
    ],
)
def test_labelled_codes_that_mean_missing_are_gaps(cells, labels, gaps, tmp_path):
    file = labelled(tmp_path, "x", cells, labels)
    cohort, expected = load_cohort(file, "died"), np.isin(np.resize(cells, 60), gaps)
    assert cohort.rows["x"].isna().tolist() == expected.tolist()
    assert all(f"x: {labels[code]}" in cohort.notes[0] for code in gaps)
    assert np.isnan(cohort.encoder.read(file)[:, 1]).tolist() == expected.tolist()


def test_a_labelled_code_apart_from_the_measurements_is_a_question(tmp_path):
    file = labelled(tmp_path, "crp", [3, 8, 20, -3], {-3: "Hämolytisch"})
    with pytest.raises(Question, match=r"'-3'.* is labelled 'Hämolytisch'") as question:
        load_cohort(file, "died")
    as_gap, as_value = (load_cohort(file, "died", **answer) for answer in answers_of(question))
    assert (as_gap.rows["crp"].isna().sum(), as_value.rows["crp"].min()) == (15, -3)
    assert as_value.encoder.read(file)[:, 1].min() == -3
    with pytest.raises(InputError, match="Leave such a cell empty"):
        load_cohort(patients()[["died", "crp"]], "died").encoder.read(file)


def test_a_label_that_the_model_knows_as_a_level_stays_one(tmp_path):
    rows = patients(60)[["died"]].assign(x=["No", "Yes", "Refused"] * 20)
    encoder = load_cohort(rows, "died").encoder
    file = labelled(tmp_path, "x", [0, 1, 9], {0: "No", 1: "Yes", 9: "Refused"})
    np.testing.assert_array_equal(encoder.read(file), encoder.read(rows))


def test_text_codes_that_look_alike_keep_their_own_labels(tmp_path):
    labels = {"dx": {"250.1": "Ketoacidosis", "250.10": "Type 2"}}
    rows = pd.DataFrame({"dx": ["250.1", "250.10"]})
    file = package_file("sav", rows, tmp_path, variable_value_labels=labels)
    assert read_table(file)["dx"].tolist() == ["Ketoacidosis", "Type 2"]


@pytest.mark.parametrize("kind", ["xport", "sav"])
def test_a_package_file_in_an_encoding_that_it_does_not_name(kind, tmp_path):
    rows = pd.DataFrame({"site": ["ZXrich", "Bern"]})
    file = package_file(kind, rows, tmp_path, column_labels=["Xg/L"])
    content = file.content.replace(b"ZXrich", b"Z\xfcrich").replace(b"Xg/L", b"\xb5g/L")
    assert read_table(Upload(kind, content))["site"].tolist() == ["Zürich", "Bern"]


@pytest.mark.parametrize(
    "word",
    ["temp °C", "CRP µg/L", "BMI kg/m²", "cost £", "a ± b", "Größe", "sévère", "1·2–3·4"],
)
@pytest.mark.parametrize("rows", [2, 300])
def test_western_text_among_numbers(word, rows):
    numbers = patients(rows).to_csv(index=False)
    for typed in (f"{word},{numbers}", f"{numbers}{word}\n", numbers.replace("Mild", word)):
        assert as_text(typed.encode("cp1252"), "t")[0] == typed


def test_checked_is_yes():
    rows = patients()[["died", "age"]].assign(diabetes=[0, 1, 1, 1] * 40)
    boxes = rows.assign(
        **{name: rows[name].map({0: "Unchecked", 1: "Checked"}) for name in ("died", "diabetes")}
    )
    paper = text("term,odds_ratio,lower,upper\nage,1.04,1.02,1.06\ndiabetes,2.01,1.50,2.70\n")
    plain = load_study(rows, "died", historical_model=paper)
    for study in (
        load_study(boxes, "died", historical_model=paper),
        load_study(boxes, "died", historical=rows, answers={"shared-patients": "different"}),
        plain,
    ):
        np.testing.assert_array_equal(study.current.y, rows["died"])
        for new in (rows, boxes):
            np.testing.assert_array_equal(
                study.current.encoder.matrices(new)[0], plain.current.matrix
            )


@pytest.mark.parametrize(
    "data", [history(40)[["sex", "severity"]], history(40)[["died", "age"]].astype(str)]
)
def test_a_sheet_without_stored_fractions_is_still_offered(data):
    with pytest.raises(Question) as question:
        open_table(workbook(pilot=patients(9), data=data), sheet_keyword="historical_sheet")
    assert answers_of(question) == [{"historical_sheet": "pilot"}, {"historical_sheet": "data"}]


def test_the_decimal_mark_is_a_question():
    file = text("a;b\n1,234;1\n2,500;2\n")
    with pytest.raises(Question) as question:
        read_table(file)
    assert [read_table(file, **answer)["a"][0] for answer in answers_of(question)] == [1234, 1.234]


@pytest.mark.parametrize(
    "note", ["x" * 140_000, "Seen, well, home.\nNo change.\n" * 5_000], ids=len
)
def test_a_long_cell_is_no_open_quote(note):
    rows = pd.DataFrame({"age": [61, 70, 55], "note": ["a", note, "b"]})
    assert open_table(text(rows.to_csv(index=False)))["note"].as_typed() == ["a", note, "b"]


@pytest.mark.parametrize("rest", ["3,z,1\n" * 30_000, '3,z,1\n4,5",1\n6,w,1\n'], ids=len)
def test_a_stray_quote_is_named(rest):
    with pytest.raises(InputError, match="row 3 opens a quote"):
        read_table(text(f'a,b,c\n1,x,1\n2,"y,1\n{rest}'))


def test_a_portable_file_is_named_as_unsupported(tmp_path):
    with pytest.raises(InputError, match=r"SPSS portable file \(.por\), which is not supported"):
        read_table(package_file("por", patients(9)[["died", "age"]], tmp_path))


def test_only_a_text_file_has_text():
    assert read_grid(Upload("t.gz", gzip.compress("  37 °C\n".encode("utf-16")))) == "  37 °C\n"
    assert isinstance(read_grid(workbook(data=patients(3))), list)


def test_a_grid_of_stored_values_keeps_every_digit(tmp_path):
    frame = pd.DataFrame({"b": [0.1 + 0.2, np.nan], "n": [1, 2]}, ["age", "  II"])
    expected = [["", "b", "n"], ["age", "0.30000000000000004", "1"], ["  II", "", "2"]]
    assert read_grid(frame) == expected
    assert read_grid(Upload("t", frame.to_parquet()))[1:] == expected[1:]
    rows = frame.reset_index(names="term")
    assert read_grid(package_file("dta", rows, tmp_path))[1:] == expected[1:]
    sheet = read_grid(workbook(model=rows.fillna(1 / 3)))
    assert sheet[4] == ["", "  II", "0.3333333333333333", "2"]


def test_a_grid_holds_the_largest_covariance_and_no_cohort():
    assert len(read_grid(pd.DataFrame(np.ones((502, 505))))) == 503
    with pytest.raises(InputError, match="limit of 1,000,000 cells"):
        read_grid(pd.DataFrame(np.ones((400_000, 3))))
