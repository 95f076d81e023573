"""What every page is made of."""

import html
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from adaptive_core.errors import AdaptiveBayesError
from adaptive_core.plots.theme import PLOT_CONFIG
from adaptive_core.ui.navigation import ensure_navigation, page_file
from adaptive_core.ui.state.jobs import leave_other_pages, show_error

_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding-top: 4.2rem; max-width: 1400px; }
@media (min-width: 740px) {
  [data-testid="stMainBlockContainer"] { padding-left: 2.5rem; padding-right: 2.5rem; }
}
[data-testid="stMainBlockContainer"] h1 { font-size: 2rem; padding: 0; }
[data-testid="stDownloadButton"] [aria-busy] { cursor: progress; opacity: .6; }
.st-key-control_method [role="radio"] { padding-left: .5rem; padding-right: .5rem; }
[data-testid="stMetricValue"] { font-size: 1.6rem; }
/* Columns that stack on a phone need less room between them than side by side. */
[data-testid="stHorizontalBlock"] { row-gap: 1rem; }
/* Streamlit's captions are too faint for a projector, and so is its focus on these controls. */
[data-testid="stCaptionContainer"] { opacity: .78; }
a:focus-visible, [role="tab"]:focus-visible, header button:focus-visible,
:is([data-testid="stRadio"], [data-testid="stCheckbox"]) label:has(input:focus-visible) {
  outline: 2px solid #2F8FCB !important; outline-offset: -1px;
}
/* The dark theme's primary colour suits text, but is too light to carry white text. */
[data-testid^="stBaseButton-primary"]:enabled { background-color: #0072B2; border-color: #0072B2; }
[data-testid^="stBaseButton-primary"]:enabled:hover { background-color: #005A8C; }
</style>"""


def start_page(title: str, purpose: str) -> None:
    """The first call on every page."""
    ensure_navigation()
    leave_other_pages(title)
    st.html(_STYLE)
    st.title(title, anchor=False)
    st.markdown(purpose)


def chart(figure: go.Figure, *, key: str | None = None, **options: Any) -> Any:
    """Draw `figure`. Its title is set as page text, which wraps on a phone as plotly's cannot."""
    title = figure.layout.title.text
    st.html(f'<div style="font-weight:600;margin-bottom:-.75rem">{title}</div>')
    figure.layout.title.text = ""
    try:
        alt = html.unescape(title)
        return st.plotly_chart(figure, key=key, config=PLOT_CONFIG, alt=alt, **options)
    finally:
        figure.layout.title.text = title


def view_switch(key: str, views: Sequence[str]) -> str:
    """Tabs of which only the open one runs, and which stays open across pages."""
    if st.session_state.get(key, views[0]) not in views:
        del st.session_state[key]
    return st.segmented_control(
        "View",
        views,
        default=views[0],
        required=True,
        key=key,
        label_visibility="collapsed",
        wrap=True,
        persist_state="session",
    )


def page_link(page_stem: str, text: str) -> None:
    st.page_link(page_file(page_stem), label=text, icon=":material/arrow_forward:")


def next_step(page_stem: str, text: str) -> None:
    st.divider()
    page_link(page_stem, text)


@contextmanager
def guarded() -> Iterator[None]:
    """Show an expected failure as its message, and end the page there."""
    try:
        yield
    except AdaptiveBayesError as error:
        show_error(error)
        st.stop()
