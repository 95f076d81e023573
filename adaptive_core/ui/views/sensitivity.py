"""The views of the Sensitivity page."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.sensitivity.robustness import robustness
from adaptive_core.borrowing.sensitivity.side_by_side import (
    prior_predictive,
    summaries_under,
    summary_of,
)
from adaptive_core.borrowing.sensitivity.sweep import (
    affordable_count,
    axis,
    curves_through,
    sweep,
)
from adaptive_core.plots import sensitivity as plots
from adaptive_core.plots.posterior import effect_plot
from adaptive_core.plots.theme import COLORS, label
from adaptive_core.report import tables
from adaptive_core.study.contrasts import Contrasts, contrasts
from adaptive_core.study.study import Study
from adaptive_core.ui.page import chart
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import change_prior, current_seed
from adaptive_core.ui.state.threshold import choose_threshold
from adaptive_core.ui.state.units import choose_units, current_units
from adaptive_core.ui.views.conflict import conflict_view
from adaptive_core.ui.views.posterior import choose_effect
from adaptive_core.ui.widgets.downloads import table_download
from adaptive_core.ui.widgets.patient_form import patient_form
from adaptive_core.ui.widgets.tables import text_table
from adaptive_core.ui.widgets.text import plain

_MOST_PINS = 5
_SWEEPING = "Trying other priors"


def _patient(study: Study) -> tuple[pd.DataFrame, float | None]:
    if not study.current.family.is_risk:
        with st.expander("The patient"):
            return patient_form(study), None
    with st.expander("The patient, and the risk threshold"):
        return patient_form(study), choose_threshold(study)


def _effects(study: Study) -> Contrasts:
    return contrasts(study, current_units(study))


def _choose_quantity(study: Study, prior: Prior) -> tuple[plots.Quantity, dict[str, Any]]:
    """The quantity to follow, and what a sweep needs in order to give it."""
    lacking = {"loo_log_score"} if study.current.has_gaps else set()
    lacking |= set() if prior.borrows else {"phi", "patients_borrowed"}
    words, effects = study.current.words, _effects(study)
    names = plots.quantity_names(words)
    needs: dict[str, Any] = {"contrasts": effects.matrix}
    left, right = st.columns(2)
    kind = left.selectbox(
        "Quantity",
        [kind for kind in names if kind not in lacking],
        format_func=names.__getitem__,
        key="quantity",
        persist_state="session",
        help="The result to follow as the prior changes.",
    )
    if kind == "phi" and len(study.histories) > 1:
        right.caption("This is the first history's φ. The sliders set the prior of every one.")
    if kind == "effect":
        with right:
            row = choose_effect(effects)
        return plots.Quantity(words, kind, effects.labels[row], row), needs
    if kind == "risk":
        patient, threshold = _patient(study)
        return plots.Quantity(words, kind, threshold=threshold), needs | {"patient": patient}
    return plots.Quantity(words, kind), needs | ({"loo": True} if kind == "loo_log_score" else {})


def _clickable(key: str, settings: Sequence[str]) -> dict[str, Any]:
    """Chart options by which a click moves these sliders to the point."""

    def move_sliders() -> None:
        for point in st.session_state[key].selection.points:
            if values := point.get("customdata"):
                change_prior(**dict(zip(settings, values, strict=False)))

    return {"key": key, "on_select": move_sliders, "selection_mode": "points"}


def all_effects(study: Study, prior: Prior) -> None:
    effects = _effects(study)
    needs: dict[str, Any] = {"contrasts": effects.matrix, "seed": current_seed()}
    found = compute("view", curves_through, study, prior, **needs, label=_SWEEPING)
    if found is None:
        return
    if not found.sweep.points["ok"].iloc[0]:
        st.warning("The fit under your prior failed its checks.", icon=":material/warning:")
        return
    table = found.reach(effects.labels)
    own, others = "90% interval under your prior", "Range of estimates under others"
    shown = {own: table, others: table.assign(q05=table["lowest"], q95=table["highest"])}
    title = "Every effect, with those that the prior moves most at the top"
    colors = {own: COLORS["reference"], others: COLORS[prior.method]}
    chart(effect_plot(shown, title, effects.family, colors=colors), key="reach")
    st.caption(
        "Each slider was moved alone over its whole range. Where the coloured line is short beside "
        "the grey one, the prior hardly matters. Curves shows which slider is responsible."
    )


def curves(study: Study, prior: Prior) -> None:
    quantity, needs = _choose_quantity(study, prior)
    found = compute(
        "view", curves_through, study, prior, **needs, seed=current_seed(), label=_SWEEPING
    )
    if found is None:
        return
    settings = list(found.points)
    for pair in zip(settings[::2], settings[1::2], strict=True):
        for setting, column in zip(pair, st.columns(2), strict=True):
            with column:
                figure = plots.curve_plot(found, setting, quantity, COLORS[prior.method])
                chart(figure, **_clickable(f"curve_{setting}", [setting]))
    st.caption(
        "The diamond is your prior, and a band is a 90% interval. Click a point to move the slider "
        "there. A gap is a number that failed its checks."
    )


def heat_map(study: Study, prior: Prior) -> None:
    quantity, needs = _choose_quantity(study, prior)
    first, second, third = st.columns(3)
    named, settings = plots.SETTING_NAMES.__getitem__, prior.sliders
    x = first.selectbox(
        "Across", settings, format_func=named, help="The setting on the horizontal axis."
    )
    y = second.selectbox(
        "Up", [s for s in settings if s != x], format_func=named, help="That on the vertical axis."
    )
    usual = affordable_count(study, prior)
    count = third.selectbox("Values on each", [usual, 2 * usual - 1], help="More take longer.")
    # The map does not depend on the two sliders that it sweeps, so a click need not redraw it.
    fixed = prior.with_settings(**{name: getattr(Prior(), name) for name in (x, y)})
    grid = [fixed.with_settings(**{x: a, y: b}) for a in axis(x, count) for b in axis(y, count)]
    swept = compute("view", sweep, study, grid, **needs, seed=current_seed(), label=_SWEEPING)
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
    table_download(tables.swept_effects(swept, _effects(study)), "sensitivity")


def conclusions(study: Study, prior: Prior) -> None:
    # Only a risk has a threshold for a patient to cross.
    patient, threshold = _patient(study) if study.current.family.is_risk else (None, None)
    judged = compute(
        "view",
        robustness,
        study,
        prior,
        patient=patient,
        threshold=threshold,
        units=current_units(study),
        seed=current_seed(),
        label=_SWEEPING,
    )
    if judged is None:
        return
    st.info(plain(judged.sentence), icon=":material/fact_check:")
    text_table(tables.conclusions_table(judged))
    st.caption(
        f"{tables.conclusions_guide(judged)} Each slider is moved over its range from your prior, "
        "and the corners of the ranges are tried together."
    )
    choose_units(study)
    table_download(judged.table, "conclusions")


def prior_alone(study: Study, prior: Prior) -> None:
    result = compute("view", prior_predictive, study, prior, current_seed(), label="Drawing")
    if result is None:
        return
    drawn, risks = result
    title = (
        f"{drawn.family.effect.capitalize()}s that the prior expects, before any current outcome"
    )
    summaries = {"Prior": summary_of(drawn, _effects(study))}
    chart(effect_plot(summaries, title, drawn.family), key="prior_coefficients")
    left, right = st.columns(2)
    with left:
        chart(
            plots.prior_histogram(
                drawn, drawn.predictor_kappa, "The pull to zero", "κ (1 is shrunk to zero)"
            ),
            key="prior_kappa",
        )
    with right:
        words, is_risk = drawn.words, drawn.family.is_risk
        title, x = label(f"Your patients' {words.prediction}"), label(words.title)
        chart(plots.prior_histogram(drawn, risks, title, x, is_risk), key="prior_risk")
    spread = "Risks pile up near 0 and 1" if is_risk else "The values spread far"
    st.caption(f"{spread} because the intercept's prior is wide on purpose.")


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
    result = compute(
        "view",
        summaries_under,
        study,
        priors,
        current_seed(),
        current_units(study),
        label="Fitting",
    )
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
        family = study.current.words.family
        title = f"{family.effect.capitalize()}s under each setting, with 90% intervals"
        chart(effect_plot(shown, title, family), key="pinned")


VIEWS = {
    "All effects": all_effects,
    "Curves": curves,
    "Map": heat_map,
    "Conclusions": conclusions,
    "Conflict": conflict_view,
    "Prior alone": prior_alone,
    "Pinned": pinned,
}
