"""The Data page's view of a time to event."""

import streamlit as st

from adaptive_core.plots.follow_up import kaplan_meier_plot
from adaptive_core.study.case_mix import by_title
from adaptive_core.study.kaplan_meier import survival_curves
from adaptive_core.study.study import Study
from adaptive_core.ui.page import chart
from adaptive_core.ui.widgets.text import plain


def show_follow_up(study: Study) -> None:
    current, words = study.current, study.current.words
    if current.time is None:
        return
    curves, at_risk = survival_curves(
        by_title(current, [old.rows for old in study.histories if old.rows])
    )
    st.subheader("Follow-up", anchor=False)
    st.caption(f"The dotted line is the horizon: the model gives the {plain(words.prediction)}.")
    chart(kaplan_meier_plot(curves, list(at_risk), words.time_name, current.horizon))
    table = at_risk.map("{:,}".format).rename(columns="{:g}".format).rename_axis("At risk at")
    st.dataframe(table.reset_index(), hide_index=True)
