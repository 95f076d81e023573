"""Several histories, or none: one set of terms that leaves each old model's predictions alone."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import adaptive_core as ac
from adaptive_core.cli.main import app
from adaptive_core.files.options import command_arguments
from adaptive_core.files.tables import Upload
from adaptive_core.results.analysis import analysis_bytes
from adaptive_core.study.given import without_history
from tests.data.clinic import history, patients, text

HEAD = "term,estimate,se,reference\n(Intercept),-4,,\n"
FIRST = HEAD + "age,0.05,0.01,\nseverity=Mild,0.6,0.2,None\nseverity=Severe,1.2,0.2,None\n"
SECOND = HEAD + "severity=None,-1,0.3,Severe\nseverity=Mild,-0.3,0.2,Severe\nlog(crp),0.4,0.1,\n"


def scores(study, index=0):
    """The old model's linear predictor for each patient, and the variance of its differences."""
    model = study.histories[index].source
    x = study.current.only(model.terms).matrix
    return model.intercept + x @ model.mean, ((x - x[0]) @ model.covariance * (x - x[0])).sum(
        axis=1
    )


def assert_each_is_as_alone(rows, tables):
    study = ac.load_study(rows, "died", historical_model=[text(table) for table in tables])
    for index, table in enumerate(tables):
        alone = ac.load_study(rows, "died", historical_model=text(table))
        np.testing.assert_allclose(scores(study, index), scores(alone), atol=1e-12)
    return study


def test_tables_with_other_references_and_predictors_keep_their_own_predictions():
    study = assert_each_is_as_alone(patients(), [FIRST, SECOND])
    assert study.terms == ("age", "severity=Mild", "severity=Severe", "log(crp)", "sex=male")
    assert study.added == ("sex=male",)
    assert [old.source.name for old in study.histories] == ["table.csv (1)", "table.csv (2)"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_column_may_be_a_number_in_one_history_and_a_category_in_another(order):
    rows = patients().assign(stage=np.arange(160) % 3 + 1, smoker=np.arange(160) % 2)
    numbers = HEAD + "stage,0.3,0.1,\nsmoker,0.5,0.2,\n"
    levels = HEAD + "stage=1,-0.7,0.2,3\nstage=2,-0.2,0.2,3\nsmoker=0,-0.4,0.2,1\n"
    study = assert_each_is_as_alone(rows, [numbers, levels][::order])
    assert set(study.original) == {"stage", "smoker", "2<=stage<=2", "3<=stage<=3"}


def test_rows_take_the_shared_reference_and_the_order_is_kept():
    mixed = [{"historical_model": text(SECOND)}, {"historical": history()}]
    study = ac.load_study(patients(), "died", histories=mixed)
    assert [old.rows is None for old in study.histories] == [True, False]
    old = pd.DataFrame(study.histories[1].rows.matrix, columns=study.histories[1].rows.terms)
    assert "severity=Severe" not in study.terms and not study.added
    for level in ("None", "Mild"):
        np.testing.assert_array_equal(old[f"severity={level}"], history()["severity"] == level)
        own = study.current.only([f"severity={level}"]).matrix[:, 0]
        np.testing.assert_array_equal(own, patients()["severity"] == level)


def test_centres_gaps_and_derived_terms_come_once():
    rows = patients().assign(site=list("ABCDE") * 32)
    rows.loc[:9, "crp"] = np.nan
    options = {"centre": "site", "missing": "complete", "terms": ["age:sex"]}
    both = {"historical": history(), "historical_model": text(SECOND)}
    study = ac.load_study(rows, "died", **both, **options)
    assert len(study.current.y) == 150 and len(study.current.design.centre_terms) == 6
    assert "age:sex=male" in study.original and not study.added


def test_a_match_or_a_drop_need_not_be_in_every_history():
    other = patients(400, seed=5).rename(columns={"sex": "gender"}).assign(ward=np.arange(400) % 7)
    options = {"match": {"gender": "sex"}, "drop_historical": ["ward"]}
    study = ac.load_study(patients(), "died", historical=[history(), other], **options)
    assert all("sex=male" in old.source.terms for old in study.histories)


def test_patients_in_two_histories_are_asked_about_and_dropped_from_one():
    both = [patients(300, seed=1), pd.concat([patients(300, seed=1)[:100], patients(200, seed=2)])]
    with pytest.raises(ac.Question, match="history-1 patients are also in the history-2") as asked:
        ac.load_study(patients(), "died", historical=both)
    study = ac.load_study(patients(), "died", historical=both, **asked.value.answers[1].keywords)
    assert len(study.histories[0].rows.y) == 300 and 190 < len(study.histories[1].rows.y) <= 200
    with pytest.raises(ac.Question, match="count twice"):
        ac.load_study(patients(), "died", historical_model=[text(FIRST), text(FIRST)])


def test_an_answer_about_one_history_does_not_settle_another():
    tables, answers = (
        [text(f"term,estimate,se\n{row},0.2\n") for row in ("sex,0.5", "sex,-0.4")],
        {},
    )
    for number, level in ((1, "male"), (2, "female")):
        with pytest.raises(ac.Question, match=f"History {number}: "):
            ac.load_study(patients(), "died", historical_model=tables, answers=answers)
        answers[f"history {number}: sex"] = level
    study = ac.load_study(patients(), "died", historical_model=tables, answers=answers)
    assert [old.source.mean[0] for old in study.histories] == [0.5, 0.4]
    assert without_history(answers, 1) == {"history 1: sex": "female"}


def test_the_command_keeps_the_order_and_each_historys_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients().to_csv("new.csv", index=False)
    history().eval("died = 1 - died").to_csv("old.csv", index=False)
    (tmp_path / "a.csv").write_text(FIRST)
    (tmp_path / "b.csv").write_text(SECOND)
    line = (
        "--current new.csv --outcome died --historical-model b.csv --historical old.csv "
        "--historical-event 0 --historical-model a.csv"
    )
    more = "--method drift --draws 200 --chains 2 --format json --out-analysis saved"
    result = CliRunner().invoke(app, f"fit {line} {more}".split())
    assert result.exit_code == 0, result.output
    names = [each["name"] for each in json.loads(result.stdout)["histories"]]
    assert names == ["b.csv", "old.csv", "a.csv"]
    study = ac.load_analysis("saved").study()
    np.testing.assert_array_equal(study.histories[1].rows.y, history()["died"])
    assert command_arguments(study.options) == line.split()
    assert ac.load_study(**study.options).fingerprint == study.fingerprint


def test_with_no_history_every_term_is_added_and_the_analysis_reopens():
    saved = analysis_bytes(ac.Analysis.of(patients(), "died", prior=ac.Prior()))
    opened = ac.load_analysis(Upload("a", saved))
    study = opened.study()
    assert not study.histories and study.added == study.terms
    assert not ac.Prior(**opened.prior_settings).names_method
    with pytest.raises(ac.InputError, match="about the history"):
        ac.load_study(patients(), "died", historical_n=100)
