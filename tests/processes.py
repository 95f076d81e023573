"""Find and follow the samplers that a process has started."""

from contextlib import suppress

import psutil

# Code after which every fit lasts until it is stopped.
ENDLESS_SAMPLING = (
    "from adaptive_core.engine import stan; run = stan.sample;"
    "stan.sample = lambda *a, settings, **k: run(*a, settings=settings.changed(warmup=10**9), **k)"
)


def samplers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            if "method=sample" in child.cmdline():
                found.append(child)
    return found


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True
