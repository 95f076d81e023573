"""A response matrix for a lesson: its example, or the user's own file."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from adaptive_core.default_priors.latent.responses import Responses, load_responses
from adaptive_core.default_priors.latent.voteview import is_long, is_ord
from adaptive_core.errors import InputError
from adaptive_core.files.columns import Table
from adaptive_core.files.tables import Upload
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.state.file_input import (
    FORMATS,
    file_status,
    opened,
    show_problem,
    take_upload,
)
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.widgets.work_bar import SHOWN_INSTEAD, show_loss


@dataclass(frozen=True)
class _Chosen:
    file: Upload | None = None
    options: dict[str, Any] = field(default_factory=dict)


def _read(file: Upload, **options: Any) -> Responses | InputError:
    try:
        return load_responses(file, **options)
    except InputError as error:
        return error.with_traceback(None)


def response_input(key: str, prompt: str) -> Responses | None:
    """The uploaded responses, or None if there is no upload. Ends the page until they are ready."""
    state = f"{key}_responses"
    chosen: _Chosen = st.session_state.setdefault(state, _Chosen())

    def start_from(file: Upload | None) -> None:
        st.session_state[state] = _Chosen(file)

    def change(name: str, value: Any) -> None:
        latest = st.session_state[state]
        st.session_state[state] = replace(latest, options=latest.options | {name: value})

    def option(name: str, empty: Any = None) -> dict[str, Any]:
        value = chosen.options.get(name, empty)
        return bound(f"{key}_{name}", value, lambda new: change(name, new or empty))

    if chosen.file is None:
        show_loss(SHOWN_INSTEAD)
    with st.expander("Use your own data", chosen.file is not None, icon=":material/upload:"):
        about = f"{FORMATS}; or a Voteview file. An empty cell is a gap."
        take_upload(prompt, f"{key}_upload", about, start_from)
        if chosen.file is None:
            return None
        sheet, decimal = chosen.options.get("sheet"), chosen.options.get("decimal")
        file = None if is_ord(chosen.file) else opened(f"{key}_file", chosen.file, sheet, decimal)
        file_status(
            key,
            chosen.file,
            file,
            sheet,
            lambda name: change("sheet", name),
            lambda: start_from(None),
        )
        if not is_ord(chosen.file):
            if file is None or not isinstance(file.table, Table):
                st.stop()
            if not is_long(file.table):
                _coding_controls(file.table, chosen.options.get("gap_codes", []), option)
        result = compute(f"{key}_read", _read, chosen.file, label="Checking", **chosen.options)
        if isinstance(result, InputError):
            show_problem(result)
    if not isinstance(result, Responses):
        st.stop()
    return result


def _coding_controls(
    table: Table, gap_codes: list[str], option: Callable[..., dict[str, Any]]
) -> None:
    first, second, third = st.columns(3)
    found: dict[str, Any] = {"index": None, "placeholder": "Found automatically"}
    first.selectbox(
        "Names", table.names, help="The column that names each row.", **found, **option("label")
    )
    second.selectbox(
        "Groups",
        table.names,
        help="A party or group, used only for colour.",
        **found,
        **option("group"),
    )
    third.multiselect(
        "Leave out",
        table.names,
        help="Columns that are not items, such as age or a total.",
        **option("ignore", []),
    )
    first, second, third = st.columns(3)
    first.text_input(
        "The value that means yes",
        placeholder="1, yes, true or yea",
        help="Needed only for other codes, such as 1 and 2.",
        **option("yes"),
    )
    second.multiselect(
        "Values that mean a gap",
        gap_codes,
        accept_new_options=True,
        placeholder="Type one, such as 9",
        help="Empty cells and NA always do.",
        **option("gap_codes", []),
    )
    third.selectbox(
        "Decimal mark",
        [".", ","],
        format_func={".": "Point", ",": "Comma"}.__getitem__,
        help="Needed only when a number such as 1,234 could be read in two ways.",
        **found,
        **option("decimal"),
    )
