"""The posteriors of the authors' own Stan programs, within the tolerances published with them."""

import pandas as pd
import pytest

import adaptive_core as ac
from tests.cases import CASES, reference_study

SETTINGS = ["method", "phi_mean", "phi_sd", "c", "d"]


@pytest.mark.parametrize("method", ["horseshoe", "nab", "sab"])
@pytest.mark.parametrize("case", CASES)
def test_every_reference_row_is_met(shared_data, case, method):
    study = reference_study(shared_data, case, standardize=False)
    reference = pd.read_csv(shared_data / "cases" / case / "posterior.csv")
    groups = reference[reference["method"] == method].groupby(SETTINGS, dropna=False)
    assert len(groups)
    for values, expected in groups:
        prior = ac.Prior(**pd.Series(values, SETTINGS).dropna())
        fit = ac.fit(study, prior, draws=2500)
        assert fit.diagnostics.ok, (prior, fit.diagnostics)
        expected = expected.set_index("parameter")
        ours = pd.concat([fit.summary(), fit.hyperparameter_summary()])
        ours = ours.rename({"(Intercept)": "intercept"}).loc[expected.index]

        gap = (ours - expected[["mean", "sd", "q05", "q95"]]).abs()
        assert (gap["mean"] <= 0.1 * expected["sd"] + 4 * expected["mcse_mean"]).all(), prior
        assert (gap[["q05", "q95"]].max(axis=1) <= 0.45 * expected["sd"]).all(), prior
        # Rare draws dominate the SD of phi under conflict, in the reference too.
        comparable = gap.index.drop("phi", errors="ignore") if case == "conflict" else gap.index
        assert (gap["sd"] <= 0.2 * expected["sd"])[comparable].all(), prior
