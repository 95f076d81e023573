import streamlit as st

from adaptive_core.ui import heavy_tails_lesson as lesson
from adaptive_core.ui.page import guarded, next_step, start_page

start_page(
    "Heavy tails",
    "The g-prior knows how the predictors are correlated. The horseshoe lets one slope escape "
    "while the rest stay small. Can a prior do both?",
)
steps = {
    "Prior shapes": lesson.prior_shapes,
    "One signal grows": lesson.growing_signal,
    "Sparse or dense": lesson.sparse_or_dense,
    "Fit data": lesson.fit_data,
}
tabs = st.tabs(list(steps), key="tails_step", on_change="rerun")
for tab, step in zip(tabs, steps.values(), strict=True):
    if tab.open:
        with tab, guarded():
            step()

next_step("learn_horseshoe", "See the horseshoe at work in a risk model")
