"""Which old effects have moved, for each history."""

import streamlit as st

from adaptive_core.evaluation.moves import moved_effects
from adaptive_core.plots.clinical import moves_plot
from adaptive_core.report import histories
from adaptive_core.results.fit import Fit
from adaptive_core.study.contrasts import Units
from adaptive_core.study.study import Study
from adaptive_core.ui.page import chart
from adaptive_core.ui.widgets.tables import text_table
from adaptive_core.ui.widgets.text import plain


def show_moves(study: Study, fit: Fit, units: Units, *, with_chart: bool) -> None:
    found = moved_effects(study, fit, units)
    titles = histories.history_titles(study)
    for title, moves in zip(titles, found, strict=True):
        if len(found) > 1:
            st.markdown(f"**{plain(title)}**")
        if moves.old.empty:
            st.markdown(histories.NOTHING_TESTED)
            continue
        if sentence := histories.score_sentence(moves):
            st.markdown(plain(sentence))
        if with_chart:
            chart(moves_plot(moves), key=f"moves_{titles.index(title)}")
        text_table(histories.moves_table(moves))
    st.caption(histories.moves_guide(study))
