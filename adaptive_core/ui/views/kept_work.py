"""Open, save or forget an analysis on the Data page."""

from collections.abc import Callable

import streamlit as st

from adaptive_core.errors import InputError
from adaptive_core.files.tables import Upload
from adaptive_core.results.analysis import is_analysis, load_analysis
from adaptive_core.study.study import Study
from adaptive_core.ui.state.file_input import (
    show_problem,
    take_upload,
)
from adaptive_core.ui.state.prior import restore_settings
from adaptive_core.ui.state.study import (
    adopt_inputs,
    change_inputs,
    current_inputs,
)
from adaptive_core.ui.widgets.text import plain
from adaptive_core.ui.widgets.typed_model import (
    forget_histories,
)
from adaptive_core.ui.widgets.work_bar import save_and_forget, show_loss

_MESSAGE, _OFFERED = "analysis_message", "analysis_offered"


def table_or_analysis(receive: Callable[[Upload], None], file: Upload) -> None:
    """A saved analysis in a table's place is opened, after asking if it would replace files."""
    st.session_state.pop(_OFFERED, None)
    if not is_analysis(file):
        receive(file)
    elif current_inputs().has_files:
        st.session_state[_OFFERED] = file
    else:
        _reopen(file)


def _reopen(file: Upload) -> None:
    st.session_state.pop(_OFFERED, None)
    try:
        analysis = load_analysis(file)
        restore_settings(analysis.settings)
    except InputError as error:
        st.session_state[_MESSAGE] = error
        return
    if analysis.inputs.example is None:
        forget_histories()
        adopt_inputs(analysis.inputs)
    else:
        change_inputs(example=analysis.inputs.example)
    st.session_state[_MESSAGE] = f"Opened {file.name}. {analysis.version_note or ''}"


def _offer_to_open(file: Upload) -> None:
    st.info(
        f"{plain(file.name)} is a saved analysis. Opening it replaces the data and settings now "
        "in use.",
        icon=":material/folder_open:",
    )
    with st.container(horizontal=True):
        st.button(
            "Open it",
            type="primary",
            help="Save what you have first, if you want to keep it.",
            on_click=_reopen,
            args=(file,),
        )
        st.button(
            "Keep what I have",
            help="Nothing changes.",
            on_click=st.session_state.pop,
            args=(_OFFERED, None),
        )


def keep_work(study: Study | None) -> None:
    """Reopen, save or forget the data, the choices, the prior and the seed."""
    with st.container(horizontal=True):
        with st.popover("Open analysis", icon=":material/folder_open:"):
            about = "It replaces the data and settings now in use."
            take_upload("A saved analysis", "analysis_upload", about, _reopen)
        save_and_forget(current_inputs(), study)
    show_loss("Open a saved analysis, or upload your files again.")
    if offered := st.session_state.get(_OFFERED):
        _offer_to_open(offered)
    message = st.session_state.pop(_MESSAGE, None)
    if isinstance(message, InputError):
        show_problem(message)
    elif message:
        st.toast(plain(message), duration="long")
