"""Numba's `njit`, with a cache whose faults cost a compilation and no more."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


class _ForgivingCache(FunctionCache):
    """Numba's own raises on a full disk, and at every start once a file of it is damaged."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            # Saving reads the index first, so a damaged one has to go.
            self._forget()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            # The index is written first, and may now name a file of older code.
            self._forget()

    def _forget(self) -> None:
        with suppress(OSError):
            os.remove(self._cache_file._index_path)


def cached_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """As `njit(cache=True, nogil=True, **options)`."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher: Any = njit(nogil=True, **options)(function)
        # Numba raises this where it finds no folder that it can write to.
        with suppress(RuntimeError):
            dispatcher._cache = _ForgivingCache(function)
        return dispatcher

    return decorate
