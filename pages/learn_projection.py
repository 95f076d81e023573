import streamlit as st

from adaptive_core.ui.lessons.borrowing_charts import projection_plot
from adaptive_core.ui.lessons.borrowing_models import projection_lesson
from adaptive_core.ui.lessons.borrowing_words import projection_words
from adaptive_core.ui.page import chart, next_step, page_link, start_page

OLD_PATIENTS = 1600

start_page(
    "Adding a predictor",
    "An old model that lacked a predictor gave its effect to whatever moved with it. **NAB** pulls "
    "toward that old number, and can be misled. **SAB** tries to work out what it stood for.",
)
first, second, third = st.columns(3, gap="large")
correlation = first.slider(
    "Correlation of the two predictors",
    -0.9,
    0.9,
    0.6,
    0.05,
    help="How closely the added predictor moves with the original one.",
)
added = second.slider(
    "Effect of the added predictor", -1.5, 1.5, 1.0, 0.1, help="Its true log odds ratio for one SD."
)
patients = third.select_slider(
    "Current patients", [50, 100, 200, 400, 800], 200, help=f"The history has {OLD_PATIENTS:,}."
)

table = projection_lesson(correlation, added, OLD_PATIENTS, patients)
chart(projection_plot(table), key="projection")
st.info(projection_words(table))

with st.expander("The maths"):
    st.markdown(r"If the added predictor averages $P x^o$, the old coefficient estimates about")
    st.latex(r"\beta^o + P\beta^a")
    st.markdown(
        r"NAB ties $\beta^o$ to it; SAB ties $\beta^o + P\beta^a$. Here $P$ is the correlation, "
        "both use the optimist prior, and the estimates carry no sampling noise. The sum is only "
        "approximate, as odds ratios do not collapse: leaving out a predictor that has an effect "
        "draws the old coefficient toward zero, even with no correlation."
    )

next_step("learn_training_samples", "Next: priors for when there is no history")
page_link("posterior", "Or see NAB and SAB on a whole model")
