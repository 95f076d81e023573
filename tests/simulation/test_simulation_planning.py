import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.errors import InputError
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.results.fit import Fit
from adaptive_core.simulation.planning import (
    Plan,
    plan,
    plan_replicate,
    planned_patients,
    planning_experiment,
)
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.examples import OUTCOME, TRUTH, example_study, simulate_patients
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.load import load_cohort, load_study
from adaptive_core.study.study import Study


def known(cohort, truth, n_original, history_sd):
    """A study whose history is right, and a fit that is the truth."""
    truth = np.array(truth, float)
    covariance = np.diag(np.broadcast_to(np.square(history_sd), n_original))
    history = HistoricalModel(cohort.terms[:n_original], truth[:n_original], covariance)
    sound = Diagnostics(0, 1.0, 1000)
    fitted = Fit(cohort.encoder, np.zeros((1, 1)), truth[None, None], {}, sound, {})
    return Study(cohort, history), fitted


def test_simulated_patients_are_as_informative_as_the_real_ones():
    cohort = load_cohort(simulate_patients(20_000, TRUTH, np.random.default_rng(1)), OUTCOME)
    study, fitted = known(cohort, [TRUTH[term] for term in cohort.terms], 6, 0.1)
    task = planning_experiment(study, fitted, Prior(), [100], 1).task(0, 1)
    made = planned_patients(task, 20_000, "current")
    real_fit, made_fit = (
        sm.Logit(y, sm.add_constant(x / x.std(axis=0))).fit(disp=False)
        for x, y in [(cohort.matrix, cohort.y), (made.x, made.y)]
    )
    assert made.y.mean() == pytest.approx(cohort.y.mean(), abs=0.01)
    assert made_fit.bse[1:] == pytest.approx(real_fit.bse[1:], rel=0.2)
    assert (np.abs(made_fit.params - real_fit.params)[1:] < 6 * real_fit.bse[1:]).all()


def test_tasks_hold_no_patient_rows():
    cohort = example_study("helps").current
    few, many = (
        planning_experiment(*known(rows, [0.01] * 10, 6, 0.1), Prior(), [100], 1).description()
        for rows in (cohort, cohort.subset(np.tile(np.arange(200), 50)))
    )
    assert json.dumps(few).count(",") == json.dumps(many).count(",") < 200


def test_a_fit_that_failed_its_checks_is_no_truth():
    study, fitted = known(example_study("helps").current, [0.01] * 10, 6, 0.1)
    with pytest.raises(InputError, match="needs a sound fit"):
        planning_experiment(
            study, replace(fitted, diagnostics=Diagnostics(5, 1.0, 1000)), Prior(), None, 1
        )


def planned_rows(study, truth):
    fitted = known(study.current, truth, 1, 0.1)[1]
    task = planning_experiment(study, fitted, Prior(), [150], 1).task(0, 1)
    return task, {row["method"]: row for row in plan_replicate(task)}


def test_a_plan_takes_equations_in_any_order_or_no_history():
    truth = np.array([0.4, 0.4, -0.6])
    x = np.random.default_rng(2).normal(size=(2000, 3)) * [1, 2, 1]
    cohort = Cohort.from_arrays(x, np.arange(2000) % 3 == 0, ["added", "b", "a"])
    equations = HistoricalModel(["a"], [-0.6]), HistoricalModel(["b", "a"], [0.4, -0.6])
    task, rows = planned_rows(Study(cohort, equations), truth)
    assert task.settings["truth"] == pytest.approx([-0.6, 0.8, 0.4], rel=0.05)
    ((columns, mean, _),) = task.settings["later_histories"]
    assert mean == pytest.approx(np.array(task.settings["truth"])[columns])
    assert rows["drift"]["rmse_original"] < 0.6 * rows["horseshoe"]["rmse_original"]
    _, rows = planned_rows(Study(cohort, None), truth)
    assert list(rows) == ["horseshoe"] and rows["horseshoe"]["rmse_added"] > 0


@pytest.mark.parametrize(
    ("outcome", "options", "message"),
    [
        ("died", {"time": "days", "horizon": 50}, "yes/no outcome"),
        ("days", {"continuous": True}, "yes/no outcome"),
        ("died", {"centre": "site"}, "centres"),
        ("died", {"prevalence": 0.02}, "drawn by outcome"),
    ],
)
def test_a_plan_refuses_what_it_cannot_simulate(outcome, options, message):
    rng = np.random.default_rng(0)

    def patients():
        rows = pd.DataFrame({"a": rng.normal(size=200), "site": rng.choice(list("ABCDE"), 200)})
        return rows.assign(died=rng.integers(2, size=200), days=rng.uniform(1, 100, 200))

    study = load_study(patients(), outcome, historical=patients(), **options)
    with pytest.raises(InputError, match=message):
        planning_experiment(
            study, known(study.current, [0] * len(study.terms), 1, 1)[1], Prior(), None, 1
        )


def test_patients_needed_inverts_a_square_root_law_and_never_extrapolates():
    rows = pd.DataFrame(
        {"method": method, "n_curr": n, "risk_error": scale * wobble / np.sqrt(n)}
        for method, scale in [("horseshoe", 1.0), ("sab", 0.5)]
        for n in (100, 400, 1600)
        for wobble in (0.95, 1.05)
    )
    planned = Plan(rows, {"truth": [0], "history_mean": [0], "patients_now": 200})
    needed = planned.patients_needed(4)
    assert needed["patients"].to_dict() == {"horseshoe": 630, "sab": 160}
    assert (needed["lower"] < needed["patients"]).all() & (
        needed["patients"] < needed["upper"]
    ).all()
    assert planned.patients_needed(6)["patients"].tolist() == [280, 0]
    assert planned.patients_needed(2)["patients"].tolist() == [np.inf, 630]
    (without, _), (_, detail) = planned.sentences(2).values()
    assert without == "over 1,600" and detail.startswith("430 more than the 200")
    assert planned.measures == ["risk", "original", "all"]
    unfinished = Plan(rows[:-1], planned.settings)
    assert unfinished.curve().loc["sab", ["lower", "upper"]].isna().all(axis=None)
    assert unfinished.patients_needed(4)["upper"].isna().tolist() == [False, True]


def test_a_plan_follows_large_sample_theory_and_a_good_history_saves_patients(tmp_path):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(2000, 2))
    y = rng.random(2000) < 1 / (1 + np.exp(-x @ [0.8, -0.6]))
    study, fitted = known(Cohort.from_arrays(x, y, ["a", "b"]), [0.8, -0.6], 2, 0.03)
    planned = plan(tmp_path, study, fitted, sizes=[400], replicates=8, workers=1)
    errors = planned.curve("all")["mean"]
    variance = np.mean(sm.Logit(y, sm.add_constant(x)).fit(disp=False).bse[1:] ** 2) * 2000 / 400
    # The posterior's variance and its mean's sampling variance both count.
    assert errors["horseshoe", 400] == pytest.approx(np.sqrt(2 * variance), rel=0.25)
    assert errors["sab", 400] < 0.6 * errors["horseshoe", 400]
