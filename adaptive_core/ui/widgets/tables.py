"""Tables on a page."""

import pandas as pd
import streamlit as st

from adaptive_core.ui.widgets.text import plain

_ROWS_UNSCROLLED = 25


def number_table(table: pd.DataFrame) -> None:
    """One row a term, to four digits."""
    formats = st.column_config.NumberColumn(format="%.4g")
    st.dataframe(
        table.rename_axis("Term"),
        column_config=dict.fromkeys(table.select_dtypes("float").columns, formats),
        height="content" if len(table) <= _ROWS_UNSCROLLED else "auto",
    )


def text_table(table: pd.DataFrame) -> None:
    """A table of text whose cells wrap, and stay as typed."""
    escaped = table.reset_index().map(plain).rename(columns=plain)
    st.table(escaped, border="horizontal", hide_index=True)
