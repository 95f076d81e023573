"""The views of the Sensitivity page."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from adaptive_core.borrowing.conflict import conflict
from adaptive_core.borrowing.instant import posterior
from adaptive_core.borrowing.overview import comparable_steps, prior_predictive, summaries_under
from adaptive_core.borrowing.prior import Prior
from adaptive_core.borrowing.robustness import robustness
from adaptive_core.borrowing.sweep import (
    SETTINGS,
    affordable_count,
    axis,
    curves_through,
    sensitivity,
)
from adaptive_core.data.study import Study
from adaptive_core.plots import sensitivity as plots
from adaptive_core.plots.posterior import coefficient_plot
from adaptive_core.plots.theme import COLORS
from adaptive_core.results.summary import describe
from adaptive_core.ui.downloads import table_download
from adaptive_core.ui.jobs import compute
from adaptive_core.ui.page import chart
from adaptive_core.ui.patient_form import patient_form
from adaptive_core.ui.posterior_views import choose_term
from adaptive_core.ui.prior import change_prior, current_seed
from adaptive_core.ui.tables import number_table
from adaptive_core.ui.text import plain

_MOST_PINS = 5
_SWEEPING = "Trying other priors"


def _patient(study: Study) -> tuple[pd.DataFrame, float]:
    with st.expander("The patient, and the risk threshold"):
        patient = patient_form(study)
        threshold = st.number_input(
            "Risk threshold (%)",
            0.1,
            99.9,
            10.0,
            1.0,
            key="tipping_threshold",
            persist_state="session",
            help="The risk at which a decision about this patient would change.",
        )
    return patient, threshold / 100


def _choose_quantity(study: Study) -> tuple[plots.Quantity, dict[str, Any]]:
    """The quantity to follow, and what a sweep needs in order to give it."""
    kinds = [k for k in plots.QUANTITY_NAMES if k != "loo_log_score" or not study.current.has_gaps]
    left, right = st.columns(2)
    kind = left.selectbox(
        "Quantity",
        kinds,
        format_func=plots.QUANTITY_NAMES.__getitem__,
        key="quantity",
        persist_state="session",
        help="The result to follow as the prior changes.",
    )
    if kind == "odds_ratio":
        with right:
            return plots.Quantity(kind, choose_term(study)), {}
    if kind == "risk":
        patient, threshold = _patient(study)
        return plots.Quantity(kind, threshold=threshold), {"patient": patient}
    return plots.Quantity(kind), {"loo": True} if kind == "loo_log_score" else {}


def _clickable(key: str, settings: Sequence[str]) -> dict[str, Any]:
    """Chart options by which a click moves these sliders to the point."""

    def move_sliders() -> None:
        for point in st.session_state[key].selection.points:
            if values := point.get("customdata"):
                change_prior(**dict(zip(settings, values, strict=False)))

    return {"key": key, "on_select": move_sliders, "selection_mode": "points"}


def curves(study: Study, prior: Prior) -> None:
    quantity, needs = _choose_quantity(study)
    found = compute(
        "view", curves_through, study, prior, **needs, seed=current_seed(), label=_SWEEPING
    )
    if found is None:
        return
    for pair in (SETTINGS[:2], SETTINGS[2:]):
        for setting, column in zip(pair, st.columns(2), strict=True):
            with column:
                figure = plots.curve_plot(found, setting, quantity, COLORS[prior.method])
                chart(figure, **_clickable(f"curve_{setting}", [setting]))
    st.caption(
        "The diamond is your prior, and a band is a 90% interval. Click a point to move the slider "
        "there. A gap is a number that failed its checks."
    )


def heat_map(study: Study, prior: Prior) -> None:
    quantity, needs = _choose_quantity(study)
    first, second, third = st.columns(3)
    named = plots.SETTING_NAMES.__getitem__
    x = first.selectbox(
        "Across", SETTINGS, format_func=named, help="The setting on the horizontal axis."
    )
    y = second.selectbox(
        "Up", [s for s in SETTINGS if s != x], format_func=named, help="That on the vertical axis."
    )
    usual = affordable_count(study, prior)
    count = third.selectbox("Values on each", [usual, 2 * usual - 1], help="More take longer.")
    # The map does not depend on the two sliders that it sweeps, so a click need not redraw it.
    fixed = prior.with_settings(**{name: getattr(Prior(), name) for name in (x, y)})
    axes: dict[str, Any] = {name: axis(name, count) for name in (x, y)}
    swept = compute(
        "view", sensitivity, study, fixed, **axes, **needs, seed=current_seed(), label=_SWEEPING
    )
    if swept is None:
        return
    chart(plots.map_plot(swept, x, y, quantity), **_clickable("map", [x, y]))
    crosses = (
        ""
        if quantity.reference is None
        else f" A cross marks a 90% interval that includes {quantity.reference:g}."
    )
    st.caption(
        f"Click the middle of a cell to move the sliders there. A nearly even colour means "
        f"that these settings hardly matter.{crosses}"
    )
    table_download(swept.summary(), "sensitivity")


def conclusions(study: Study, prior: Prior) -> None:
    patient, threshold = _patient(study)
    judged = compute(
        "view",
        robustness,
        study,
        prior,
        patient=patient,
        threshold=threshold,
        seed=current_seed(),
        label=_SWEEPING,
    )
    if judged is None:
        return
    st.info(plain(judged.sentence), icon=":material/fact_check:")
    table = judged.table
    columns = {
        "With your prior": table["conclusion"],
        "Holds": table["holds"].map({True: "always", False: "**not always**"}),
        "Range": table["lowest"].map("{:.3f}".format) + table["highest"].map(" to {:.3f}".format),
        "Tips at": table["tipping_points"].map(plain),
    }
    st.table(pd.DataFrame(columns).rename(index=plain).rename_axis("Term"))
    st.caption(
        "An effect is clear when its 90% interval excludes 1. The range is of the odds ratio "
        "for one unit, or of the patient's risk. Each slider is moved over its range from your "
        "prior, and the corners of all four ranges are tried together."
    )
    table_download(judged.table, "conclusions")


def borrowing(study: Study, prior: Prior) -> None:
    fitted = compute("posterior", posterior, study, prior, seed=current_seed(), label="Fitting")
    found = compute(
        "view", conflict, study, prior, seed=current_seed(), label="Weighing the history"
    )
    if fitted is None or found is None:
        return
    if fitted.diagnostics.problem:
        st.warning(fitted.diagnostics.problem, icon=":material/warning:")
        return
    low, high = found.favoured_phi
    disagreeing = plain(", ".join(found.disagreeing_terms))
    st.markdown(
        f"The history is worth **{fitted.patients_borrowed:,.0f} patients** here, beside your "
        f"{len(study.current.y):,}. The data favour φ from {low:.2g} to {high:.2g}. "
        + (
            f"They disagree with the history on {disagreeing}."
            if disagreeing
            else "No predictor disagrees with the history."
        )
    )
    st.caption(
        "φ is not a percentage. It scales the history's precision, and so does a second number, η, "
        "that the data also choose. A small φ on a large old study can be worth many patients."
    )
    left, right = st.columns(2)
    with left:
        chart(plots.evidence_plot(found, COLORS[prior.method]), key="evidence")
        st.caption("At the automatic c and the default d.")
    with right:
        chart(plots.disagreement_plot(found), key="disagreement")
    st.markdown("**Power-scaling: what each coefficient responds to**")
    number_table(found.power_scaling.set_axis(["History", "Data", "Reading"], axis=1))
    st.caption(
        "How far a posterior shifts as one source is weighted up; 0.05 or more is notable. Large "
        "values for both suggest that they pull in different directions."
    )


def prior_alone(study: Study, prior: Prior) -> None:
    result = compute("view", prior_predictive, study, prior, current_seed(), label="Drawing")
    if result is None:
        return
    drawn, risks = result
    title = "Odds ratios that the prior expects, before any current outcome"
    summaries = {"Prior": describe(drawn.coefficients, drawn.terms)}
    chart(coefficient_plot(summaries, comparable_steps(study), title), key="prior_coefficients")
    left, right = st.columns(2)
    with left:
        chart(
            plots.prior_histogram(
                drawn, drawn.kappa, "The pull to zero", "κ (1 is shrunk to zero)"
            ),
            key="prior_kappa",
        )
    with right:
        chart(plots.prior_histogram(drawn, risks, "Your patients' risks", "Risk"), key="prior_risk")
    st.caption("Risks pile up near 0 and 1 because the intercept's prior is wide on purpose.")


def pinned(study: Study, prior: Prior) -> None:
    pins: list[Prior] = st.session_state.setdefault("pins", [])
    with st.container(horizontal=True):
        st.button(
            "Pin these settings",
            icon=":material/push_pin:",
            disabled=prior in pins or len(pins) >= _MOST_PINS,
            on_click=pins.append,
            args=(prior,),
            help=f"Keep up to {_MOST_PINS} settings, then move the sliders to compare.",
        )
        st.button("Clear pins", disabled=not pins, on_click=pins.clear, help="Forget them all.")
    priors = list(dict.fromkeys([*pins, prior]))
    result = compute("view", summaries_under, study, priors, current_seed(), label="Fitting")
    if result is None:
        return
    shown = {}
    for number, (each, summary) in enumerate(zip(priors, result, strict=True), start=1):
        name = f"{number if each in pins else 'Now'}: {each.description}"
        if summary is None:
            st.warning(f"{name} failed its checks, and is left out.", icon=":material/warning:")
        else:
            shown[name] = summary
    if shown:
        title = "Odds ratios under each setting, with 90% intervals"
        chart(coefficient_plot(shown, comparable_steps(study), title), key="pinned")


VIEWS = {
    "Curves": curves,
    "Map": heat_map,
    "Conclusions": conclusions,
    "Conflict": borrowing,
    "Prior alone": prior_alone,
    "Pinned": pinned,
}
