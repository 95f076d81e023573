"""Compare a chain with weighted draws that share none of its code."""

from itertools import islice

import numpy as np

from adaptive_core.inference.diagnostics import mcse_mean


def chain_states(chain, warmup, draws):
    return np.array([step.state for step in islice(chain, warmup, warmup + draws)])


def assert_same_posterior(sampled, reference, weights):
    """Each quantity's mean, and its share of draws within one SD of that, to 4 standard errors."""
    weights = weights / weights.sum()
    assert 1 / (weights @ weights) > 300, "the reference is too noisy to prove anything"
    centre = weights @ reference
    spread = np.sqrt(weights @ (reference - centre) ** 2)
    sampled, reference = (np.hstack([x, np.abs(x - centre) < spread]) for x in (sampled, reference))
    expected = weights @ reference
    errors = np.hypot(mcse_mean(sampled[None]), np.sqrt(weights**2 @ (reference - expected) ** 2))
    assert (errors[: len(spread)] <= 0.12 * spread).all(), (
        "the chain is too short to prove anything"
    )
    scores = (sampled.mean(axis=0) - expected) / (errors + 1e-9)
    assert np.abs(scores).max() < 4, scores.round(1)
