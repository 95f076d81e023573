"""What the dashboard needs of Streamlit that has no public call."""

import threading
import time
from typing import Any

import streamlit as st
from streamlit import runtime
from streamlit.runtime import media_file_manager
from streamlit.runtime.media_file_storage import MediaFileKind
from streamlit.runtime.scriptrunner import get_script_run_ctx

DOWNLOAD_SECONDS = 30


def session_id() -> str:
    context = get_script_run_ctx()
    return context.session_id if context else ""


def has_browser() -> bool:
    return st.context.url is not None


def is_connected(session: str) -> bool:
    return not runtime.exists() or runtime.get_instance().is_active_session(session)


def close_session(session: str) -> None:
    """Free a session that no browser is using, which Streamlit would keep with all its state."""
    if is_connected(session):
        return
    server: Any = runtime.get_instance()

    def close() -> None:
        server.close_session(session)
        # One that is too old to reconnect cannot be closed, yet stays until the next is stored.
        server._session_mgr._session_storage._cache.expire()

    server._get_async_objs().eventloop.call_soon_threadsafe(close)


def lasting_state() -> dict[str, Any]:
    """All that outlasts a change of page. This works even after `st.stop`."""
    context = get_script_run_ctx()
    assert context is not None
    state = context.session_state._state

    def lasts(key: str) -> bool:
        widget = state.get_widget_metadata(state.get_widget_id_from_key(key) or "")
        return widget is None or widget.persist_state is not None

    return {key: value for key, value in context.session_state.filtered_state.items() if lasts(key)}


def release_upload(file_id: str) -> None:
    """Streamlit would hold its own copy of an upload for as long as the session."""
    context = get_script_run_ctx()
    assert context is not None
    manager: Any = context.uploaded_file_mgr
    manager.remove_file(context.session_id, file_id)


class _TimedFile(media_file_manager.MediaFileMetadata):
    """Streamlit deletes a download after any two runs, by anyone, even before it is fetched."""

    def __init__(self, kind: MediaFileKind = MediaFileKind.MEDIA) -> None:
        super().__init__(kind)
        self._made = time.monotonic()
        if kind == MediaFileKind.DOWNLOADABLE and runtime.exists():
            sweep = runtime.get_instance().media_file_mgr.remove_orphaned_files
            timer = threading.Timer(DOWNLOAD_SECONDS + 1, sweep)
            timer.daemon = True
            timer.start()

    @property
    def is_marked_for_delete(self) -> bool:
        return time.monotonic() - self._made > DOWNLOAD_SECONDS


def keep_downloads_until_fetched() -> None:
    media_file_manager.MediaFileMetadata = _TimedFile  # type: ignore[misc]
