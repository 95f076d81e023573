import itertools
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from adaptive_core.inference.diagnostics import Diagnostics, diagnose, ess_bulk, mcse_mean, rhat


@pytest.mark.parametrize("shape", [(2, 751), (3, 21), (2, 4)])
def test_the_checks_equal_those_of_arviz(shape):
    noise = np.random.default_rng(0).standard_normal((12, *shape))
    slow = lfilter([1], [1, -0.98], noise)
    kinds = {
        "independent": noise,
        "slow": slow,
        "antithetic": lfilter([1], [1, 0.8], noise),
        "apart": noise + 3 * np.arange(shape[0])[:, None],
        "unequally wide": noise * np.arange(1, shape[0] + 1)[:, None],
        "indicator": 1.0 * (slow > np.median(slow, axis=(1, 2), keepdims=True)),
        "often zero": np.maximum(noise, -0.2),
    }
    for kind, chains in kinds.items():
        with np.errstate(all="ignore"):
            expected = {
                rhat: array_stats.rhat(chains),
                ess_bulk: array_stats.ess(chains, method="bulk"),
                mcse_mean: array_stats.mcse(chains, method="mean"),
            }
        for ours, values in expected.items():
            np.testing.assert_allclose(ours(np.moveaxis(chains, 0, -1)), values, 1e-9, err_msg=kind)


def test_the_slow_import_waits_until_a_sampler_starts():
    script = (
        "import sys, adaptive_core.default_priors.selection.sampling, adaptive_core.borrowing.fit;"
        "print({'arviz_stats', 'scipy.stats', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_constant_count_passes_and_a_missing_draw_or_too_few_fail():
    draws = np.random.default_rng(0).standard_normal((1, 4000, 2)) * [1, 0]
    assert diagnose(draws).ok and ess_bulk(draws)[1] == 4000
    assert np.isnan(rhat(draws[:, :6])[0])
    draws[0, 5, 0] = np.nan
    assert not diagnose(draws).ok


def test_draws_that_never_moved_fail():
    noise = np.random.default_rng(0).standard_normal((4, 1000, 2))
    assert not diagnose(noise * 0).ok
    assert not diagnose(noise * [1, 0] + 0.3).ok
    assert not diagnose(np.broadcast_to(noise[:, :1], noise.shape)).ok


@pytest.mark.parametrize("check", ["max_rhat", "min_ess_bulk", "max_end_error"])
def test_the_worst_of_several_keeps_a_nan_wherever_it_comes(check):
    sound = Diagnostics(0, 1.0, 1000, max_end_error=0.05)
    for parts in itertools.permutations(
        [sound, Diagnostics(0, 1.0, 900), replace(sound, **{check: np.nan})]
    ):
        assert not Diagnostics.worst(parts).ok
