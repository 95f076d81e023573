"""arviz-stats, which takes most of a second to import."""

import threading
from functools import cache
from typing import Any


def array_stats() -> Any:
    from arviz_stats.base import array_stats

    return array_stats


@cache
def start_import() -> None:
    """Call this before sampling, so that the checks which follow need not wait."""
    threading.Thread(target=array_stats).start()
