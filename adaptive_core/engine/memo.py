"""Remember costly intermediate results by content, within a bound on memory."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from cachetools import LRUCache

from adaptive_core import progress
from adaptive_core.engine.cores import POLL_SECONDS
from adaptive_core.engine.jobs import CACHE_BYTES, approximate_bytes

P = ParamSpec("P")
R = TypeVar("R")

_results: LRUCache[Any, Any] = LRUCache(CACHE_BYTES, lambda value: approximate_bytes(value) + 2**16)
_in_progress: set[Any] = set()
_changed = threading.Condition()


def _key(function: Callable[..., Any], args: tuple[Any, ...]) -> tuple[Any, ...]:
    return (function, *(getattr(value, "fingerprint", value) for value in args))


def memoized(function: Callable[P, R]) -> Callable[P, R]:
    """Arguments are positional, and hashable or have a `fingerprint`.

    A second caller waits for the first, and takes over if that one is cancelled.
    """

    @wraps(function)
    def remembering(*args: P.args, **kwargs: P.kwargs) -> R:
        key = _key(remembering, args)
        with _changed:
            while key in _in_progress:
                progress.report()
                _changed.wait(POLL_SECONDS)
            if key in _results:
                remembered: R = _results[key]
                return remembered
            _in_progress.add(key)
        try:
            result = function(*args, **kwargs)
            with _changed:
                if _results.getsizeof(result) <= _results.maxsize:
                    _results[key] = result
            return result
        finally:
            with _changed:
                _in_progress.discard(key)
                _changed.notify_all()

    return remembering


def is_remembered(function: Callable[..., Any], *args: Any) -> bool:
    """Whether this call of a memoized function would return at once."""
    with _changed:
        return _key(function, args) in _results


def forget_all() -> None:
    with _changed:
        _results.clear()
