from typing import Any

import streamlit as st

from adaptive_core.default_priors.latent.examples import FACTOR_DIMENSION, factor_example
from adaptive_core.default_priors.latent.factor import MAX_FACTORS, fit_factors
from adaptive_core.default_priors.latent.factor_prior import (
    REMEDIES,
    factor_prior_variance,
    factor_probabilities,
)
from adaptive_core.plots.latent import (
    correlation_plot,
    dimension_plot,
    probability_plot,
    variance_plot,
)
from adaptive_core.ui.lessons.latent_views import VIEWS, data_caption
from adaptive_core.ui.lessons.latent_words import factor_prior_words
from adaptive_core.ui.page import chart, next_step, start_page, view_switch
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import current_seed
from adaptive_core.ui.widgets.column_choices import show_notes
from adaptive_core.ui.widgets.downloads import table_download
from adaptive_core.ui.widgets.fit_status import show_diagnostics
from adaptive_core.ui.widgets.response_input import response_input


def show_priors() -> None:
    left, right = st.columns(2, gap="large")
    factors = left.slider(
        "Candidate factors", 2, 50, 20, help="How many factors the model may switch on."
    )
    about = "Factor k's variance, or its odds of inclusion, is 1/k to this power."
    power = right.slider("How fast the remedies fall", 0.5, 3.0, 2.0, 0.25, help=about)
    variances = factor_prior_variance(factors, power)
    left, right = st.columns(2, gap="large")
    with left:
        title = "Variance that the factors add to one answer"
        curves = variances.rename(columns=REMEDIES)
        chart(variance_plot(curves, title, "Candidate factors", "Prior variance"), key="variance")
    with right:
        draws = {name: factor_probabilities(key, factors, power) for key, name in REMEDIES.items()}
        title = f"What {factors} candidates imply for a yes-or-no item"
        chart(probability_plot(draws, title), key="probability")
    st.info(factor_prior_words(factors, power))


def show_fit() -> None:
    own = response_input("factor", "A table with one row a person and one column an item")
    first, second, third = st.columns(3, gap="large")
    remedy = first.radio(
        "Prior",
        list(reversed(REMEDIES)),
        format_func=REMEDIES.__getitem__,
        help="Later factors are less likely, or smaller, or (with no remedy) just like the first.",
        key="factor_remedy",
        persist_state="session",
    )
    factors = second.slider(
        "Candidate factors",
        1,
        MAX_FACTORS,
        6,
        help="Allow more than you expect to need.",
        key="factor_count",
        persist_state="session",
    )
    is_binary = own is None and third.radio(
        "Example",
        [False, True],
        format_func=lambda binary: "Yes or no (probit)" if binary else "Scores (Gaussian)",
        help=f"Both are simulated from {FACTOR_DIMENSION} factors.",
        key="factor_is_binary",
        persist_state="session",
    )
    responses = own or factor_example(is_binary)
    data_caption(responses)
    options: dict[str, Any] = {"factors": factors, "seed": current_seed()}
    fit = compute("factor_fit", fit_factors, responses, remedy, label="Fitting", **options)
    if fit is None:
        return
    show_diagnostics(fit.diagnostics)
    dimension = fit.dimension()
    if fit.diagnostics.ok:
        counts = dimension.idxmax()
        chances = dimension.max().map(lambda p: "over 99%" if p > 0.99 else f"{p:.0%}")
        st.info(
            f"The likeliest number of included factors is **{counts['posterior']}** "
            f"(probability {chances['posterior']}). A factor may be included and yet tiny. "
            "Counting only sizeable ones, which explain as much as half of one item, it is "
            f"**{counts['sizeable']}** ({chances['sizeable']})."
        )
    show_notes(fit.notes)
    left, right = st.columns(2, gap="large")
    with left:
        chart(dimension_plot(dimension, None if own else FACTOR_DIMENSION), key="dimension")
    with right:
        title = "Fitted correlations" + (" of the latent responses" if responses.is_binary else "")
        chart(correlation_plot(fit.correlation(), title), key="correlation")
    with st.container(horizontal=True):
        table_download(fit.covariance(), "covariance", "Covariance")
        table_download(fit.communalities(), "communalities", "Variance explained")
        table_download(fit.fitted(), "fitted_values", "Fitted values, gaps included")


start_page(
    "Factor models",
    "How many hidden traits lie behind a set of answers? To compare numbers of factors fairly, "
    "allowing more factors must not change what the prior says about the answers.",
)
if view_switch("factor_view", VIEWS) == VIEWS[0]:
    show_priors()
else:
    show_fit()

with st.expander("The maths"):
    st.markdown(r"Person $i$'s answer to item $j$, or for yes and no its probit, is")
    st.latex(r"\mu_j + \sum_k \lambda_k \alpha_{jk} \beta_{ik} + \epsilon_{ij}")
    st.markdown(
        r"with $\alpha_{jk} \sim N(0, 1)$ and $\beta_{ik} \sim N(0, v_k)$. The switch $\lambda_k$ "
        r"is on with probability $\pi_k$, so the factors add the variance $\sum_k \pi_k v_k$. "
        "With the power at 2, as in every fit here:"
        "\n\n"
        r"- **Independent priors:** $v_k = 1$, $\pi_k = 1/2$."
        "\n"
        r"- **Falling variance:** $v_k = 1/k^2$, $\pi_k = 1/2$. The sum tends to $\pi^2/12$."
        "\n"
        r"- **Falling inclusion:** $v_k = 1$, $\pi_k = 1/(1 + k^2)$."
        "\n\nAny rotation of the factors fits equally well, so single loadings are not shown."
    )

next_step("learn_item_response", "Next: one hidden trait, whose shape is unknown")
