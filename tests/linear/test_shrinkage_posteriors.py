"""Every shrinkage prior's posterior against one computed independently."""

import numpy as np
import pytest

from adaptive_core.default_priors.linear.contours import SLOPES, leaf_pairs, prior_density
from adaptive_core.default_priors.linear.examples import biomarker_example
from adaptive_core.default_priors.linear.priors import LEAVES, ShrinkagePrior
from adaptive_core.default_priors.linear.scales import draw_tree
from adaptive_core.default_priors.linear.shrinkage import shrink
from adaptive_core.default_priors.linear.signal_path import ROWS, SIGNALS, signal_path
from adaptive_core.inference.diagnostics import mcse_mean
from tests.linear.oracles import cohort_of, matching_draws, posterior_moments, simulated

LOCAL = ["horseshoe", "directional-g", "correlated", "polya-tree"]


def assert_agrees(cohort, prior, **settings):
    draws = matching_draws(shrink(cohort, prior, draws=4000, **settings))
    expected = posterior_moments(cohort, prior, **settings)
    # The second term allows for the error of the oracle's own integration.
    tolerance = 4 * mcse_mean(draws) + 0.01 * draws.std(axis=(0, 1)) + 1e-9
    assert np.all(np.abs(draws.mean(axis=(0, 1)) - expected) < tolerance)
    return expected, tolerance


@pytest.mark.parametrize(
    ("prior", "settings"),
    [
        *((prior.value, {}) for prior in ShrinkagePrior),
        ("directional-g", {"mixing": "half-cauchy"}),
        ("polya-tree", {"concentration": 0.1}),
    ],
)
def test_posterior_matches_integration(prior, settings):
    assert_agrees(simulated(12, [2.0, 0, -0.7, 0], 0.8), prior, **settings)


@pytest.mark.parametrize("prior", LOCAL)
def test_posterior_with_a_dependent_column(prior):
    base = simulated(10, [1.5, 0, 0.5], seed=2)
    x = np.column_stack([base.matrix, base.matrix[:, 0] - base.matrix[:, 1]])
    assert_agrees(cohort_of(x, base.y), prior)


@pytest.mark.parametrize("prior", ["horseshoe", "correlated", "polya-tree"])
def test_posterior_with_more_terms_than_rows(prior):
    assert_agrees(simulated(7, [1.0] + [0] * 7, 0.3, seed=3), prior)


def test_the_comparison_tells_the_priors_apart():
    cohort = simulated(12, [2.0, 0, -0.7, 0], 0.8)
    horseshoe, tolerance = assert_agrees(cohort, "horseshoe")
    for prior, settings in [("correlated", {}), ("polya-tree", {"concentration": 0.1})]:
        other = posterior_moments(cohort, prior, **settings)
        assert np.any(np.abs(other - horseshoe)[:-1] > 1.5 * tolerance[:-1])


def test_a_concentrated_tree_is_the_horseshoe():
    cohort = simulated(12, [2.0, 0, -0.7, 0], 0.8)
    draws = matching_draws(shrink(cohort, "polya-tree", concentration=1e6, draws=3000))
    gaps = np.abs(draws.mean(axis=(0, 1)) - posterior_moments(cohort, "horseshoe"))
    assert np.all(gaps < 4 * mcse_mean(draws) + 0.01 * draws.std(axis=(0, 1)))


@pytest.mark.parametrize("concentration", [0.5, 1.0, 4.0])
def test_two_scales_share_a_half_of_the_tree_as_often_as_theory_says(concentration):
    rng, logs = np.random.default_rng(0), np.zeros((4000, LEAVES))
    for row in logs:
        draw_tree(np.zeros(0), 1.0, concentration, row, rng)
    halves = np.exp(logs).reshape(len(logs), 2, -1).sum(axis=2) / LEAVES
    expected = (concentration + 1) / (2 * concentration + 1)
    assert (halves**2).sum(axis=1).mean() == pytest.approx(expected, abs=0.01)
    same_half = leaf_pairs(concentration)[: LEAVES // 2, : LEAVES // 2]
    assert 2 * same_half.sum() / LEAVES**2 == pytest.approx(expected)


@pytest.mark.parametrize("prior", LOCAL)
def test_chains_from_scattered_starts_agree_on_the_example(prior):
    first, second = (shrink(biomarker_example(), prior, seed=seed) for seed in (1, 2))
    assert first.diagnostics.ok and second.diagnostics.ok
    error = np.hypot(mcse_mean(first.coefficients), mcse_mean(second.coefficients))
    gaps = first.flat_coefficients.mean(axis=0) - second.flat_coefficients.mean(axis=0)
    assert np.all(np.abs(gaps) < 4 * error)


@pytest.mark.parametrize("prior", list(ShrinkagePrior))
def test_signal_path_matches_a_fit_of_such_data(prior):
    correlation, neighbour, index = 0.7, 0.25, 20
    noise = np.random.default_rng(0).normal(size=(ROWS, 3))
    basis = np.linalg.qr(noise - noise.mean(axis=0))[0]
    x = np.sqrt(ROWS) * basis[:, :2] @ np.linalg.cholesky([[1, correlation], [correlation, 1]]).T
    y = x @ [SIGNALS[index], neighbour] + np.sqrt(ROWS - 3) * basis[:, 2]
    draws = shrink(cohort_of(x, y), prior, draws=3000).coefficients
    gaps = signal_path(prior, correlation, neighbour)[index] - draws.mean(axis=(0, 1))
    assert np.all(np.abs(gaps) < 4 * mcse_mean(draws) + 0.001)


@pytest.mark.parametrize("prior", list(ShrinkagePrior))
def test_contours_match_draws_from_the_prior(prior):
    rng, count, correlation = np.random.default_rng(0), 400_000, 0.8
    shape = np.eye(2) if prior in ("horseshoe", "polya-tree") else [[1, 0.8], [0.8, 1]]
    units = rng.random((count, 2))
    if prior == "polya-tree":
        pairs = rng.choice(LEAVES**2, count, p=leaf_pairs().ravel() / LEAVES**2)
        units = (np.column_stack(np.divmod(pairs, LEAVES)) + units) / LEAVES
    hyper_g = np.sqrt(units / (1 - units))
    scales = {"g": 1.0, "hyper-g-n": hyper_g[:, :1], "directional-g": hyper_g}.get(
        prior, np.tan(np.pi * units / 2)
    )
    draws = scales * rng.multivariate_normal([0, 0], np.linalg.inv(shape), count)
    step, density = SLOPES[1] - SLOPES[0], prior_density(prior, correlation)
    for rows, columns in [((44, 60), (44, 60)), ((44, 60), (20, 36)), ((55, 80), (30, 37))]:
        low, high = SLOPES[[rows[0], columns[0]]], SLOPES[[rows[1] - 1, columns[1] - 1]]
        share = np.all((draws > low - step / 2) & (draws < high + step / 2), axis=1).mean()
        mass = density[slice(*rows), slice(*columns)].sum() * step**2
        assert mass == pytest.approx(share, abs=4 * np.sqrt(share / count) + 0.01 * share)
