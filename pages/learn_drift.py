import streamlit as st

from adaptive_core.borrowing.priors.prior import PRESETS, Prior
from adaptive_core.ui.lessons.borrowing_charts import drift_plot, trust_plot
from adaptive_core.ui.lessons.borrowing_models import LARGEST_NEW_EFFECT, OLD_EFFECT, drift_curves
from adaptive_core.ui.lessons.borrowing_words import drift_words
from adaptive_core.ui.page import chart, next_step, start_page

CURRENT_PATIENTS = 200

start_page(
    "Letting go of history",
    f"An old study put an effect at {OLD_EFFECT}. While {CURRENT_PATIENTS} current patients agree "
    "with it, borrowing sharpens the answer. If they drift far away, the trust in that history, "
    "**φ**, falls.",
)
first, second, third = st.columns(3, gap="large")
estimate = first.slider(
    "Estimate from the current data",
    OLD_EFFECT,
    LARGEST_NEW_EFFECT,
    1.0,
    0.05,
    help="The log odds ratio in the current patients alone.",
)
old_patients = second.select_slider(
    "Historical patients", [100, 400, 1600, 6400], 1600, help="The size of the old study."
)
preset = third.segmented_control(
    "Prior on φ",
    list(PRESETS),
    default="agnostic",
    format_func=str.capitalize,
    required=True,
    help="The agnostic prior is nearly flat. The optimist expects the history to hold.",
)

curves = drift_curves(Prior().with_settings(**PRESETS[preset]), old_patients, CURRENT_PATIENTS)
left, right = st.columns(2, gap="large")
with left:
    chart(drift_plot(curves, estimate), key="drift")
with right:
    chart(trust_plot(curves["adaptive"], estimate), key="trust")
st.info(drift_words(curves, estimate, CURRENT_PATIENTS))

with st.expander("The maths"):
    st.markdown(r"The old estimate $m$ has variance $S$. It multiplies the horseshoe by about")
    st.latex(r"N(\beta \mid m,\ \eta S / \phi)")
    st.markdown(
        r"with $\eta \sim \text{InvGamma}(2.5, 2.5)$. A wide gap between the eras is likely only "
        r"if $\eta S/\phi$ is about as large as its square, so the posterior of $\phi$ moves down. "
        "The band is the mean ± 1.645 SD."
    )

next_step("learn_projection", "Next: adding a predictor")
