"""Say whether a fit can be trusted."""

import streamlit as st

from adaptive_core.inference.diagnostics import Diagnostics


def show_diagnostics(diagnostics: Diagnostics) -> None:
    if diagnostics.problem:
        st.warning(diagnostics.problem, icon=":material/warning:")
    else:
        st.caption(f":material/check_circle: {diagnostics.verdict}")
