"""Carry a tab's state over a reload, under a key that only that tab holds."""

import copy
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from adaptive_core.errors import InputError
from adaptive_core.ui.state.forgetting import forget_results
from adaptive_core.ui.state.shelf import Shelf, Tab, new_key
from adaptive_core.ui.state.streamlit_internals import (
    close_session,
    has_browser,
    is_connected,
    lasting_state,
    session_id,
)

_HOURS_VARIABLE, _USUAL_HOURS = "ADAPTIVE_BAYES_KEEP_HOURS", "8"
_TIDY_SECONDS = 1.0
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_KEY, _ORIGINS, _LOSS, _HAD_FILES = "tab_key", "tab_origins", "tab_loss", "tab_had_files"
_BROWSER, _GREETING, _RELOAD = "tab_browser", "tab_greeting", "tab_reload"
GONE, FORGOTTEN = "gone", "forgotten"


def kept_hours() -> float:
    text = os.environ.get(_HOURS_VARIABLE) or _USUAL_HOURS
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise InputError(f"Set {_HOURS_VARIABLE} to a positive number, such as 0.5, not {text!r}.")


def _dropped(key: str, tab: Tab) -> None:
    close_session(tab.session)
    if tab.state.get(_HAD_FILES):
        forget_results(key)


@cache
def _shelf() -> Shelf:
    shelf = Shelf(is_connected, _dropped, 3600 * kept_hours())

    def tidy() -> None:
        while True:
            time.sleep(_TIDY_SECONDS)
            shelf.tidy()

    threading.Thread(target=tidy, daemon=True).start()
    return shelf


def tab_key() -> str:
    return str(st.session_state.get(_KEY) or session_id())


def is_present(key: str) -> bool:
    return _shelf().is_present(key) or is_connected(key)


def loss() -> str | None:
    """GONE or FORGOTTEN if this tab's earlier work is, until `start_anew`."""
    return st.session_state.get(_LOSS)


def start_anew() -> None:
    st.session_state.pop(_LOSS, None)


def note_files() -> None:
    """From now on, cached results may hold the user's rows."""
    st.session_state[_HAD_FILES] = True


def forget_tab() -> None:
    """Drop all that the tab holds. Its reload then ends the session, and clears the screen."""
    key = tab_key()
    st.session_state.clear()
    _shelf().forget(key)
    st.session_state.update({_KEY: new_key(), _LOSS: FORGOTTEN, _RELOAD: True})


def _ask_browser() -> dict[str, Any] | None:
    """Tell the browser its key. Before there is one, return its answer about the one it holds."""
    state = st.session_state
    greeting = state.setdefault(_GREETING, new_key())
    data = {
        "key": state.get(_KEY),
        "greeting": greeting,
        "reload": state.get(_RELOAD),
        "ping": state.get(_BROWSER, {}).get("ping"),
    }
    st.html(f"<style>.st-key-{_BROWSER} {{ display: none; }}</style>")
    answer = st.components.v2.component("tab", js=_SCRIPT)(
        key=_BROWSER, data=data, on_held_change=lambda: None, on_ping_change=lambda: None
    ).get("held")
    # After a restart, the browser first repeats what it told the old server.
    return answer if answer and answer["greeting"] == greeting else None


def _branch_off(key: str) -> None:
    origins = (*st.session_state.get(_ORIGINS, ()), key)
    st.session_state.update({_KEY: new_key(), _ORIGINS: origins})


def _resume(key: str | None) -> None:
    tab = _shelf().get(key) if key else None
    if key is None or tab is None:
        st.session_state.update({_KEY: new_key(), _LOSS: key and GONE})
        return
    # Containers are edited in place, and a duplicated tab must not share them.
    st.session_state.update({name: copy.copy(value) for name, value in tab.state.items()})
    if is_connected(tab.session):
        _branch_off(key)
    else:
        close_session(tab.session)


def keep_state() -> None:
    """A fragment with controls calls this, since it runs without `kept_tab`."""
    state = lasting_state()
    for name in (_BROWSER, _GREETING, _RELOAD):
        state.pop(name, None)
    if _KEY in state:
        _shelf().keep(state[_KEY], Tab(session_id(), state, state.get(_ORIGINS, ())))


@contextmanager
def kept_tab() -> Iterator[None]:
    """Run a page in the tab's state, and keep what it leaves however it ends."""
    if not has_browser():
        yield
        return
    try:
        answer = _ask_browser()
        if _KEY not in st.session_state:
            if answer is None:
                st.stop()
            _resume(answer["key"])
            st.rerun()
        yield
    finally:
        keep_state()
