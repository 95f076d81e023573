"""The Clinician review's calculator for one patient."""

import re

import streamlit as st

from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.errors import InputError
from adaptive_core.evaluation.patient import PatientRisk, patient_risk
from adaptive_core.plots import clinical as plots
from adaptive_core.report import patient_words as words
from adaptive_core.study.study import Study
from adaptive_core.ui.page import chart
from adaptive_core.ui.state.file_input import show_problem
from adaptive_core.ui.state.tab import keep_state
from adaptive_core.ui.state.threshold import current_threshold
from adaptive_core.ui.widgets.patient_form import patient_form
from adaptive_core.ui.widgets.text import plain


def _numbers(result: PatientRisk) -> None:
    for model, risk in result.by_model.items():
        st.metric(
            plain(f"{model} {result.words.prediction}"),
            words.value_text(result, risk.mean),
            border=True,
            delta_description=words.risk_range(result, risk),
        )
    if result.unknown:
        st.caption(f"Estimated from the other values: {plain(', '.join(result.unknown))}.")
    if setting := words.setting(result):
        st.caption(setting)


@st.fragment
def calculator(study: Study, fit: BorrowingFit) -> None:
    title = f"One patient's {study.current.words.prediction}"
    st.subheader(plain(title), anchor=False, divider="gray")
    st.caption("The starting values are invented. What you type here is not saved or reported.")
    patient = patient_form(study)
    keep_state()
    try:
        result = patient_risk(study, fit, patient)
    except InputError as error:
        show_problem(re.sub(r"^.*?, row 1, column ", "", str(error)))
        return
    for caution in words.patient_cautions(result):
        st.warning(plain(caution), icon=":material/warning:")
    threshold = current_threshold(study) if fit.family.is_risk else None
    if side := words.against_threshold(fit, result, threshold):
        st.markdown(f"**{side}** You can set the threshold below.")
    if individual := words.individual_guide(result):
        st.markdown(plain(individual))
    numbers, people, drivers = st.columns([2, 3, 4], gap="medium")
    with numbers:
        _numbers(result)
    with people:
        chart(plots.picture_of(result), key="people")
    with drivers:
        if len(result.drivers):
            chart(plots.driver_plot(result), key="drivers")
            st.caption(plain(words.drivers_guide(result)))
        else:
            st.caption("No value differs from the typical one, so nothing sets this patient apart.")
    if result.curves:
        chart(plots.survival_plot(result), key="survival")
        st.caption(words.curves_guide(result))
