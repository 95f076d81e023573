"""The arithmetic of the benchmark on real cohorts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from adaptive_core.evaluation.comparators import NEW_INTERCEPT
from benchmarks.cohorts.averages import averages
from benchmarks.cohorts.protocol import PRIORS, Draw, Prediction, RealCohort
from benchmarks.cohorts.store import Store
from benchmarks.cohorts.tables import ratio


def test_a_ratios_error_is_its_spread_over_runs():
    rng, index = np.random.default_rng(0), pd.Index(np.repeat(range(8), 12), name="cohort")

    def run():
        shared = rng.gamma(3, size=(96, 1)) * (1 + index.to_numpy()[:, None])
        excess = pd.DataFrame(shared * rng.gamma(9, [0.8, 1], (96, 2)), index, ["ours", "rival"])
        return ratio(excess, "ours", "rival")

    ratios, errors = np.transpose([run() for _ in range(200)])
    assert ratios.mean() == pytest.approx(0.8, abs=0.015)
    assert errors.mean() == pytest.approx(ratios.std(), rel=0.2)


def test_fitted_weights_find_the_prior_that_predicts():
    y = np.tile([0.0, 1.0], 50)
    made = dict.fromkeys(PRIORS, Prediction(np.zeros(1), np.full(100, 0.5), True))
    made["drift"] = Prediction(np.ones(1), 0.2 + 0.6 * y, True)
    assert np.concatenate(list(averages(made, y).values())) == pytest.approx([0.5, 1, 1, 0.2, 1, 1])


def test_a_run_resumes_without_fitting_again(shared_data, tmp_path, monkeypatch):
    draw = Draw(RealCohort(shared_data / "cohorts" / "gusto"), 75, 0)
    first = Store(tmp_path / "results.db").prediction(draw, NEW_INTERCEPT)
    assert draw.study.current.y.sum() >= 8 and len(first.test) == len(draw.cohort.pool.y) - 75
    monkeypatch.setattr(Draw, "predict", None)
    again = Store(tmp_path / "results.db").prediction(replace(draw), NEW_INTERCEPT)
    assert np.array_equal(again.test, first.test)
