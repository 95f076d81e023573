"""The study that this session is working on."""

import streamlit as st

from adaptive_core.data.examples import example_study
from adaptive_core.data.study import Study
from adaptive_core.ui.text import plain


def current_study() -> Study:
    return example_study("helps")


def study_caption() -> None:
    st.caption(plain(current_study().name))
