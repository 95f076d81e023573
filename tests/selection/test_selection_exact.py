"""Every sampler against answers that involve no Markov chain."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from adaptive_core.default_priors.selection.candidates import SearchSpace
from adaptive_core.default_priors.selection.chain import Chain, Posterior
from adaptive_core.default_priors.selection.methods import DELTAS, PRIORS, Method
from tests.selection import oracles

TINY_X = np.array(
    [
        [-1.6, -1.1],
        [-1.0, 0.4],
        [-0.6, -1.3],
        [-0.1, 0.9],
        [0.2, -0.4],
        [0.7, 1.6],
        [1.0, -0.7],
        [1.4, 0.6],
    ]
)
TINY_Y = np.array([0.0, 0, 0, 1, 0, 0, 1, 1])
SWEEPS = 8000
QUADRATURE_ERROR = 0.003


def design_of(x, y, groups=None, forced=()):
    terms = [f"x{j}" for j in range(x.shape[1])]
    return SearchSpace.of(x, y, terms, groups or terms, forced)


def run(posterior, sweeps=SWEEPS):
    chain = Chain(posterior, np.random.default_rng(1))
    chain.warm_up(300)
    return chain.run(sweeps)


def assert_mean(draws, expected, other_error=0.0):
    """Within four batch-means standard errors, and those small enough to mean something."""
    batches = draws.reshape(40, -1, *draws.shape[1:]).mean(axis=1)
    error = np.hypot(batches.std(axis=0, ddof=1) / np.sqrt(40), other_error)
    assert np.all(error <= 0.09 * draws.std(axis=0) + 0.01)
    np.testing.assert_array_less(
        np.abs(batches.mean(axis=0) - expected), 4 * error + QUADRATURE_ERROR
    )


def assert_matches(trace, design, enumeration, method):
    exact = enumeration.posterior(method)
    flags = np.array([flags for flags, _ in enumeration.models])
    assert_mean((trace.included[:, None] == flags).all(axis=2), exact.models)
    assert_mean(np.column_stack(design.natural(trace.theta)), exact.theta)
    assert_mean(np.log(trace.delta), exact.log_delta)
    if method.traits.imaginary:
        assert_mean(np.abs(trace.imaginary_events - len(design.y) / 2), exact.imbalance)


@pytest.fixture(scope="module")
def tiny():
    return oracles.Enumeration(TINY_X, TINY_Y, ["x0", "x1"])


@pytest.mark.parametrize("delta", DELTAS)
@pytest.mark.parametrize("prior", PRIORS)
def test_each_sampler_agrees_with_enumeration(tiny, prior, delta):
    design, method = design_of(TINY_X, TINY_Y), Method(prior, delta)
    assert_matches(run(Posterior.of(design, method)), design, tiny, method)


@pytest.mark.parametrize("prior", ["lpep", "lce", "crpep"])
def test_polya_gamma_sweeps_are_exact_on_their_own(tiny, prior):
    design, method = design_of(TINY_X, TINY_Y), Method(prior, "robust", "uniform")
    posterior = Posterior.of(design, method)
    assert posterior.cycle[0].augmented
    assert_matches(run(replace(posterior, cycle=posterior.cycle[:1])), design, tiny, method)


@pytest.mark.parametrize("delta", DELTAS)
def test_the_moves_for_separated_data_keep_the_posterior(tiny, delta):
    design, method = design_of(TINY_X, TINY_Y), Method("lpep", delta)
    posterior = Posterior.of(design, method)
    stretching = replace(posterior, cycle=(posterior.cycle[0]._replace(separated=True),))
    assert_matches(run(stretching), design, tiny, method)


@pytest.mark.parametrize(("groups", "forced"), [(["a", "a"], ()), (["a", "b"], ("b",))])
def test_grouped_and_forced_terms_agree_with_enumeration(groups, forced):
    design, method = design_of(TINY_X, TINY_Y, groups, forced), Method("lpep", "robust")
    enumeration = oracles.Enumeration(TINY_X, TINY_Y, groups, forced)
    assert_matches(run(Posterior.of(design, method)), design, enumeration, method)


def test_enumeration_would_expose_a_dropped_proposal_density(tiny):
    design, method = design_of(TINY_X, TINY_Y), Method()
    posterior = Posterior.of(design, method)
    faulty = replace(posterior, problem=posterior.problem._replace(log_fresh_sample=np.zeros(9)))
    with pytest.raises(AssertionError, match="not strictly ordered"):
        assert_matches(run(faulty), design, tiny, method)


def test_robust_delta_respects_and_reaches_the_current_models_bound():
    trace = run(Posterior.of(design_of(TINY_X, TINY_Y), Method("lpep", "robust")), 3000)
    sizes = trace.included.sum(axis=1)
    for k in range(3):
        assert 1 < trace.delta[sizes == k].min() / ((8 - k) / (k + 1)) < 1.05


@pytest.mark.parametrize("method", [Method("lcl", "robust"), Method("lcl", "hyper-g-n", "uniform")])
def test_guided_flips_and_swaps_agree_with_enumerating_correlated_predictors(method):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(150, 9)) + 1.2 * rng.normal(size=(150, 1))
    y = (rng.logistic(size=150) < x[:, 0] - 0.5 * x[:, 3] + 0.3 * x[:, 6]).astype(float)
    groups = list("abbcdefgh")
    trace = run(Posterior.of(design_of(x, y, groups, ("h",)), method))
    assert_mean(trace.included, oracles.lcl_inclusion(x, y, groups, ("h",), method))


@pytest.mark.parametrize(("name", "outcome"), [("endometrial", "HG"), ("urinary", "y")])
def test_separated_data_agree_with_importance_sampling(shared_data, name, outcome):
    table = pd.read_csv(shared_data / f"{name}.csv")
    design = design_of(table.drop(columns=outcome).to_numpy(float), table[outcome].to_numpy())
    rng = np.random.default_rng(2)
    expected = oracles.lpep_by_importance_sampling(design.x[1:].T, design.y, rng)
    for delta, (probabilities, error) in expected.items():
        posterior = Posterior.of(design, Method("lpep", delta))
        trace = run(posterior)
        assert posterior.cycle[0].separated
        assert np.isfinite(trace.theta).all()
        assert_mean(np.c_[trace.included, np.abs(trace.theta[:, 1:]) > 2], probabilities, error)
