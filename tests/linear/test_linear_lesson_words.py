"""The sentences beside the linear lessons' charts, wherever their controls stand."""

import re
from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

from adaptive_core.default_priors.linear.comparison import METHODS, compare_rmse
from adaptive_core.default_priors.linear.examples import blood_pressure_example
from adaptive_core.default_priors.linear.mixtures import slope_density
from adaptive_core.default_priors.linear.priors import TITLES, FactorPrior, ShrinkagePrior
from adaptive_core.default_priors.linear.signal_path import SIGNALS, shrinkage_paths
from adaptive_core.default_priors.linear.vague import WIDTHS, trained_paths, vague_path
from adaptive_core.study.cohort import Cohort
from adaptive_core.ui.lessons import linear_words as say

FATES = {
    "leave it alone": lambda mean, estimate: abs(mean - estimate) < 0.01,
    "keep shrinking it": lambda mean, estimate: -0.01 < mean < estimate,
    "push it up": lambda mean, estimate: mean > estimate,
    "push it below zero": lambda mean, estimate: mean < 0,
}
WHOLE_GRID = np.arange(-19, 20) / 20, np.arange(21) / 20
CORNERS = [-0.95, -0.5, 0, 0.7, 0.95], [0, 0.05, 0.25, 1]


@pytest.mark.parametrize("grid", [CORNERS, pytest.param(WHOLE_GRID, marks=pytest.mark.slow)])
def test_the_words_on_a_growing_signal_hold(grid):
    for correlation, estimate in product(*grid):
        pulls, neighbours = shrinkage_paths(correlation, estimate)
        left, right = say.pull_words(pulls), say.neighbour_words(neighbours, estimate)
        assert pulls["g"] / SIGNALS == pytest.approx(1 / 51)
        assert ("Below zero" in left) == (np.min(list(pulls.values())) < -0.01)
        worst = max(set(pulls) - {"g"}, key=lambda prior: abs(pulls[prior][-1]))
        if "makes up for" in left:
            passed_on = correlation * (neighbours[worst][-1] - estimate)
            assert pulls[worst][-1] == pytest.approx(passed_on, rel=0.1)
        else:
            assert abs(pulls[worst][-1]) < pulls["g"][-1] / 4

        first, last = neighbours["hyper-g-n"][[0, -1]]
        assert ("frees its neighbour" in right) == (estimate > 0)
        assert first <= last + 1e-9 and last == pytest.approx(estimate, abs=0.002)
        clauses = re.findall(r"\*\*(.+?)\*\* under ([^;]+)", right)
        for prior in list(ShrinkagePrior)[2:]:
            (fate,) = (fate for fate, names in clauses if TITLES[prior] in names)
            assert FATES[fate](neighbours[prior][-1], estimate), right


def test_with_a_strong_negative_correlation_some_local_scales_enlarge_the_neighbour():
    words = say.neighbour_words(shrinkage_paths(-0.95, 0.25)[1], 0.25)
    assert f"**push it up** under {TITLES['directional-g']} (0.33)" in words


@pytest.mark.slow
@pytest.mark.parametrize("correlation", [0.0, 0.3, 0.5, 0.7, 0.9])
def test_the_words_on_sparse_and_dense_truths_follow_a_paired_test(correlation):
    result = compare_rmse(correlation, replicates=12)
    words, errors = say.rmse_words(result), result.squared_errors

    def excess(method, other):
        return stats.ttest_rel(*(errors[..., METHODS.index(m)] for m in (method, other))).statistic

    effects = re.findall(r"they (pay|cost|make no clear difference)", words)
    for effect, t in zip(effects, excess("horseshoe", "hyper-g-n"), strict=True):
        assert effect == ("pay" if t < -2 else "cost" if t > 2 else "make no clear difference")
    beaten = [
        any((excess(prior, other) > 2).any() for other in ShrinkagePrior if other != prior)
        for prior in ShrinkagePrior
    ]
    assert ("No prior wins everywhere" in words) == all(beaten)


def width_named(words):
    named = re.search(r"rom an SD of ([\d,.]+) on", words)
    return named and np.abs(np.log(WIDTHS / float(named[1].replace(",", "")))).argmin()


def test_the_words_on_vague_priors_hold_for_every_pair_of_predictors():
    cohort, kinds = blood_pressure_example(), set()
    for pair in combinations(["age", "bmi", "sodium", "pulse", "sleep"], 2):
        for tested, kept in ((pair, ()), (pair[1:], pair[:1])):
            path = vague_path(cohort, tested, kept)[0]
            start = width_named(say.vague_words(path))
            kinds.add(start is None)
            assert (path[start:] <= 0).all() and (start is None or path[start - 1] > 0)
            trained = trained_paths(cohort, tested, kept, samples=200)
            tail = trained.median_path[width_named(say.trained_words(trained)) :]
            assert np.abs(tail - tail[-1]).max() <= np.log(1.1) + 1e-3
    assert kinds == {True, False}


def test_overwhelming_data_are_not_said_to_lose_on_the_chart():
    x, noise = np.random.default_rng(0).standard_normal((2, 500))
    path = vague_path(Cohort.from_arrays(x[:, None], x + noise, ["x"]), ["x"], [])[0]
    assert path.min() > 0 and "a wider prior than the chart shows" in say.vague_words(path)


def test_more_imaginary_rows_narrow_the_expected_posterior_prior_from_the_intrinsic_one():
    slopes = np.linspace(-1, 1, 41)
    densities = [slope_density(FactorPrior.ep, slopes, 40, 3, rows) for rows in range(4, 41)]
    assert densities[0] == pytest.approx(slope_density(FactorPrior.intrinsic, slopes, 40, 3, None))
    assert (np.diff(np.sum(densities, axis=1)) > 0).all()
