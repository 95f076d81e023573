"""The inputs of this session, and the study that they make."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from adaptive_core.errors import InputError
from adaptive_core.files.columns import Table
from adaptive_core.files.names import counted
from adaptive_core.study.build import build_study
from adaptive_core.study.examples import example_study
from adaptive_core.study.inputs import Inputs
from adaptive_core.study.study import Study
from adaptive_core.ui.navigation import page_file
from adaptive_core.ui.page import page_link
from adaptive_core.ui.state.file_input import Opened, opened, show_problem
from adaptive_core.ui.state.following import adopt, follow, forget_typed_table, patients_of
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.tab import loss, start_anew
from adaptive_core.ui.widgets.text import on_page, plain
from adaptive_core.ui.widgets.work_bar import show_loss, work_bar

_INPUTS = "study_inputs"


class Incomplete(InputError):
    """Nothing is wrong, but the user has not finished."""


def current_inputs() -> Inputs:
    """A new tab starts on an example. One that has lost its work starts on nothing."""
    first = Inputs(example=None if loss() else "helps")
    inputs: Inputs = st.session_state.setdefault(_INPUTS, first)
    return inputs


def set_inputs(inputs: Inputs) -> None:
    st.session_state[_INPUTS] = inputs
    if inputs.example or inputs.has_files:
        start_anew()


def adopt_inputs(inputs: Inputs) -> None:
    """Go on from a saved analysis."""
    adopt(_INPUTS, inputs)
    start_anew()


def follow_content(current: Opened | None, history: Opened | None) -> bool:
    return follow(_INPUTS, current, history)


def end_typed_table() -> None:
    forget_typed_table(_INPUTS)


def current_patients() -> str | None:
    return patients_of(_INPUTS)


def change_inputs(**changes: Any) -> None:
    set_inputs(current_inputs().changed(**changes))


def use_example(name: str) -> None:
    """Switch to an example. The user's files are kept for when they switch back."""
    change_inputs(example=name)


def use_own_data() -> None:
    """Leave the example. Without files of one's own, that leads to the Data page."""
    change_inputs(example=None)
    if current_inputs().has_files:
        st.rerun()
    st.switch_page(page_file("data"))


def open_current(inputs: Inputs) -> Opened | None:
    if inputs.current is None:
        return None
    return opened("current_file", inputs.current, inputs.choices.sheet, inputs.choices.decimal)


def open_histories(inputs: Inputs) -> list[Opened | None]:
    """One for each of the `histories`, which is None while its file is being read."""
    return [
        opened(
            f"history_file_{number}",
            given.source,
            given.chosen(inputs.choices, number).historical_sheet,
            inputs.choices.decimal,
            may_be_model=True,
        )
        for number, given in enumerate(inputs.histories, 1)
    ]


def last_history(inputs: Inputs, files: Sequence[Opened | None]) -> Opened | None:
    """The one that the page's uploader and grid replace."""
    return files[-1] if inputs.history is not None else None


def _build(inputs: Inputs, current: Opened, *histories: Opened) -> Study | InputError:
    assert isinstance(current.table, Table)
    pairs = zip(inputs.histories, histories, strict=True)
    given = [replace(each, source=file.table, is_model=file.is_model) for each, file in pairs]
    try:
        study = build_study(current.table, given, inputs.choices)
    except InputError as error:
        return error.with_traceback(None)
    is_model = inputs.is_model if inputs.history is None else histories[-1].is_model
    return replace(study, options=replace(inputs, is_model=is_model).options)


def study_from(
    inputs: Inputs, current: Opened | None, histories: Sequence[Opened | None]
) -> Study | InputError | None:
    """The study, or why there is none, or None while it is on its way."""
    if inputs.current is None:
        return Incomplete("Upload the current patients.")
    if not inputs.histories and not inputs.wants_no_history:
        return Incomplete("Add the history: its patient rows, or a published model.")
    files = [file for file in (current, *histories) if file]
    if len(files) <= len(histories):
        return None
    for file in files:
        if isinstance(file.table, InputError):
            return file.table
    if not inputs.choices.outcome:
        return Incomplete("Choose the outcome.")
    return compute("study", _build, inputs, *files, label="Checking", keep_running=True)


def current_study() -> Study:
    """The session's study. If there is none yet, this says why and ends the page."""
    inputs = current_inputs()
    if inputs.example is not None:
        work_bar(inputs, use_own_data, None)
        return example_study(inputs.example)
    bar = st.container()
    current, histories = open_current(inputs), open_histories(inputs)
    follow_content(current, last_history(inputs, histories))
    result = study_from(current_inputs(), current, histories)
    if inputs.has_files:
        with bar:
            work_bar(current_inputs(), use_own_data, result if isinstance(result, Study) else None)
    if isinstance(result, Study):
        return result
    if result is not None:
        if loss():
            show_loss("On the Data page, open a saved analysis or upload your files again.")
        elif isinstance(result, Incomplete):
            st.info(f"Your data are not ready. {result}", icon=":material/upload:")
        else:
            show_problem(result)
        with st.container(horizontal=True, vertical_alignment="center"):
            page_link("data", "Go to Data")
            st.button(
                "Use an example",
                help="Any files of yours are kept.",
                on_click=use_example,
                args=("helps",),
            )
    return st.stop()


def study_line(study: Study) -> str:
    current = study.current
    events = "" if current.event is None else f" with {counted(int(current.y.sum()), 'event')}"
    return (
        f"{counted(len(current.y), 'current patient')}{events}; {study.n_original} original and "
        f"{counted(len(study.added), 'added term')}."
    )


def show_warnings(study: Study) -> None:
    for warning in study.warnings:
        st.warning(on_page(warning), icon=":material/warning:")


def study_caption(study: Study) -> None:
    """Name the data in use, with anything that casts doubt on them."""
    st.caption(f"{plain(study.name)}. {study_line(study)}")
    show_warnings(study)
