"""What `shrink` does with awkward data and settings."""

import numpy as np
import pytest

from adaptive_core.default_priors.linear.comparison import compare_rmse
from adaptive_core.default_priors.linear.shrinkage import shrink
from adaptive_core.errors import Cancelled, InputError
from adaptive_core.progress import Monitor, monitored
from adaptive_core.study.load import load_cohort
from tests.linear.oracles import cohort_of, simulated

COHORT = simulated(40, [1.0, 0, -0.5])


def test_g_prior_keeps_a_fixed_share_of_least_squares():
    fit = shrink(COHORT, "g", g=3, draws=20_000)
    exact = np.linalg.lstsq(np.column_stack([np.ones(40), COHORT.matrix]), COHORT.y)[0]
    assert fit.least_squares == pytest.approx(exact)
    assert fit.flat_coefficients.mean(axis=0) == pytest.approx(0.75 * exact[1:], abs=0.01)
    centre = fit.intercept + fit.coefficients @ COHORT.matrix.mean(axis=0)
    assert centre.mean() == pytest.approx(COHORT.y.mean(), abs=0.01)
    assert centre.var() == pytest.approx((fit.hyperparameters["sigma"] ** 2).mean() / 40, rel=0.03)


@pytest.mark.parametrize("prior", ["hyper-g-n", "horseshoe", "directional-g", "correlated"])
def test_units_do_not_matter(prior):
    units = np.array([1e-6, 1.0, 1e6])
    plain = shrink(COHORT, prior).summary().iloc[1:]
    rescaled = shrink(cohort_of(COHORT.matrix * units + 7, COHORT.y * 1e4), prior).summary()
    gaps = rescaled["mean"].iloc[1:] * units / 1e4 - plain["mean"]
    assert np.all(np.abs(gaps) < 0.1 * plain["sd"])


def test_the_seed_decides_the_draws():
    first, again, other = (shrink(COHORT, "polya-tree", draws=50, seed=s) for s in (1, 1, 2))
    assert np.array_equal(first.coefficients, again.coefficients)
    assert not np.array_equal(first.coefficients, other.coefficients)
    assert first.diagnostics.problem


def test_a_nearly_exact_fit_keeps_its_small_noise():
    x = np.random.default_rng(0).normal(size=(200, 4))
    fit = shrink(cohort_of(x[:, :3], 100 * x[:, 0] + 0.01 * x[:, 3]))
    assert fit.diagnostics.ok
    assert fit.hyperparameters["sigma"].mean() == pytest.approx(0.01 * x[:, 3].std(), rel=0.03)


@pytest.mark.parametrize("prior", ["horseshoe", "directional-g"])
def test_finds_a_sparse_signal_among_more_terms_than_rows(prior):
    cohort = simulated(25, [3.0] + [0] * 29, 0.2)
    fit = shrink(cohort, prior, draws=500)
    assert fit.strongest_terms(1) == ["x1"]
    assert fit.flat_coefficients[:, 0].mean() == pytest.approx(9, rel=0.2)
    assert fit.least_squares is None


def test_gaps_are_imputed_and_widen_the_interval():
    cohort = simulated(80, [1.0, 0.5], 0.2)
    rows = cohort.rows.assign(y=cohort.y)
    rows.loc[:29, "x1"] = np.nan
    fit = shrink(load_cohort(rows, "y", continuous_outcome=True), "g", draws=250)
    gappy, whole = fit.summary().loc["x1"], shrink(cohort, "g").summary().loc["x1"]
    assert fit.settings["imputations"] == 10
    assert gappy["sd"] > whole["sd"]
    assert f"at least {fit.summary()['ess_bulk'].min():.0f} effective" in fit.diagnostics.verdict
    assert fit.summary()["ess_bulk"].nunique() == 3
    assert gappy["q05"] < whole["mean"] < gappy["q95"]
    assert np.isfinite(fit.predict(rows.head())["mean"]).all()


X, Y = COHORT.matrix, COHORT.y


@pytest.mark.parametrize(
    ("cohort", "options", "message"),
    [
        (COHORT, {"prior": "lasso"}, "must be one of"),
        (COHORT, {"g": 5}, "setting of the g prior"),
        (COHORT, {"prior": "g", "g": float("nan")}, "positive"),
        (COHORT, {"prior": "polya-tree", "concentration": 0}, "positive"),
        (COHORT, {"draws": 10**9}, "at most"),
        (cohort_of(X, X @ [1, 2, 3]), {}, "exactly"),
        (cohort_of(X[:3], Y[:3]), {}, "at least 4 rows"),
        (cohort_of(X[:4], Y[:4]), {"prior": "g"}, "at least 5 rows"),
        (cohort_of(X[:, [0, 1, 0]], Y), {"prior": "g"}, "'x3' is a combination"),
        (cohort_of(X * [1, 0, 1], Y), {}, "'x2' is the same"),
        (cohort_of(np.tile(X, 101), Y), {}, "at most 300 terms"),
    ],
)
def test_refusals_name_the_cause(cohort, options, message):
    with pytest.raises(InputError, match=message):
        shrink(cohort, **options)


def test_a_fit_reports_progress_and_can_be_cancelled():
    monitor = Monitor()
    with monitored(monitor):
        shrink(COHORT, draws=50)
        assert monitor.fraction == 1
        monitor.cancelled.set()
        with pytest.raises(Cancelled):
            shrink(COHORT)


def test_local_scales_win_on_sparse_truths_and_lose_on_dense_ones():
    result = compare_rmse(0.7, replicates=8)
    rmse = result.table["rmse"]
    assert rmse["sparse", "horseshoe"] < rmse["sparse", "hyper-g-n"]
    assert rmse["dense", "hyper-g-n"] < rmse["dense", "directional-g"]
    assert result.sampler_share < 0.02
