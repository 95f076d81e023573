import streamlit as st

from adaptive_core.borrowing.priors.prior import DEFAULT_SLAB, NO_BORROWING
from adaptive_core.borrowing.priors.shrinkage import effective_parameters
from adaptive_core.plots.sensitivity import SETTING_NAMES
from adaptive_core.ui.lessons.borrowing_charts import kappa_prior_plot, shrinkage_plot
from adaptive_core.ui.lessons.borrowing_models import kappa_prior, shrinkage_curve
from adaptive_core.ui.lessons.borrowing_words import shrinkage_words
from adaptive_core.ui.page import chart, next_step, start_page
from adaptive_core.ui.state.prior import HELP, log_steps

start_page(
    "The horseshoe",
    "It aims to shrink a small estimate to zero, as noise, and to leave a large one alone. "
    "**c** sets how much is taken for noise; **d** reins in the very largest effects.",
)
first, second, third = st.columns(3, gap="large")
c = first.select_slider(
    SETTING_NAMES["c"], log_steps("c"), 0.05, "{:g}".format, help=NO_BORROWING.kind.c_meaning
)
d = second.select_slider(
    SETTING_NAMES["d"], log_steps("d"), DEFAULT_SLAB, "{:g}".format, help=HELP["d"]
)
n = third.select_slider(
    "Patients",
    [25, 50, 100, 200, 400, 1600],
    50,
    help="More patients make an estimate more precise.",
)

curve = shrinkage_curve(c, d, n)
left, right = st.columns(2, gap="large")
with left:
    chart(shrinkage_plot(curve), key="shrinkage")
with right:
    chart(kappa_prior_plot(kappa_prior(c, d, n)), key="kappa")
st.info(shrinkage_words(curve, effective_parameters(c, 10, n, d=d)))

with st.expander("The maths"):
    st.markdown(r"A coefficient is $\beta \sim N(0, \theta^2)$, with half-Cauchy $\tau, \lambda$:")
    st.latex(r"\frac{1}{\theta^2} = \frac{1}{d^2} + \frac{1}{(c\tau\lambda)^2}")
    st.markdown(
        r"With $n$ patients, half of them events, an estimate $\hat\beta$ has variance $4/n$. "
        r"Its posterior mean is $(1 - E[\kappa \mid \hat\beta])\,\hat\beta$, where"
    )
    st.latex(r"\kappa = \frac{1}{1 + n\theta^2/4}")

next_step("learn_drift", "Next: letting go of history")
