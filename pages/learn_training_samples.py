import streamlit as st

from adaptive_core.default_priors.linear.columns import predictors_of
from adaptive_core.default_priors.linear.examples import blood_pressure_example
from adaptive_core.ui.lessons import training_samples as lesson
from adaptive_core.ui.page import guarded, next_step, page_link, start_page, view_switch
from adaptive_core.ui.widgets.cohort_input import cohort_input

start_page(
    "Training samples",
    "A vague prior does little harm to the estimate of a slope, but can ruin a test of whether "
    "it is there. Spending a few rows on the prior repairs the test.",
)
example = blood_pressure_example()
cohort = cohort_input("training_samples", example, continuous_outcome=True)
names, is_example = predictors_of(cohort), cohort.fingerprint == example.fingerprint
if is_example:
    st.caption("40 simulated patients. Their systolic pressure depends on age and BMI alone.")

left, right = st.columns(2)
tested = left.multiselect(
    "Predictors to test",
    names,
    ["bmi"] if is_example else names[:1],
    key=f"tested_{cohort.fingerprint}",
    help="The Bayes factor compares the model with these predictors to the model without them.",
)
adjusted = right.multiselect(
    "Adjust for",
    names,
    ["age"] if is_example else [],
    key=f"adjusted_{cohort.fingerprint}",
    help="Predictors in both models. One that is also tested counts as tested.",
)
kept = [name for name in adjusted if name not in tested]

steps = {
    "Vague priors": lesson.vague_priors,
    "Real samples": lesson.real_samples,
    "Imaginary samples": lesson.imaginary_samples,
    "Model probabilities": lesson.every_model,
}
step = steps[view_switch("training_step", list(steps))]
if tested or step is lesson.every_model:
    with guarded():
        step(cohort, tested, kept)
else:
    st.info("Choose at least one predictor to test.")

next_step("learn_heavy_tails", "Next: priors that let a large effect go")
page_link("choose_predictors", "Or choose predictors for a risk model")
