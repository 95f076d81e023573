"""Run work off the page's thread, with a progress bar and a way to cancel."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import streamlit as st

from adaptive_core.engine.jobs import Job, content_key
from adaptive_core.errors import AdaptiveBayesError
from adaptive_core.ui.state.forgetting import TabBoard
from adaptive_core.ui.state.tab import is_present, tab_key
from adaptive_core.ui.widgets.text import on_page, plain

T = TypeVar("T")

# Work that ends within this time is drawn at once, with no flash of a progress bar.
_PATIENCE_SECONDS = 0.35
_REFRESH_SECONDS = 0.5
_PAGE, _CANCELLED = "jobs_page", "jobs_cancelled"


class _Waiter(NamedTuple):
    tab: str
    slot: str
    page: str | None


_board = TabBoard(is_present)


def _waiter(slot: str, keep_running: bool) -> _Waiter:
    return _Waiter(tab_key(), slot, None if keep_running else st.session_state.get(_PAGE))


def leave_other_pages(page: str) -> None:
    """Stop waiting for what this tab asked for on another page."""
    st.session_state[_PAGE], tab = page, tab_key()
    _board.release(lambda waiter: waiter.tab == tab and waiter.page not in (None, page))


def compute(
    slot: str,
    function: Callable[..., T],
    *args: Any,
    label: str,
    keep_running: bool = False,
    patience: float = _PATIENCE_SECONDS,
    **kwargs: Any,
) -> T | None:
    """`function(*args, **kwargs)`, or None while it runs or if it failed; the page says which.

    A slot waits for one call at a time, so a result always belongs to the present arguments.
    The work stops when the user leaves the page, unless `keep_running`, or soon after the tab
    is closed. It goes on through a reload or a short loss of the network.
    """
    waiter, key = _waiter(slot, keep_running), content_key(function, args, kwargs)
    cancelled = st.session_state.setdefault(_CANCELLED, {})
    # One element in every state, so that what follows keeps its place and is not drawn anew.
    status = st.empty()
    if cancelled.get(slot) == key:
        with status.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"{label}: cancelled.", width="content")
            st.button(
                "Start again",
                key=f"again_{slot}",
                help="Run the cancelled work from its start.",
                on_click=cancelled.pop,
                args=(slot, None),
            )
        return None
    cancelled.pop(slot, None)
    is_new = getattr(_board.held_by(waiter), "key", None) != key
    job = _board.request(waiter, key, partial(function, *args, **kwargs))
    if not job.finished.wait(patience if is_new else 0):
        with status.container():
            _follow(job, waiter, label, job.monitor.partial)
    elif job.error is not None:
        with status.container():
            show_error(job.error)
            st.button(
                "Try again",
                key=f"retry_{slot}",
                help="Run the same work once more.",
                on_click=_release,
                args=(waiter,),
            )
    else:
        result: T = job.result
        return result
    return None


def prefetch(slot: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
    """Start work that the page will probably need, and show nothing of it."""
    key = content_key(function, args, kwargs)
    _board.request(_waiter(slot, False), key, partial(function, *args, **kwargs))


def when_ready(slot: str, function: Callable[..., T], *args: Any, label: str) -> T | None:
    """`compute` for something that the page can do without: a caption stands in for the bar."""
    prefetch(slot, function, *args)
    job = _job_in(slot)
    if job and not job.finished.is_set():
        _mention(job, label)
    return job.result if job and job.finished.is_set() else None


@st.fragment(run_every=2 * _REFRESH_SECONDS)
def _mention(job: Job, label: str) -> None:
    if job.finished.is_set():
        st.rerun()
    st.caption(f"{label}: {job.monitor.fraction:.0%}")


def _job_in(slot: str) -> Job | None:
    return _board.held_by(_waiter(slot, False)) or _board.held_by(_waiter(slot, True))


def is_running(slot: str) -> bool:
    job = _job_in(slot)
    return job is not None and not job.finished.is_set()


def partial_result(slot: str) -> Any:
    """What the slot's job has published so far, or None. Call it after `compute`."""
    job = _job_in(slot)
    return job.monitor.partial if job else None


def _release(waiter: _Waiter) -> None:
    _board.release(lambda other: other == waiter)


def show_error(error: BaseException) -> None:
    expected = isinstance(error, AdaptiveBayesError)
    message = error if expected else f"Something went wrong: {error!r}"
    st.error(on_page(message), icon=":material/error:")


@st.fragment(run_every=_REFRESH_SECONDS)
def _follow(job: Job, waiter: _Waiter, label: str, shown: Any) -> None:
    if job.finished.is_set() or job.monitor.partial is not shown:
        st.rerun()
    detail = job.monitor.label
    text = f"{label} · {plain(detail)}" if detail and detail != label else label
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.monitor.fraction, text=text)
        if st.button("Cancel", key=f"cancel_{waiter.slot}", help="Stop this work."):
            st.session_state[_CANCELLED][waiter.slot] = job.key
            _release(waiter)
            st.rerun()
