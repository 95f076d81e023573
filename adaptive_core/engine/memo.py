"""Remember costly intermediate results by content, within a bound on memory."""

import inspect
import threading
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached

from adaptive_core import progress
from adaptive_core.engine.cores import POLL_SECONDS

F = TypeVar("F", bound=Callable[..., Any])

CACHE_BYTES = 256 * 2**20
_SMALLEST_ENTRY_BYTES = 2**16


def bytes_in(value: Any) -> int:
    """The memory held in a result's arrays and tables."""
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if hasattr(value, "memory_usage"):
        return int(value.memory_usage().sum())
    if is_dataclass(value) and not isinstance(value, type):
        value = [getattr(value, member.name) for member in fields(value)]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return sum(map(bytes_in, value))
    return len(value) if isinstance(value, str | bytes) else 8


def bounded_cache(most_bytes: int = CACHE_BYTES) -> LRUCache[Any, Any]:
    return LRUCache(most_bytes, lambda value: bytes_in(value) + _SMALLEST_ENTRY_BYTES)


def arguments_key(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> tuple[Any, ...]:
    """Every argument of a call however it is passed, `self` too, each by any `fingerprint`."""
    call = inspect.signature(function).bind(*args, **kwargs)
    call.apply_defaults()
    owner, names = function.__self__ if inspect.ismethod(function) else None, sorted(call.kwargs)
    values = (owner, *call.args, *map(call.kwargs.get, names))
    return (tuple(names), *(getattr(value, "fingerprint", value) for value in values))


class _CancellableWait(threading.Condition):
    def wait(self, timeout: float | None = None) -> bool:
        progress.report()
        return super().wait(POLL_SECONDS)


_results, _changed = bounded_cache(), _CancellableWait()


def memoized(function: F) -> F:
    """Arguments are hashable or have a `fingerprint`.

    A second caller waits for the first, and takes over if that one is cancelled.
    """

    def key(*args: Any, **kwargs: Any) -> Any:
        return function, arguments_key(function, args, kwargs)

    return cast(F, cached(_results, key, condition=_changed)(function))


def is_remembered(function: Any, *args: Any, **kwargs: Any) -> bool:
    """Whether this call of a memoized function would return at once."""
    with _changed:
        return function.cache_key(*args, **kwargs) in _results


def forget_all() -> None:
    with _changed:
        _results.clear()
