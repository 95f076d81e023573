import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from adaptive_core.errors import InputError
from adaptive_core.simulation import selection_design as design
from adaptive_core.simulation.experiment import Task
from adaptive_core.simulation.selection_results import published, recorded_run, summarize_study
from adaptive_core.simulation.store import Run


def test_the_truths_and_correlations_are_the_published_ones():
    assert [np.count_nonzero(design.true_coefficients(size)) for size in design.TRUE_SIZES] == [
        0,
        5,
        10,
        20,
    ]
    assert list(design.true_coefficients(10)[[0, 4, 5, 10, 11]]) == [2, -0.5, 0, 2, -1]
    assert list(design.true_coefficients(20)[15:21]) == [1, -0.5, -0.5, 0.25, -0.25, 0]
    correlations = np.corrcoef(design.simulate_design(5, 0.75, np.random.default_rng(0)).x[1:])
    for lag in (1, 2, 5):
        assert np.diag(correlations, lag).mean() == pytest.approx(0.75**lag, abs=0.02)


def test_scores_of_a_worked_example():
    truth, estimate = np.array([-0.5, 1, 1, 0, 0]), np.array([0.5, 1, 0, 0, 2])
    scores = design.score_choice(
        truth, estimate, np.array([1, 1, 0, 0]) > 0, np.array([1, 0.4, 0.5, 0.9])
    )
    assert scores == pytest.approx({"map_hit": 1, "f1": 2 / 5, "squared_error": 6 / 5, "size": 2.8})


def test_a_summary_leaves_refusals_out_and_counts_them():
    rows = pd.DataFrame(
        {
            "map_hit": [1, 0, 0, None],
            "f1": [1, 0.5, 0.6, None],
            "squared_error": [0.001, 0.002, 0.006, None],
            "sweeps": [800, 40, 800, None],
        }
    ).assign(true_size=5, correlation=0.75, method="LCL, robust")
    row = summarize_study(Run({"settings": {"sweeps": 800}}, rows)).iloc[0]
    assert list(row[["fitted", "refused", "cut_short", "amse"]]) == pytest.approx([3, 1, 1, 3])
    exact = 100 * np.array(binomtest(1, 3).proportion_ci())
    assert list(row[["map_hits_lower", "map_hits_upper"]]) == pytest.approx(exact)
    assert list(row[["map_hits_published", "amse_published"]]) == [6, 8.44]


def test_the_recorded_run_is_whole_and_comes_from_this_code():
    run = recorded_run()
    assert set(summarize_study(run).index) == set(published().index)
    assert run.rows.groupby(["true_size", "correlation", "method"]).size().nunique() == 1
    cell = {"true_size": 0, "correlation": 0.0}
    task = Task(cell, run.manifest["settings"], run.manifest["seed"], 1)
    recorded = run.rows.query("true_size == 0 and correlation == 0 and replicate == 1")
    again = pd.DataFrame(design.run_replicate(task))
    assert list(again["method"]) == list(recorded["method"])
    # Another processor rounds differently, and its chains then differ by Monte Carlo error.
    steady = ~again["method"].str.contains("hyper|robust").to_numpy()
    errors = [rows["squared_error"][steady] for rows in (again, recorded)]
    np.testing.assert_allclose(*errors, atol=5e-5)


def test_a_cell_outside_the_design_is_refused(tmp_path):
    with pytest.raises(InputError, match="true_sizes"):
        design.simulate_selection(tmp_path, 1, true_sizes=[7])
