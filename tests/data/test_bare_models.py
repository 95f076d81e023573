"""Equations, lone columns and points scores, against the predictions that they spell out."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import adaptive_core as ac
from adaptive_core.borrowing.priors.choice import default_method
from adaptive_core.files.papers.opening import as_model
from tests.data.clinic import history, patients, text

ROWS = patients().assign(diabetes=np.arange(160) % 3 // 2)
MALE = ROWS["sex"] == "male"
RIGHT = -4.2 + 0.03 * ROWS["age"] + 0.4 * MALE - 0.7 * ROWS["diabetes"]
SUM = "-4.2 + 0.03*age + 0.4*male - 0.7*diabetes"


def study_of(model, rows=ROWS, **options):
    source = text(model) if isinstance(model, str) else model
    return ac.load_study(rows, "died", historical_model=source, **options)


def old_score(study):
    model = study.historical
    return (model.intercept or 0) + study.current.only(model.terms).matrix @ model.mean


SPELLINGS = [
    "term,estimate\n(Intercept),-4.2\nage,0.03\nsex=male,0.4\ndiabetes,-0.7",
    "Intercept;age;sexmale;diabetes\n-4,2;0,03;0,4;-0,7",
    "(Intercept)        age    sexmale \n     -4.20      0.03      0.40 \n diabetes \n  -0.70 ",
    "Final model\n\nIntercept,age,sexmale,diabetes\n-4.2,0.03,0.4,-0.7",
    "estimate,term\n-4.2,(Intercept)\n0.03,age\n0.4,sex=male\n-0.7,diabetes",
    "Intercept -4.2\nAge (per 10 years) 0.3\nMale sex 0.4\nDiabetes -0.7",
    "Variable\tβ\nConstant\t−4.2\nAge\t0.03\nSex\t\nFemale\t0\nMale\t0.4\nDiabetes\t−0.7",
    f"logit = {SUM}",
    SUM.replace(" ", ""),
    "logit(p) = −4·2 + 0·03 × Age (years) + 0·4 (if male) − 0·7 × diabetes",
    "ln(p/(1-p)) = (0.03 x age) + (0.4 x sex=male) + (-0.7 x diabetes) - 4.2.",
    "LP = -4.2\n  + 0.03 age\n  + 0.4 (1 if male, 0 otherwise) -\n  0.7 if diabetes",
    "log odds = -2.4 + 0.3*(age - 60)/10 + 0.4*sex[male] - 7e-1*diabetes",
    "logit = -4,2 + 0,03*age + 0,4*male - 0,7*diabetes",
    f"p = 1/(1+exp(-({SUM})))",
    "Risk = 1 / (1 + e^(4.2 − 0.03×age − 0.4×male + 0.7×diabetes))",
    f"p = 1/(1+e^-({SUM}))",
    f"p = 1/1+exp-[{SUM} present]",
    f"P(death) = exp({SUM}) / (1 + exp({SUM}))",
    f"Risk (%) = 100 / [1 + e^-z], where z = {SUM}",
    "y = 4.2 - 0.03*age - 0.4*male + 0.7*diabetes\np = 1/(1+exp(y))",
    "The final model was:\nz = -4.2 + 0.03*X1 + 0.4*sex - 0.7*diabetes\n"
    "where X1 = age, sex = 1 if male, 0 if female",
    r"$\text{logit}(p) = -4.2 + 0.03 \times \text{age} + 0.4 \cdot male - 0.7 \cdot diabetes$",
]


@pytest.mark.parametrize("model", SPELLINGS)
def test_an_equation_gives_the_same_scores_however_it_is_written(model):
    study = study_of(model)
    np.testing.assert_allclose(old_score(study), RIGHT, atol=1e-9)
    assert default_method(study) == "drift" and as_model(text(model))


def test_an_equation_may_have_bands_powers_logs_and_products():
    model = (
        "logit = -3 + 0.5 (if age 50-64) + 0.9*(age ≥ 65) + 0.001*(age-60)^2 + 0.4*ln(crp) "
        "+ 0.01*age*diabetes"
    )
    age = ROWS["age"]
    right = -3 + 0.5 * age.between(50, 64) + 0.9 * (age >= 65) + 0.001 * (age - 60) ** 2
    right += 0.4 * np.log(ROWS["crp"]) + 0.01 * age * ROWS["diabetes"]
    np.testing.assert_allclose(old_score(study_of(model)), right)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (f"men = {SUM}\nwomen = -3 + 0.02*age", "more than one equation"),
        ("logit = -4.2 + 0.03*age\n0.4*male", "more than one equation"),
        (f"z = {SUM}\np = 1 - 1/(1 + exp(-z))", "not a known way"),
        ("logit = -4.2 + 0.03*age + 0.2*weight", "--unmeasured"),
        (f"p = 1/(1+exp(-({SUM}))", "do not pair up"),
        ("term,points\nage,1\nsex=male,2\ndiabetes,(1)", "not a number"),
        ("term,estimate\nage,0.03\nsex=male,2\ndiabetes,0.7x", "not a number"),
        ("term,estimate\nage,0\ndiabetes,0", "nothing to borrow"),
    ],
)
def test_an_equation_that_could_be_misread_is_refused(model, message):
    with pytest.raises(ac.InputError, match=message):
        study_of(model)


def test_a_lone_column_is_asked_about_only_if_it_could_be_ratios():
    lone = "term,estimate\nsex=male,1.5\ndiabetes,0.8"
    with pytest.raises(ac.Question, match="odds ratios or their logarithms"):
        study_of(lone)
    for answer, right in (("log", [1.5, 0.8]), ("ratio", np.log([1.5, 0.8]))):
        np.testing.assert_allclose(study_of(lone, answers={"scale": answer}).historical.mean, right)
    assert study_of(lone.replace("estimate", "OR")).historical.mean[0] == np.log(1.5)
    assert study_of(lone + "\nage,0.04").historical.mean[0] == 1.5


def test_the_studys_size_gives_the_errors_of_a_fit_of_that_size():
    old, terms = patients(4000, seed=3), ["age", "crp"]
    fitted = LogisticRegression(C=1e6, max_iter=500).fit(old[terms], old["died"])
    x, risk = np.c_[np.ones(4000), old[terms]], fitted.predict_proba(old[terms])[:, 1]
    right = np.linalg.inv(x.T * (risk * (1 - risk)) @ x)[1:, 1:]
    size = {"historical_n": 4000, "historical_events": int(old["died"].sum())}
    study = study_of(ac.HistoricalModel(terms, fitted.coef_[0]), patients(3000), **size)
    np.testing.assert_allclose(study.historical.standard_errors, right.diagonal() ** 0.5, rtol=0.1)
    assert default_method(study) == "sab"
    part = study_of(ac.HistoricalModel(terms, fitted.coef_[0]), patients(3000)[:200], **size)
    fold = study.subset(np.arange(200))
    np.testing.assert_allclose(fold.historical.covariance, part.historical.covariance)


@pytest.mark.parametrize(
    ("size", "message"), [((100, None), "number of events"), ((50, 80), "fewer events")]
)
def test_an_impossible_size_is_refused(size, message):
    with pytest.raises(ac.InputError, match=message):
        study_of(SUM, historical_n=size[0], historical_events=size[1])


def test_a_size_goes_to_the_equation_among_other_histories():
    mixed = [{"historical_model": text(SUM)}, {"historical": history()}]
    study = ac.load_study(ROWS, "died", histories=mixed, historical_n=900, historical_events=90)
    assert study.histories[0].source.study_size == (900, 90)


POINTS = (ROWS["age"] >= 50) * 1 + (ROWS["age"] >= 65) * 2 + 2 * MALE + ROWS["diabetes"]
SCORES = [
    "term,points\n50<=age<65,1\nage>=65,3\nsex=male,2\ndiabetes,1\n",
    "Risk factor,Category,Points\nAge (years),<50,0\n,50–64,+1\n,≥65,+3\nSex,Female,0\n,Male,+2\n"
    "Diabetes,No,0\n,Yes,+1\nTotal,,6\n",
    "Risk factor Points\nAge, years\n<50 0\n50-64 1\n65+ 3\nMale sex 2 points\nDiabetes 1 point\n",
    "Score = 1*(age 50-64) + 3*(age ≥ 65) + 2*male + diabetes\n",
]


@pytest.mark.parametrize("score", SCORES)
def test_a_score_alone_gives_a_direction(score):
    study = study_of(score)
    assert not study.historical.has_size and study.historical.intercept is None
    np.testing.assert_allclose(old_score(study), POINTS)
    assert as_model(text(score)).is_score


@pytest.mark.parametrize("score", SCORES)
def test_a_table_of_risks_makes_a_score_an_equation(score):
    gap = "," if score.startswith(("term,", "Risk factor,")) else " "
    rows = [f"{total}{gap}{100 * expit(-3 + 0.5 * total):.1f}%" for total in range(6)]
    study = study_of("\n".join([score, f"Total points{gap}Risk", *rows]))
    np.testing.assert_allclose(expit(old_score(study)), expit(-3 + 0.5 * POINTS), atol=0.002)


def test_risks_may_stand_beside_or_across_and_every_level_may_have_points():
    beside = "term,points,,score,risk\nsex=female,1,,1,0.1\nsex=male,3,,2-4,0.5\ndiabetes,2,,5,0.9"
    across = "term,points\nsex=female,1\nsex=male,3\ndiabetes,2\n\nScore,1,3,5\nRisk (%),10,50,90"
    for score in (beside, across):
        risks = expit(old_score(study_of(score)))
        np.testing.assert_allclose(risks, 0.1 + 0.4 * MALE + 0.4 * ROWS["diabetes"])


def test_a_scores_other_columns_are_read_as_in_any_table():
    study = study_of("term,points,per\nage,2,10\ndiabetes,1,")
    np.testing.assert_allclose(study.historical.mean, [0.2, 1])


def test_patients_with_a_score_are_no_model():
    rows = "name,died,score\n" + "".join(f"P{n},{n % 2},{n % 5}\n" for n in range(30))
    assert as_model(text(rows)) is None


TABLE = (
    "term,estimate,se\n(Intercept),-4.2,\nage,0.03,0.01\n{}sex=male,0.4,0.1\ndiabetes,-0.7,0.2\n"
)


@pytest.mark.parametrize(
    ("rows", "said", "share"),
    [
        ("Weight (per 10 kg),0.2,0.1\n", "weight=80", 1.6),
        ("log(weight),0.2,0.1\nweight>70,0.5,0.1\n", "weight=80", 0.2 * np.log(80) + 0.5),
        ("Weight,,\n<60,Ref,\n60-79,0.2,0.1\n≥80,0.5,0.1\n", "weight=79.5", 0.2),
        ("Killip class,,\nI,Ref,\nII,0.5,0.1\nIII,0.9,0.1\n", "Killip class=III", 0.9),
        ("stageII,0.5,0.1\nstageIII,0.9,0.1\n", "stage=II", 0.5),
        ("stage=I,Ref,\nstage=II,0.5,0.1\n", "stage=I", 0),
        ("smoker,0.5,0.1\n", "smoker=yes", 0.5),
        ("smoker,0.5,0.1\n", "smoker=0.3", 0.15),
        ("smoker,0.5,0.1\n", "smoker", None),
        ("weight,0.5,0.1\nweight:age,0.01,0.01\n", "weight=80", None),
    ],
)
def test_an_unmeasured_predictor_leaves_its_typical_share_in_the_intercept(rows, said, share):
    study = study_of(TABLE.format(rows), unmeasured=[said])
    assert (study.historical.intercept is None) == (share is None)
    np.testing.assert_allclose(old_score(study), RIGHT + (4.2 if share is None else share))
    assert any("does not record" in note for note in study.notes)


def test_a_typical_level_that_the_table_lacks_is_its_reference_on_the_users_word():
    table = TABLE.format("stage=II,0.5,0.1\nstage=III,0.9,0.1\n")
    with pytest.raises(ac.Question, match="its reference level") as asked:
        study_of(table, unmeasured="stage=I")
    study = study_of(table, unmeasured="stage=I", **asked.value.answers[0].keywords)
    np.testing.assert_allclose(old_score(study), RIGHT)


def test_an_unmeasured_predictor_leaves_a_covariance_or_rows():
    covariance = np.array([[4, 1, 0.5], [1, 3, 0.2], [0.5, 0.2, 2]]) / 100
    model = ac.HistoricalModel(("age", "weight", "crp"), [0.03, 0.1, 0.02], covariance, -4.0)
    study = study_of(model, ROWS.assign(weight=np.nan), unmeasured="weight=10")
    np.testing.assert_allclose(study.historical.covariance, covariance[::2, ::2])
    assert study.historical.intercept == pytest.approx(-3)
    study = ac.load_study(ROWS.drop(columns="sex"), "died", historical=history(), unmeasured="sex")
    assert study.unmeasured == ("sex",) and "sex=male" not in study.terms


@pytest.mark.parametrize(
    ("said", "message"),
    [
        (["weight", "hight"], "No history has 'hight'"),
        (["weight", "age"], "does record 'age'"),
        (["weight=heavy"], "typical number"),
    ],
)
def test_a_wrong_unmeasured_predictor_is_refused(said, message):
    with pytest.raises(ac.InputError, match=message):
        study_of(TABLE.format("weight,0.2,0.1\n"), unmeasured=said)
