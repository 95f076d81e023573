"""Install and compile Stan once, whatever the user does meanwhile."""

import streamlit as st

from adaptive_core.borrowing.sampler.tuning import PROGRAM
from adaptive_core.engine.programs import executable
from adaptive_core.ui.page import page_link
from adaptive_core.ui.state.jobs import compute, is_running

_SLOT = "first_run"
# Long enough to find a compiled program, so that a later start shows nothing.
_PATIENCE_SECONDS = 3.0


def wait_for_stan() -> None:
    """End the page here until Stan is ready.

    Left to a fit, the set-up would be cancelled with it, by any slider move or change of page.
    """
    ready = compute(
        _SLOT,
        executable,
        PROGRAM,
        label="Setting up",
        keep_running=True,
        patience=_PATIENCE_SECONDS,
    )
    if ready is not None:
        return
    if is_running(_SLOT):
        st.info(
            "This is needed only once. It goes on while you use other pages, if you keep this tab "
            "open.",
            icon=":material/hourglass:",
        )
        page_link("learn_horseshoe", "Meanwhile: try the first lesson")
    st.stop()
