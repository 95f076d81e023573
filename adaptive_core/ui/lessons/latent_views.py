"""What the three lessons on latent traits share."""

from typing import Any

import streamlit as st

from adaptive_core.default_priors.latent.predictive import Comparison
from adaptive_core.default_priors.latent.responses import Responses
from adaptive_core.plots.latent import score_plot
from adaptive_core.ui.page import chart
from adaptive_core.ui.widgets.column_choices import show_notes
from adaptive_core.ui.widgets.fit_status import show_diagnostics
from adaptive_core.ui.widgets.text import plain

VIEWS = ["What the priors imply", "Fit to data"]
_SCORE_COLUMNS = {
    "elpd": ("Log score", "%.1f", "Summed over what is left out. Higher is better."),
    "difference": ("Difference", "%.1f", "From the best model."),
    "difference_se": ("SE", "%.1f", "The standard error of the difference."),
    "dic": ("DIC", "%.1f", "In-sample log score, less twice the log-likelihood's variance."),
    "unreliable": ("Unsure", "percent", "The share of left-out scores with Pareto k over 0.7."),
}


def data_caption(responses: Responses) -> None:
    st.caption(plain(f"{responses.name}: {responses.description}."))


def show_verdict(comparison: Comparison[Any]) -> None:
    show_diagnostics(comparison.diagnostics)
    (st.warning if comparison.failed else st.info)(comparison.verdict)
    show_notes(comparison.notes)


def show_scores(comparison: Comparison[Any], title: str) -> None:
    table = comparison.table().rename(lambda name: comparison.fits[name].title)
    chart(score_plot(table, title), key="scores")
    columns = {
        column: st.column_config.NumberColumn(name, format=pattern, help=about)
        for column, (name, pattern, about) in _SCORE_COLUMNS.items()
    }
    with st.expander("The scores as numbers"):
        st.dataframe(table[list(columns)].rename_axis("Model"), column_config=columns)
