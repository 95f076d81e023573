"""Whose data these are, and the buttons that save or forget them."""

from collections.abc import Callable

import streamlit as st

from adaptive_core.results.analysis import ANALYSIS_EXTENSION, Analysis, analysis_bytes
from adaptive_core.study.inputs import Inputs
from adaptive_core.study.study import Study
from adaptive_core.ui.state.prior import current_settings
from adaptive_core.ui.state.tab import FORGOTTEN, forget_tab, kept_hours, loss
from adaptive_core.ui.widgets.downloads import download

SHOWN_INSTEAD = "This page shows its own example until you upload a file again."


def _kept_for() -> str:
    hours = kept_hours()
    return f"{hours:.3g} hour{'s' * (hours != 1)} after the tab is closed or cut off"


def show_loss(remedy: str) -> None:
    """Say so if this tab's earlier work is no longer there."""
    if loss() == FORGOTTEN:
        st.info(f"**This tab's analysis has been forgotten.** {remedy}", icon=":material/delete:")
    elif loss():
        st.warning(
            "**Your analysis is gone.** The server was restarted, or had to let it go: it keeps "
            f"one for at most {_kept_for()}. {remedy}",
            icon=":material/history:",
        )


def forget_button() -> None:
    with st.popover("Forget", icon=":material/delete:"):
        st.markdown(
            "Remove this tab's files, choices and results from the server's memory? Otherwise "
            f"they stay for {_kept_for()}. Files that you have saved are not touched."
        )
        st.button("Forget everything", help="This cannot be undone.", on_click=forget_tab)


def save_and_forget(inputs: Inputs, study: Study | None) -> None:
    analysis = Analysis(inputs, current_settings(study))
    name, about = "analysis", "It holds your uploaded files whole, so guard it as you do them."
    if inputs.example is not None:
        name, about = "example", "This is the example's: none of your own files is in it."
    download(
        f"Save {name}",
        lambda: analysis_bytes(analysis),
        f"{name}.{ANALYSIS_EXTENSION}",
        f"One file with the data, choices, prior and seed. {about}",
        disabled=not (inputs.example or inputs.has_files),
    )
    forget_button()


def work_bar(inputs: Inputs, use_own_data: Callable[[], None], study: Study | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="work_bar"):
        if inputs.example is not None:
            st.markdown(
                ":orange-background[:material/science: **Simulated example, not your data**]",
                width="content",
            )
            label = "Back to my data" if inputs.has_files else "Use my own data"
            if st.button(label, help="Leave the example."):
                use_own_data()
        save_and_forget(inputs, study)
