"""Item-response fits against importance sampling that has no grid, sticks or change of scale."""

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.signal import find_peaks
from scipy.special import expit

from adaptive_core.default_priors.latent.examples import irt_example
from adaptive_core.default_priors.latent.hmc import evaluate
from adaptive_core.default_priors.latent.irt import compare_irt, fit_irt
from adaptive_core.default_priors.latent.irt_patterns import Patterns
from adaptive_core.default_priors.latent.irt_prior import STANDARD_NORMAL, IrtPrior
from adaptive_core.default_priors.latent.irt_target import IrtModel, IrtTarget, normal_mode
from adaptive_core.errors import InputError
from tests.latent.oracles import assert_same_posterior

ANSWERS = np.array([[1, 1, 1], [1, 0, 1], [1, np.nan, 0], [0, 1, 1], [0, 0, 0]])
DRAWS = 400_000


def prior_abilities(model, prior, people, rng):
    """By the Chinese restaurant process, which a normal model follows with M = 0."""
    if prior.standard:
        return rng.standard_normal((DRAWS, people))
    precision = rng.gamma(prior.precision_shape, 1 / prior.precision_rate, DRAWS) * ("dp" in model)
    means = rng.normal(0, np.sqrt(prior.mean_variance), (people, DRAWS))
    sds = np.sqrt(prior.scale / rng.gamma(prior.shape, size=(people, DRAWS)))
    for person in range(1, people):
        joins = np.flatnonzero(rng.random(DRAWS) < person / (person + precision))
        other = rng.integers(person, size=len(joins))
        means[person, joins], sds[person, joins] = means[other, joins], sds[other, joins]
    return rng.normal(means, sds).T


@pytest.mark.parametrize(
    ("model", "prior"),
    [
        ("2pl-dp", IrtPrior(precision_rate=3.0)),
        ("rasch-dp", IrtPrior()),
        ("2pl-normal", STANDARD_NORMAL),
        ("rasch-normal", IrtPrior()),
    ],
)
def test_posterior_agrees_with_importance_sampling(model, prior):
    rng = np.random.default_rng(0)
    slopes = np.exp(rng.normal(0.5, np.sqrt(0.5), (DRAWS, 1 if "rasch" in model else 3))) * np.ones(
        3
    )
    intercepts = rng.normal(0, np.sqrt(prior.intercept_variance), (DRAWS, 3))
    abilities = prior_abilities(model, prior, len(ANSWERS) + 2, rng)
    logits = intercepts[:, None] + slopes[:, None] * abilities[:, :-2, None]
    weights = np.nanprod(expit(logits * (2 * ANSWERS - 1)), axis=(1, 2))
    scale = stats.gmean(slopes, axis=1, keepdims=True)
    origin = intercepts.sum(axis=1, keepdims=True) / slopes.sum(axis=1, keepdims=True)

    def quantities(slopes, intercepts, newcomers):
        """The gap between two newcomers tells a mixture from a normal."""
        spread = np.log(np.abs(np.diff(newcomers)))
        return np.hstack([np.log(slopes).round(9), intercepts, np.arcsinh(newcomers), spread])

    newcomers = scale * (abilities[:, -2:] + origin)
    reference = quantities(slopes / scale, intercepts - slopes * origin, newcomers)

    fit = fit_irt(ANSWERS, model, prior=prior, chains=1, draws=2500)
    slopes, intercepts, means, sds, shares = (part[0] for part in fit.draws)
    chosen = (rng.random((len(means), 2, 1)) > shares.cumsum(axis=1)[:, None, :-1]).sum(axis=-1)
    newcomers = rng.normal(*(np.take_along_axis(part, chosen, 1) for part in (means, sds)))
    assert_same_posterior(quantities(slopes, intercepts, newcomers), reference, weights)


@pytest.mark.parametrize("components", [0, 1, 10])
@pytest.mark.parametrize("rasch", [False, True])
def test_likelihood_agrees_with_quadrature_and_gradient_with_differences(rasch, components):
    values, rng = irt_example().responses.values[:40, ::2], np.random.default_rng(components)
    patterns = Patterns.of(values).by_score() if rasch else Patterns.of(values)
    centre, grid = normal_mode(patterns, rasch)
    target = IrtTarget(IrtModel(patterns, rasch, components, IrtPrior(), grid), centre)
    position = rng.normal(0.3, 0.3, len(target.start(rng)))
    slopes, intercepts, means, sds, weights = target.model.identify(position)
    at = np.linspace(-30, 30, 1201)
    cells = expit((intercepts + slopes * at[:, None, None]) * (2 * values - 1))
    density = stats.norm.pdf(at[:, None], means, sds) @ weights
    exact = np.log(integrate.simpson(np.nanprod(cells, axis=2) * density[:, None], x=at, axis=0))
    assert target.log_likelihood(position) == pytest.approx(exact.sum(), abs=1e-3)
    differences = [
        (evaluate(target, position + step)[0] - evaluate(target, position - step)[0]) / 2e-5
        for step in 1e-5 * np.eye(len(position))
    ]
    assert evaluate(target, position)[1] == pytest.approx(differences, abs=1e-5)


def test_two_humps_are_recovered():
    example = irt_example()
    fit = fit_irt(example.responses, "2pl-dp", chains=1, draws=300)
    at = fit.ability_grid()
    density = fit.ability_density(at)["mean"].to_numpy()
    assert at[find_peaks(density, prominence=0.05)[0]] == pytest.approx(example.means, abs=0.4)
    assert integrate.trapezoid(np.abs(density - example.density(at)), at) / 2 < 0.15
    items = fit.item_table()
    assert np.corrcoef(items["discrimination"], example.discriminations)[0, 1] > 0.85
    assert np.corrcoef(items["difficulty"], example.difficulties)[0, 1] > 0.98
    scores = np.nanmean(example.responses.values, axis=1)
    assert stats.spearmanr(fit.abilities()["mean"], scores).statistic > 0.95


def test_discriminations_miss_the_truth_by_as_much_as_their_sds_say():
    errors = []
    for seed in range(101, 105):
        example = irt_example(seed=seed)
        items = fit_irt(example.responses, "2pl-dp", chains=1, draws=120).discriminations()
        errors += list((items["mean"] - example.discriminations) / items["sd"])
    assert 0.001 < stats.chi2.cdf(np.sum(np.square(errors)), len(errors)) < 0.999


def test_left_out_score_agrees_with_a_refit():
    """One fit's estimate has a Monte Carlo error of 0.05, so several are averaged."""
    values = irt_example().responses.values[:80, 3:9]
    rest = fit_irt(values[1:], "2pl-normal", chains=1, draws=4800)
    slopes, intercepts, means, sds, _ = (part[0] for part in rest.draws)
    nodes, widths = np.polynomial.hermite_e.hermegauss(40)
    logits = intercepts[:, None] + slopes[:, None] * (means + sds * nodes)[..., None]
    exact = np.log(
        np.mean(np.nanprod(expit(logits * (2 * values[0] - 1)), -1) @ widths) / widths.sum()
    )
    fits = (fit_irt(values, "2pl-normal", chains=1, draws=1200, seed=seed) for seed in range(8))
    estimates = [fit.predictive.scores[Patterns.of(values).of_person[0]] for fit in fits]
    assert np.mean(estimates) == pytest.approx(exact, abs=0.1)


def test_an_item_that_runs_backwards_is_refused():
    values = irt_example().responses.values.copy()
    values[:, 5] = 1 - values[:, 5]
    with pytest.raises(InputError, match="'Item 6' goes with no"):
        fit_irt(values)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (ANSWERS, {"models": ["3pl"]}, "Choose models among"),
        (ANSWERS, {"matching": "near"}, "matching must be"),
        (ANSWERS * 2, {}, "needs yes-or-no answers"),
        (np.ones((5, 3)), {}, "no two answers different"),
    ],
)
def test_bad_requests_are_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        compare_irt(values, **options)
