import contextvars
import sys

import pytest

from adaptive_core import progress
from adaptive_core.errors import Cancelled


def cancelled_loop():
    """The loop of cancelled work, which its traceback would keep alive."""
    with pytest.raises(Cancelled), progress.monitored(progress.Monitor()):
        for _ in (loop := progress.track([1, 2])):
            raise Cancelled
    return loop


@pytest.mark.parametrize("elsewhere", [True, False])
def test_collecting_a_cancelled_loop_prints_nothing_and_disturbs_no_other_work(
    elsewhere, monkeypatch
):
    monkeypatch.setattr(sys, "unraisablehook", (printed := []).append)
    loop = contextvars.Context().run(cancelled_loop) if elsewhere else cancelled_loop()
    with progress.monitored(other := progress.Monitor()):
        del loop
        progress.report(0.5)
    assert (printed, other.fraction) == ([], 0.5)


def test_leaving_a_loop_early_ends_its_span():
    with progress.monitored(monitor := progress.Monitor()):
        for _ in progress.track([1, 2]):
            break
        progress.report(0.8)
    assert monitor.fraction == 0.8
