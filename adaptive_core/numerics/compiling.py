"""Numba's `njit`, with a cache whose faults cost a compilation and no more."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from numba import NumbaError, njit


def cached_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """As `njit(cache=True, nogil=True, **options)`."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher: Any = njit(nogil=True, **options)(function)
        # Numba raises this where it finds no folder that it can write to.
        with suppress(RuntimeError):
            dispatcher.enable_caching()
            dispatcher.compile = partial(_despite_the_cache, dispatcher, dispatcher.compile)
        return dispatcher

    return decorate


def _despite_the_cache(dispatcher: Any, compile_for: Callable[[Any], Any], signature: Any) -> Any:
    """Loading may meet a damaged file, and then saving a full disk. The code is ready by then."""
    for _ in range(2):
        try:
            return compile_for(signature)
        except NumbaError:
            raise
        except Exception:
            # The index is damaged, or else it may name a file that was never brought up to date.
            for index in Path(dispatcher.stats.cache_path).glob(f"*.{dispatcher.__name__}-*.nbi"):
                with suppress(OSError):
                    index.unlink()
    return compile_for(signature)


# Reordering sums lets them run as vectors; infinities and NaNs keep their meaning.
FAST_SUMS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
compiled = cached_njit(**FAST_SUMS, no_cfunc_wrapper=True)
