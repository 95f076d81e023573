"""The views of the Posterior page."""

import numpy as np
import pandas as pd
import streamlit as st

from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.sensitivity.side_by_side import SideBySide
from adaptive_core.evaluation.effects import effect_sizes
from adaptive_core.plots import posterior as plots
from adaptive_core.plots.common import series_colors, trace_plot
from adaptive_core.plots.theme import COLORS, label
from adaptive_core.report.histories import trust_table
from adaptive_core.report.outcome import between_centres
from adaptive_core.report.tables import effect_table
from adaptive_core.results.summary import describe
from adaptive_core.study.contrasts import Contrasts
from adaptive_core.study.study import Study
from adaptive_core.ui.page import chart
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import current_seed
from adaptive_core.ui.state.units import choose_units
from adaptive_core.ui.views.moves import show_moves
from adaptive_core.ui.widgets.downloads import fit_downloads, table_download
from adaptive_core.ui.widgets.fit_status import show_diagnostics
from adaptive_core.ui.widgets.tables import number_table, text_table
from adaptive_core.ui.widgets.text import plain


def choose_effect(effects: Contrasts) -> int:
    """The position of the effect in focus, which is the same on every page."""
    labels = {effect.key: effect.label for effect in effects.each}
    chosen = st.selectbox(
        "Effect",
        labels,
        format_func=labels.__getitem__,
        key="term",
        persist_state="session",
        help=f"The {effects.family.effect} to show.",
    )
    return list(labels).index(chosen)


def headline(study: Study, results: SideBySide, prior: Prior) -> None:
    fitted = results.fits[prior.kind.name]
    means = {name: draws.mean() for name, draws in fitted.hyperparameters.items()}
    trusts = " · ".join(f"{history.phi.mean():.3f}" for history in fitted.histories)
    with st.container(horizontal=True, gap="medium"):
        if study.histories:
            st.metric(
                "Trust (mean φ)",
                trusts or "none",
                help=f"The posterior mean of φ, for each history. {prior.kind.phi_meaning}",
                width="content",
            )
            st.metric(
                "Patients borrowed",
                f"{fitted.patients_borrowed:,.0f}",
                help="How many more current patients would tell as much about the original "
                "coefficients as the history does here.",
                width="content",
            )
        st.metric(
            "Effective parameters",
            f"{means['effective_parameters']:.2f}",
            help="How many coefficients escape the pull to zero: the sum of 1 − κ.",
            width="content",
        )
    if len(fitted.histories) > 1:
        text_table(trust_table(study, fitted))
    if results.is_early:
        st.caption("An early answer. The numbers may shift a little when the rest is done.")
    for name, each in results.fits.items():
        if each.diagnostics.problem:
            st.warning(f"{name}: {each.diagnostics.problem}", icon=":material/warning:")


def coefficients(study: Study, prior: Prior, results: SideBySide) -> None:
    name, family = prior.kind.name, results.effects.family
    plural, truth = f"{family.effect.capitalize()}s", results.effects.of_truth(study)
    title = f"{plural} with 90% intervals"
    colors = series_colors(list(results.fits)) | dict.fromkeys(results.histories, COLORS["history"])
    chart(plots.effect_plot(results.summaries, title, family, truth, colors), key="coefficients")
    effects = effect_sizes(study, results.fits[name], choose_units(study))
    text_table(effect_table(effects, f"Updated model ({name})"))
    if cautions := effects.cautions:
        st.caption(plain(cautions))
    if study.current.design.centre:
        chart(plots.centres_plot(results.fits[name]), key="centres")
        st.caption(between_centres(results.fits[name]))
    # An early answer is not the one that its seed gives elsewhere, so it is not for keeping.
    if not results.is_early:
        table_download(effects.to_frame(), f"{family.effect_key()}s", plural)
        fit_downloads(results.fits[name], study)


def what_moved(study: Study, prior: Prior, results: SideBySide) -> None:
    show_moves(study, results.fits[prior.kind.name], choose_units(study), with_chart=True)


def one_coefficient(study: Study, prior: Prior, results: SideBySide) -> None:
    effect = results.effects.labels[choose_effect(results.effects)]
    truth = (results.effects.of_truth(study) or {}).get(effect)
    chart(plots.one_effect_plot(results, effect, truth), key="density")


def trust(study: Study, prior: Prior, results: SideBySide) -> None:
    if not prior.borrows:
        st.info("The horseshoe uses no history, so it has no φ. Choose another method.")
        return
    if prior.phi_sd == 0:
        st.info(f"φ is fixed at {prior.phi_mean:g}. Raise phi_sd to let the data move it.")
        return
    for at in range(len(study.histories)):
        chart(plots.phi_plot(results, at, prior.phi_mean, prior.phi_sd), key=f"phi_{at}")
    st.caption(
        "A posterior piled up near 0 means that the current data reject the history. One that "
        "follows the prior means that they have no quarrel with it. Each method has its own φ, "
        "so the same value is not the same amount of borrowing."
    )


def shrinkage(study: Study, prior: Prior, results: SideBySide) -> None:
    fitted = results.fits[prior.kind.name]
    chart(plots.shares_plot(fitted), key="shares")
    if study.histories:
        chart(plots.path_plot(results, prior.method), key="path")
    kappa = describe(fitted.predictor_kappa, fitted.encoder.design.predictor_terms)
    chart(plots.kappa_plot(fitted, kappa, "The pull to zero (κ), with 90% intervals"), key="kappa")
    st.caption(
        "κ compares the pull to zero with the current data. It knows nothing of the history."
    )


def diagnostics(study: Study, prior: Prior, results: SideBySide) -> None:
    fitted = results.fits[prior.kind.name]
    if fitted.reweighted:
        st.caption(
            "The other views reweight earlier fits to these settings, which left "
            f"{fitted.diagnostics.effective_draws:,.0f} effective draws. Here is a direct fit."
        )
        direct = compute("direct", fit, study, prior, seed=current_seed(), label="Fitting")
        if direct is None:
            return
        fitted = direct
    show_diagnostics(fitted.diagnostics)
    quantities = {f"Hyperparameter {name}": draws for name, draws in fitted.hyperparameters.items()}
    quantities |= {term: fitted.coefficients[..., j] for j, term in enumerate(fitted.terms)}
    name = st.selectbox("Quantity", quantities, help="Whose chains to show.")
    draws = quantities[name][: fitted.settings["chains"]]
    left, right = st.columns(2)
    with left:
        chart(plots.rank_plot(draws, "Ranks: level lines mean the chains agree"), key="ranks")
    with right:
        chart(trace_plot(draws, "Trace", label(name)), key="trace")
    own = np.stack(list(fitted.hyperparameters.values()), axis=-1)
    mean, _, low, high = np.vstack([fitted.errors(), fitted.monte_carlo_errors(own)]).T
    table = pd.concat([fitted.summary(), fitted.hyperparameter_summary()]).astype({"ess_bulk": int})
    table.columns = ["Mean", "SD", "5%", "95%", "Bulk ESS", "R-hat"]
    number_table(table.assign(**{"Error of mean": mean, "Error of 5%": low, "Error of 95%": high}))
    st.caption(
        f"These are the equation's coefficients: {fitted.family.coefficient}s for one unit of each "
        "term. The errors are Monte Carlo standard errors, which say how far another seed would "
        "move a number."
    )


VIEWS = {
    "Coefficients": coefficients,
    "What moved": what_moved,
    "One coefficient": one_coefficient,
    "Trust (φ)": trust,
    "Shrinkage": shrinkage,
    "Diagnostics": diagnostics,
}
NEED_HISTORY = (what_moved, trust)
