"""An exported history knows the cohort that made it, and no single patient."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from adaptive_core.evaluation.validation_file import validation_patients
from adaptive_core.files.names import ORIGIN
from adaptive_core.files.questions import Question
from adaptive_core.files.tables import Upload
from adaptive_core.files.writing import csv_bytes
from adaptive_core.results.export import historical_model_table
from adaptive_core.results.saving import fit_bytes, load_fit
from adaptive_core.study.checks.origin import is_marked
from adaptive_core.study.load import load_cohort, load_study
from tests.data.clinic import made_up_fit, patients


def exported(cohort):
    draws = np.random.default_rng(0).normal(0, 0.01, (2, 40, len(cohort.terms)))
    fit = replace(made_up_fit(), encoder=cohort.encoder, coefficients=draws)
    return historical_model_table(load_fit(Upload("model.json", fit_bytes(fit))))


def update(rows, table, **keywords):
    return load_study(rows, "died", historical_model=Upload("m.csv", csv_bytes(table)), **keywords)


@pytest.mark.parametrize("count", [160, 900])
def test_the_cohort_a_part_and_a_superset_are_recognized(count):
    rows = patients(count)
    table = exported(load_cohort(rows, "died"))
    part = rows.sample(frac=0.4, random_state=0).iloc[:, ::-1]
    superset = pd.concat([patients(count, 7), rows]).assign(extra=np.arange(2 * count) % 5)
    for same in (rows, part, superset, rows.eval("died = 1 - died")):
        with pytest.raises(Question, match=r"m.csv was fitted to"):
            update(same, table)
    with pytest.raises(Question, match="was fitted to"):
        update(rows.rename(columns={"crp": "CRP2"}), table, match={"crp": "CRP2"})
    assert update(rows, table, answers={"shared-patients": "different"}).n_original == 5
    with pytest.raises(Question, match="validation-in-historical"):
        validation_patients(update(patients(160, 8), table), rows)


@pytest.mark.parametrize("unused", [[], ["crp"], ["crp", "age"]])
def test_other_patients_are_not_taken_for_the_cohort_however_coarse(unused):
    rows = patients(400).drop(columns=unused)
    table = exported(load_cohort(rows, "died"))
    for seed, count in enumerate([60, 400, 400, 5000], start=1):
        assert len(update(patients(count, seed).drop(columns=unused), table).current.y) == count
    with pytest.raises(Question):
        update(rows.sample(frac=1, random_state=0), table)


def test_an_export_remembers_the_cohorts_before_its_own():
    first, second, third = (patients(200, seed) for seed in range(3))
    table = exported(load_study(second, "died", historical=first).current)
    table = exported(update(third, table).current)
    for earlier in (first, second, third):
        with pytest.raises(Question, match="or borrowed from"):
            update(earlier, table)


def test_an_export_without_a_mark_or_with_a_damaged_one_still_reads():
    table = exported(load_cohort(patients(), "died"))
    assert update(patients(), table.drop(columns=ORIGIN)).n_original == 5
    table[ORIGIN] = table[ORIGIN].str[:200]
    assert update(patients(), table).n_original == 5


def test_no_single_patient_is_recognized():
    cohort = load_cohort(patients(), "died")
    origin, variables = cohort.encoder.origin, cohort.variables
    assert is_marked(origin, variables, cohort.values, cohort.y, {})
    for row in range(160):
        assert not is_marked(origin, variables, cohort.values[[row]], cohort.y[[row]], {})
