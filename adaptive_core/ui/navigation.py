"""The pages, their order and their names."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import streamlit as st
from threadpoolctl import threadpool_limits

from adaptive_core.locations import APP_FOLDER
from adaptive_core.ui.server import bound_shutdown
from adaptive_core.ui.state.streamlit_internals import keep_downloads_until_fetched

# Section -> file stem -> (title, icon)
SECTIONS = {
    "": {"start": ("Start", "home")},
    "Update a model": {
        "data": ("Data", "table"),
        "posterior": ("Posterior", "tune"),
        "sensitivity": ("Sensitivity", "ssid_chart"),
        "compare": ("Compare", "leaderboard"),
        "clinician_review": ("Clinician review", "stethoscope"),
    },
    "Study the methods": {
        "simulation": ("Simulation", "science"),
        "choose_predictors": ("Choose predictors", "checklist"),
    },
    "Learn": {
        "learn_horseshoe": ("The horseshoe", "compress"),
        "learn_drift": ("Letting go of history", "history"),
        "learn_projection": ("Adding a predictor", "call_split"),
        "learn_training_samples": ("Training samples", "balance"),
        "learn_heavy_tails": ("Heavy tails", "show_chart"),
        "learn_factor_models": ("Factor models", "grid_on"),
        "learn_item_response": ("Item response", "quiz"),
        "learn_spherical_models": ("Spherical models", "public"),
    },
}
_BUILT = "navigation_built"


def page_file(stem: str) -> Path:
    return APP_FOLDER / "pages" / f"{stem}.py"


@st.cache_resource(show_spinner=False)
def _limit_threads() -> None:
    """Jobs fill the cores already; BLAS threads beside them would only spin."""
    # threadpoolctl remembers the calling thread, and a page's thread holds the user's files.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(threadpool_limits, 1).result()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def navigation() -> Any:
    """Declare the pages and return the one that the browser asks for."""
    # The browser would fetch a Material icon for the tab from Google; an emoji is drawn locally.
    st.set_page_config(layout="wide", page_icon="📈")
    _limit_threads()
    bound_shutdown()
    keep_downloads_until_fetched()
    st.session_state[_BUILT] = True
    pages = {
        section: [
            st.Page(page_file(stem), title=title, icon=f":material/{icon}:")
            for stem, (title, icon) in entries.items()
        ]
        for section, entries in SECTIONS.items()
    }
    return st.navigation(pages, position="top")


def ensure_navigation() -> None:
    """A deep link into a cold server runs a page without app.py: go round through it."""
    if not st.session_state.get(_BUILT):
        navigation()
        st.rerun()
