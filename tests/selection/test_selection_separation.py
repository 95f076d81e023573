import numpy as np
import pytest

from adaptive_core.default_priors.selection import separation
from adaptive_core.default_priors.selection.kernels import maximize
from tests.selection.oracles import mle, separated_by_linear_program, with_ones


def random_design(rng, n, p, binary):
    while True:
        x = with_ones(rng.random((n, p)) < 0.15 if binary else rng.standard_t(3, (n, p)))
        if np.linalg.matrix_rank(x) == p + 1:
            return x, separation.geometry_of(np.ascontiguousarray(x.T))


@pytest.mark.parametrize("binary", [False, True], ids=["complete", "quasi-complete"])
def test_certificates_agree_with_a_linear_program_near_the_boundary(binary):
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(150):
        p = rng.integers(1, 12)
        x, geometry = random_design(rng, p * (7 if binary else 2) + 4, p, binary)
        y = (rng.random(len(x)) < rng.uniform(0.15, 0.6)).astype(float)
        verdicts.append(separation.is_unseparated(geometry, y))
        assert verdicts[-1] != separated_by_linear_program(x, y)
    assert 0.2 < np.mean(verdicts) < 0.8


def test_a_kept_certificate_stays_true_while_rows_flip():
    rng = np.random.default_rng(1)
    x, geometry = random_design(rng, 240, 16, binary=False)
    y, certified, seen = separation.unseparated_outcomes(geometry, rng), False, set()
    assert len(geometry.core_rows) < len(y)
    for _ in range(300):
        proposal = y.copy()
        proposal[rng.integers(240, size=10)] = rng.random(10) < 0.02
        unseparated, core_holds = separation.check_change(geometry, y, proposal, certified)
        assert unseparated != separated_by_linear_program(x, proposal)
        seen.add((unseparated, core_holds))
        if unseparated:
            y, certified = proposal, core_holds
    assert seen == {(True, True), (True, False), (False, False)}


def test_a_starting_sample_exists_even_with_nearly_as_many_terms_as_rows():
    rng = np.random.default_rng(2)
    x, geometry = random_design(rng, 30, 27, binary=False)
    for _ in range(10):
        assert not separated_by_linear_program(x, separation.unseparated_outcomes(geometry, rng))


@pytest.mark.parametrize("distance", [0.0, 1.0, 30.0])
def test_a_warm_start_from_anywhere_reaches_the_same_fit(distance):
    rng = np.random.default_rng(3)
    x, geometry = random_design(rng, 2500, 5, binary=False)
    y = (rng.logistic(size=2500) < 2 * x[:, 1] - 2).astype(float)
    estimate, information, height = mle(x, y)
    start = estimate + distance * rng.normal(size=6)
    fit = maximize(np.ascontiguousarray(x.T), geometry.every_term, y, start)
    np.testing.assert_allclose(fit.centre, estimate, atol=1e-6)
    np.testing.assert_allclose(fit.curvature, information, rtol=1e-3, atol=0.05)
    assert fit.height == pytest.approx(height, abs=1e-6)
