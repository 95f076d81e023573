"""One table for a page: its bundled example, or the user's own file."""

from typing import Any

import streamlit as st

from adaptive_core.errors import InputError
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.questions import Question
from adaptive_core.study.build import build_cohort
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.inputs import Inputs
from adaptive_core.ui.state.file_input import (
    FORMATS,
    Opened,
    file_status,
    opened,
    show_problem,
    take_upload,
)
from adaptive_core.ui.state.following import carried_sheet, follow
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.widgets.column_choices import ChoiceControls, show_notes, with_outcome
from adaptive_core.ui.widgets.questions import show_question
from adaptive_core.ui.widgets.work_bar import SHOWN_INSTEAD, show_loss


def _build(file: Opened, choices: Choices, continuous: bool) -> Cohort | InputError:
    assert isinstance(file.table, Table)
    try:
        return build_cohort(file.table, choices, continuous_outcome=continuous)
    except InputError as error:
        return error.with_traceback(None)


def cohort_input(key: str, example: Cohort, *, continuous_outcome: bool = False) -> Cohort:
    """`example` until a file is uploaded. Ends the page while that file is not ready."""
    state = f"{key}_inputs"

    def change(**changes: Any) -> None:
        st.session_state[state] = st.session_state[state].changed(**changes)

    def start_from(file: Any) -> None:
        change(current=file, sheet=carried_sheet(key, file, st.session_state[state].choices.sheet))

    inputs: Inputs = st.session_state.setdefault(state, Inputs())
    if inputs.current is None:
        show_loss(SHOWN_INSTEAD)
    with st.expander("Use your own data", inputs.current is not None, icon=":material/upload:"):
        take_upload("A table with one row a patient", f"{key}_upload", f"{FORMATS}.", start_from)
        if inputs.current is None:
            return example
        file = opened(f"{key}_file", inputs.current, inputs.choices.sheet, inputs.choices.decimal)
        file_status(
            key,
            inputs.current,
            file,
            inputs.choices.sheet,
            lambda sheet: change(sheet=sheet),
            lambda: start_from(None),
        )
        follow(state, file)
        if file is None or not isinstance(file.table, Table):
            st.stop()
        change(choices=with_outcome(st.session_state[state].choices, file.table))
        controls = ChoiceControls(
            key, file.table, lambda: st.session_state[state].choices, lambda c: change(choices=c)
        )
        controls.outcome(continuous=continuous_outcome)
        choices = controls.latest()
        if not choices.outcome:
            st.stop()
        result = compute(
            f"{key}_cohort", _build, file, choices, continuous_outcome, label="Checking"
        )
        cohort = result if isinstance(result, Cohort) else None
        with st.container():
            if isinstance(result, Question):
                show_question(
                    result, lambda given: controls.save(controls.latest().answered(given))
                )
            elif isinstance(result, InputError):
                show_problem(result)
            controls.answers()
            show_notes(cohort.notes if cohort else ())
        if st.toggle(
            "Columns, terms and gaps", key=f"{key}_more", help="Change what was inferred."
        ):
            controls.roles(file, cohort)
            controls.references(cohort)
            controls.terms()
            controls.gaps(inputs.choices.decimal, lambda mark: change(decimal=mark))
    if cohort is None:
        st.stop()
    return cohort
