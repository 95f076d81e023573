"""The steps of the lesson on heavy tails."""

import streamlit as st

from adaptive_core.default_priors.linear import comparison, signal_path
from adaptive_core.default_priors.linear.contours import prior_density
from adaptive_core.default_priors.linear.examples import MARKER_TRUTH, biomarker_example
from adaptive_core.default_priors.linear.priors import TITLES, ShrinkagePrior
from adaptive_core.default_priors.linear.shrinkage import ShrinkageFit, shrink
from adaptive_core.plots.common import trace_plot
from adaptive_core.plots.heavy_tails import (
    contour_plot,
    rmse_plot,
    signal_plot,
    slopes_plot,
)
from adaptive_core.ui.lessons import linear_words
from adaptive_core.ui.page import chart
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import current_seed
from adaptive_core.ui.widgets.cohort_input import cohort_input
from adaptive_core.ui.widgets.downloads import table_download
from adaptive_core.ui.widgets.fit_status import show_diagnostics
from adaptive_core.ui.widgets.text import plain

_FAMILIES = {
    "**Follow the correlation.** One scale serves all slopes, so the tails are alike in every "
    "direction.": (ShrinkagePrior.g, ShrinkagePrior.hyper_g_n),
    "**Follow the axes.** Each slope has its own scale and can be large alone. Correlation is "
    "ignored.": (ShrinkagePrior.horseshoe, ShrinkagePrior.polya_tree),
    "**Do both.** Each slope has its own scale, and together they keep the g-prior's "
    "correlation.": (ShrinkagePrior.directional_g, ShrinkagePrior.correlated),
}


def _correlation_slider() -> float:
    return st.slider(
        "Correlation between the two predictors",
        -0.95,
        0.95,
        0.7,
        0.05,
        key="tails_correlation",
        persist_state="session",
        help="When predictors rise together, the data pin down the sum of their slopes better "
        "than the difference. A g-prior has that same shape.",
    )


def prior_shapes() -> None:
    correlation = _correlation_slider()
    for column, (text, priors) in zip(st.columns(3), _FAMILIES.items(), strict=True):
        with column:
            st.markdown(text)
            for prior in priors:
                chart(contour_plot(prior, prior_density(prior, correlation)), key=f"shape_{prior}")
    st.caption(
        "The joint prior density of two slopes, in noise SDs per predictor SD. It falls tenfold "
        "with every two contours. The global scale is fixed at 1, and both slopes are in the "
        "model. The Pólya tree starts close to the horseshoe, and leaves it as it learns."
    )


def growing_signal() -> None:
    left, right = st.columns(2, gap="large")
    with left:
        correlation = _correlation_slider()
    neighbour = right.slider(
        "Least-squares estimate of slope 2 (noise SDs)",
        0.0,
        1.0,
        0.25,
        0.05,
        key="tails_neighbour",
        persist_state="session",
        help="It stays here while slope 1 grows. Below about 0.3 it could well be noise.",
    )
    pulls, neighbours = signal_path.shrinkage_paths(correlation, neighbour)
    left, right = st.columns(2, gap="large")
    with left:
        title, y = "How far slope 1 is pulled in", "Estimate minus posterior mean"
        chart(signal_plot(pulls, title, y, 0.0), key="pull")
        st.markdown(linear_words.pull_words(pulls))
    with right:
        title, y = "What becomes of slope 2", "Posterior mean of slope 2"
        chart(signal_plot(neighbours, title, y, neighbour), key="neighbour")
        st.markdown(linear_words.neighbour_words(neighbours, neighbour))
    st.caption(f"Posterior means for {signal_path.ROWS} rows, by numerical integration.")


def sparse_or_dense() -> None:
    correlation = st.select_slider(
        "Correlation between neighbouring predictors",
        [0.0, 0.3, 0.5, 0.7, 0.9],
        0.7,
        key="tails_simulated_correlation",
        persist_state="session",
        help="Predictors k apart have this correlation to the power k. A change runs new fits.",
    )
    result = compute(
        "rmse", comparison.compare_rmse, correlation, seed=current_seed(), label="Simulating"
    )
    if result is None:
        return
    titles = (
        f"Sparse truth: {comparison.SPARSE_SIGNALS} large slopes of {comparison.PREDICTORS}",
        f"Dense truth: all {comparison.PREDICTORS} slopes are moderate",
    )
    limit = 1.05 * result.table.sum(axis=1).max()
    for column, truth, title in zip(st.columns(2), comparison.TRUTHS, titles, strict=True):
        with column:
            chart(rmse_plot(result.table.loc[truth], title, limit), key=truth)
    st.markdown(linear_words.rmse_words(result))
    st.caption(
        f"Each prior is fitted twice to the same {comparison.REPLICATES} simulated data sets of "
        f"{comparison.ROWS} rows. Shorter is better, and whiskers are standard errors. "
        f"Judged by the two fits, sampling noise adds at most {result.sampler_share:.1%} to a bar."
    )


def fit_data() -> None:
    example = biomarker_example()
    cohort = cohort_input("heavy_tails", example, continuous_outcome=True)
    truth = MARKER_TRUTH if cohort.fingerprint == example.fingerprint else None
    if truth:
        st.caption("60 simulated patients. Their eGFR depends on 3 of 12 correlated markers.")
    priors = st.multiselect(
        "Priors to fit",
        list(ShrinkagePrior),
        [ShrinkagePrior.g, ShrinkagePrior.horseshoe, ShrinkagePrior.directional_g],
        format_func=TITLES.__getitem__,
        key="tails_priors",
        persist_state="session",
        help="Each is a full fit of all the predictors. The g-priors need more rows than terms.",
    )
    if not priors:
        st.info("Choose at least one prior.")
    results = {
        prior.value: compute(prior, shrink, cohort, prior, seed=current_seed(), label=TITLES[prior])
        for prior in priors
    }
    fits = {prior: fit for prior, fit in results.items() if fit is not None}
    if not fits:
        return
    left, right = st.columns([3, 2], gap="large")
    with left:
        chart(slopes_plot(fits, truth), key="slopes")
    with right:
        for prior, fit in fits.items():
            st.markdown(f"**{TITLES[prior]}**")
            show_diagnostics(fit.diagnostics)
            _details(TITLES[prior], fit)


def _details(title: str, fit: ShrinkageFit) -> None:
    for note in fit.notes:
        st.caption(plain(note))
    details = st.expander("Table and chains", key=f"details_{title}", on_change="rerun")
    if details.open:
        with details:
            table = fit.table()
            formats = dict.fromkeys(table, "{:.3g}") | {"ess_bulk": "{:.0f}", "rhat": "{:.3f}"}
            st.caption("Slopes per unit of each term.")
            st.dataframe(table.style.format(formats))
            table_download(table, fit.settings["prior"], f"Download {title} table")
            sigma = fit.hyperparameters["sigma"]
            chart(trace_plot(sigma, "Draws of the noise SD", "Noise SD"), key=f"trace_{title}")
