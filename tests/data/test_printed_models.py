"""One made-up model in the layouts of many programs and journals. Each must read the same."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

from adaptive_core.errors import InputError
from adaptive_core.files.questions import Question
from adaptive_core.files.writing import csv_bytes
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.load import load_study
from tests.data.clinic import text, workbook

PRINTED = sorted((Path(__file__).parent / "printed").iterdir())
BASE = {"age": 60, "sex": "female", "stage": "I", "diabetes": 0, "crp": 5.0}
CHANGES = [("age", 85), ("sex", "male"), ("stage", "II"), ("stage", "III"), ("diabetes", 1)]
EFFECTS = dict(zip(CHANGES, [1.0, 0.4, 0.5, 1.0, 0.7], strict=True))
ERRORS = dict(zip(CHANGES, [0.2, 0.15, 0.2, 0.2, 0.15], strict=True))


def ward(count=200):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "age": random.normal(62, 12, count).round(),
            "sex": random.choice(["female", "male"], count),
            "stage": random.choice(["I", "II", "III"], count),
            "diabetes": random.integers(2, size=count),
            "crp": random.gamma(2, 3, count).round(1) + 0.1,
        }
    )
    linear = -4 + 0.04 * rows.age + 0.4 * (rows.sex == "male") + 0.7 * rows.diabetes
    linear += rows.stage.map({"I": 0, "II": 0.5, "III": 1})
    return rows.assign(died=(random.random(count) < expit(linear)).astype(int))


def read(model, rows=None, **options):
    model = text(model) if isinstance(model, str) else model
    return load_study(ward() if rows is None else rows, "died", historical_model=model, **options)


def assert_is_the_model(study, names=("age", "sex", "stage", "diabetes"), base=BASE):
    """By the log odds of patients who differ in one thing, whichever way the table coded it."""
    changes = [change for change in CHANGES if change[0] in names]
    people = pd.DataFrame([base, *(base | dict([change]) for change in changes)])
    x, old = study.current.encoder.matrices(people)[0][:, : study.n_original], study.historical
    steps = x[1:] - x[0]
    assert {c for t in study.current.design.terms[: study.n_original] for c in t.columns} == {
        *names
    }
    np.testing.assert_allclose(steps @ old.mean, [EFFECTS[c] for c in changes], rtol=0.025)
    single = np.count_nonzero(steps, axis=1) == 1
    expected = np.array([ERRORS[c] for c in changes])
    np.testing.assert_allclose(
        (np.abs(steps) @ old.standard_errors)[single], expected[single], rtol=0.25
    )
    if old.intercept is not None:
        assert old.intercept + x[0] @ old.mean == pytest.approx(-1.6, abs=0.06)


def has_intercept(file):
    return any(word in file.read_text("utf-8") for word in ("ntercept", "onstant", "_cons"))


@pytest.mark.parametrize("file", PRINTED, ids=lambda file: file.name)
def test_each_layout_reads_as_the_same_model(file):
    study = read(file)
    assert_is_the_model(study)
    assert (study.historical.intercept is not None) == has_intercept(file) and not study.warnings


@pytest.mark.parametrize("file", [f for f in PRINTED if f.suffix == ".txt"], ids=lambda f: f.name)
def test_a_printout_that_lost_its_spacing_is_read_or_refused(file):
    squeezed = "\r\n".join(" ".join(line.split()) for line in file.read_text("utf-8").splitlines())
    try:
        study = read(squeezed)
    except InputError:
        assert file.stem in ("finalfit", "sas-listing")
    else:
        assert_is_the_model(study)


def test_a_workbook_with_a_title():
    table = pd.read_csv(PRINTED[0].with_name("journal-jama.tsv"), sep="\t")
    assert_is_the_model(read(workbook(model=table)))


@pytest.mark.parametrize("form", ["text", "csv", "second summary", "frame", "ratios"])
def test_what_statsmodels_gives(form):
    formula = "died ~ age + I((age/50)**2) + sex*diabetes + C(stage, Treatment('II')) + np.log(crp)"
    formula = formula.replace(", Treatment('II')", "") if form == "csv" else formula  # Unquoted.
    fitted = smf.logit(formula, ward(3000)).fit(disp=0)
    model = {
        "text": lambda: fitted.summary().as_text(),
        "csv": lambda: fitted.summary().as_csv(),
        "second summary": lambda: fitted.summary2().as_text(),
        "frame": lambda: fitted.summary2().tables[1],
        "ratios": lambda: np.exp(fitted.conf_int().assign(OR=fitted.params)).set_axis(
            ["2.5%", "97.5%", "OR"], axis=1
        ),
    }[form]()
    old = read(model).historical
    np.testing.assert_allclose([old.intercept, *old.mean], fitted.params, atol=1e-4)
    np.testing.assert_allclose(old.standard_errors, fitted.bse[1:], rtol=0.1)


READ = {
    "age-years": "age sex",
    "broom-exponentiated": "diabetes",
    "crude-or-chosen": "diabetes",
    "finalfit": "age sex",
    "footnote-star": "age diabetes",
    "gtsummary-footnote": "age sex stage",
    "gtsummary-kable": "age sex",
    "intercept-dropped": "age diabetes",
    "iqr-contrast": "age diabetes",
    "lancet-dots": "age sex diabetes",
    "mice-tidy": "age sex stage diabetes",
    "multivariate-header": "age diabetes",
    "r-cbind-or": "age sex stage diabetes",
    "r-summary-text": "age sex stage diabetes",
    "rms-text": "age sex stage diabetes",
    "sas-level-column": "age diabetes",
    "sas-odds-ratios": "age sex",
    "spss-table": "age diabetes",
    "stata-text": "age diabetes",
}
ASKED = {
    "spss-dummy-binary": ({"diabetes(1)": "0"}, "age diabetes"),
    "sas-effect-coding": ({"coding": "effect"}, "age sex"),
    "cox-table": ({"kind": "odds-ratios"}, "age diabetes"),
}


@pytest.mark.parametrize("folder", [*READ, *ASKED])
def test_the_awkward_tables(folder, shared_data):
    model = next((shared_data / "awkward" / folder).glob("model.*"))
    rows = model.with_name("current.csv")
    answers, names = ASKED.get(folder) or ({}, READ[folder])
    if answers:
        with pytest.raises(Question) as asked:
            read(model, rows)
        assert {"answers": answers} in [answer.keywords for answer in asked.value.answers]
    study = read(model, rows, answers=answers)
    assert (study.historical.intercept is not None) == has_intercept(model)
    if folder == "broom-exponentiated":
        assert study.historical.intercept == pytest.approx(-4, abs=0.01)
        assert study.historical.mean == pytest.approx([0.7], abs=0.001)
    else:
        assert_is_the_model(study, names.split())


HEAD = "Variable\tOR (95% CI)\n"
DIABETES = "2.01 (1.50-2.70)"


@pytest.mark.parametrize(
    ("table", "answers", "names"),
    [
        ("term,estimate,se\nage,1.0408,0.008", {"scale": "ratio"}, "age"),
        ("term,estimate,lower,upper\nage,1.04,1.02,1.06", {"scale": "ratio"}, "age"),
        ("term,OR,SE\ndiabetes,2.01,0.302", {"scale": "ratio-se"}, "diabetes"),
        (
            f"Variable\tModel 1 OR\tModel 2 OR\nDiabetes\t3.0 (2.2-4.1)\t{DIABETES}",
            {"effects": "Model 2 OR"},
            "diabetes",
        ),
        (
            f"term\tAge-adjusted OR\tMultivariable OR\nDiabetes\t3.0 (2.2-4.1)\t{DIABETES}",
            {"effects": "Multivariable OR"},
            "diabetes",
        ),
        (f"term\tCrude OR\nDiabetes\t{DIABETES}", {"effects": "Crude OR"}, "diabetes"),
        (f"term\tResult\nDiabetes\t{DIABETES}", {"Result": "odds-ratio"}, "diabetes"),
        (f"term\tRR (95% CI)\nDiabetes\t{DIABETES}", {"kind": "odds-ratios"}, "diabetes"),
        ("Probit regression\nterm,coef,se\ndiabetes,.7,.15", {"kind": "odds-ratios"}, "diabetes"),
        (HEAD + "Diabetes\t2.01 (1.50-7.20)", None, ""),
        (HEAD + "Diabetes\t2.61 (1.50-2.70)", {"Diabetes": "interval"}, "diabetes"),
        (
            "term,B,SE,OR\nage,.04,.008,1.04\ndiabetes,-.7,.15,2.01",
            {"diabetes": "odds-ratio+se"},
            "age diabetes",
        ),
        ("term\tOR\tWho\nSex\t1.49 (1.11-2.00)\tmale", {"Who": "level"}, "sex"),
        ("term,OR,lower,upper,Schritt\nage,1.49,1.28,1.75,10", {"Schritt": "per"}, "age"),
        ("term,OR,lower,upper,SD\nage,1.616,1.339,1.951,12", {"SD": "per"}, "age"),
        (
            "term,estimate,se\ndiabetes,2.01,.15\nsexmale,1.49,.15",
            {"scale": "ratio"},
            "sex diabetes",
        ),
        (
            f"Univariable analysis\n{HEAD}Diabetes\t{DIABETES}",
            {"effects": "OR (95% CI)"},
            "diabetes",
        ),
        (
            f"{HEAD}Univariable\nAge\t1.06 (1.04-1.08)\nMultivariable\nDiabetes\t{DIABETES}",
            {"model": "Multivariable"},
            "diabetes",
        ),
        (HEAD + "Sex\t1.49 (1.11-2.00)", {"sex": "male"}, "sex"),
        (HEAD + "Age\t1.04 (1.02-1.06)\nEffects are per SD.", {"steps": "as-listed"}, "age"),
        (
            ",,B,S.E.,Exp(B)\nStep 1,age,.06,.008,1.06\nStep 2,age,.04,.008,1.04\n"
            ",diabetes,.7,.15,2.01",
            {"model": "Step 2"},
            "age diabetes",
        ),
        (
            f"{HEAD}Diabetes\t3.0 (2.2-4.1)\n\n{HEAD}Diabetes\t{DIABETES}",
            {"table": "2"},
            "diabetes",
        ),
        (
            "Probability modeled is died='0'.\nterm,estimate,se\nIntercept,4,.5\nage,-.04,.008",
            {"direction": "reverse"},
            "age",
        ),
    ],
)
def test_what_could_change_the_meaning_is_a_question(table, answers, names):
    with pytest.raises(Question) as asked:
        read(table)
    if answers:
        assert {"answers": answers} in [answer.keywords for answer in asked.value.answers]
        assert_is_the_model(read(table, answers=answers), names.split())


@pytest.mark.parametrize(
    "table",
    [
        "Odds ratios\nVariable\tCrude\tAdjusted\nAge (10 years)\t2 (1-4)\t1.49 (1.28-1.75)",
        HEAD + "Age (75 vs. 65 years)\t1.49\n\t(1.28-1.75)\nTotal\t200",
        "term,OR,p\nage,1.0408,5.7e-7",
        '"","","2.5 %","97.5 %"\n"age",1.0408,1.0246,1.0573',
        "  term estimate std.error\n1  age   1.0408     0.008\n   2.5 % 97.5 %\n1 1.0246 1.0573",
    ],
)
def test_smaller_habits(table):
    assert_is_the_model(read(table), ["age"])


def test_a_contrast_in_a_count_is_asked_about():
    rows, table = ward().assign(nodes=np.arange(200) % 9), HEAD + "Nodes (5 vs 1)\t2 (1-4)"
    with pytest.raises(Question, match="a number or a category"):
        read(table, rows)
    study = read(table, rows, answers={"nodes": "number"})
    assert study.historical.mean == pytest.approx([np.log(2) / 4])


def test_a_column_coded_1_and_2_is_asked_about():
    rows = ward().assign(diabetes=lambda rows: 2 - rows.diabetes)
    with pytest.raises(Question, match="--answer diabetes=1"):
        read(f"{HEAD}Diabetes\t{DIABETES}", rows)
    study = read(f"{HEAD}Diabetes\t{DIABETES}", rows, answers={"diabetes": 1})
    assert (study.current.matrix[:, 0] == ward().diabetes).all()
    assert study.historical.mean == pytest.approx([0.7], abs=0.01)


@pytest.mark.parametrize(
    ("per", "size"),
    [
        *[(words, 10) for words in ("every 10 years", "a decade", "each decade", "ten years")],
        *[(words, 10) for words in ("10-year increase", "+10", "10y", "per 10 yrs older")],
        *[("2 decades", 20), ("two decades", 20), ("half a decade", 5), ("5-year decrease", -5)],
        *[("year", 1), ("1 unit", 1), ("2.5", 2.5), ("a hundred", 100), ("twenty years", 20)],
        *[(words, None) for words in ("zehn Jahre", "a dozen years", "10 to 20", "SD", "0")],
        *[
            (words, None)
            for words in ("Jahrzehnt", "twenty-five years", "quartile", "1,000", "10^3")
        ],
    ],
)
def test_a_step_is_read_rightly_or_named(per, size):
    phrase = per if per.startswith(("per", "every", "each")) else f"per {per}"
    in_name = f"term;estimate;se\nAge ({phrase});0.5;0.1"
    for table in (f"term;estimate;se;per\nage;0.5;0.1;{per}", in_name):
        if size is None:
            with pytest.raises(InputError, match=re.escape(per)):
                read(table)
        else:
            study = read(table)
            assert study.historical.mean == pytest.approx([0.5 / size])
            assert study.paper_steps["age"].size == abs(size)


@pytest.mark.parametrize(
    ("rows", "terms"),
    [
        (["Age, years", "<50\tRef", "50–64\t2 (1-4)", "≥65\t2 (1-4)"], ["50<=age<65", "age>=65"]),
        (["Age", "≤50\t1", "51-65\t2 (1-4)", ">65\t2 (1-4)"], ["51<=age<=65", "age>65"]),
        (["Age ≥65 years\t2 (1-4)"], ["age>=65"]),
        (["Age (>65 vs ≤65)\t2 (1-4)"], ["age>65"]),
        (["Age 75+\t2 (1-4)"], ["age>=75"]),
        (["age(50,65]\t2 (1-4)"], ["50<age<=65"]),
        (["age:sexmale\t2 (1-4)"], ["age:sex=male"]),
        (["sex#c.age", "male\t2 (1-4)"], ["sex=male:age"]),
        (["c.age#c.age\t2 (1-4)"], ["age^2"]),
        (["age by diabetes\t2 (1-4)"], ["age:diabetes"]),
        (
            ["Stage", "I\tRef", "II\t2 (1-4)", "IV\t2 (1-4)", "III\t2 (1-4)"],
            ["stage=II", "stage=IV", "stage=III"],
        ),
    ],
)
def test_bands_and_products_as_papers_name_them(rows, terms):
    assert list(read(HEAD + "\n".join(rows)).historical.terms) == terms


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["Age (decades)\t2 (1-4)"], r"no column 'Age \(decades\)'"),
        (["CRP (log)\t2 (1-4)"], "no column"),
        (["Age (centred)\t2 (1-4)"], "no column"),
        (["Grade", "I\tRef", "II\t2 (1-4)", "III\t2 (1-4)"], "no column 'Grade'"),
        (["Sex", "Female\tRef", "Male\t2 (1-4)", "Weight\t2 (1-4)"], "'Weight'.*What is it"),
        (["Diabetes", "No\tRef", "Yes\t2 (1-4)", "Smoker", "No\tRef", "Yes\t2 (1-4)"], "'Smoker'"),
        (["stageII\t2 (1-4)", "stageIII\tNA"], "one reference level"),
        (["stage", "II\t2 (1-4)", "III\t1 (empty)"], "one reference level"),
        (["age=77\t2 (1-4)"], "is a measurement"),
    ],
)
def test_a_name_is_never_guessed(rows, message):
    with pytest.raises(InputError, match=message):
        read(HEAD + "\n".join(rows))


def test_another_unit_in_the_data_is_a_question():
    rows = ward().rename(columns={"crp": "CRP (mg/dL)"})
    assert read(HEAD + "CRP, per 10 mg/dl\t2 (1-4)", rows).n_original == 1
    with pytest.raises(Question, match="mg/L"):
        read(HEAD + "CRP, per 10 mg/L\t2 (1-4)", rows)


@pytest.mark.parametrize("name", ["Term", "Estimate", "Constant", "se", "OR", "reference", "N"])
def test_an_exported_model_reads_back_whatever_its_predictors_are_called(name):
    rows = ward().rename(columns={"crp": name})
    terms = ("age", name, "sex=male")
    model = HistoricalModel(terms, [0.04, 0.1, 0.4], np.diag([1, 2, 3]) / 1e3 + 1e-4, -4.0)
    for source in (model, text(csv_bytes(model.to_frame(["", "", "female"])).decode())):
        old = read(source, rows).historical
        assert old.terms == terms and old.intercept == -4
        np.testing.assert_allclose(old.mean, model.mean)
        np.testing.assert_allclose(old.covariance, model.covariance)
