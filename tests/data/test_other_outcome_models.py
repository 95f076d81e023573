"""Published Cox and linear models, which are read for their own outcome and for no other."""

from dataclasses import replace

import numpy as np
import pytest

import adaptive_core as ac
from adaptive_core.families import FAMILIES
from adaptive_core.results.export import historical_model_table
from tests.data.clinic import made_up_fit, patients, text

ROWS = patients().assign(diabetes=np.arange(160) % 3 // 2)
TIMES = np.random.default_rng(0).uniform(0.5, 10, 160).round(2)
OUTCOMES = {
    "logit": (ROWS, "died", {}),
    "cloglog": (ROWS.assign(years=TIMES), "died", {"time": "years", "horizon": 5}),
    "identity": (ROWS.drop(columns="died").assign(y=TIMES), "y", {"continuous": True}),
}
JOURNAL = "Variable,HR (95% CI)\nAge (per 10 years),1.49 (1.28-1.75)\nDiabetes,2.01 (1.50-2.70)\n"
COX = {
    "journal": JOURNAL,
    "logs": "term,log hazard ratio,se\nage,0.04,0.008\ndiabetes,0.7,0.15",
    "R": """Call:
coxph(formula = Surv(years, died) ~ age + diabetes, data = old)

  n= 900, number of events= 210

            coef exp(coef) se(coef)     z Pr(>|z|)
age      0.04000   1.04081  0.00800 5.000 5.73e-07 ***
diabetes 0.70000   2.01375  0.15000 4.667 3.06e-06 ***
---
Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1

         exp(coef) exp(-coef) lower .95 upper .95
age          1.041     0.9608     1.025     1.057
diabetes     2.014     0.4966     1.501     2.702

Concordance= 0.671  (se = 0.019 )
Likelihood ratio test= 48.1  on 2 df,   p=4e-11
""",
    "Stata": """Cox regression with Breslow method for ties

No. of subjects =    900                                Number of obs =    900
------------------------------------------------------------------------------
          _t | Haz. ratio   Std. err.      z    P>|z|     [95% conf. interval]
-------------+----------------------------------------------------------------
         age |   1.040811   .0083265     5.00   0.000     1.024618    1.057259
  1.diabetes |   2.013753   .3020629     4.67   0.000     1.500811    2.702006
------------------------------------------------------------------------------
""",
    "SAS": """The PHREG Procedure
Analysis of Maximum Likelihood Estimates

                   Parameter   Standard                              Hazard
Parameter      DF   Estimate      Error   Chi-Square   Pr > ChiSq     Ratio
age             1    0.04000    0.00800      25.0000       <.0001     1.041
diabetes        1    0.70000    0.15000      21.7778       <.0001     2.014
""",
    "SAS classes": "Parameter,,DF,Parameter Estimate,Standard Error,Chi-Square,Pr > ChiSq,"
    "Hazard Ratio,Label\nage,,1,0.04,0.008,25,<.0001,1.041,\n"
    "diabetes,1,1,0.7,0.15,21.78,<.0001,2.014,diabetes 1",
    "SPSS": "Cox Regression\nVariables in the Equation\n\tB\tSE\tWald\tdf\tSig.\tExp(B)\n"
    "age\t.040\t.008\t25.000\t1\t.000\t1.041\ndiabetes\t.700\t.150\t21.778\t1\t.000\t2.014",
}
LINEAR = {
    "R": """Call:
lm(formula = y ~ age + diabetes, data = old)

Coefficients:
            Estimate Std. Error t value Pr(>|t|)
(Intercept)  2.00000    0.50000   4.000 6.86e-05 ***
age          0.04000    0.00800   5.000 6.89e-07 ***
diabetes     0.70000    0.15000   4.667 3.53e-06 ***

Residual standard error: 2.1 on 897 degrees of freedom
""",
    "journal": "Variable,Mean difference (95% CI)\nIntercept,2.0 (1.0 to 3.0)\n"
    "Age (per 10 years),0.40 (0.24 to 0.56)\nDiabetes,0.70 (0.41 to 0.99)",
    "SPSS": "Linear regression\n\t\tUnstandardized Coefficients\t\tStandardized Coefficients\t\t\n"
    "Model\t\tB\tStd. Error\tBeta\tt\tSig.\n1\t(Constant)\t2.000\t.500\t\t4.000\t.000\n"
    "\tage\t.040\t.008\t.180\t5.000\t.000\n\tdiabetes\t.700\t.150\t.150\t4.667\t.000",
}


def old_model(link, model, **more):
    rows, outcome, options = OUTCOMES[link]
    source = text(model) if isinstance(model, str) else model
    return ac.load_study(rows, outcome, historical_model=source, **options | more).historical


@pytest.mark.parametrize(
    ("link", "table"),
    [pytest.param("cloglog", table, id=f"Cox {name}") for name, table in COX.items()]
    + [pytest.param("identity", table, id=f"linear {name}") for name, table in LINEAR.items()],
)
def test_a_table_is_read_for_its_own_outcome_and_gives_only_a_direction_to_another(link, table):
    model = old_model(link, table)
    np.testing.assert_allclose(model.mean, [0.04, 0.7], rtol=0.01)
    np.testing.assert_allclose(model.standard_errors, [0.008, 0.15], rtol=0.03)
    assert model.intercept == (2 if link == "identity" else None)
    for other in OUTCOMES.keys() - {link}:
        with pytest.raises(ac.Question, match="do not seem to be"):
            old_model(other, table)
        direction = old_model(other, table, answers={"kind": "direction"})
        assert not direction.has_size and direction.intercept is None
        np.testing.assert_allclose(direction.mean, model.mean)


@pytest.mark.parametrize(
    "model",
    [
        JOURNAL + "Baseline survival at 5 years,0.85\nMean linear predictor,2.8",
        JOURNAL + '"S0(1) = 0.97, S0(5) = 0.85; mean LP = 2.8"',
        JOURNAL + "The 5-year baseline survival was 85%. The mean prognostic index was 2.8.",
        "5-year risk = 1 - 0.85^exp(0.04*age + 0.7*diabetes - 2.8)",
        "LP = 0.04*(age - 70) + 0.7*diabetes\nRisk = 1 − S0(5)^exp(LP)\nS0(5) = 0.85",
    ],
)
def test_the_baseline_and_the_centring_give_the_papers_risk(model):
    assert np.exp(-np.exp(old_model("cloglog", model).intercept + 2.8)) == pytest.approx(0.85)
    with pytest.raises(ac.Question, match="same time"):
        old_model("cloglog", model, horizon=3, answers={"baseline at 5": "1"})
    assert (
        old_model("cloglog", model, horizon=3, answers={"baseline at 3": "none"}).intercept is None
    )


def test_a_baseline_with_no_centring_is_asked_about():
    table = "term,coef,se,mean\nage,0.04,0.008,65\ndiabetes,0.7,0.15,0.2\nS0(5),0.85,,"
    with pytest.raises(ac.Question, match="Whose baseline"):
        old_model("cloglog", table)
    for answer, centre in (("zero", 0), ("means", 2.74)):
        intercept = old_model("cloglog", table, answers={"centring": answer}).intercept
        assert intercept == pytest.approx(np.log(-np.log(0.85)) - centre)


def test_a_predictor_may_be_named_like_the_centring():
    rows = ROWS.rename(columns={"crp": "mean score"})
    model = text("term,coefficient\nage,0.04\nMean score,0.1")
    assert ac.load_study(rows, "died", historical_model=model).original == ("age", "mean score")


def test_an_intercept_is_not_taken_for_a_cox_models():
    with pytest.raises(ac.Question, match="has an intercept"):
        old_model("cloglog", "term,estimate\n(Intercept),-4\nage,0.04")


@pytest.mark.parametrize("link", OUTCOMES)
def test_an_export_reads_back_into_its_own_family_alone(link):
    encoder = ac.load_cohort(patients(seed=4), "died").encoder
    fit = made_up_fit()
    fit = replace(fit, encoder=encoder, coefficients=fit.coefficients[..., : len(encoder.terms)])
    horizon = {"horizon": 5.0, "interval_starts": [0.0]} if link == "cloglog" else {}
    fit = replace(fit, link=link, settings=horizon)
    exported = historical_model_table(fit).to_csv(index=False)
    model = old_model(link, exported)
    np.testing.assert_allclose(model.mean, fit.flat_coefficients.mean(axis=0))
    assert model.intercept == pytest.approx(fit.intercept.mean())
    for other in OUTCOMES.keys() - {link}:
        for source in (exported, model):
            with pytest.raises(ac.Question, match=f"{FAMILIES[other].effect}s") as asked:
                old_model(other, source)
        assert len(asked.value.answers) == 1
