import streamlit as st

from adaptive_core.report.plain_words import DISCLAIMER
from adaptive_core.ui.first_run import wait_for_stan
from adaptive_core.ui.page import next_step, start_page
from adaptive_core.ui.state.comparison import session_comparison, show_verdict
from adaptive_core.ui.state.prior import current_prior
from adaptive_core.ui.state.study import current_inputs, current_study, study_caption
from adaptive_core.ui.views import review as sections
from adaptive_core.ui.views.calculator import calculator

start_page("Clinician review", "Is the updated model better, and what does it mean for a patient?")
st.caption(f":material/info: {DISCLAIMER}")
study = current_study()
prior = current_prior(study)
study_caption(study)
wait_for_stan()

fit = sections.updated_model(study, prior)
if fit is not None:
    with st.container():
        validation = session_comparison(study, prior, essential=True)
        if validation is not None:
            show_verdict(study, validation)
        sections.summary(study, prior, fit, validation)
    with st.container():
        units = sections.effect_section(study, fit)
        sections.moves_section(study, fit, units)
    calculator(study, fit)
    with st.container():
        threshold = sections.threshold_section(study, validation)
    sections.model_section(study, fit)
    sections.report_section(study, prior, units, threshold)

is_example = current_inputs().example is not None
next_step("data", "Next: bring your own data" if is_example else "Next: bring other data")
