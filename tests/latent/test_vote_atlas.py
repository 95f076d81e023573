"""Jumps drawn from the atlas, alone, against quadrature of one vote's posterior."""

import numpy as np
import pytest
from scipy.special import softmax

from adaptive_core.default_priors.latent.sphere_prior import unit_vectors, yes_probability
from adaptive_core.default_priors.latent.vote_atlas import VoteAtlas

RATE = 0.05


def log_posterior(votes, angles, signs):
    yes, no = (unit_vectors(votes[:, None, [side]]) for side in (0, 1))
    kappa = np.exp(votes[:, 2:])
    chance = yes_probability(unit_vectors(angles[:, None]), yes, no, kappa)
    cells = np.where(signs > 0, chance, 1 - chance)
    return np.log(cells + 1e-300).sum(axis=1) + votes[:, 2] - RATE * kappa[:, 0]


def quantities(votes):
    wide = (votes[:, 0] - votes[:, 1]) % (2 * np.pi) > np.pi
    return np.column_stack([np.cos(votes[:, :2]), np.sin(votes[:, :2]), votes[:, 2], wide])


def test_atlas_jumps_reach_the_posterior_though_the_members_have_moved_and_turned():
    rng, copies = np.random.default_rng(0), 400
    mapped = np.linspace(-1.4, 1.4, 12)
    signs = np.array([-1, -1, -1, -1, 1, -1, 1, 1, 1, 1, -1, 1])
    angles = mapped + 2 + rng.normal(0, 0.08, 12)
    circle = np.linspace(-np.pi, np.pi, 48, endpoint=False)
    grid = np.stack(np.meshgrid(circle, circle + 0.06, np.linspace(-4, 6, 21)), -1).reshape(-1, 3)
    exact = softmax(log_posterior(grid, angles, signs)) @ quantities(grid)

    atlas = VoteAtlas(np.tile(signs[:, None], copies), mapped, RATE)
    votes, seen, moves = np.tile([1.0, -1.0, 2.0], (copies, 1)), [], []
    current = log_posterior(votes, angles, signs)
    for _ in range(60):
        proposal = votes.copy()
        hastings = atlas.propose(angles, proposal, rng)
        proposed = log_posterior(proposal, angles, signs)
        accepted = proposed - current + hastings > -rng.exponential(size=copies)
        votes[accepted], current[accepted] = proposal[accepted], proposed[accepted]
        seen.append(quantities(votes))
        moves.append(accepted.mean())
    by_copy = np.mean(seen[15:], axis=0)
    errors = (by_copy.mean(axis=0) - exact) / (by_copy.std(axis=0) / np.sqrt(copies))
    assert errors == pytest.approx(0, abs=4)
    assert np.mean(moves) > 0.4
