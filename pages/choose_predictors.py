from adaptive_core.ui.page import next_step, start_page, view_switch
from adaptive_core.ui.views import selection
from adaptive_core.ui.views.selection_study import show_study

start_page(
    "Choose predictors",
    "With no old model to borrow from, which predictors belong? Weigh every subset by how well "
    "it explains the outcome, and average over them.",
)

DATA_VIEWS = {
    "Predictors": selection.show_result,
    "Compare methods": selection.show_comparison,
    "Cross-validation": selection.show_cross_validation,
}
view = view_switch("choose_view", [*DATA_VIEWS, "Simulation study"])
if view in DATA_VIEWS:
    DATA_VIEWS[view](selection.choice_controls())
else:
    show_study()

next_step("learn_training_samples", "Next: how imaginary data make a prior")
