"""The bounds on what the server keeps, and what Forget leaves in its memory."""

import gc
import weakref

import numpy as np
import pytest

from adaptive_core.engine.memo import memoized
from adaptive_core.errors import InputError
from adaptive_core.files import names
from adaptive_core.ui.state.forgetting import TabBoard, forget_results
from adaptive_core.ui.state.jobs import _Waiter
from adaptive_core.ui.state.shelf import AWAY_SECONDS, Shelf, Tab
from adaptive_core.ui.state.tab import kept_hours

MEGABYTE = 2**20


class Server:
    def __init__(self):
        self.now, self.connected, self.dropped = 0, set(), []
        self.shelf = Shelf(
            self.connected.__contains__,
            lambda key, _: self.dropped.append(key),
            seconds=100,
            most_bytes=3.5 * MEGABYTE,
            timer=lambda: self.now,
        )

    def keep(self, key, origins=()):
        self.shelf.keep(key, Tab(key, {"file": bytes(MEGABYTE)}, origins))

    def wait(self, seconds):
        for _ in range(seconds):
            self.now += 1
            self.shelf.tidy()


def test_the_clock_starts_when_a_tab_is_closed():
    server = Server()
    server.connected.add("a")
    server.keep("a")
    server.wait(300)
    server.connected.clear()
    server.wait(AWAY_SECONDS - 1)
    assert server.shelf.is_present("a")
    server.wait(2)
    assert not server.shelf.is_present("a") and server.shelf.get("a")
    server.wait(100 - AWAY_SECONDS)
    assert server.shelf.get("a") is None and server.dropped == ["a"]


def test_closed_tabs_make_room_first_and_the_oldest_of_them():
    server = Server()
    server.connected.add("open")
    for key in ("open", "old", "newer", "newest"):
        server.keep(key)
        server.wait(1)
    assert server.dropped == ["old"] and server.shelf.get("open")


def test_forget_also_drops_the_closed_tab_that_this_one_came_from():
    server = Server()
    server.connected.add("open")
    server.keep("open")
    server.keep("closed")
    server.keep("copy", ("open", "closed"))
    server.shelf.forget("copy")
    assert server.dropped == ["copy", "closed"]


def test_forget_frees_results_and_the_remembered_texts_of_cells():
    @memoized
    def rows():
        return np.zeros(3)

    board = TabBoard(lambda _: True)
    job = board.request(_Waiter("tab", "slot", None), "key", rows)
    assert job.finished.wait(60)
    result = weakref.ref(job.result)
    names.key("Jane Doe")
    del job
    forget_results("tab")
    gc.collect()
    assert result() is None and names.key.cache_info().currsize == 0


@pytest.mark.parametrize("text", ["8h", "0", "nan"])
def test_a_bad_time_to_keep_names_the_repair(monkeypatch, text):
    monkeypatch.setenv("ADAPTIVE_BAYES_KEEP_HOURS", text)
    with pytest.raises(InputError, match="positive number"):
        kept_hours()
