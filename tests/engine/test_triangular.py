import numpy as np
import pytest

from adaptive_core.numerics.triangular import factorize, solve, solve_transposed


@pytest.mark.parametrize("size", [1, 3, 40])
def test_the_factor_and_its_solves_agree_with_lapack(size):
    rng = np.random.default_rng(size)
    rows, side = rng.standard_normal((2 * size, size)), rng.standard_normal(size)
    matrix = rows.T @ rows
    factor, found, expected = matrix.copy(), side.copy(), np.linalg.solve(matrix, side)
    assert factorize(factor) == pytest.approx(np.linalg.slogdet(matrix)[1])
    assert np.triu(factor) == pytest.approx(np.linalg.cholesky(matrix).T)
    assert solve_transposed(factor, size, found) == pytest.approx(side @ expected)
    solve(factor, size, found)
    assert found == pytest.approx(expected)


def test_a_singular_matrix_has_no_determinant():
    assert np.isnan(factorize(np.ones((3, 3))))
