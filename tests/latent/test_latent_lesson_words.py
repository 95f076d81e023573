"""The sentences beside the latent lessons' charts, wherever their controls stand."""

from itertools import product

import numpy as np
import pytest

from adaptive_core.default_priors.latent.factor_prior import (
    factor_prior_variance,
    factor_variance_limits,
)
from adaptive_core.default_priors.latent.irt_prior import IrtPrior, prior_distance, tuned_width
from adaptive_core.default_priors.latent.sphere_prior import sphere_prior_variance
from adaptive_core.ui.lessons.latent_words import factor_prior_words, sphere_prior_words

CONCENTRATIONS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20]
WHOLE_GRID = CONCENTRATIONS, CONCENTRATIONS, [2, 5, 10, 20, 50, 100, 300]
CORNERS = [0.1, 20], [0.1, 5, 20], [2, 300]


@pytest.mark.parametrize("grid", [CORNERS, pytest.param(WHOLE_GRID, marks=pytest.mark.slow)])
def test_the_words_on_spheres_follow_each_curve(grid):
    for position in product(*grid):
        variances = sphere_prior_variance(*position)
        clauses = sphere_prior_words(variances).split("If each new angle")
        for clause, curve in zip(clauses, variances.to_numpy().T, strict=True):
            first, last = curve[[0, -1]]
            if "and then falls" in clause:
                assert curve.max() > 1.05 * max(first, last)
            elif "hardly moves" in clause:
                assert last == pytest.approx(first, rel=0.1)
            else:
                assert ("rises" if last > first else "falls") + " from" in clause
            if "on its way to zero" in clause:
                assert "falls" in clause and last < 0.95 * curve.max(), clause


def test_concentrated_positions_raise_the_variance_before_it_falls():
    assert "and then falls" in sphere_prior_words(sphere_prior_variance(2, 20, 10))
    words = sphere_prior_words(sphere_prior_variance(20, 20, 2))
    assert "variance rises from" in words and "lies beyond the chart" in words


@pytest.mark.parametrize("power", np.arange(2, 13) / 4)
def test_the_remedies_are_given_limits_only_where_they_have_them(power):
    assert ("without bound" in factor_prior_words(20, power)) == (power <= 1)
    if power > 1:
        many = 100_000
        rest = many ** (1 - power) / (power - 1)
        sums = factor_prior_variance(many, power).iloc[-1]
        expected = {"variance": sums["variance"] + rest / 2, "inclusion": sums["inclusion"] + rest}
        assert factor_variance_limits(power) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("variance", np.arange(1, 13) / 2)
def test_no_width_agrees_better_than_the_one_that_is_named(variance):
    normal = IrtPrior(intercept_variance=variance, standard=True)
    best, flexible = tuned_width(normal), IrtPrior(intercept_variance=variance)
    widths = [best, best - 0.02, best + 0.02, *np.geomspace(0.05, 3, 8)]
    assert np.argmin([prior_distance(normal, flexible.widened(width)) for width in widths]) == 0
