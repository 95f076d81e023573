"""Sample size, and what is kept out of files that are meant for sharing."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import adaptive_core as ac
from adaptive_core.evaluation.reclassification import MOVES, Reclassification
from adaptive_core.evaluation.subgroups import by_subgroup
from adaptive_core.families import Binary, Continuous, Survival
from adaptive_core.report import sample_size, tables
from adaptive_core.report.exports.formats import FORMS, exported
from adaptive_core.results.saving import fit_bytes
from adaptive_core.study.small_counts import concealed, without_small_counts
from tests.evaluation.made_up import (
    PAPER,
    clinic,
    clinic_study,
    fit_around,
    true_risks,
    validation_of,
)


def events(count, total):
    return 1.0 * (np.arange(total) < count)


@pytest.mark.parametrize(
    ("family", "terms", "r2", "needed"),
    [
        (Binary(events(174, 1000)), 24, 0.288, 662),
        (Survival.of(events(1346, 10_000), np.full(10_000, 2.07), 2), 30, 0.051, 5143),
        (Continuous(np.arange(9.0)), 25, 0.2, 918),
    ],
)
def test_the_worked_examples_of_rileys_criteria(family, terms, r2, needed):
    assert max(family.patients_needed(terms, r2).values()) == needed


def test_the_adjusted_r2_against_statsmodels():
    cohort = clinic_study().current
    x, y = cohort.matrix[:, [0, -1]], cohort.y
    ratio = sm.Logit(y, sm.add_constant(x)).fit(disp=0).llr
    assert Binary(y).adjusted_r2(x) == pytest.approx(
        (1 - 2 / ratio) * (1 - np.exp(-ratio / 500)), 1e-4
    )
    assert Continuous(y).adjusted_r2(x) == pytest.approx(
        sm.OLS(y, sm.add_constant(x)).fit().rsquared_adj, 1e-4
    )


@pytest.mark.parametrize(
    ("borrowed", "words"), [(10, "still fall short"), (900, "reach that number")]
)
def test_the_statement_says_what_borrowing_adds(borrowed, words):
    study = clinic_study(100)
    text = sample_size.statement(study, fit_around(study, patients_borrowed=borrowed))
    assert "have 100, which is too few" in text and words in text


def test_what_is_concealed_cannot_be_found_by_subtraction():
    for counts in np.random.default_rng(0).geometric(0.15, (300, 4)) - 1:
        hidden = concealed(counts, 5)
        assert not ((counts[~hidden] > 0) & (counts[~hidden] < 5)).any()
        assert not 0 < counts[hidden].sum() < min(5, counts.sum())
        assert not concealed(counts, 0).any()


def test_small_counts_leave_the_participants_table_which_has_the_validation_patients():
    rows = clinic(200)[3:]
    rows.loc[10:11, "crp"] = np.nan
    study = ac.load_study(rows, "died", historical_model=PAPER)
    table = study.cohort_table(study.current.subset(range(100)), min_count=5)
    assert table.loc["Patients"].to_dict() == {"Current": "197", "Validation": "100"}
    shown = table["Current"][["stage: III", "stage: II", "Gaps in crp", "Patients with a gap"]]
    assert shown.tolist() == ["<5", "withheld", "<5", "<5"]
    assert study.cohort_table()["Current"]["stage: III"] == "3 (2%)"


def test_small_counts_leave_the_tables_of_results():
    moves = pd.DataFrame({"patients": [3, 20, 60, 200], "events": [1, 2, 30, 12]}, list(MOVES))
    table = tables.moves_table(Reclassification(0.1, pd.DataFrame(), moves, {}), 5)
    assert table["Patients"].tolist() == ["<5", "about 20", "about 60", "about 200"]
    assert table["Had the event"].tolist() == ["<5", "<5", "about 30", "about 10"]
    study = clinic_study(200).subset(range(3, 200))
    compared = validation_of(study, chosen=true_risks(study), old=true_risks(study))
    table = tables.subgroup_table(by_subgroup(compared, "stage"), compared.scorer, 5)
    assert table["Events / patients"]["stage: III"] == "– / <5"
    assert table.loc["stage: II"].iloc[:2].tolist() == ["withheld / withheld", "–"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("dropped 1 row, of 12 rows", "dropped fewer than 5 rows, of 12 rows"),
        ("of whom 3 (1.0%) had the event", "of whom fewer than 5 had the event"),
        ("for 2 patients (1%), it's blank", "for fewer than 5 patients, it's blank"),
        (
            "'2 events' in 1,002 rows; 2.3 events a term",
            "'2 events' in 1,002 rows; 2.3 events a term",
        ),
    ],
)
def test_small_counts_leave_sentences(text, shown):
    assert without_small_counts(text, 5) == shown and without_small_counts(text, 0) == text


def test_no_shared_file_has_a_patients_extreme_value():
    rows = clinic(200)
    rows.loc[[20, 21], "crp"] = 0.137, 83.71
    study = ac.load_study(rows, "died", historical_model=PAPER)
    fit = fit_around(study)
    saved = json.loads(fit_bytes(fit))
    outermost = np.sort(rows["crp"])[[0, 1, 2, 3, -4, -3, -2, -1]]
    margin = saved["imputer"]["margins"][fit.encoder.design.positions["crp"]]["values"]
    assert outermost[3] < min(margin) and max(margin) < outermost[4]
    texts = [exported(fit, to, study).decode() for to in FORMS if to != "excel"]
    assert not re.search(r"\b(0\.137|83\.71)\b", json.dumps(saved["variables"]) + "".join(texts))
