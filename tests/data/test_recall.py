"""Which files count as copies of earlier ones, and which choices they then get."""

from dataclasses import replace

import pytest

from adaptive_core.files.choices import Choices
from adaptive_core.files.papers.opening import open_paper
from adaptive_core.files.tables import open_table
from adaptive_core.study.inputs import Inputs
from adaptive_core.study.likeness import paper_marks, rewritten_columns, table_marks
from adaptive_core.study.recall import follow_files
from tests.data.clinic import history, patients, text

PAPER = "term,OR,lower,upper\nage,1.06,1.04,1.08\nsex,2.0,1.5,2.7\ncrp,1.2,1.1,1.3\n"
CHOSEN = Choices(outcome="died", event="0", historical_event="1", ignore=["crp"], match={"a": "b"})


def marks(rows):
    file = text(rows.to_csv(index=False))
    return table_marks(file.digest, open_table(file))


@pytest.mark.parametrize(
    ("change", "rewritten"),
    [
        (lambda rows: rows.drop(index=[0, 50]), set()),
        (lambda rows: rows.sort_values("age"), set()),
        (lambda rows: rows.assign(bmi=25)[["bmi", *rows.columns[::-1]]], set()),
        (lambda rows: rows.assign(age=rows["age"].mask(rows.index < 3)), set()),
        (lambda rows: rows.eval("died = 1 - died"), {"died"}),
        (lambda rows: rows.drop(columns="crp"), {"crp"}),
    ],
)
def test_a_corrected_copy_is_known_with_what_it_changed(change, rewritten):
    assert rewritten_columns(marks(patients()), marks(change(patients()))) == rewritten


@pytest.mark.parametrize("columns", [["died", "sex"], ["died", "sex", "severity"], slice(None)])
def test_other_patients_are_no_copy_even_with_few_distinct_rows(columns):
    first, *others = (marks(patients(seed=seed)[columns]) for seed in range(6))
    assert [rewritten_columns(first, other) for other in others] == [None] * 5


def test_a_paper_with_one_number_put_right_is_a_copy_and_another_paper_is_not():
    first, corrected, other = (
        paper_marks(content, open_paper(text(content), None))
        for content in (PAPER, PAPER.replace("2.7", "2.6"), PAPER.replace("1.", "3."))
    )
    assert rewritten_columns(first, corrected) == set()
    assert rewritten_columns(first, other) is None


def after(current, old):
    inputs = Inputs(choices=CHOSEN)
    memory, _ = follow_files((), inputs, marks(patients()), marks(history()))
    return follow_files(memory, inputs, marks(current), marks(old))[1].choices


def test_a_recoded_outcome_is_asked_about_again():
    flip = "died = 1 - died"
    unsure = replace(CHOSEN, historical_event=None)
    assert after(patients().eval(flip), history()) == replace(unsure, event=None)
    assert after(patients(), history().eval(flip)) == unsure


def test_another_history_keeps_only_what_was_said_of_the_current_patients():
    assert after(patients(), patients(seed=7)) == replace(CHOSEN, historical_event=None, match={})
