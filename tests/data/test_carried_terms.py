"""A term or level of the history that no current patient has stays in the model."""

import numpy as np
import pandas as pd
import pytest

from adaptive_core.study.load import load_study
from tests.data.clinic import patients, text

PAPER = (
    "term,estimate,se,reference\n(Intercept),-4,,\nage,0.04,0.01,\nshock,1.8,0.25,\n"
    "sex=male,0.4,0.15,female\nseverity=Mild,0.5,0.2,None\nseverity=Severe,1.0,0.3,None\n"
)
OTHERS = pd.DataFrame(
    {
        "age": [50, 60, 70],
        "shock": ["yes", "no", "yes"],
        "sex": ["male", "female", "female"],
        "severity": ["None", "Mild", "Severe"],
        "crp": 4,
    }
)
LOG_ODDS = -4 + np.array([2 + 1.8 + 0.4, 2.4 + 0.5, 2.8 + 1.8 + 1])


@pytest.mark.parametrize(
    ("shock", "kept", "carried"),
    [
        (0, "age > 0", ["shock"]),
        (1, "sex == 'male'", ["shock", "sex=male"]),
        ("no", "sex == 'female'", ["shock=yes", "sex=male"]),
        ("yes", "severity != 'Severe'", ["shock=yes", "severity=Severe"]),
        (0, "severity != 'None'", ["shock", "severity=None"]),
        (0, "severity == 'Mild'", ["shock", "severity=Mild", "severity=Severe"]),
    ],
)
def test_the_old_model_still_gives_its_own_risks(shock, kept, carried):
    rows = patients().query(kept).assign(shock=shock).astype({"shock": object})
    rows.iloc[:20, rows.columns.get_indexer(["shock", "sex", "severity"])] = None
    study = load_study(rows, "died", historical_model=text(PAPER))
    assert list(study.carried) == carried and "untested" in study.notes[-1]
    x = study.current.encoder.matrices(OTHERS)[0][:, : study.n_original]
    np.testing.assert_allclose(study.historical.intercept + x @ study.historical.mean, LOG_ODDS)
    at = [study.terms.index(term) for term in carried]
    assert not np.ptp(np.vstack(study.current.completed())[:, at], axis=0).any()


def test_an_absent_reference_keeps_the_published_error_of_its_contrast():
    rows = patients().query("severity != 'None'").assign(shock=0)
    history = load_study(rows, "died", historical_model=text(PAPER)).historical
    errors = dict(zip(history.terms, history.standard_errors, strict=True))
    assert errors["severity=None"] == pytest.approx(0.2)
    assert errors["severity=Severe"] == pytest.approx(0.3)
