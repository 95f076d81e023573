"""The classical rivals, and the models that each kind of study is compared with."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.design.matrix import Design, Term
from adaptive_core.design.variables import Variable
from adaptive_core.errors import InputError
from adaptive_core.evaluation import comparators
from adaptive_core.evaluation.bootstrap import bootstrap_scores
from adaptive_core.evaluation.comparators import classical_update, recipes
from adaptive_core.evaluation.contenders import contenders
from adaptive_core.evaluation.held_out import HeldOut
from adaptive_core.evaluation.ridge import PRIOR_SDS, ridge
from adaptive_core.evaluation.validate import validate
from adaptive_core.families import Binary, Continuous, Survival
from adaptive_core.families.regression import Standardized
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.study import Study
from tests.evaluation.made_up import clinic_study, true_risks, validation_of

TERMS, EFFECTS = list("abcdef"), np.array([0.9, -0.6, 0.4, 0.7, 0, 0])
RIGHT = HistoricalModel(TERMS[:3], EFFECTS[:3], np.eye(3) / 100, intercept=-0.5)
WRONG = HistoricalModel(TERMS[4:], [1.0, -1.0], np.eye(2) / 100, intercept=0.0)
POINTS = HistoricalModel(TERMS[:3], [9, -6, 4], has_size=False)
FAMILIES = {
    "binary": lambda linear, rng: Binary(1.0 * (rng.random(len(linear)) < expit(linear - 0.5))),
    "continuous": lambda linear, rng: Continuous(40 + linear + rng.normal(0, 2, len(linear))),
    "survival": lambda linear, rng: censored(rng.exponential(np.exp(-linear))),
}


def censored(time):
    return Survival.of(1.0 * (time < 1), np.minimum(time, 1), 0.5)


def patients(n, kind="binary", seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, len(TERMS)))
    return x, FAMILIES[kind](x @ EFFECTS, rng)


def study_of(history, n=300):
    x, family = patients(n)
    return Study(Cohort.from_arrays(x, family.y, TERMS), history)


@pytest.mark.parametrize("kind", FAMILIES)
def test_the_closed_form_is_close_to_leaving_each_patient_out(kind):
    x, family = patients(90, kind)
    problem = Standardized.of(family, x, 0.5 * x[:, 0])
    owner = np.arange(len(x))[problem.rows.patients]
    for sd in (0.03, 0.3, 2.5):
        found, exact = problem.mode(sd), 0.0
        for patient in range(len(x)):
            rest = np.flatnonzero(owner != patient)
            parts = {"design": problem.design[rest], "offsets": problem.offsets[rest]}
            refit = replace(problem, rows=problem.rows[rest], **parts).mode(sd)
            linear = problem.design @ refit.coefficients + problem.offsets
            exact += problem.rows.log_likelihood(linear)[owner == patient].sum()
        optimism = found.log_likelihood - exact
        assert problem.left_out_log_likelihood(found) == pytest.approx(exact, abs=0.2 * optimism)


def test_the_ridge_is_scikit_learns_at_the_penalty_that_real_folds_choose():
    x, family = patients(60)
    x, y, every = (x - x.mean(axis=0)) / x.std(axis=0), family.y, np.ones(len(TERMS), bool)

    def fitted(sd, rows):
        return LogisticRegression(C=sd**2, solver="newton-cholesky", tol=1e-9).fit(x[rows], y[rows])

    def held_out(sd):
        each = (fitted(sd, np.arange(60) != i).predict_proba(x[[i]])[0] for i in range(60))
        return sum(np.log(chances[int(outcome)]) for chances, outcome in zip(each, y, strict=True))

    best = max(PRIOR_SDS[9:14], key=held_out)
    ours = ridge(family, x, np.zeros(60), every, ~every)
    assert ours.slopes == pytest.approx(fitted(best, slice(None)).coef_[0], abs=1e-4)


@pytest.mark.parametrize("kind", FAMILIES)
def test_the_ridge_keeps_a_right_offset_and_mends_a_wrong_one(kind):
    x, family = patients(2000, kind)
    every = np.ones(len(TERMS), bool)
    unshrunk = family.regress(x, 100, x @ EFFECTS).slopes
    kept, mended = (ridge(family, x, x @ old, every, ~every).slopes for old in (EFFECTS, -EFFECTS))
    assert np.linalg.norm(kept) < 0.7 * np.linalg.norm(unshrunk)
    assert mended == pytest.approx(2 * EFFECTS + unshrunk, abs=0.03)


def test_recalibration_gives_each_history_its_own_slope():
    study = study_of((WRONG, RIGHT), n=4000)
    together = classical_update(comparators.RECALIBRATED, study, 1)
    assert together.coefficients[[0, 4]] == pytest.approx([0.8, 0], abs=0.12)
    assert together.coefficients[0] / together.coefficients[1] == pytest.approx(-1.5)
    second = classical_update("historical_2", study, 1)
    assert second.intercept == -0.5 and list(second.coefficients) == [*EFFECTS[:3], 0, 0, 0]
    assert {"historical", "historical_2"} <= set(contenders(study, Prior()).shortlist)


def test_points_are_never_taken_for_log_odds():
    for history, old in [(POINTS, ""), ((POINTS, WRONG), "_1")]:
        study = study_of(history)
        assert contenders(study, Prior()).old == comparators.RECALIBRATED + old
        largest = [np.abs(classical_update(k, study, 1).coefficients).max() for k in recipes(study)]
        assert max(largest) < 1.5


@pytest.mark.parametrize("spread", [0, 1])
def test_centres_get_intercepts_as_far_as_they_differ(spread):
    rng, (x, _) = np.random.default_rng(1), patients(1500)
    at, shifts = rng.integers(10, size=len(x)), spread * np.linspace(-1.5, 1.5, 10)
    cohort = Cohort.from_arrays(x, rng.random(len(x)) < expit(x @ EFFECTS + shifts[at]), TERMS)
    levels = tuple(f"h{number}" for number in range(11))
    design = Design(
        (*cohort.variables, Variable("h", "category", levels, 0, 10, "h0")),
        (*cohort.design.terms, *(Term(f"h={h}", ("level", "h", h), "h") for h in levels)),
        "h",
    )
    study = Study(replace(cohort, design=design, values=np.c_[x, at]), RIGHT)
    for key in (comparators.NEW_INTERCEPT, comparators.REVISED):
        *known, new = classical_update(key, study, 1).coefficients[len(TERMS) :]
        assert new == 0 and np.std(known - shifts) < (0.3 if spread else 0.1)


def test_a_handful_of_models_are_scored_unless_more_are_asked_for():
    line = contenders(study_of(RIGHT), Prior())
    assert line.asked_for(()) == line.shortlist and len(line.shortlist) == 7
    assert line.shortlist[-2:] == ["sab_agnostic", "drift_agnostic"]
    assert set(line.methods) - set(line.asked_for(None)) == {"power_agnostic", "power_optimist"}
    assert line.asked_for(["power"]) == [*line.shortlist, "power_agnostic"]
    assert line.asked_for("all") == list(line.methods)
    assert "power_user" in contenders(study_of(RIGHT), Prior("power", 0.3)).asked_for(None)
    with pytest.raises(InputError, match="Did you mean 'nab_optimist'"):
        line.asked_for(["nab_optimst"])


@pytest.mark.parametrize(
    ("key", "field"), [("drift_agnostic", "better_prior"), ("ridge", "better_classical")]
)
def test_the_verdict_names_a_model_only_if_it_is_clearly_better(key, field):
    study = clinic_study()
    truth = true_risks(study)
    for shift, is_named in [(1.0, True), (0.05, False)]:
        risks = expit(logit(truth) + shift)
        result = validation_of(study, chosen=risks, old=risks)
        rival = HeldOut(truth, bootstrap_scores(study.current.family.scorer, truth, 1), 1, 0)
        result = replace(result, results=result.results | {key: rival})
        label = result.labels[key]
        assert getattr(result.verdict, field) == (label if is_named else None)
        assert (label in result.verdict.text) == is_named
        assert label not in " ".join(result.verdict.details)


@pytest.mark.parametrize("history", [None, POINTS, (WRONG, RIGHT)])
def test_every_kind_of_history_gets_a_verdict(history):
    result = validate(study_of(history), quick=True, essential=True)
    verdict = result.verdict
    assert result.summary()["log_score"].idxmax() in result.contenders.essential[:2]
    assert verdict.against_old in ("better", "leans_better")
    assert ("old" in verdict.text) == (verdict.borrowing is not None) == (history is not None)
    assert result.contenders.old in result.to_dict()["differences"]
