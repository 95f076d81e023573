"""The top of the Data page: an example, or the user's files."""

from functools import partial

import pandas as pd
import streamlit as st

from adaptive_core.errors import InputError
from adaptive_core.files.columns import Table
from adaptive_core.files.tables import Upload
from adaptive_core.study.examples import EXAMPLES
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.state.file_input import (
    FORMATS,
    TYPED_NAME,
    WHERE_FILES_GO,
    Opened,
    file_status,
    take_upload,
)
from adaptive_core.ui.state.following import carried_sheet
from adaptive_core.ui.state.study import (
    change_inputs,
    current_inputs,
    end_typed_table,
    follow_content,
    last_history,
    open_current,
    open_histories,
)
from adaptive_core.ui.state.tab import note_files
from adaptive_core.ui.views.history_list import earlier_histories, more_or_none
from adaptive_core.ui.views.kept_work import table_or_analysis
from adaptive_core.ui.widgets.column_choices import with_outcome
from adaptive_core.ui.widgets.pasted_model import paste_box
from adaptive_core.ui.widgets.text import plain
from adaptive_core.ui.widgets.typed_model import (
    FILE_ASIDE,
    IS_TYPING,
    TYPED_ASIDE,
    as_typed_file,
    bring_grid_into_view,
    forget_typing,
    typed_model,
)

_OWN = "own"


def source_switch() -> None:
    titles = {name: example.title for name, example in EXAMPLES.items()} | {_OWN: "My data"}
    st.segmented_control(
        "Data to use",
        titles,
        format_func=titles.__getitem__,
        required=True,
        help="Simulated examples whose truth is known, or your own files.",
        **bound(
            "data_source",
            current_inputs().example or _OWN,
            lambda name: change_inputs(example=None if name == _OWN else name),
        ),
    )


def _set_current(file: Upload | None) -> None:
    sheet = carried_sheet("current", file, current_inputs().choices.sheet)
    change_inputs(current=file, sheet=sheet, example=None)


def is_typed_table(file: Upload | None) -> bool:
    return file is not None and file.name == TYPED_NAME


def _set_history(file: Upload | None) -> None:
    inputs = current_inputs()
    for kept in filter(None, (inputs.history, file)):
        st.session_state[TYPED_ASIDE if is_typed_table(kept) else FILE_ASIDE] = kept
    sheet = carried_sheet("history", file, inputs.choices.historical_sheet)
    note_files()
    change_inputs(history=file, historical_sheet=sheet, example=None, wants_no_history=False)


def _receive_history(file: Upload) -> None:
    st.session_state[IS_TYPING] = False
    _set_history(file)


def _start_typing(is_typing: bool) -> None:
    st.session_state[IS_TYPING] = is_typing
    forget_typing()
    if kept := st.session_state.get(TYPED_ASIDE if is_typing else FILE_ASIDE):
        _set_history(kept)
    change_inputs(example=None)


def correct_table(table: pd.DataFrame) -> None:
    """Go on from the published table as it was understood, in the grid for typing."""
    st.session_state[IS_TYPING] = True
    forget_typing()
    end_typed_table()
    bring_grid_into_view()
    _set_history(as_typed_file(table, current_inputs().choices))


def _show_set_aside(in_use: Upload) -> None:
    is_typed = is_typed_table(in_use)
    if other := st.session_state.get(FILE_ASIDE if is_typed else TYPED_ASIDE):
        turn = "off" if is_typed else "on"
        st.caption(f"{plain(other.name)} is kept: turn the switch below {turn} to go back to it.")


def _table(file: Opened | None) -> Table | None:
    return file.table if file and isinstance(file.table, Table) else None


def file_inputs() -> tuple[Opened | None, list[Opened | None]]:
    """The two uploaders, and the grid for a typed table. Returns the files that are in use."""
    inputs, current = current_inputs(), None
    is_own = inputs.example is None
    is_typed = is_typed_table(inputs.history)
    is_typing = is_own and st.session_state.get(IS_TYPING, is_typed)
    left, right = st.columns(2, border=True)
    with left:
        about = f"One row a patient, with the outcome and all predictors. {FORMATS}."
        take_upload(
            "Current patients", "current_upload", about, partial(table_or_analysis, _set_current)
        )
        if is_own and inputs.current is not None:
            current = open_current(inputs)
            file_status(
                "current",
                inputs.current,
                current,
                inputs.choices.sheet,
                lambda sheet: change_inputs(sheet=sheet),
                lambda: _set_current(None),
            )
        else:
            st.caption(f"{FORMATS}. {WHERE_FILES_GO}")
    with right:
        about = "The old patients, one a row; or the old model's table, equation or points."
        take_upload(
            "History: old patients, or a model's table",
            "history_upload",
            about,
            partial(table_or_analysis, _receive_history),
        )
        status = st.container()
        with st.container(horizontal=True, vertical_alignment="center"):
            paste_box(_receive_history)
            st.toggle(
                "Type a published table",
                help="For a model that you know only from a paper's odds ratios.",
                **bound("typing_switch", is_typing, _start_typing),
            )
    if not is_own:
        return None, []
    table = _table(current)
    choices = with_outcome(inputs.choices, table) if table else inputs.choices
    with st.container():
        if is_typing:
            typed = typed_model(inputs.history if is_typed else None, table, choices)
            if (typed or is_typed) and typed != inputs.history:
                _set_history(typed)
    inputs = current_inputs()
    with status:
        histories = open_histories(inputs)
        earlier_histories(histories)
    history = last_history(inputs, histories)
    if inputs.history is not None:
        with status:
            file_status(
                "history",
                inputs.history,
                history,
                inputs.choices.historical_sheet,
                lambda sheet: change_inputs(historical_sheet=sheet),
                _remove_history,
            )
            _show_set_aside(inputs.history)
        if history is not None:
            change_inputs(is_model=history.is_model)
    with status:
        more_or_none()
    follow_content(current, history)
    if table:
        change_inputs(choices=with_outcome(current_inputs().choices, table))
    are_read = all(file and not isinstance(file.table, InputError) for file in histories)
    if table and are_read and (histories or inputs.wants_no_history):
        old = [name for rows in map(_table, histories) if rows for name in rows.names]
        change_inputs(choices=current_inputs().choices.limited_to([*table.names, *old]))
    if is_typing and table and current_inputs().choices.outcome != choices.outcome:
        st.rerun()
    return current, histories


def _remove_history() -> None:
    was_typed = is_typed_table(current_inputs().history)
    forget_typing()
    st.session_state[IS_TYPING] = False
    if was_typed:
        end_typed_table()
    _set_history(st.session_state.get(FILE_ASIDE) if was_typed else None)
    st.session_state.pop(TYPED_ASIDE if was_typed else FILE_ASIDE, None)
