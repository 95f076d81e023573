import streamlit as st

from adaptive_core.default_priors.latent.examples import vote_example
from adaptive_core.default_priors.latent.sphere_prior import (
    SHOWN_DIMENSIONS,
    sphere_prior_variance,
    sphere_probabilities,
)
from adaptive_core.default_priors.latent.votes import compare_geometries
from adaptive_core.plots.ideal_points import ideal_point_plot, rank_plot
from adaptive_core.plots.latent import probability_plot, variance_plot
from adaptive_core.ui.lessons.latent_views import VIEWS, data_caption, show_scores, show_verdict
from adaptive_core.ui.lessons.latent_words import sphere_prior_words
from adaptive_core.ui.page import chart, next_step, start_page, view_switch
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import current_seed
from adaptive_core.ui.widgets.downloads import table_download
from adaptive_core.ui.widgets.response_input import response_input

CONCENTRATIONS = [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0]
SHAPES = {1: "Circle and line", 2: "Sphere and plane", 3: "Three dimensions"}


def show_priors() -> None:
    first, second, third = st.columns(3, gap="large")
    about = "Larger values gather the {} nearer the centre."
    omega = first.select_slider(
        "Concentration of members, ω",
        CONCENTRATIONS,
        2.0,
        "{:g}".format,
        help=about.format("members"),
    )
    tau = second.select_slider(
        "Concentration of positions, τ",
        CONCENTRATIONS,
        1.0,
        "{:g}".format,
        help=about.format("yes and no positions"),
    )
    kappa = third.select_slider(
        "Sharpness of the link, κ",
        [2, 5, 10, 20, 50, 100, 300],
        10,
        help="The larger, the more surely a member votes for the nearer position.",
    )
    variances = sphere_prior_variance(omega, tau, kappa)
    draws = sphere_probabilities(omega, tau, kappa, SHOWN_DIMENSIONS)
    largest = SHOWN_DIMENSIONS[-1]
    left, right = st.columns(2, gap="large")
    with left:
        title = "Variance of the probability of a yes"
        chart(
            variance_plot(variances, title, "Dimension of the sphere", "Prior variance"),
            key="variance",
        )
    with right:
        last = {name: values[-1] for name, values in draws.items()}
        chart(
            probability_plot(last, f"What each prior expects in {largest} dimensions"),
            key="probability",
        )
    st.info(sphere_prior_words(variances))


def show_fit() -> None:
    own = response_input("votes", "A Voteview file, or one row a member and one column a vote")
    responses = own or vote_example().responses
    left, right = st.columns(2, gap="large")
    dimension = left.radio(
        "Geometries",
        list(SHAPES),
        format_func=SHAPES.__getitem__,
        key="vote_dimension",
        persist_state="session",
        help="A sphere is compared with the flat space of the same dimension.",
    )
    anchor = right.selectbox(
        "A member to draw on the right",
        responses.people,
        index=None,
        placeholder="Chosen automatically",
        help="The votes cannot tell left from right. This only mirrors the charts.",
    )
    data_caption(responses)
    comparison = compute(
        "vote_fit",
        compare_geometries,
        responses,
        (dimension,),
        seed=current_seed(),
        label="Fitting both geometries",
        keep_running=own is not None,
    )
    if comparison is None:
        return
    show_verdict(comparison)
    fits = list(comparison.fits.values())
    points = [fit.ideal_points(anchor if anchor in fit.responses.people else None) for fit in fits]
    for column, fit, table in zip(st.columns(2, gap="large"), fits, points, strict=True):
        with column:
            chart(ideal_point_plot(table, fit.title, spherical=fit.spherical), key=fit.geometry)
    if dimension > 1:
        st.caption(
            "The sphere is drawn as a map, whose left and right edges meet. If all members lie "
            "near its equator, a circle would do."
            + (" The third coordinate is only in the downloads." if dimension > 2 else "")
        )
    left, right = st.columns(2, gap="large")
    with left:
        chart(rank_plot(*points), key="ranks")
    with right:
        show_scores(comparison, "Which geometry best predicts a vote left out of the fit?")
    with st.container(horizontal=True):
        for fit, table in zip(fits, points, strict=True):
            table_download(table, f"ideal_points_{fit.geometry}", f"{fit.title}: ideal points")


start_page(
    "Spherical models",
    "If the far left and the far right vote together, members fit better on a circle than on a "
    "line. But the usual priors on a sphere lose their meaning as its dimension grows.",
)
if view_switch("sphere_view", VIEWS) == VIEWS[0]:
    show_priors()
else:
    show_fit()

with st.expander("The maths"):
    st.markdown(
        r"A member at $\beta$ weighs a yes position $\psi$ against a no position $\zeta$, by the "
        r"distance $\rho$ along the sphere:"
    )
    st.latex(r"P(\text{yes}) = G_\kappa\big(\rho(\beta, \zeta)^2 - \rho(\beta, \psi)^2\big)")
    st.markdown(
        r"$G_\kappa$ is the Beta$(\kappa, \kappa)$ distribution function, stretched over "
        r"$[-\pi^2, \pi^2]$. In the narrowing prior, the longitude is von Mises with concentration "
        r"$\omega$, and twice the $k$-th angle is von Mises with concentration $k^2\omega$. "
        r"Positions have $\tau$ in place of $\omega$. A fit learns $\omega$, $\tau$ and each "
        r"vote's $\kappa$. The Euclidean model is a probit, whose prior is scaled to give "
        r"$P(\text{yes})$ the same variance."
    )

next_step("start", "Next: update a risk model")
