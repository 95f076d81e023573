"""Add a history beside the one in hand, remove one, or do without any."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from adaptive_core.study.given import MOST_HISTORIES
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.state.file_input import Opened, file_status
from adaptive_core.ui.state.study import adopt_inputs, change_inputs, current_inputs, set_inputs
from adaptive_core.ui.widgets.typed_model import forget_histories


def _add_another() -> None:
    forget_histories()
    adopt_inputs(current_inputs().with_room_for_another())


def _remove(index: int) -> None:
    adopt_inputs(current_inputs().without_earlier(index))


def _choose_sheet(index: int, sheet: str | None) -> None:
    set_inputs(current_inputs().with_own(index, historical_sheet=sheet))


def earlier_histories(files: Sequence[Opened | None]) -> None:
    inputs = current_inputs()
    for index, (given, file) in enumerate(zip(inputs.earlier, files, strict=False)):
        sheet = given.chosen(inputs.choices, index + 1).historical_sheet
        choose, remove = partial(_choose_sheet, index), partial(_remove, index)
        file_status(f"history_{index}", given.source, file, sheet, choose, remove)
    if inputs.earlier and inputs.history is None:
        st.caption("Upload, paste or type the next history, or go on with what is here.")


def more_or_none() -> None:
    inputs = current_inputs()
    if not inputs.histories:
        st.checkbox(
            "I have no history",
            help="Fit the current patients alone, under the horseshoe prior.",
            **bound(
                "no_history",
                inputs.wants_no_history,
                lambda wanted: change_inputs(wants_no_history=wanted),
            ),
        )
    elif inputs.history is not None and len(inputs.histories) < MOST_HISTORIES:
        st.button(
            "Add another history",
            icon=":material/add:",
            type="tertiary",
            help="Keep this one, and borrow from a further study too. Each gets its own trust.",
            on_click=_add_another,
        )
