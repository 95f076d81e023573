"""The top of the Data page: an example, the user's files, or a saved analysis."""

import pandas as pd
import streamlit as st

from adaptive_core.errors import InputError
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.tables import Upload
from adaptive_core.results.analysis import (
    ANALYSIS_EXTENSION,
    Analysis,
    analysis_bytes,
    load_analysis,
)
from adaptive_core.study.examples import EXAMPLES
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.state.file_input import (
    FORMATS,
    PASTED_NAME,
    TYPED_NAME,
    Opened,
    file_status,
    show_problem,
    take_upload,
)
from adaptive_core.ui.state.prior import current_settings, restore_settings
from adaptive_core.ui.state.study import (
    change_inputs,
    current_inputs,
    open_current,
    open_history,
    set_inputs,
)
from adaptive_core.ui.widgets.column_choices import with_outcome
from adaptive_core.ui.widgets.downloads import download
from adaptive_core.ui.widgets.text import plain
from adaptive_core.ui.widgets.typed_model import as_typed_file, forget_typing, typed_model

_OWN = "own"
_TYPING, _MESSAGE = "history_is_typed", "analysis_message"
# The history that is not in use: the file while a table is typed, and the other way round.
_FILE, _TYPED = "history_file_set_aside", "history_typed_set_aside"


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
        _remove_current()
    elif before != file:
        change_inputs(answers={})
    change_inputs(current=file, example=None)


def _remove_current() -> None:
    sheet = current_inputs().choices.historical_sheet
    change_inputs(current=None, choices=Choices(historical_sheet=sheet))


def _is_typed(file: Upload | None) -> bool:
    return file is not None and file.name == TYPED_NAME


def _set_history(file: Upload | None) -> None:
    """An answer about one table says nothing of another, unless that is being typed."""
    before = current_inputs().history
    if file is None or before is None or before.name != file.name:
        change_inputs(match={}, drop_historical=(), historical_event=None, interval_level=None)
        change_inputs(historical_sheet=None)
    if file != before and not _is_typed(file):
        change_inputs(answers={})
    for kept in filter(None, (before, file)):
        st.session_state[_TYPED if _is_typed(kept) else _FILE] = kept
    change_inputs(history=file, example=None)


def _receive_history(file: Upload) -> None:
    st.session_state[_TYPING] = False
    _set_history(file)


def _paste_box() -> None:
    with (
        st.popover("Paste a table", icon=":material/content_paste:"),
        st.form("paste", border=False),
    ):
        pasted = st.text_area(
            "The old model's table",
            height=220,
            placeholder="Variable    OR (95% CI)\nAge, per 10 years    1.49 (1.28-1.75)",
            help="From a paper, a spreadsheet, or the output of R, Stata, SAS or SPSS.",
        )
        if st.form_submit_button("Read it", help="Include the headings.") and pasted.strip():
            _receive_history(Upload(PASTED_NAME, pasted.encode()))
            st.rerun()


def _start_typing(is_typing: bool) -> None:
    st.session_state[_TYPING] = is_typing
    forget_typing()
    if kept := st.session_state.get(_TYPED if is_typing else _FILE):
        _set_history(kept)
    change_inputs(example=None)


def correct_table(table: pd.DataFrame) -> None:
    """Go on from the published table as it was understood, in the grid for typing."""
    st.session_state[_TYPING] = True
    forget_typing()
    _set_history(as_typed_file(table))


def _table(file: Opened | None) -> Table | None:
    return file.table if file and isinstance(file.table, Table) else None


def file_inputs() -> tuple[Opened | None, Opened | None]:
    """The two uploaders, and the grid for a typed table. Returns the files that are in use."""
    inputs, current, history = current_inputs(), None, None
    is_own = inputs.example is None
    is_typed = _is_typed(inputs.history)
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
                inputs.choices.sheet,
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
        with st.container(horizontal=True, vertical_alignment="center"):
            _paste_box()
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
                inputs.choices.historical_sheet,
                lambda sheet: change_inputs(historical_sheet=sheet),
                _remove_history,
            )
        if history is not None:
            change_inputs(is_model=history.is_model)
    if table and history and not isinstance(history.table, InputError):
        old = history.table.names if isinstance(history.table, Table) else ()
        change_inputs(choices=inputs.choices.limited_to([*table.names, *old]))
    return current, history


def _remove_history() -> None:
    was_typed = _is_typed(current_inputs().history)
    forget_typing()
    st.session_state[_TYPING] = False
    _set_history(st.session_state.get(_FILE) if was_typed else None)
    del st.session_state[_TYPED if was_typed else _FILE]


def _reopen(file: Upload) -> None:
    try:
        analysis = load_analysis(file)
        restore_settings(analysis.settings)
    except InputError as error:
        st.session_state[_MESSAGE] = error
        return
    forget_typing()
    for name in (_TYPING, _TYPED, _FILE):
        st.session_state.pop(name, None)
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
