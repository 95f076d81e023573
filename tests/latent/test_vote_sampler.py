"""The voting samplers against importance sampling from the prior, with the exact link."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import betainc, ndtr

from adaptive_core.default_priors.latent.hmc import evaluate, hmc_chain
from adaptive_core.default_priors.latent.sphere_prior import (
    CIRCLE_PRIOR,
    EUCLIDEAN_LOG_SD,
    SpherePrior,
    arc,
    draw_angles,
    matched_euclidean_scale,
    unit_vectors,
    yes_probability,
)
from adaptive_core.default_priors.latent.vote_targets import EuclideanTarget, SphereTarget
from tests.latent.oracles import assert_same_posterior, chain_states

VOTES = np.array([[1, 1], [1, np.nan], [0, 1], [0, 0]])
# Small κ, where the link is least like a probit, and positions that are far from uniform.
SOFT = SpherePrior(omega_rate=1.0, tau_rate=1.0, lambda_shape=3.0, lambda_rate=10.0)
MEMBERS, COUNT, DRAWS = 4, 2, 80_000


def likelihood(probabilities):
    cells = np.where(VOTES == 1, probabilities, 1 - probabilities)
    return np.where(np.isnan(VOTES), 1, cells).prod(axis=(1, 2))


def sphere_quantities(members, yes, no, log_kappa, hypers):
    members, yes, no = map(unit_vectors, (members, yes, no))
    theta = yes_probability(
        members[:, :, None], yes[:, None], no[:, None], np.exp(log_kappa)[:, None]
    )
    others = [arc(members[:, :1], members[:, 1:]), arc(yes, no), members[..., 0], yes[..., -1] ** 2]
    return theta, np.hstack([theta.reshape(len(theta), -1), *others, log_kappa, hypers])


@pytest.mark.parametrize(("dimension", "prior"), [(1, CIRCLE_PRIOR), (2, SOFT), (3, SOFT)])
def test_spherical_posterior_agrees_with_importance_sampling(dimension, prior):
    rng = np.random.default_rng(0)
    omega = rng.exponential(1 / prior.omega_rate, (DRAWS, 1))
    tau = rng.exponential(1 / prior.tau_rate, (DRAWS, 1))
    rate = rng.gamma(prior.lambda_shape, 1 / prior.lambda_rate, (DRAWS, 1))
    members = draw_angles(omega.repeat(MEMBERS, 1), dimension, rng)
    spread = tau.repeat(COUNT, 1) * (not prior.uniform_positions)
    yes, no = (draw_angles(spread, dimension, rng) for _ in range(2))
    log_kappa = np.log(rng.exponential(1 / rate, (DRAWS, COUNT)))
    hypers = np.log(np.hstack([omega, tau, rate]))
    theta, reference = sphere_quantities(members, yes, no, log_kappa, hypers)

    target = SphereTarget(VOTES, dimension, prior)
    members, votes, hypers = target.split(chain_states(hmc_chain(target, 300, rng), 300, 2500))
    places = votes[..., :dimension], votes[..., dimension:-1]
    sampled = sphere_quantities(members, *places, votes[..., -1], hypers)[1]
    assert_same_posterior(sampled, reference, likelihood(theta))


def euclidean_quantities(members, votes, hypers):
    theta = ndtr(votes[:, None, :, 0] + members @ votes[..., 1:].mT)
    return theta, np.hstack([theta.reshape(len(theta), -1), (members**2).mean(axis=1), hypers])


def test_euclidean_posterior_agrees_with_importance_sampling():
    rng = np.random.default_rng(0)
    hypers = rng.normal(np.log(matched_euclidean_scale(SOFT, 2)), EUCLIDEAN_LOG_SD, (DRAWS, 2))
    members = rng.normal(0, [1, 1 / 2], (DRAWS, MEMBERS, 2))
    votes = rng.standard_normal((DRAWS, COUNT, 3)) * np.exp(hypers)[:, None, [0, 1, 1]]
    theta, reference = euclidean_quantities(members, votes, hypers)

    target = EuclideanTarget(VOTES, 2, SOFT)
    states = chain_states(hmc_chain(target, 300, rng), 300, 2500)
    assert_same_posterior(
        euclidean_quantities(*target.split(states))[1], reference, likelihood(theta)
    )


@pytest.mark.parametrize("kappa", [0.05, 0.5, 1, 3, 20, 75, 1000, 1e5])
def test_tabulated_link_is_the_beta_distribution_function(kappa):
    longitudes, place = np.linspace(-3.1, 3.1, 400), 1.2
    target = SphereTarget(np.ones((400, 1)), 1, SpherePrior())
    tabulated = target.log_likelihood(np.r_[longitudes, place, -place, np.log(kappa), 0, 0, 0])[0]
    to_yes, to_no = (np.abs(np.angle(np.exp(1j * (longitudes - at)))) for at in (place, -place))
    exact = betainc(kappa, kappa, 0.5 + (to_no**2 - to_yes**2) / (2 * np.pi**2))
    assert np.exp(tabulated) == pytest.approx(exact, abs=1e-4)
    assert tabulated[exact > 1e-6] == pytest.approx(np.log(exact[exact > 1e-6]), abs=5e-3)


@pytest.mark.parametrize("kind", [SphereTarget, EuclideanTarget])
@pytest.mark.parametrize("dimension", [1, 2, 4])
def test_gradient_agrees_with_differences(kind, dimension):
    rng = np.random.default_rng(dimension)
    target = kind(VOTES, dimension, SOFT)
    position = rng.normal(0, 1.2, len(target.start(rng)))
    differences = [
        (evaluate(target, position + step)[0] - evaluate(target, position - step)[0]) / 0.01
        for step in 0.005 * np.eye(len(position))
    ]
    assert evaluate(target, position)[1] == pytest.approx(differences, rel=0.02, abs=0.03)


@pytest.mark.parametrize("omega", [0.01, 3, 24, 26, 400])
def test_angle_prior_is_normalized_at_every_concentration(omega):
    target = SphereTarget(np.full((2, 1), np.nan), 2, SpherePrior())
    angles = np.array([[0.3, -0.1], [-0.2, 0.05]])

    def gap(concentration):
        position = np.r_[angles.ravel(), np.zeros(5), np.log(concentration), 0, 0]
        exact = stats.vonmises.logpdf(angles * [1, 2], concentration * np.array([1, 4])).sum()
        return evaluate(target, position)[0] - exact - np.log(concentration) + 0.1 * concentration

    assert gap(omega) == pytest.approx(gap(1.0), abs=1e-6)
