import streamlit as st

from adaptive_core.borrowing.sensitivity.side_by_side import side_by_side
from adaptive_core.ui.first_run import wait_for_stan
from adaptive_core.ui.page import next_step, start_page, view_switch
from adaptive_core.ui.state.jobs import compute, partial_result
from adaptive_core.ui.state.prior import (
    current_seed,
    prepare_sliders,
    prior_controls,
    slider_positions,
)
from adaptive_core.ui.state.study import current_study, study_caption
from adaptive_core.ui.state.units import current_units
from adaptive_core.ui.views.posterior import NEED_HISTORY, VIEWS, headline
from adaptive_core.ui.widgets.live_picture import follow_sliders

start_page("Posterior", "Set the prior, and see the updated model beside the old one.")
study = current_study()
study_caption(study)
wait_for_stan()

controls, body = st.columns([1, 3], gap="large")
with controls:
    prior = prior_controls(study)
with body:
    views = [name for name, view in VIEWS.items() if study.histories or view not in NEED_HISTORY]
    view = view_switch("posterior_view", views)
    results = compute(
        "posterior",
        side_by_side,
        study,
        prior,
        current_seed(),
        current_units(study),
        label="Fitting",
    )
    results = results or partial_result("posterior")
    if results is not None:
        headline(study, results, prior)
        VIEWS[view](study, prior, results)
        with controls:
            positions = slider_positions(study, prior)
            follow_sliders(study, prior, results, positions, current_seed(), current_units(study))
        shown = (fitted.prior.method for fitted in results.fits.values())
        prepare_sliders(study, prior, tuple(dict.fromkeys([prior.method, *shown])))

next_step("sensitivity", "Next: see how much the prior matters")
