"""The shape of the local scales."""

import numpy as np
from scipy import stats

from adaptive_core.borrowing.sampler.scale_shape import ScaleShape

GRID, U = np.linspace(-12, 12, 97), np.linspace(-2, 2, 9)


def test_a_warp_comes_closer_to_a_skewed_shape_than_a_line():
    shape = stats.gumbel_r()
    mass = shape.pdf(GRID.clip(-5))[None]
    mean, sd = np.array([shape.mean()]), np.array([shape.std()])
    wanted = shape.ppf(stats.norm.cdf(U))[:, None]
    bent = np.abs(ScaleShape.matching(mean, sd, mass / mass.sum())(U[:, None]) - wanted).max()
    straight = np.abs(ScaleShape.straight(mean, sd)(U[:, None]) - wanted).max()
    assert bent < straight / 2


def test_any_shape_gives_a_rising_warp():
    shapes = np.random.default_rng(1).dirichlet(np.full(len(GRID), 0.01), 50)
    shapes[0] = np.arange(len(GRID)) == 0
    shape = ScaleShape.matching(np.zeros(50), np.ones(50), shapes)
    assert (np.diff(shape(np.tile(10 * U[:, None], 50)), axis=0) > 0).all()
