import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import norm

from adaptive_core.errors import InputError
from adaptive_core.study.load import load_study
from tests.data.clinic import FORMS, patients, saved_as, text

PAPER = pd.DataFrame(
    [
        ["age", 1.8, 1.5, 2.16, 10, None],
        ["sex=female", 0.6, 0.4, 0.9, None, "male"],
        ["severity=None", 0.5, 0.25, 1.0, None, "Mild"],
        ["severity=Severe", 2.0, 1.25, 3.2, None, "Mild"],
        ["(Intercept)", 0.01, None, None, None, None],
    ],
    columns=["term", "odds_ratio", "lower", "upper", "per", "reference"],
)
TERMS = ("age", "sex=female", "severity=None", "severity=Severe")
MEAN = np.log([1.8, 0.6, 0.5, 2.0]) / [10, 1, 1, 1]
ERRORS = np.log([1.2, 1.5, 2.0, 1.6]) / [10, 1, 1, 1] / norm.ppf(0.975)


def study_with(model, rows=None, **options):
    model = text(model) if isinstance(model, str) else model
    return load_study(
        patients() if rows is None else rows, "died", historical_model=model, **options
    )


def assert_is_the_paper(study):
    assert study.historical.terms == TERMS and study.terms == (*TERMS, "crp")
    np.testing.assert_allclose(study.historical.mean, MEAN)
    np.testing.assert_allclose(study.historical.standard_errors, ERRORS)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_paper_gives_its_numbers(form, tmp_path):
    study = study_with(saved_as(form, PAPER, tmp_path))
    assert_is_the_paper(study)
    assert study.historical.intercept == pytest.approx(np.log(0.01))
    assert (study.current.matrix[:, 2] == (patients()["severity"] == "None")).all()


@pytest.mark.parametrize(
    "table",
    [
        "Table 2. Predictors of death\nVariable\tAdjusted OR (95% CI)\tP\n"
        "Age (per 10 years)\t1.8 (1.5–2.16)\t<0.001\nFemale vs male\t.6 (.4 to .9)\t0.01\n"
        "Severity\n None\t0.5 (0.25-1.0)\t0.05\n Mild\t1 (ref)\n Severe\t2.0 (1.25, 3.2)\t0.004\n",
        "Predictor;Level;OR;95% CI\nAge, per decade;;1,8;1,5-2,16\nSex;Male;1;\n;F;0,6;0,4-0,9\n"
        "Severity;None;0,5;0,25-1\n;Mild;Reference;\n;Severe;2;1,25-3,2\n",
        "term,odds ratio,lower 95% CI,upper 95% CI,per\nage,1.8,1.5,2.16,10 years\n"
        "sexfemale,0.6,0.4,0.9\nC(severity)[T.None],0.5,0.25,1\nseverity: severe,2,1.25,3.2\n",
        "term,or,lower,upper,per,reference\nage,1.8,1.5,2.16,per 10,\nsex,0.6,0.4,0.9,,male\n"
        "None,0.5,0.25,1,,\nSevere,2,1.25,3.2,,\n",
    ],
)
def test_tables_as_journals_print_them(table):
    assert_is_the_paper(study_with(table))


def test_estimates_other_levels_and_decreases():
    table = pd.DataFrame({"term": TERMS, "estimate": MEAN, "se": ERRORS})
    assert_is_the_paper(study_with(table))
    se = np.log(2) / norm.ppf(0.95)
    for study in [
        study_with("term,odds_ratio,lower,upper\nage,2,1,4", interval_level=90),
        study_with("term,OR,90% CI\nage,2,1-4"),
        study_with("term,estimate,5%,95%\nage,2,1,4"),
        study_with("term,odds_ratio,lower,upper,level\nage,2,1,4,0.9"),
        study_with(
            "term,odds_ratio,lower,upper\nage per 1 year decrease,0.5,0.25,1", interval_level=0.9
        ),
    ]:
        assert study.historical.mean == pytest.approx([np.log(2)])
        assert study.historical.standard_errors == pytest.approx([se])


@pytest.mark.parametrize(
    ("term", "match"),
    [
        ("Age, 10-year increase", {}),
        ("Age (years, per 10)", {"Age (years)": "age"}),
        ("Years per 10", {"Years per 10": "age"}),
        ("Years (per 10)", {"Years": "age"}),
    ],
)
def test_a_unit_in_the_name_survives_matching(term, match):
    study = study_with(f"term;estimate;se\n{term};0.5;0.1", match=match)
    assert study.historical.mean == pytest.approx([0.05])


@pytest.mark.parametrize("line", ["age;1,045;1,020;1,070", "age;1,045;1.02;1.070"])
def test_three_decimals_after_a_comma_are_not_thousands(line):
    study = study_with(f"term;odds_ratio;lower;upper\n{line}")
    assert study.historical.mean == pytest.approx([np.log(1.045)])
    with pytest.raises(InputError, match="'1,000' could be 1000 or 1"):
        study_with(f"term;odds_ratio;lower;upper;per\n{line};1,000")


def test_a_covariance_is_matched_by_name_and_scaled_by_per():
    study = study_with("term,estimate,per,crp,AGE\nage,0.5,10,0.02,0.04\ncrp,0.1,,0.09,\n")
    np.testing.assert_allclose(study.historical.mean, [0.05, 0.1])
    np.testing.assert_allclose(study.historical.covariance, [[0.0004, 0.002], [0.002, 0.09]])


def test_correlations_come_from_the_information_matrix():
    rows = patients(600)
    x = study_with(PAPER, rows).current.matrix[:, :4]
    fitted = sm.Logit(rows["died"].to_numpy(), sm.add_constant(x)).fit(disp=0)
    table = pd.DataFrame({"term": TERMS, "estimate": fitted.params[1:], "se": fitted.bse[1:]})
    study = study_with(table, rows)
    np.testing.assert_allclose(study.historical.covariance, fitted.cov_params()[1:, 1:], rtol=1e-2)
    assert any("Assumption" in note for note in study.notes)
    diagonal = study_with(table, rows, correlations="diagonal").historical.covariance
    np.testing.assert_allclose(diagonal, np.diag(fitted.bse[1:] ** 2))


def test_identical_columns_fall_back_to_no_correlation():
    study = study_with("term,estimate,se\nage,.1,.1\ncopy,.1,.2", patients().eval("copy = age"))
    np.testing.assert_allclose(study.historical.covariance, np.diag([0.01, 0.04]))


def test_derived_terms_and_coded_levels():
    rows = patients().assign(stage=np.tile([1, 2, 3, 3], 40))
    study = study_with(
        "term,estimate,se\nlog(crp),.4,.1\nage>65,.5,.1\nstage=1,.1,.1\nstage=3,.1,.1", rows
    )
    assert study.terms[:4] == ("log(crp)", "age>65", "stage=1", "stage=3")
    assert study.terms[4:] == ("sex=male", "severity=Mild", "severity=Severe")


def test_a_level_in_only_the_paper_or_only_the_data():
    rows = patients()
    absent = study_with(PAPER, rows[(rows["severity"] != "Severe") & (rows["sex"] == "male")])
    assert_is_the_paper(absent)
    assert absent.carried == ("sex=female", "severity=Severe")
    extra = study_with(PAPER.drop(index=3))
    assert "severity=Severe" in extra.terms[extra.n_original :]


RATIOS = "term,odds_ratio,lower,upper\n"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (RATIOS + "age,1.1,1.1,1.1", "'age'.*zero width"),
        (RATIOS + "age,1.5,1.1,1.3", "'age'.*outside its interval"),
        (RATIOS + "age,1.2,1.3,1.1", "'age'.*wrong way round"),
        (RATIOS + "age,0.5,0,1.1", "'age'.*above zero"),
        (RATIOS + "age,1.2,,", "'age'.*with its interval"),
        (RATIOS + "age,,1.1,1.3", "'age'.*blank"),
        (RATIOS + "age,1,,\ncrp,2,1,4", "'age' needs an effect"),
        (RATIOS + "age,1.2x,1.1,1.3", "'1.2x' is not a number"),
        (RATIOS + "age per SD,2,1,4", "'age per SD'.*own units"),
        (RATIOS + "age,2,1,4\nAGE,2,1,4", "'age' twice"),
        (RATIOS + "weight,2,1,4", "no column 'weight'"),
        (RATIOS + "sex,2,1,4", "sex=LEVEL"),
        (RATIOS + "severity=Mild,2,1,4", "one reference level for 'severity'"),
        (RATIOS + "sex=1,2,1,4", "reference level for 'sex'|do not match"),
        (RATIOS + "severity=Mild,2,1,4\nseverity=Sever,2,1,4", "'Sever' the current 'Severe'"),
        ("term,estimate,se\nage,1,0", "'age'.*above zero"),
        ("term,estimate,age,crp\nage,1,1,2\ncrp,1,2,1", "not positive definite.*'crp'"),
        ("term,estimate,age,crp\nage,1,1,.5\ncrp,1,0,1", "not symmetric"),
        ("term,estimate,age\nage,1,1\ncrp,1,0", "no covariance column for 'crp'"),
    ],
)
def test_an_impossible_table_is_refused_by_term(table, message):
    with pytest.raises(InputError, match=message):
        study_with(table)


def test_names_can_be_matched_but_terms_cannot_be_dropped():
    renamed = patients().rename(columns={"age": "years"}).replace({"Severe": "Grave"})
    study = study_with(PAPER, renamed, match={"age": "years", "severity=Severe": "Grave"})
    np.testing.assert_allclose(study.historical.mean, MEAN)
    assert study.historical.terms == ("years", "sex=female", "severity=None", "severity=Grave")
    with pytest.raises(InputError, match="cannot be dropped"):
        study_with(PAPER, drop_historical=["age"])


def test_opposite_signs_and_a_forgotten_unit_are_pointed_out():
    assert not study_with(PAPER).warnings
    assert "other way round" in study_with(PAPER, event=0).warnings[0]
    assert "'age' is implausibly large" in study_with(PAPER.drop(columns="per")).warnings[0]
