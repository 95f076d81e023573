"""Keep a session's choices with the files that they were made for."""

from contextlib import suppress

import streamlit as st

from adaptive_core.errors import InputError
from adaptive_core.files.tables import Upload, sheet_names
from adaptive_core.study.inputs import Inputs
from adaptive_core.study.likeness import Marks
from adaptive_core.study.recall import Said, follow_files
from adaptive_core.ui.state.file_input import TYPED_NAME, Opened, source_of


def _memory(state: str) -> tuple[Said, ...]:
    memory: tuple[Said, ...] = st.session_state.get(f"{state}_said", ())
    return memory


def _remember(state: str, memory: tuple[Said, ...]) -> None:
    st.session_state[f"{state}_said"] = memory


def follow(state: str, current: Opened | None, history: Opened | None = None) -> bool:
    """Give the `Inputs` under `state` the choices of their files. False while one is being read."""
    inputs: Inputs = st.session_state[state]
    if (inputs.current and not current) or (inputs.history and not history):
        return False
    marks = (file.marks if file else None for file in (current, history))
    memory, followed = follow_files(_memory(state), inputs, *marks)
    st.session_state.update({state: followed, f"{state}_said": memory})
    if followed.choices.decimal != inputs.choices.decimal:
        st.rerun()
    return True


def adopt(state: str, inputs: Inputs) -> None:
    """Take `inputs` as they are: their choices were made for their files."""
    choices = inputs.choices
    files = (inputs.current, choices.sheet), (inputs.history, choices.historical_sheet)
    marks = (Marks(source_of(file, sheet)) if file else None for file, sheet in files)
    st.session_state[state] = inputs
    _remember(state, follow_files((), inputs, *marks)[0])


def forget_typed_table(state: str) -> None:
    """A typed table is one source through all its edits, until this says that it has ended."""
    for said in (memory := _memory(state)):
        if said.history and said.history.source == TYPED_NAME:
            ended = Said(said.current, Marks(""), said.patients, said.choices)
            memory = tuple(ended if each is said else each for each in memory)
    _remember(state, memory)


def patients_of(state: str) -> str | None:
    """A name for the current patients, which a corrected copy of their file keeps."""
    return memory[-1].patients if (memory := _memory(state)) else None


def carried_sheet(slot: str, file: Upload | None, sheet: str | None) -> str | None:
    """The sheet last chosen in `slot`, which is `sheet` if any, provided that `file` has it."""
    if sheet:
        st.session_state[f"{slot}_last_sheet"] = sheet
    last: str | None = st.session_state.get(f"{slot}_last_sheet")
    with suppress(InputError):
        if last and file and last in sheet_names(file):
            return last
    return None
