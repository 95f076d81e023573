"""The top of the Data page: an example, the user's files, or a saved analysis."""

from dataclasses import replace

import streamlit as st

from adaptive_core.data.choices import Choices
from adaptive_core.data.columns import Table
from adaptive_core.data.examples import EXAMPLES
from adaptive_core.data.tables import Upload
from adaptive_core.errors import InputError
from adaptive_core.results.analysis import (
    ANALYSIS_EXTENSION,
    Analysis,
    analysis_bytes,
    load_analysis,
)
from adaptive_core.ui.binding import bound
from adaptive_core.ui.column_choices import with_outcome
from adaptive_core.ui.downloads import download
from adaptive_core.ui.file_input import (
    FORMATS,
    Opened,
    file_status,
    show_problem,
    take_upload,
)
from adaptive_core.ui.prior import current_settings, restore_settings
from adaptive_core.ui.study import (
    change_inputs,
    current_inputs,
    open_current,
    open_history,
    set_inputs,
)
from adaptive_core.ui.text import plain
from adaptive_core.ui.typed_model import TYPED_NAME, forget_typing, typed_model

_OWN = "own"
_TYPING, _MESSAGE = "history_is_typed", "analysis_message"


def source_switch() -> None:
    titles = {name: example.title for name, example in EXAMPLES.items()} | {_OWN: "My data"}
    st.segmented_control(
        "Data to use",
        titles,
        format_func=titles.__getitem__,
        required=True,
        help="Two simulated examples whose truth is known, or your own files.",
        **bound(
            "data_source",
            current_inputs().example or _OWN,
            lambda name: change_inputs(example=None if name == _OWN else name),
        ),
    )


def _receive_current(file: Upload) -> None:
    """A corrected file of the same name keeps the choices; another study's file must not."""
    before = current_inputs().current
    if before is not None and before.name != file.name:
        change_inputs(choices=Choices(outcome=""), sheet=None, decimal=None)
    change_inputs(current=file, example=None)


def _remove_current() -> None:
    change_inputs(current=None, choices=Choices(outcome=""), sheet=None, decimal=None)


def _set_history(file: Upload | None) -> None:
    inputs = current_inputs()
    if file is None or inputs.history is None or inputs.history.name != file.name:
        choices = replace(
            inputs.choices, match={}, drop_historical=(), historical_event=None, interval_level=None
        )
        change_inputs(choices=choices, historical_sheet=None)
    change_inputs(history=file, example=None)


def _receive_history(file: Upload) -> None:
    st.session_state[_TYPING] = False
    forget_typing()
    _set_history(file)


def _start_typing(is_typing: bool) -> None:
    st.session_state[_TYPING] = is_typing
    change_inputs(example=None)


def _table(file: Opened | None) -> Table | None:
    return file.table if file and isinstance(file.table, Table) else None


def file_inputs() -> tuple[Opened | None, Opened | None]:
    """The two uploaders, and the grid for a typed table. Returns the files that are in use."""
    inputs, current, history = current_inputs(), None, None
    is_own = inputs.example is None
    is_typed = inputs.history is not None and inputs.history.name == TYPED_NAME
    is_typing = is_own and st.session_state.get(_TYPING, is_typed)
    left, right = st.columns(2, border=True)
    with left:
        about = f"One row a patient, with the outcome and all predictors. {FORMATS}."
        take_upload("Current patients", "current_upload", about, _receive_current)
        if is_own and inputs.current is not None:
            current = open_current(inputs)
            file_status(
                "current",
                inputs.current,
                current,
                inputs.sheet,
                lambda sheet: change_inputs(sheet=sheet),
                _remove_current,
            )
        else:
            st.caption(f"{FORMATS}. Files stay on this computer.")
    with right:
        about = "The old patients, one a row; or the old model, one row a term."
        take_upload(
            "History: old patients, or a model's table",
            "history_upload",
            about,
            _receive_history,
        )
        status = st.container()
        st.toggle(
            "Type a published table",
            help="For a model that you know only from a paper's odds ratios.",
            **bound("typing_switch", is_typing, _start_typing),
        )
    if not is_own:
        return None, None
    if table := _table(current):
        change_inputs(choices=with_outcome(inputs.choices, table))
    with st.container():
        if is_typing:
            typed = typed_model(
                inputs.history if is_typed else None, table, current_inputs().choices
            )
            if (typed or is_typed) and typed != inputs.history:
                _set_history(typed)
    inputs = current_inputs()
    if inputs.history is not None:
        with status:
            history = open_history(inputs)
            file_status(
                "history",
                inputs.history,
                history,
                inputs.historical_sheet,
                lambda sheet: change_inputs(historical_sheet=sheet),
                _remove_history,
            )
        if history is not None:
            change_inputs(is_model=history.is_model)
    if table and (old := _table(history)):
        change_inputs(choices=inputs.choices.limited_to([*table.names, *old.names]))
    return current, history


def _remove_history() -> None:
    forget_typing()
    st.session_state[_TYPING] = False
    _set_history(None)


def _reopen(file: Upload) -> None:
    try:
        analysis = load_analysis(file)
        restore_settings(analysis.settings)
    except InputError as error:
        st.session_state[_MESSAGE] = error
        return
    forget_typing()
    st.session_state.pop(_TYPING, None)
    if analysis.inputs.example is None:
        set_inputs(analysis.inputs)
    else:
        change_inputs(example=analysis.inputs.example)
    st.session_state[_MESSAGE] = f"Opened {file.name}. {analysis.version_note or ''}"


def keep_work() -> None:
    """Save or reopen the data, the choices, the prior and the seed."""
    analysis = Analysis(current_inputs(), current_settings())
    with st.container(horizontal=True):
        download(
            "Save analysis",
            lambda: analysis_bytes(analysis),
            f"analysis.{ANALYSIS_EXTENSION}",
            "One file with your data, choices, prior and seed. It holds your uploaded files whole, "
            "so guard it as you do them.",
        )
        with st.popover("Open analysis", icon=":material/folder_open:"):
            about = "It replaces the data and settings now in use."
            take_upload("A saved analysis", "analysis_upload", about, _reopen)
    message = st.session_state.pop(_MESSAGE, None)
    if isinstance(message, InputError):
        show_problem(message)
    elif message:
        st.toast(plain(message), duration="long")
