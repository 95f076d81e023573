import numpy as np
import pytest
from patsy import dmatrix

from adaptive_core.errors import InputError
from adaptive_core.study.load import load_cohort, load_study
from tests.data.clinic import history, patients

ROWS = patients().rename(columns={"crp": "CRP (mg/L)"})
AGE, CRP, MALE = ROWS["age"], ROWS["CRP (mg/L)"], ROWS["sex"] == "male"


@pytest.mark.parametrize(
    ("written", "name", "values"),
    [
        ("ln( crp (mg/l) )", "log(CRP (mg/L))", np.log(CRP)),
        ("log2(`CRP (mg/L)` + 1)", "log2(CRP (mg/L)+1)", np.log2(CRP + 1)),
        ("I(age ** 2)", "age^2", AGE**2),
        ("(age/10)^-.5", "(age/10)^(-0.5)", (AGE / 10) ** -0.5),
        ("Age ≥ 65", "age>=65", AGE >= 65),
        ("cut(age, 60, 70)", "60<=age<70", (AGE >= 60) & (AGE < 70)),
        ("max(age - 50, 0)", "max(age-50,0)", np.maximum(AGE - 50, 0)),
        ("age:sex", "age:sex=male", AGE * MALE),
        ("sex=M : age>65", "sex=male:age>65", MALE & (AGE > 65)),
        ("age*CRP (mg/L)", "age*CRP (mg/L)", AGE * CRP),
        ("age-(age-3)/2", "age-(age-3)/2", (AGE + 3) / 2),
    ],
)
def test_a_term_has_its_values_in_fitting_and_prediction(written, name, values):
    for spelling in (written, name):
        cohort = load_cohort(ROWS, "died", terms=[spelling])
        column = cohort.terms.index(name)
        np.testing.assert_allclose(cohort.matrix[:, column], values.astype(float))
        assert (cohort.encoder.matrices(ROWS[:3])[0] == cohort.matrix[:3]).all()


def test_a_spline_spans_the_natural_cubic_splines_on_its_knots():
    cohort = load_cohort(ROWS[["died", "age"]], "died", terms=["rcs(age, 4)"])
    knots = np.quantile(AGE, [0.05, 0.35, 0.65, 0.95])
    new = ROWS.assign(age=np.linspace(20, 110, 160))
    ours = np.column_stack([np.ones(160), cohort.encoder.matrices(new)[0]])
    basis = "cr(age, knots=knots[1:3], lower_bound=knots[0], upper_bound=knots[3]) - 1"
    theirs = np.asarray(dmatrix(basis, {"age": new["age"], "knots": knots}))
    assert np.linalg.matrix_rank(ours) == 4 and set(cohort.encoder.groups) == {"age"}
    np.testing.assert_allclose(ours @ np.linalg.lstsq(ours, theirs)[0], theirs, atol=1e-6)


def test_a_transform_replaces_its_column_and_a_power_joins_it():
    rows = patients()[["died", "age", "crp"]]
    assert load_cohort(rows, "died", terms=["log(crp)", "age^2"]).terms == (
        "age",
        "log(crp)",
        "age^2",
    )
    assert load_cohort(rows, "died", terms=["crp", "log(crp)"]).terms == ("age", "crp", "log(crp)")
    ratio = load_cohort(rows, "died", ignore=["age", "crp"], terms=["crp/age"])
    assert ratio.terms == ("crp/age",)


def test_a_term_is_defined_once_for_both_data_sets():
    study = load_study(patients(), "died", historical=history(), terms=["rcs(age,3)", "age:crp"])
    assert study.historical.terms[1].startswith("rcs(age,")
    assert study.terms[study.n_original :] == ("crp", "age:crp")
    encoded = study.current.encoder.matrices(history().assign(crp=1))[0]
    assert (encoded[:, : study.n_original] == study.historical.matrix).all()


def test_an_undefined_value_names_its_cell():
    cohort = load_cohort(patients(), "died", terms=["log(crp)"])
    rows = patients()
    rows.loc[4, "crp"] = 0
    for read in (cohort.encoder.matrices, lambda r: load_cohort(r, "died", terms=["log(crp)"])):
        with pytest.raises(InputError, match=r"row 5, column 'crp': '0' .*'log\(crp\)' undefined"):
            read(rows)


@pytest.mark.parametrize(
    "written",
    ["age.real", "[age]", "age if age else age", "log(sex)", "died", "age:died", "2", "rcs(age,9)"],
)
def test_anything_outside_the_grammar_is_refused(written):
    with pytest.raises(InputError):
        load_cohort(patients(), "died", terms=[written])


def test_a_term_is_never_run(tmp_path):
    with pytest.raises(InputError):
        load_cohort(patients(), "died", terms=[f"open('{tmp_path}/made', 'w')"])
    assert not list(tmp_path.iterdir())
