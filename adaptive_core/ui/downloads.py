"""Download buttons for a table and for a fit."""

import pandas as pd
import streamlit as st

from adaptive_core.results.fit import Fit


def table_download(table: pd.DataFrame, file_stem: str, label: str = "Download table") -> None:
    st.download_button(label, table.to_csv(), f"{file_stem}.csv", on_click="ignore")


def fit_downloads(fit: Fit) -> None:
    table_download(fit.summary(), "coefficients")
