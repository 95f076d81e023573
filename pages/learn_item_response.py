from typing import Any

import streamlit as st

from adaptive_core.default_priors.latent.examples import irt_example
from adaptive_core.default_priors.latent.irt import compare_irt
from adaptive_core.default_priors.latent.irt_prior import (
    STANDARD_NORMAL,
    IrtPrior,
    prior_distance,
    response_probabilities,
    tuned_width,
)
from adaptive_core.plots.latent import ability_plot, item_curve_plot, probability_plot
from adaptive_core.ui.lessons.latent_views import VIEWS, data_caption, show_scores, show_verdict
from adaptive_core.ui.page import chart, next_step, start_page, view_switch
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import current_seed
from adaptive_core.ui.widgets.downloads import table_download
from adaptive_core.ui.widgets.response_input import response_input

MATCHINGS = {
    "exact": "Exact: the normal is drawn from G₀",
    "tuned": "Tuned: G₀ is fitted to N(0, 1)",
    "published": "As published: approximate",
}


def show_priors() -> None:
    left, right = st.columns(2, gap="large")
    width = left.slider(
        "Width of the Dirichlet process's base, G₀",
        0.05,
        3.0,
        1.0,
        0.01,
        help="Multiplies the variance of abilities. The published prior is 1.",
    )
    variance = right.slider(
        "Variance of the items' intercepts",
        0.5,
        6.0,
        STANDARD_NORMAL.intercept_variance,
        0.5,
        help="How much items differ in difficulty, under both models.",
    )
    normal = IrtPrior(intercept_variance=variance, standard=True)
    flexible = IrtPrior(intercept_variance=variance).widened(width)
    priors = {"N(0, 1) abilities": normal, "Dirichlet process": flexible}
    draws = {name: response_probabilities(prior) for name, prior in priors.items()}
    left, right = st.columns([2, 1], gap="large")
    with left:
        title = "What each prior expects of one person and one item"
        chart(probability_plot(draws, title, jeffreys=True), key="probability")
    with right:
        for name, values in draws.items():
            about = "The prior variance of the probability. That of Beta(½, ½) is 0.125."
            st.metric(f"Variance: {name}", f"{values.var():.3f}", help=about)
        st.metric(
            "Distance between the two",
            f"{prior_distance(normal, flexible):.3f}",
            help="The mean gap between their quantiles. Zero is a perfect match.",
        )
    st.info(
        f"The two priors agree best at a width of **{tuned_width(normal):.2f}**. At other widths, "
        "a comparison of the models would partly compare how extreme they expect answers to be."
    )


def show_fit() -> None:
    own = response_input("irt", "A table with one row a person and one yes-or-no column an item")
    left, right = st.columns(2, gap="large")
    matching = left.radio(
        "How the priors are matched",
        list(MATCHINGS),
        format_func=MATCHINGS.__getitem__,
        help="Under the exact match, all four models imply the same prior for any one answer.",
        key="irt_matching",
        persist_state="session",
    )
    has_humps = own is None and right.radio(
        "Example",
        [True, False],
        format_func=lambda humps: "Two groups of people" if humps else "One group of people",
        help="Both are simulated from a two-parameter model.",
        key="irt_has_humps",
        persist_state="session",
    )
    example = irt_example(has_humps)
    responses = own or example.responses
    data_caption(responses)
    options: dict[str, Any] = {"matching": matching, "seed": current_seed()}
    comparison = compute("irt_fit", compare_irt, responses, label="Fitting four models", **options)
    if comparison is None:
        return
    show_verdict(comparison)
    best, kind = comparison.fits[comparison.best], comparison.best.split("-")[0]
    normal, flexible = (comparison.fits[f"{kind}-{shape}"] for shape in ("normal", "dp"))
    at = normal.ability_grid()
    left, right = st.columns(2, gap="large")
    with left:
        fits = {"Normal": normal, "Dirichlet process": flexible}
        densities = {name: fit.ability_density(at) for name, fit in fits.items()}
        chart(ability_plot(densities, None if own else example.density(at)), key="abilities")
    with right:
        chart(item_curve_plot(best.item_curves(at)), key="curves")
    show_scores(comparison, "Which model best predicts a person left out of the fit?")
    st.caption(f"The curves and downloads are from the model that scored highest: {best.title}.")
    abilities = compute("irt_abilities", best.abilities, label="Scoring each person")
    with st.container(horizontal=True):
        table_download(best.item_table(), "items", "Items")
        if abilities is not None:
            table_download(abilities, "abilities", "Each person's ability")


start_page(
    "Item response",
    "Are abilities bell-shaped? Most models assume so; a Dirichlet process lets the data choose "
    "the shape. The contest is fair only if both priors expect the same of the answers.",
)
if view_switch("irt_view", VIEWS) == VIEWS[0]:
    show_priors()
else:
    show_fit()

with st.expander("The maths"):
    st.markdown(r"Person $i$, of ability $\beta_i$, says yes to item $j$ with probability")
    st.latex(r"\theta_{ij} = \operatorname{logit}^{-1}(\mu_j + \alpha_j \beta_i)")
    st.markdown(
        r"In the Rasch model all items share one discrimination $\alpha$. Abilities are normal, or "
        r"a mixture of normals whose means and variances come from $G \sim DP(M, G_0)$. One "
        r"person's prior depends on $G_0$ but not on $M$, so a normal model that draws its mean "
        r"and variance from $G_0$ matches the mixture exactly."
        "\n\n"
        r"Results are on the scale where $\sum_j \log \alpha_j = \sum_j \mu_j = 0$."
    )

next_step("learn_spherical_models", "Next: hidden traits that wrap round a circle")
