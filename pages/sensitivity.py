import streamlit as st

from adaptive_core.ui.first_run import wait_for_stan
from adaptive_core.ui.page import next_step, start_page, view_switch
from adaptive_core.ui.state.prior import prepare_sliders, prior_controls
from adaptive_core.ui.state.study import current_study, study_caption
from adaptive_core.ui.views.sensitivity import VIEWS

start_page("Sensitivity", "See how far the answer depends on the prior.")
study = current_study()
study_caption(study)
wait_for_stan()

controls, body = st.columns([1, 3], gap="large")
with controls:
    prior = prior_controls(study)
with body:
    views = [name for name in VIEWS if study.histories or name != "Conflict"]
    VIEWS[view_switch("sensitivity_view", views)](study, prior)
prepare_sliders(study, prior, (prior.method,))

next_step("compare", "Next: check that the update predicts better")
