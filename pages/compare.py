import streamlit as st

from adaptive_core.evaluation.validation import TUNING_CAUTION
from adaptive_core.ui.first_run import wait_for_stan
from adaptive_core.ui.page import next_step, start_page, view_switch
from adaptive_core.ui.state.comparison import (
    choose_scheme,
    more_models_input,
    offer_better_models,
    session_comparison,
    show_verdict,
    validation_file_input,
)
from adaptive_core.ui.state.prior import current_prior
from adaptive_core.ui.state.study import current_study, study_caption
from adaptive_core.ui.views.compare import views_for

start_page("Compare", "Does the update predict better, for patients whom it has not seen?")
study = current_study()
prior = current_prior(study)
study_caption(study)
wait_for_stan()
validation_file_input()
choose_scheme(study)
more_models_input(study, prior)

validation = session_comparison(study, prior, essential=False)
if validation is not None:
    show_verdict(study, validation)
    offer_better_models(validation)
    if validation.problem:
        st.warning(validation.problem, icon=":material/warning:")
    st.caption(
        f"By {validation.scheme.description}. The chosen model is the one set on the Posterior "
        f"page ({prior.description}). {TUNING_CAUTION}"
    )
    if validation.scorer.note:
        st.caption(validation.scorer.note)
    views = views_for(study)
    views[view_switch(f"compare_view_{len(views)}", list(views))](study, prior, validation)

next_step("clinician_review", "Next: see what it means for patients, and get the report")
