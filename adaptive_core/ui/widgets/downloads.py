"""Download buttons for a table and for a fit. A file is made only when its button is pressed."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from adaptive_core.evaluation.old_model import with_old_model
from adaptive_core.files.writing import csv_bytes
from adaptive_core.report.exports.description import Description
from adaptive_core.report.exports.formats import FORMS, exported
from adaptive_core.results.export import coefficient_table, draws_netcdf, historical_model_table
from adaptive_core.results.fit import Fit
from adaptive_core.results.saving import fit_bytes
from adaptive_core.study.study import Study
from adaptive_core.ui.widgets.text import plain


def download(
    label: str, content: Callable[[], bytes], file_name: str, help_text: str, disabled: bool = False
) -> None:
    st.download_button(
        label,
        content,
        file_name,
        key=f"download_{file_name}",
        help=help_text,
        on_click="ignore",
        icon=":material/download:",
        disabled=disabled,
    )


def table_download(table: pd.DataFrame, file_stem: str, label: str = "Download table") -> None:
    download(label, lambda: csv_bytes(table), f"{file_stem}.csv", "A CSV file for a spreadsheet.")


def export_downloads(fit: Fit, study: Study | None = None) -> None:
    """A button for each form in which other people can use the model."""
    model = Description(fit)
    with st.container(horizontal=True):
        for to, form in FORMS.items():
            obstacle = form.obstacle(model)
            content = partial(exported, fit, to, study)
            download(
                form.title, content, form.file_name, plain(obstacle or form.about), bool(obstacle)
            )


def fit_downloads(fit: Fit, study: Study | None = None) -> None:
    with st.container(horizontal=True):
        download(
            "Coefficients",
            lambda: csv_bytes(coefficient_table(fit)),
            "coefficients.csv",
            "Each term's mean, SD and 90% interval, as CSV.",
        )
        download(
            "Fitted model",
            lambda: fit_bytes(with_old_model(study, fit) if study else fit),
            "model.json",
            "Scores new patients with `adaptive-bayes predict`. It holds no patient rows.",
        )
        download("Draws", lambda: draws_netcdf(fit), "draws.nc", "Open with `arviz.from_netcdf`.")
        download(
            "History for the next update",
            lambda: csv_bytes(historical_model_table(fit)),
            "historical_model.csv",
            fit.diagnostics.problem or "Upload it as the history when more patients come.",
            disabled=not fit.diagnostics.ok,
        )
        with st.popover("For other people", icon=":material/share:"):
            export_downloads(fit, study)
