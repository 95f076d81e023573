"""The loop that every sampler runs under."""

from itertools import count, islice

import numpy as np

from adaptive_core import progress
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.inference.driver import Standard, doubling, sample_until_passed


def improving_runs():
    return ((ess, Diagnostics(0, 1.0, ess)) for ess in count(150, 150))


def test_it_stops_at_the_first_run_that_meets_the_standard():
    runs = improving_runs()
    run, checks = sample_until_passed(runs, Standard())
    assert (run, checks.attempts, checks.ok) == (450, 3, True)
    assert next(runs)[0] == 600
    assert sample_until_passed(improving_runs(), Standard(min_ess=100))[0] == 150


def test_it_gives_up_when_attempts_or_hope_run_out():
    run, checks = sample_until_passed(improving_runs(), Standard(attempts=2))
    assert run == 300 and "even after retries" in checks.problem
    run, checks = sample_until_passed(improving_runs(), Standard(), is_hopeless=lambda _: True)
    assert run == 150 and not checks.ok


def test_a_retry_is_announced_and_moves_the_bar():
    with progress.monitored(monitor := progress.Monitor()):
        sample_until_passed(improving_runs(), Standard(), "Sampling LPEP")
    assert monitor.label == "Sampling LPEP again, to pass the checks"
    assert 0.9 < monitor.fraction < 1


def test_doubled_chains_stay_evenly_spaced():
    sweeps = count(1)

    def draw(thin):
        return np.array([list(islice(sweeps, thin - 1, 3 * thin, thin))])

    runs = [run[0].tolist() for run, _ in islice(doubling(draw, check=len), 3)]
    assert runs == [[1, 2, 3], [2, 4, 6], [4, 8, 12]]
