from adaptive_core.ui.lessons import heavy_tails as lesson
from adaptive_core.ui.page import guarded, next_step, start_page, view_switch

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
with guarded():
    steps[view_switch("tails_step", list(steps))]()

next_step("learn_factor_models", "Next: priors for hidden traits")
