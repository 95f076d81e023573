"""Files that release 0.1.0 wrote from docs/example, with the numbers that it read from them.

They are never written again: a change that fails here would fail on users' files. The model keeps
the first 20 draws of each chain.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import adaptive_core as ac
from tests.support import ROOT

SAVED = Path(__file__).with_name("saved_by_0.1.0")
EXAMPLE = ROOT / "docs" / "example"
EXPECTED = json.loads((SAVED / "expected.json").read_bytes())


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_the_analysis_has_its_files_choices_prior_and_study():
    opened, expected = ac.load_analysis(SAVED / "analysis.abayes"), EXPECTED["analysis"]
    inputs, study = opened.inputs, opened.study()
    assert (inputs.current.name, inputs.history.name) == ("current.csv", "paper.csv")
    assert (inputs.choices.terms, inputs.choices.gap_codes) == (("log(crp)",), ("999",))
    assert ac.Prior(**opened.prior_settings) == ac.Prior("nab", phi_mean=0.8, phi_sd=0.2)
    assert (opened.seed, list(study.terms)) == (7, expected["terms"])
    assert (len(study.current.y), study.current.y.sum()) == (
        expected["patients"],
        expected["events"],
    )
    assert_same(study.current.matrix.sum(axis=0), expected["term_sums"])
    assert_same(study.historical.mean, expected["history_mean"])
    assert_same(np.diag(study.historical.covariance), expected["history_variances"])


@pytest.mark.parametrize("saved_again", [False, True])
def test_the_model_gives_the_same_risks_with_and_without_gaps(saved_again, tmp_path):
    fitted, expected = ac.load_fit(SAVED / "model.json"), EXPECTED["model"]
    if saved_again:
        ac.save_fit(fitted, tmp_path / "model.json")
        fitted = ac.load_fit(tmp_path / "model.json")
    assert (list(fitted.terms), fitted.settings) == (expected["terms"], expected["settings"])
    assert_same(fitted.summary()["mean"], expected["means"])
    assert_same(fitted.hyperparameters["phi"].mean(), expected["phi"])
    risks = pd.DataFrame(expected["risks"])
    assert_same(fitted.predict(SAVED / "patients.csv")[risks.columns], risks)


def test_the_exported_history_serves_the_next_update():
    study = ac.load_study(
        EXAMPLE / "validation.csv", "died", historical_model=SAVED / "history.csv"
    )
    history, expected = study.historical, EXPECTED["history"]
    assert list(history.terms) == expected["terms"]
    for part in ("intercept", "mean", "covariance"):
        assert_same(getattr(history, part), expected[part])


def test_the_simulation_run_opens_and_is_taken_up_as_the_same_run(tmp_path):
    folder, expected = shutil.copytree(SAVED / "run", tmp_path / "run"), EXPECTED["run"]
    resumed = ac.simulate(folder, ["b1"], n_hist=100, n_curr=100, replicates=2)
    for run in (ac.load_simulation(SAVED / "run"), resumed):
        summary = run.summary().reset_index()[list(expected)]
        pd.testing.assert_frame_equal(summary, pd.DataFrame(expected), check_dtype=False, rtol=1e-9)
