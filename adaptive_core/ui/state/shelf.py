"""Each tab's state, held in memory under its key, for a time and within a bound."""

import secrets
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

from cachetools import TTLCache

from adaptive_core.engine.memo import bytes_in

KEPT_BYTES = 2**30
# A reload or a short loss of the network does not count as leaving.
AWAY_SECONDS = 30
_SMALLEST_TAB_BYTES = 2**16


@dataclass(frozen=True)
class Tab:
    """`session` is the connection that last used `state`. `origins` are keys it was copied from."""

    session: str
    state: Mapping[str, Any]
    origins: tuple[str, ...] = ()

    @cached_property
    def size(self) -> int:
        return bytes_in(dict(self.state)) + _SMALLEST_TAB_BYTES


class Shelf:
    """`on_drop` is told of each tab that expires, is crowded out or is forgotten."""

    def __init__(
        self,
        is_connected: Callable[[str], bool],
        on_drop: Callable[[str, Tab], None],
        seconds: float,
        most_bytes: int = KEPT_BYTES,
        timer: Callable[[], float] = time.monotonic,
    ) -> None:
        self._is_connected, self._on_drop = is_connected, on_drop
        self._lock = threading.RLock()
        self._tabs: TTLCache[str, Tab] = TTLCache(most_bytes, seconds, timer, lambda tab: tab.size)
        # What `_tabs` held when last tidied, since it lets go of entries without a word.
        self._known: dict[str, Tab] = {}
        self._present: TTLCache[str, str] = TTLCache(inf, min(AWAY_SECONDS, seconds), timer)

    def get(self, key: str) -> Tab | None:
        with self._lock:
            return self._tabs.get(key)

    def is_present(self, key: str) -> bool:
        with self._lock:
            tab = self._known.get(key)
            return key in self._present or (tab is not None and self._is_connected(tab.session))

    def keep(self, key: str, tab: Tab) -> None:
        with self._lock:
            self._present[key], self._known[key] = tab.session, tab
            self._tabs.pop(key, None)
            if tab.size <= self._tabs.maxsize:
                self._tabs[key] = tab

    def forget(self, key: str) -> None:
        """Drop the tab, and those that it was copied from unless they are open."""
        with self._lock:
            for origin in self._known[key].origins if key in self._known else ():
                if (tab := self._tabs.get(origin)) and not self._is_connected(tab.session):
                    del self._tabs[origin]
            self._tabs.pop(key, None)
            self._present.pop(key, None)
            forgotten = self._known.pop(key, None)
        if forgotten:
            self._on_drop(key, forgotten)
        self.tidy()

    def tidy(self) -> None:
        """Start the clock of each connected tab anew, and report those that have gone."""
        with self._lock:
            for key, tab in self._known.items():
                if self._is_connected(tab.session):
                    self._present[key] = tab.session
                    if key in self._tabs:
                        self._tabs[key] = tab
            self._tabs.expire()
            gone = [
                (key, self._known.pop(key))
                for key, tab in list(self._known.items())
                if key not in self._tabs and not self._is_connected(tab.session)
            ]
        for key, tab in gone:
            self._on_drop(key, tab)


def new_key() -> str:
    return secrets.token_urlsafe(32)
