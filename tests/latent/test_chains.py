from dataclasses import replace
from itertools import count

import numpy as np
import pytest

import adaptive_core as ac
from adaptive_core.default_priors.latent import chains
from adaptive_core.default_priors.latent.chains import Schedule, Step, run_chains
from adaptive_core.default_priors.latent.vote_atlas import VoteAtlas, atlas_bytes

NEVER_ENOUGH = Schedule(chains=2, warmup=0, draws=24, attempts=6)


def numbered_noise(warmup, rng):
    return (Step(np.array([step, rng.normal()])) for step in count())


def run():
    return run_chains(numbered_noise, lambda states: states[..., 1:], NEVER_ENOUGH, 1)


def test_joined_runs_are_thinned_evenly_to_a_bound_and_checked_whole(monkeypatch):
    whole, checks = run()
    assert whole.shape == (2, 6 * 24, 2) and checks.attempts == 6
    monkeypatch.setattr(chains, "_JOINED_NUMBERS", 200)
    thin, same_checks = run()
    assert thin.size <= 200 and np.array_equal(thin, whole[:, ::4])
    assert same_checks == checks


def test_only_a_fit_that_fails_says_what_to_try():
    checks = run()[1]
    assert NEVER_ENOUGH.advice(replace(checks, max_rhat=1.0, min_ess_bulk=900), "less") == ()
    (advice,) = NEVER_ENOUGH.advice(checks, "less")
    assert "try less; another seed" in advice and "288 draws a chain" in advice


def test_the_size_of_a_vote_map_is_known_beforehand():
    rng = np.random.default_rng(1)
    atlas = VoteAtlas(rng.choice([-1, 1], (160, 20)), rng.uniform(-3, 3, 160), 0.05)
    held = sum(getattr(part, "nbytes", 0) for part in vars(atlas).values())
    assert held == pytest.approx(atlas_bytes(160, 20), rel=0.01)


def test_more_vote_maps_than_fit_in_memory_are_refused():
    votes = np.random.default_rng(1).integers(2, size=(160, 1000))
    with pytest.raises(ac.InputError, match="at most 12 chains"):
        ac.fit_votes(votes, chains=16)
