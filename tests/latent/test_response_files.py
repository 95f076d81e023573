import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from adaptive_core.default_priors.latent.responses import load_responses
from adaptive_core.errors import InputError
from adaptive_core.files.tables import Upload

NAN = np.nan
EXPECTED = np.array([[1, 0, 1], [0, NAN, 1], [1, 1, 0], [0, 0, NAN]])
ORD = (
    "1160000141 1ALABAMA 200  ARCHER     162\n"
    "1160000233 5MINNESO 100  MUÑOZ      493\n"
    "116000031314NEW YOR 100  LONG-SURNAM125\n"
    "1160000441 2ALABAMA 328  ARCHER     560\n"
)


def read(text, name="answers.csv", **options):
    return load_responses(Upload(name, text.encode()), **options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,b,c\n1,0,1\n0,,1\n1,1,0\n0,0,NA\n", {}),
        ("Survey\n\na;b;c\nYes;no;TRUE\nNO;;true\nyes;Y;False\nn;No;\n", {}),
        ("id,a,b,c\n17,1,0,1\n4,0,,1\n9,1,1,0\n2,0,0,\n", {}),
        (",a,b,c\n0,1,0,1\n1,0,,1\n2,1,1,0\n3,0,0,\n", {}),
        ("a,b,c,sex\nYea,Nay,Aye,F\nNay,Present,Yea,M\nYea,Yea,No,F\nNay,Nay,Not voting,F\n", {}),
        (
            "a,b,c\npresent,absent,present\nabsent,,present\npresent,present,absent\nabsent,absent,\n",
            {},
        ),
        ("a,b,c\n1,2,1\n2,9,1\n1,1,2\n2,2,9\n", {"yes": 1, "gap_codes": [9]}),
        (
            "a,b,c\nable,unable,able\nunable,,able\nable,able,unable\nunable,unable,\n",
            {"yes": "Able"},
        ),
        ("a,b,c,age\n1,0,1,50\n0,,1,61\n1,1,0,47\n0,0,,70\n", {"ignore": "Age"}),
    ],
)
def test_answers_as_people_write_them(text, options):
    responses = read(text, **options)
    np.testing.assert_array_equal(responses.values, EXPECTED)
    assert responses.items == ("a", "b", "c")


def test_names_and_parties_are_found_and_other_text_is_reported():
    responses = read("Name,Party,State,v1,v2\nAl,D,Ohio,1,0\nBo,d,Ohio,0,1\nCy,,Utah,1,1\n")
    assert responses.people == ("Al", "Bo", "Cy")
    assert responses.groups == ("D", "D", "Unknown")
    assert "'State'" in responses.notes[0]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b\n1,0\n0,yse\n1,1\n0,0\n", {}, "row 3, column 'b': 'yse'"),
        ("a,b\n1,0\n0,9\n1,1\n", {}, "row 3, column 'b': '9' lies far"),
        ("a,b\n51.2,3\n-99,4\n47.5,5\n", {}, "'-99' lies far"),
        ("a,b\n1,2\n2,1\n1,1\n", {}, "which of them means yes"),
        ("a,b\n1,2\n2,3\n1,2\n", {"yes": "1"}, "'3' is neither '1' nor '2'"),
        ("a,b\n1,2\n2,1\n", {"yes": "5"}, "No answer"),
        ("a,b\nred,blue\nblue,red\n", {}, "no column of numbers"),
        ("a,b\n1,0\n0,1\n", {"label": "who"}, "no column 'who'"),
    ],
)
def test_doubtful_answers_are_refused_by_name(text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_a_scale_that_reaches_nine_keeps_its_high_scores():
    scale = pd.DataFrame({"a": [0, 2, 5, 6, 7, 8, 9], "b": [1, 1, 3, 4, 6, 9, 9]})
    np.testing.assert_array_equal(load_responses(scale).values, scale)


def test_a_far_answer_can_be_declared_real():
    assert read("a,b\n1,3\n2,99\n3,4\n", gap_codes=["none"]).values[1, 1] == 99


def test_labelled_codes_of_a_statistics_package_are_read_by_their_labels(tmp_path):
    import pyreadstat

    frame = pd.DataFrame(2 - EXPECTED, columns=["a", "b", "c"])
    labels = {name: {1: "Yes", 2: "No"} for name in frame}
    pyreadstat.write_sav(frame, tmp_path / "answers.sav", variable_value_labels=labels)
    np.testing.assert_array_equal(load_responses(tmp_path / "answers.sav").values, EXPECTED)


@settings(max_examples=20)
@given(arrays(float, (6, 3), elements=st.sampled_from([0.0, 1.0, NAN])))
def test_any_matrix_survives_a_file(values):
    frame = pd.DataFrame(values, [f"P{row}" for row in range(6)], ["a", "b", "c"])
    np.testing.assert_array_equal(read(frame.to_csv(index_label="id")).values, values)
    assert load_responses(frame).people == tuple(frame.index)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_voteview_records(encoding):
    responses = load_responses(Upload("h.ord", ORD.replace("\n", "\r\n").encode(encoding)))
    np.testing.assert_array_equal(responses.values, EXPECTED)
    assert responses.people[1::2] == ("MUÑOZ (Minneso)", "ARCHER (Alabama) #2")
    assert responses.groups == ("Republican", "Democrat", "Democrat", "Independent")


def test_a_party_code_of_four_digits():
    responses = read(ORD.replace(" 200  ", "500001").replace(" 328", "1346"), "download.txt")
    assert responses.groups == ("Party 5000", "Democrat", "Democrat", "Party 1346")
    assert responses.people[0] == "ARCHER (Alabama)"


def test_voteview_records_are_known_by_their_content():
    np.testing.assert_array_equal(read(ORD, "download.txt").values, EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [(ORD[:-2], "line 4 has 2 votes"), (ORD.replace("493", "4x3"), "line 2 is not"), ("", "empty")],
)
def test_damaged_voteview_records_name_the_line(text, message):
    with pytest.raises(InputError, match=message):
        read(text, "h.ord")


def test_voteview_table_of_single_votes():
    text = "congress,rollnumber,icpsr,cast_code\n9,1,70,1\n9,2,70,6\n9,1,80,9\n9,2,80,2\n"
    np.testing.assert_array_equal(read(text).values, [[1, 0], [NAN, 1]])
    with pytest.raises(InputError, match="already voted"):
        read(text + "9,1,70,6\n")
    with pytest.raises(InputError, match="more than one congress"):
        read(text + "10,3,70,6\n")


def test_public_files(shared_data):
    house = load_responses(shared_data / "house116.ord")
    assert house.values.shape == (440, 808)
    assert (np.nansum(house.values), (house.values == 0).sum()) == (220_783, 116_276)
    assert load_responses(shared_data / "health_items.csv").values.shape == (14_525, 10)
