from dataclasses import replace

import numpy as np
import pytest

from adaptive_core.study.cohort import Cohort
from adaptive_core.study.load import load_cohort
from benchmarks import imputation, published_covariance
from tests.data.clinic import patients


def gappy_cohort():
    rows = patients()
    rows.loc[:19, "crp"] = np.nan
    rows.loc[10:29, "severity"] = None
    return load_cohort(rows, "died", terms=["log(crp)"])


def test_coefficients_are_not_attenuated_as_they_are_without_the_outcome():
    results = imputation.run(replicates=8, rows=2000)
    truth = np.array(list(imputation.TRUTH.values()))

    def relative_size(method):
        estimates = results[method][:, 0, 1:].mean(axis=0)
        return estimates @ truth[1:] / (results["No gaps"][:, 0, 1:].mean(axis=0) @ truth[1:])

    assert relative_size("Imputed") == pytest.approx(1, abs=0.07)
    assert relative_size("Imputed without the outcome") < 0.8
    product = results["Imputed"][:, 0, -1] - results["No gaps"][:, 0, -1]
    assert abs(product.mean()) < 0.15 * truth[-1]


def test_imputations_keep_what_was_seen_and_differ_where_it_was_not():
    cohort = gappy_cohort()
    matrices, seen = np.array(cohort.completed(1)), ~np.isnan(cohort.matrix)
    assert len(matrices) == 10 and np.isfinite(matrices).all()
    assert (matrices[:, seen] == cohort.matrix[seen]).all()
    assert (matrices[:, :20, -1].std(axis=0) > 0).all()
    assert set(matrices[..., 2:4].sum(axis=-1).flat) == {0, 1}
    assert (matrices == gappy_cohort().completed(1)).all()
    assert (matrices != cohort.completed(2)).any()


def test_the_saved_imputer_ignores_the_outcome_and_the_other_rows():
    cohort = gappy_cohort()
    together = cohort.encoder.matrices(cohort.rows)
    assert (replace(cohort, y=1 - cohort.y).encoder.matrices(cohort.rows) == together).all()
    np.testing.assert_allclose(cohort.encoder.matrices(cohort.rows[25:26]), together[:, 25:26])


def test_the_saved_imputer_draws_from_the_normal_conditional():
    x = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 5000)
    x[:1500, 1] = np.where(x[:1500, 0] > 0, np.nan, x[:1500, 1])
    encoder = Cohort.from_arrays(x, np.arange(5000) % 2, ["a", "b"]).encoder
    draws = encoder.matrices_of(np.array([[1.0, np.nan]]))[:, 0, 1]
    assert (draws.mean(), draws.std()) == pytest.approx((0.8, 0.6), abs=0.06)


def test_a_continuous_outcome_informs_the_imputation():
    random = np.random.default_rng(0)
    x = random.normal(size=(1500, 1))
    y = 100 + 2 * x[:, 0] + random.normal(size=1500)
    x[:600] = np.nan
    slopes = [np.polyfit(m[:, 0], y, 1)[0] for m in Cohort.from_arrays(x, y, ["x"]).completed()]
    assert np.mean(slopes) == pytest.approx(2, abs=0.12)


def test_a_subset_may_lose_a_whole_column_or_level():
    subset = gappy_cohort().subset(np.arange(10, 20))
    assert np.isfinite(subset.completed()).all()
    assert np.isfinite(subset.encoder.matrices(subset.rows)).all()


def test_borrowed_correlations_are_closer_to_the_truth_than_none():
    random = np.random.default_rng(0)
    scores = [published_covariance.compare((0.5, 0.5, 200), random) for _ in range(10)]
    borrowed, diagonal = np.mean(scores, axis=0)
    assert (borrowed < diagonal / 2).all()
