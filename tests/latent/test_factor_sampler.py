"""The factor sampler against enumeration of the switches, with Monte Carlo marginals."""

from itertools import product

import numpy as np
import pytest
from scipy.special import ndtr

from adaptive_core.default_priors.latent.chains import Step
from adaptive_core.default_priors.latent.examples import FACTOR_DIMENSION, factor_example
from adaptive_core.default_priors.latent.factor import fit_factors
from adaptive_core.default_priors.latent.factor_chain import gaussian_chain
from adaptive_core.default_priors.latent.factor_prior import factor_schedule
from adaptive_core.default_priors.latent.probit_chain import probit_chain
from adaptive_core.default_priors.latent.responses import Responses
from adaptive_core.errors import InputError
from tests.latent.oracles import assert_same_posterior, chain_states

NAN = np.nan
SCORES = np.array(
    [[1.5, 1.2, -1.1], [-1.3, -1.6, 0.9], [0.2, NAN, 0.6], [0.9, 1.1, -0.2], [-1.4, -0.8, 1.3]]
)
ANSWERS = np.array([[1, 1, 0], [0, 0, 1], [1, NAN, 0], [0, 0, 1], [1, 1, 1]])
FACTORS, ITEMS, DRAWS = 3, 3, 25_000


def gaussian_likelihood(means, noise, loadings, rng):
    covariance = loadings.mT @ loadings + noise[:, None] * np.eye(ITEMS)
    total = 0
    for seen in np.unique(~np.isnan(SCORES), axis=0):
        rows = SCORES[(~np.isnan(SCORES) == seen).all(axis=1)][:, seen]
        part, residuals = covariance[:, seen][:, :, seen], rows - means[:, None, seen]
        total += (residuals @ np.linalg.inv(part) * residuals).sum(axis=(1, 2))
        total += len(rows) * np.linalg.slogdet(part)[1]
    return np.exp(-total / 2)


def probit_likelihood(means, noise, loadings, rng):
    """Unbiased: each person's scores are averaged over a few draws of their own."""
    scores = rng.standard_normal((len(ANSWERS), len(means), 4, FACTORS))
    cells = ndtr((means[:, None] + scores @ loadings) * (2 * ANSWERS[:, None, None] - 1))
    return np.nanprod(cells, axis=-1).mean(axis=-1).prod(axis=0)


def quantities(dimension, means, noise, loadings):
    common = (loadings.mT @ loadings)[:, *np.triu_indices(ITEMS)]
    return np.hstack(
        [
            dimension[:, None] == range(FACTORS + 1),
            means,
            np.log(noise).round(9),
            np.arcsinh(common),
        ]
    )


@pytest.mark.parametrize("remedy", ["variance", "inclusion"])
@pytest.mark.parametrize("binary", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_posterior_agrees_with_enumeration(binary, remedy):
    rng, order = np.random.default_rng(0), np.arange(1, FACTORS + 1)
    variances = 1 / order**2 if remedy == "variance" else np.ones(FACTORS)
    inclusions = 1 / (1 + order**2) if remedy == "inclusion" else np.full(FACTORS, 0.5)
    reference, weights, width = [], [], 1.0 if binary else 0.45
    for switches in np.array(list(product([0, 1], repeat=FACTORS))):
        # The means come from a Student law, nearer their posterior than their N(0, 10) prior is.
        means = width * rng.standard_t(4, (DRAWS, ITEMS))
        noise = np.ones((DRAWS, ITEMS)) if binary else 1 / rng.gamma(2, size=(DRAWS, ITEMS))
        loadings = rng.standard_normal((DRAWS, FACTORS, ITEMS))
        loadings *= (switches * np.sqrt(variances))[:, None]
        likelihood = (probit_likelihood if binary else gaussian_likelihood)(
            means, noise, loadings, rng
        )
        prior = np.where(switches, inclusions, 1 - inclusions).prod()
        correction = np.exp(-(means**2) / 20) * (1 + (means / width) ** 2 / 4) ** 2.5
        weights.append(prior * likelihood * correction.prod(axis=1))
        reference.append(quantities(np.full(DRAWS, switches.sum()), means, noise, loadings))

    prior = factor_schedule(remedy, FACTORS)
    chain = (
        probit_chain(ANSWERS, *prior, 100, rng) if binary else gaussian_chain(SCORES, *prior, rng)
    )
    states = chain_states((Step(state) for state, _ in chain), 100, 5000)
    parts = states[:, 0], states[:, 1:4], states[:, 4:7], states[:, 7:].reshape(-1, FACTORS, ITEMS)
    assert_same_posterior(quantities(*parts), np.concatenate(reference), np.concatenate(weights))


@pytest.mark.parametrize("remedy", ["variance", "inclusion"])
@pytest.mark.parametrize("binary", [False, True])
def test_known_dimension_is_recovered(binary, remedy):
    dimension = fit_factors(factor_example(binary), remedy, chains=2, draws=60).dimension()
    assert dimension["sizeable"][FACTOR_DIMENSION] > 0.9
    assert dimension["posterior"][:FACTOR_DIMENSION].sum() == 0
    if remedy == "inclusion":
        assert dimension["posterior"][FACTOR_DIMENSION] > 0.9


def test_results_are_in_the_users_units_and_fill_the_gaps():
    complete = factor_example().values[:200]
    complete = complete[~np.isnan(complete).any(axis=1)] * np.arange(1, 13)
    hidden = complete.copy()
    hidden[::3, 1] = NAN
    fit = fit_factors(hidden, chains=1, draws=200)
    sds = complete.std(axis=0)
    assert np.abs((fit.covariance() - np.cov(complete.T)) / np.outer(sds, sds)).max(axis=None) < 0.2
    errors = fit.fitted().to_numpy()[::3, 1] - complete[::3, 1]
    assert np.sqrt(np.mean(errors**2)) < 0.9 * complete[::3, 1].std()


def test_noise_has_no_factors_and_a_seed_repeats():
    noise = np.random.default_rng(0).standard_normal((150, 6))
    first, again = (fit_factors(noise, seed=3, chains=2, draws=100) for _ in range(2))
    assert first.dimension()["posterior"][0] > 0.9
    assert first.covariance().equals(again.covariance())


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (SCORES, {"remedy": "other"}, "remedy must be"),
        (SCORES, {"factors": 0}, "1 to 20"),
        (SCORES, {"draws": 3}, "Draws must be"),
        (SCORES[:, :1], {}, "at least 2 people and 2 items"),
        (np.column_stack([ANSWERS, SCORES[:, 0]]), {}, "but not 'Item 4'"),
        (np.eye(101), {}, "at most 100 items"),
    ],
)
def test_bad_requests_are_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        fit_factors(Responses.from_array(values), **options)
