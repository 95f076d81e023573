import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import i0, i1, ndtr, ndtri

from adaptive_core.default_priors.latent import irt_prior, sphere_prior
from adaptive_core.default_priors.latent.factor_prior import (
    dimension_prior,
    factor_prior_variance,
    factor_probabilities,
)


def test_factor_variance_grows_without_a_remedy_and_settles_with_one():
    last = factor_prior_variance(100_000).iloc[-1]
    assert last["none"] == 50_000
    assert last["variance"] == pytest.approx(np.pi**2 / 12, abs=1e-4)
    assert last["inclusion"] == pytest.approx((np.pi / np.tanh(np.pi) - 1) / 2, abs=1e-4)


@pytest.mark.parametrize("remedy", ["none", "variance", "inclusion"])
def test_simulated_probabilities_have_the_exact_variance(remedy):
    predictor = ndtri(factor_probabilities(remedy, 4).clip(1e-15, 1 - 1e-15))
    assert predictor.var() == pytest.approx(factor_prior_variance(4)[remedy][4], rel=0.06)


def test_dimension_prior_under_falling_variance_is_binomial():
    assert dimension_prior("variance", 6) == pytest.approx(stats.binom.pmf(range(7), 6, 0.5))


def test_published_item_response_priors_match_only_roughly_and_tuning_closes_the_gap():
    published, tuned, exact = map(irt_prior.irt_prior_match, ("published", "tuned", "exact"))
    assert published["variance"].tolist() == pytest.approx([0.123, 0.140], abs=0.002)
    assert tuned["distance"]["dp"] < 0.002 < 0.015 < published["distance"]["dp"]
    assert exact["distance"]["dp"] == 0


def test_variance_collapses_under_von_mises_fisher_and_settles_under_narrowing_angles():
    fixed, narrowing = sphere_prior.sphere_prior_variance(dimensions=(1, 10, 30, 100)).T.to_numpy()
    assert fixed[0] == pytest.approx(narrowing[0], abs=0.005)
    assert (np.diff(fixed) < 0).all()
    assert fixed[-1] < fixed[0] / 5
    assert narrowing[1:] == pytest.approx(narrowing[-1], abs=0.003)
    assert narrowing[-1] > 0.8 * narrowing[0]


def test_the_quick_prior_picture_agrees_with_the_model_itself():
    rng = np.random.default_rng(5)
    angles = (sphere_prior.draw_angles(np.full(20_000, c), 5, rng) for c in (2.0, 0.5, 0.5))
    direct = sphere_prior.yes_probability(*map(sphere_prior.unit_vectors, angles), 10.0)
    quick = sphere_prior.sphere_probabilities(2.0, 0.5, 10.0, (5,))["Narrowing angles"][0]
    assert stats.ks_2samp(direct, quick).pvalue > 0.001


def test_draws_on_the_sphere_have_the_right_moments():
    rng, concentrations = np.random.default_rng(0), 0.5 * np.arange(1, 4) ** 2
    angles = sphere_prior.draw_angles(np.full(50_000, 0.5), 3, rng)
    expected = i1(concentrations) / i0(concentrations)
    assert np.cos(angles * [1, 2, 2]).mean(axis=0) == pytest.approx(expected, abs=0.01)
    points = sphere_prior.draw_von_mises_fisher(3.0, 2, 50_000, rng)
    assert points.mean(axis=0) == pytest.approx([1 / np.tanh(3) - 1 / 3, 0, 0], abs=0.01)


def test_the_euclidean_prior_gives_a_vote_the_spheres_variance():
    rng, prior = np.random.default_rng(7), sphere_prior.SpherePrior()
    scale = sphere_prior.matched_euclidean_scale(prior, 1)
    sds = scale * np.exp(rng.normal(0, sphere_prior.EUCLIDEAN_LOG_SD, (2, 50_000)))
    intercept, slope = rng.normal(0, sds)
    variance = ndtr(intercept + slope * rng.standard_normal(50_000)).var()
    assert variance == pytest.approx(sphere_prior.implied_variance(prior, 1), abs=0.003)


@given(st.floats(-3.1, 3.1), st.lists(st.floats(-1.5, 1.5), max_size=4))
def test_angles_and_unit_vectors_convert_both_ways(longitude, latitudes):
    angles = np.array([longitude, *latitudes])
    point = sphere_prior.unit_vectors(angles)
    assert point @ point == pytest.approx(1)
    assert sphere_prior.angles_of(point) == pytest.approx(angles, abs=1e-9)
