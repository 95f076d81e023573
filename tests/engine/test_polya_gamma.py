"""The Pólya-Gamma sampler against the law's closed forms."""

import numpy as np
import pytest

from adaptive_core.numerics.polya_gamma import _is_under_density, polya_gamma

DRAWS = 200_000


def log_cosh(x):
    return np.logaddexp(x, -x) - np.log(2)


# The sampler changes its envelope at 3.125, and separated data reach log odds in the hundreds.
@pytest.mark.parametrize("tilt", [0, 0.5, -2, 3.12, 3.13, -6, 25, 200, -5000])
def test_draws_have_the_known_mean_and_laplace_transform(tilt):
    draws = polya_gamma(np.full(DRAWS, float(tilt)), np.random.default_rng(0))
    mean = np.tanh(tilt / 2) / (2 * tilt) if tilt else 0.25
    rates = np.array([0.3, 1, 3, 10]) / mean
    transform = np.exp(log_cosh(tilt / 2) - log_cosh(np.sqrt(tilt**2 / 4 + rates / 2)))
    values = np.column_stack([draws, np.exp(-np.outer(draws, rates))])
    errors = values.std(axis=0) / np.sqrt(DRAWS)
    assert (np.abs(values.mean(axis=0) - [mean, *transform]) < 4.5 * errors).all()


@pytest.mark.parametrize("x", [0.3, 0.6, 0.7, 1.5])
def test_each_series_sums_to_the_density_that_the_other_gives(x):
    """The envelope is within 0.6% of the density, too close for the draws to test the series."""
    half = np.arange(50) + 0.5
    right = np.pi * half * np.exp(-((half * np.pi) ** 2) * x / 2)
    left = np.pi * half * (2 / (np.pi * x)) ** 1.5 * np.exp(-2 * half**2 / x)
    own, other = (right, left) if x > 0.64 else (left, right)
    share = other @ (-1.0) ** np.arange(50) / own[0]
    assert _is_under_density(x, share - 1e-9)
    assert not _is_under_density(x, share + 1e-9)


def test_a_nan_does_not_hang():
    assert np.isnan(polya_gamma(np.array([np.nan]), np.random.default_rng(0))).all()
