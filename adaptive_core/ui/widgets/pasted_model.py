"""A box in which to paste a paper's table, or a program's printout."""

from collections.abc import Callable

import streamlit as st

from adaptive_core.files.tables import Upload
from adaptive_core.ui.state.file_input import PASTED_NAME

_OPEN, _TEXT = "paste_is_open", "pasted_text"
# Printouts line their columns up with spaces or tabs.
_STYLE = f"""<style>
[data-testid="stPopoverBody"]:has(.st-key-{_TEXT}) {{ width: min(704px, 100vw - 2rem); }}
.st-key-{_TEXT} textarea {{ font: 13px/1.4 "Source Code Pro", monospace; white-space: pre; }}
</style>"""
_EXAMPLE = """Variable             OR (95% CI)
Age, per 10 years    1.49 (1.28-1.75)
Diabetes             2.01 (1.50-2.70)"""


def paste_box(receive: Callable[[Upload], None]) -> None:
    """The text stays in the box, to be edited and read again."""

    def read() -> None:
        if (pasted := st.session_state[_TEXT]).strip():
            st.session_state[_OPEN] = False
            receive(Upload(PASTED_NAME, pasted.encode()))

    st.html(_STYLE)
    with (
        st.popover("Paste a table", icon=":material/content_paste:", key=_OPEN, on_change="rerun"),
        st.form("paste", border=False),
    ):
        st.text_area(
            "The old model: a table with its headings, an equation or a points score",
            height=180,
            placeholder=_EXAMPLE,
            help="From a paper, a spreadsheet, or the output of R, Stata, SAS or SPSS. An "
            "equation can be written as `logit = -4.2 + 0.03*age + 0.4 (if male)`.",
            key=_TEXT,
            persist_state="session",
        )
        st.form_submit_button(
            "Read it", type="primary", help="Use it as the history.", on_click=read
        )
