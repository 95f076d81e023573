"""The risk at which a patient is flagged, which is the same on every page."""

import streamlit as st

from adaptive_core.evaluation.reclassification import default_threshold
from adaptive_core.study.study import Study
from adaptive_core.ui.state.binding import bound


def _key(study: Study) -> str:
    return f"threshold_{study.current.fingerprint}"


def current_threshold(study: Study) -> float:
    return float(st.session_state.get(_key(study), default_threshold(study.current)))


def choose_threshold(study: Study) -> float:
    def remember(percent: float) -> None:
        st.session_state[_key(study)] = round(percent / 100, 8)

    st.number_input(
        "Flag patients from a risk of (%)",
        0.1,
        99.0,
        step=1.0,
        format="%g",
        help="The risk at which you would act. At 10%, you accept nine false alarms for each "
        "event caught.",
        width=240,
        **bound("control_threshold", round(100 * current_threshold(study), 6), remember),
    )
    return current_threshold(study)
