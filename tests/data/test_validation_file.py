"""A validation file gets the checks that the study's own files get."""

import numpy as np
import pandas as pd
import pytest

from adaptive_core.evaluation.validation_file import validation_patients
from adaptive_core.files.questions import Question
from adaptive_core.files.tables import Upload
from adaptive_core.study.load import load_like, load_study
from tests.support import ROOT

EXAMPLE = ROOT / "docs" / "example"
CURRENT, OTHERS = (pd.read_csv(EXAMPLE / f"{name}.csv") for name in ("current", "validation"))
FAULTS = {
    "units": (OTHERS.eval("lactate = lactate * 9"), "validation-lactate-units", "impute"),
    "some units": (
        OTHERS.assign(sbp=OTHERS["sbp"].mask(OTHERS.index < 200, OTHERS["sbp"] * 133)),
        "validation-sbp-units",
        "same",
    ),
    "smaller units": (OTHERS.eval("crp = crp / 10"), "validation-crp-units", "same"),
    "zeros": (OTHERS.assign(crp=0), "validation-crp-units", "impute"),
    "one level": (OTHERS.assign(heart_failure="no"), "validation-heart_failure-units", "same"),
    "empty": (OTHERS.assign(lactate=np.nan), "validation-lactate", "impute"),
    "coded 1/2": (OTHERS.eval("died = died + 1"), "validation-event", "2"),
    "reversed": (OTHERS.eval("died = 1 - died"), "validation-coding", "reversed"),
    "blank": (
        OTHERS.assign(died=OTHERS["died"].mask(OTHERS.index < 250)),
        "validation-blank-outcomes",
        "drop",
    ),
    "repeats": (pd.concat([OTHERS.reset_index(names="id")] * 2), "validation-repeats", "first"),
    "pasted": (pd.concat([OTHERS] * 2), "validation-copies", "drop"),
    "shared": (pd.concat([OTHERS, CURRENT[:14]]), "validation-in-current", "drop-validation"),
}


def example(current=CURRENT, **keywords):
    return load_study(current, "died", historical_model=EXAMPLE / "paper.csv", **keywords)


def test_the_documented_files_are_clean():
    study = example()
    assert not study.warnings and not validation_patients(study, OTHERS).notes


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_stops_the_scoring_until_it_is_answered(fault):
    rows, topic, answer = FAULTS[fault]
    with pytest.raises(Question, match=f"--answer {topic}={answer} "):
        validation_patients(example(), rows)
    study = example(answers={topic: answer})
    patients = validation_patients(study, rows)
    assert (patients.y == OTHERS["died"][250 if fault == "blank" else 0 :]).all()
    assert patients.notes and bool(patients.warnings) == (answer == "impute" or fault == "blank")
    assert np.isnan(patients.values).all(axis=0).any() == (answer == "impute")
    study = example()
    checked = validation_patients(study, rows, answers={topic: answer})
    assert validation_patients(study, checked) is checked


def test_patients_loaded_beforehand_are_checked_too():
    study = example()
    with pytest.raises(Question, match="'lactate' is mostly"):
        validation_patients(study, load_like(study.current, FAULTS["units"][0]))


def test_the_event_is_matched_by_usage_and_never_by_a_shared_digit():
    worded = OTHERS.replace({"died": {0: "alive", 1: "dead"}})
    assert (validation_patients(example(), worded).y == OTHERS["died"]).all()
    one_two = example(CURRENT.eval("died = died + 1"), event=2)
    for rows in (OTHERS, OTHERS.eval("died = died + 1")):
        assert (validation_patients(one_two, rows).y == OTHERS["died"]).all()


def test_a_flag_coded_otherwise_is_asked_about():
    def coded(rows, no, yes):
        return rows.assign(smoker=np.where(rows.index % 6, no, yes))

    study = example(coded(CURRENT, 0, 1))
    for codes in ((1, 2), (1, 0)):
        with pytest.raises(Question, match="validation-smoker-units"):
            validation_patients(study, coded(OTHERS, *codes))


def test_historical_patients_may_not_test_the_model():
    study = load_study(CURRENT, "died", historical=OTHERS[:300])
    with pytest.raises(Question, match="100 of the 400 validation patients are also in the hist"):
        validation_patients(study, OTHERS[200:])


def test_shared_patients_are_found_though_one_column_was_recorded_otherwise():
    both = pd.concat([OTHERS, CURRENT[:14]])
    for column, recorded in {"lactate": "lactate * 9", "crp": "crp + 0.03"}.items():
        rows = both.eval(f"{column} = {recorded}")
        # Without that column, a few other rows coincide too.
        alike = len(rows.merge(CURRENT.drop(columns=column).drop_duplicates()))
        with pytest.raises(Question, match=f"^{alike} of the 614 validation patients"):
            validation_patients(example(), rows, answers={"validation-lactate-units": "impute"})


def test_sampling_by_outcome_and_censoring_are_warned_of():
    matched = pd.concat([OTHERS[OTHERS["died"] == 1], OTHERS[OTHERS["died"] == 0][:70]])
    assert "chosen by outcome" in validation_patients(example(), matched).warnings[0]
    timed = OTHERS.assign(futime=OTHERS.index % 97)
    assert "may be censored" in validation_patients(example(), timed).warnings[0]


def test_the_page_asks_and_the_answer_is_kept():
    from streamlit.testing.v1 import AppTest

    from tests.support import settle

    def page(study):
        from adaptive_core.ui.state.comparison import _validation_patients, validation_options

        _validation_patients(study, validation_options())

    app = AppTest.from_function(page, args=(example(),), default_timeout=60)
    upload = Upload("later.csv", FAULTS["empty"][0].to_csv(index=False).encode())
    app.session_state["validation_file_helps"] = {"validation": upload, "validation_sheet": None}
    assert "is empty" in settle(app).warning[0].value and "--" not in app.warning[0].value
    settle(app.radio[0].set_value(0).run())
    assert not app.radio and "was imputed" in app.warning[0].value
    assert settle(app.button[0].click().run()).radio
