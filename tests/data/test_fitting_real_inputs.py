"""The inputs that trouble other tools, all the way to a posterior."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.study.load import load_study
from tests.data.clinic import FORMS, history, patients, saved_as, text

MODEL = text("term,estimate,se\nage,0.06,0.01\nsex=male,0.5,0.2")


def fitted_with(rows):
    study = load_study(rows, "died", historical_model=MODEL)
    # Where only the prior bounds a coefficient, the default slab takes long runs to explore.
    fitted = fit(study, Prior(d=2), seed=1)
    risks = fitted.predict(rows)["mean"]
    assert risks.between(0, 1).all() and risks.mean() == pytest.approx(
        rows["died"].mean(), abs=0.05
    )
    return " ".join(study.notes), fitted


def test_awkward_headers_are_only_names():
    names = ["On treatment", "phi", "<b>x</b>", "=1+1", "a:b", "log(x)", "intercept"]
    columns = np.random.default_rng(0).normal(size=(len(names), 160))
    _, fitted = fitted_with(patients().assign(**dict(zip(names, columns, strict=True))))
    result = fitted.to_dict()
    assert set(names) < set(result["coefficients"]) and fitted.diagnostics.ok
    assert (
        result["hyperparameters"]["phi"]["mean"] > 0.3 > abs(result["coefficients"]["phi"]["mean"])
    )


def test_a_level_with_no_events():
    rows = patients()
    rows.loc[rows.index[rows["died"] == 0][:25], "severity"] = "Trivial"
    notes, fitted = fitted_with(rows)
    assert "no events at 'severity=Trivial'" in notes
    assert -10 < fitted.summary().loc["severity=Trivial", "mean"] < -1


def test_complete_separation():
    notes, fitted = fitted_with(patients().eval("marker = crp / 100 + died"))
    assert "'marker' separates the outcome completely" in notes
    assert fitted.summary().loc["marker", "q05"] > 3


def test_two_identical_columns():
    notes, fitted = fitted_with(patients().eval("twin = crp"))
    summary = fitted.summary()
    assert "'crp' and 'twin' are identical" in notes
    assert summary.loc["crp", "mean"] == pytest.approx(
        summary.loc["twin", "mean"], abs=0.2 * summary.loc["crp", "sd"]
    )


def test_more_predictors_than_rows():
    noise = {f"x{n}": row for n, row in enumerate(np.random.default_rng(0).normal(size=(18, 20)))}
    notes, fitted = fitted_with(patients(20).assign(**noise))
    assert "23 terms for 20 rows" in notes and len(fitted.terms) == 23


def risks_and_errors(current, old, new):
    fitted = fit(load_study(current, "died", historical=old), Prior(), seed=1)
    draws = fitted.risk_draws(new)
    return draws.mean(axis=0), draws.std(axis=0) / np.sqrt(fitted.diagnostics.min_ess_bulk)


@pytest.fixture(scope="module")
def plain_risks():
    return risks_and_errors(patients(), history(), patients(20, seed=2))


@settings(max_examples=4)
@given(
    unit=st.sampled_from([1e-4, 12.0, -3.0, 1e5]),
    origin=st.sampled_from([-65.0, 2000.5]),
    seed=st.integers(0, 1000),
    form=st.sampled_from(list(FORMS)),
)
def test_unit_origin_order_and_format_leave_the_risks_alone(
    plain_risks, tmp_path_factory, unit, origin, seed, form
):
    def restated(rows):
        numbers = [name for name in ("age", "crp") if name in rows]
        rows[numbers] = rows[numbers] * unit + origin
        return rows.sample(frac=1, axis=1, random_state=seed)

    folder = tmp_path_factory.mktemp("forms")
    current, old = (
        saved_as(form, restated(rows).sample(frac=1, random_state=seed), folder)
        for rows in (patients(), history())
    )
    risks, errors = risks_and_errors(current, old, restated(patients(20, seed=2)))
    expected, expected_errors = plain_risks
    # Each side has the Monte Carlo error of two fits, the history's and the update's.
    assert (np.abs(risks - expected) < 4 * np.sqrt(2) * np.hypot(errors, expected_errors)).all()


def test_imputation_does_not_depend_on_unit_or_origin():
    rows = patients()
    rows.loc[:30, "age"] = np.nan
    plain, shifted = (
        np.array(load_study(table, "died", historical=history()).current.completed(1))[..., 0]
        for table in (rows, rows.eval("age = 12 * age - 500"))
    )
    np.testing.assert_allclose(shifted, 12 * plain - 500, rtol=1e-6)


def test_gaps_are_imputed_pooled_and_predicted():
    rows = patients()
    rows.loc[:24, "crp"] = np.nan
    rows.loc[20:39, "sex"] = None
    notes, fitted = fitted_with(rows)
    assert "gaps in 40 rows" in notes
    assert fitted.settings["imputations"] == 10 and fitted.diagnostics.ok
