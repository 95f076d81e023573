"""Widgets that show a value kept elsewhere."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def bound(key: str, value: Any, change: Callable[[Any], None]) -> dict[str, Any]:
    """Widget arguments that show `value` and pass a new one to `change`."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: change(st.session_state[key])}
