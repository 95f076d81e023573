"""The probit factor model, on data that are too many for a factor to come or go in one jump."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_ndtr, ndtr, ndtri

from adaptive_core.default_priors.latent import probit_chain as sampler
from adaptive_core.default_priors.latent.chains import Step
from adaptive_core.default_priors.latent.examples import FACTOR_DIMENSION, factor_example
from adaptive_core.default_priors.latent.factor import fit_factors
from adaptive_core.default_priors.latent.probit_cells import gradient, log_likelihood
from tests.latent.oracles import assert_same_posterior, chain_states

PATTERNS = np.array(list(product([0, 1], repeat=3)))
# Three items whose association leaves no factor and one factor about equally likely.
COUNTS = np.array([31, 20, 21, 19, 20, 20, 19, 30])


def test_the_cells_agree_with_the_exact_probit_far_into_its_tails():
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 0, 1], (4, 64)).astype(np.float32)
    loadings, scores = rng.normal(0, 3, (3, 4)), rng.standard_normal((3, 64), np.float32)
    scores[0] = 1
    cells = signs * (loadings.T @ scores)
    assert cells.min() < -8 and cells.max() > 8
    assert log_likelihood(signs, loadings, scores) == pytest.approx(log_ndtr(cells).sum(), rel=1e-6)

    loadings /= 4
    cells = signs * (loadings.T @ scores)
    slopes = signs * (log_ndtr(cells + 1e-5) - log_ndtr(cells - 1e-5)) / 2e-5
    by_loading, by_score = np.empty_like(loadings), np.empty_like(scores)
    gradient(signs, loadings, scores, by_loading, by_score)
    assert by_loading == pytest.approx(scores @ slopes.T, abs=0.01)
    assert by_score[1:] == pytest.approx(loadings[1:] @ slopes, abs=0.01)


@pytest.fixture(scope="module")
def by_quadrature():
    """Weighted draws of `summaries`, with each person's score summed out."""
    rng, draws = np.random.default_rng(0), 40_000
    nodes, heights = np.polynomial.hermite_e.hermegauss(31)
    cuts = ndtri(COUNTS @ PATTERNS / COUNTS.sum()) + 0.11 * rng.standard_normal((draws, 3))
    included = rng.random((draws, 1)) < 0.9
    loadings = 0.7 * rng.standard_normal((draws, 3)) * included
    sds = np.sqrt(1 + loadings**2)
    yes = ndtr((cuts * sds)[..., None] + loadings[..., None] * nodes)
    chances = [np.where(row[:, None], yes, 1 - yes).prod(axis=1) @ heights for row in PATTERNS]
    prior = (np.log(sds) - (cuts * sds) ** 2 / 20 - loadings**2 / 2).sum(axis=1)
    proposal = -((cuts - cuts.mean(axis=0)) ** 2 / 0.11**2 + loadings**2 / 0.7**2).sum(axis=1) / 2
    proposal += np.log(np.where(included[:, 0], 0.9 / 0.7**3, 0.1))
    log_weights = COUNTS @ np.log(chances) + prior - proposal
    return summaries(included, cuts * sds, loadings), np.exp(log_weights - log_weights.max())


def summaries(included, means, loadings):
    sds = np.sqrt(1 + loadings**2)
    return np.hstack([included, means / sds, loadings / sds * np.roll(loadings / sds, 1, axis=1)])


@pytest.mark.parametrize(
    "changes",
    [{}, {"_MOVES_A_CALL": 10, "_MOST_CALLS": 1}, {"_slight_candidates": lambda model: [1] * 3}],
    ids=["ladder alone", "climbs often cut short", "with direct births"],
)
def test_the_moves_keep_the_posterior(by_quadrature, changes, monkeypatch):
    for name, value in changes.items():
        monkeypatch.setattr(sampler, name, value)
    reference, weights = by_quadrature
    assert 0.25 < np.average(reference[:, 0], weights=weights) < 0.75
    answers, rng = np.repeat(PATTERNS, COUNTS, axis=0), np.random.default_rng(1)
    chain = sampler.probit_chain(answers, np.ones(1), np.full(1, 0.5), 100, rng)
    states = chain_states((Step(state) for state, _ in chain), 100, 2000)
    assert_same_posterior(summaries(states[:, :1], states[:, 1:4], states[:, 7:]), *by_quadrature)


def test_the_count_of_many_slight_factors_forgets_its_past():
    fit = fit_factors(
        factor_example(True).values[:150], "variance", factors=14, chains=1, draws=150
    )
    counts = fit.dimensions[0]
    assert np.corrcoef(counts[1:], counts[:-1])[0, 1] < 0.6


def test_fitted_probabilities_average_to_each_items_rate():
    answers = factor_example(binary=True).values[:100, :5]
    fitted = fit_factors(answers, chains=2, draws=100).fitted().to_numpy()
    assert fitted.mean(axis=0) == pytest.approx(np.nanmean(answers, axis=0), abs=0.03)
    assert fitted[answers == 1].mean() > fitted[answers == 0].mean() + 0.1


@pytest.mark.slow
def test_real_items_pass_and_every_chain_crosses_between_two_factors_and_three(shared_data):
    fit = fit_factors(pd.read_csv(shared_data / "health_items.csv", nrows=500))
    assert fit.diagnostics.ok, fit.diagnostics.problem
    assert (np.count_nonzero(np.diff(fit.dimensions > 2), axis=1) > 30).all()
    assert (fit.dimension()["posterior"][[2, 3]] > 0.3).all()


@pytest.mark.slow
def test_the_example_passes_under_independent_priors():
    fit = fit_factors(factor_example(binary=True), "none")
    assert fit.diagnostics.ok, fit.diagnostics.problem
    assert fit.dimension()["posterior"][FACTOR_DIMENSION] > 0.9
