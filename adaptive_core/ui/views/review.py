"""The sections of the Clinician review page."""

from typing import Any

import streamlit as st

from adaptive_core import progress
from adaptive_core.borrowing.history import historical_model
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.borrowing.sensitivity.posterior import posterior
from adaptive_core.borrowing.sensitivity.robustness import robustness
from adaptive_core.engine.jobs import content_key
from adaptive_core.evaluation.contenders import contenders
from adaptive_core.evaluation.effects import effect_sizes
from adaptive_core.evaluation.reclassification import reclassify
from adaptive_core.evaluation.validation import Validation
from adaptive_core.plots import clinical as plots
from adaptive_core.report import plain_words as words
from adaptive_core.report import tables
from adaptive_core.report.document import build_report
from adaptive_core.report.histories import MOVES_TITLE
from adaptive_core.study.small_counts import DEFAULT_MIN_COUNT
from adaptive_core.study.study import Study
from adaptive_core.ui.page import chart
from adaptive_core.ui.state.comparison import leave_out, more_models, validation_options
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import current_seed
from adaptive_core.ui.state.threshold import choose_threshold
from adaptive_core.ui.state.units import choose_units, current_units
from adaptive_core.ui.views.moves import show_moves
from adaptive_core.ui.widgets.downloads import download, export_downloads
from adaptive_core.ui.widgets.tables import text_table
from adaptive_core.ui.widgets.text import plain

_FITTING, _VARYING = "Updating the model", "Trying other assumptions"
_WAITING = "This appears when the models have been compared."


def _fit(study: Study, prior: Prior, seed: int) -> BorrowingFit:
    # An outer label hides the sampler's own.
    with progress.span(0, 1, _FITTING):
        # The page needs the old models even if the update does not borrow from them.
        with progress.span(0, 0.3):
            for index in progress.track(range(len(study.histories))):
                historical_model(study, index, seed=seed)
        return posterior(study, prior, seed=seed)


def _dependence(study: Study, prior: Prior, units: dict[str, str], seed: int) -> str:
    with progress.span(0, 1, _VARYING):
        return words.dependence_on_prior(robustness(study, prior, units=units, seed=seed))


def updated_model(study: Study, prior: Prior) -> BorrowingFit | None:
    fit = compute("updated_model", _fit, study, prior, current_seed(), label=_FITTING)
    if fit is not None and not fit.diagnostics.ok:
        st.error(words.UNRELIABLE, icon=":material/error:")
    return fit


def summary(study: Study, prior: Prior, fit: BorrowingFit, validation: Validation | None) -> None:
    who, changed = st.columns(2, gap="medium")
    who.markdown(f"**Who was studied.** {plain(words.who_was_studied(study))}")
    effects = effect_sizes(study, fit, units := current_units(study))
    changed.markdown(f"**What changed.** {plain(words.what_changed(study, fit, effects))}")
    if validation is None:
        return
    sure, depends = st.columns(2, gap="medium")
    caution = f" {words.SOME_UNRELIABLE}" if validation.problem else ""
    sure.markdown(f"**How sure we are.** {words.how_sure(validation)}{caution}")
    with depends:
        answer = st.empty()
        text = compute(
            "dependence", _dependence, study, prior, units, current_seed(), label=_VARYING
        )
        answer.markdown(f"**Does it depend on the assumptions?** {plain(text or '')}")


def effect_section(study: Study, fit: BorrowingFit) -> dict[str, str]:
    st.subheader(f"What raises or lowers {fit.family.subject}", anchor=False, divider="gray")
    units = choose_units(study)
    effects = effect_sizes(study, fit, units)
    left, right = st.columns(2, gap="medium")
    with left:
        chart(plots.forest_plot(effects), key="forest")
    with right:
        text_table(tables.effect_table(effects))
        st.caption(words.not_causes(effects))
    return units


def moves_section(study: Study, fit: BorrowingFit, units: dict[str, str]) -> None:
    if study.histories:
        st.subheader(MOVES_TITLE, anchor=False, divider="gray")
        show_moves(study, fit, units, with_chart=False)


def threshold_section(study: Study, validation: Validation | None) -> float | None:
    if not study.current.family.is_risk:
        return None
    st.subheader("If you act above a threshold", anchor=False, divider="gray")
    threshold = choose_threshold(study)
    if validation is None:
        st.caption(_WAITING)
        return threshold
    found = compute(
        "moves", reclassify, validation, threshold, seed=current_seed(), label="Counting"
    )
    if found is not None:
        st.markdown(words.at_threshold(validation, found))
        left, right = st.columns(2, gap="medium")
        with left:
            text_table(tables.per_100_table(found))
        with right:
            text_table(tables.moves_table(found))
            notes = [*words.who_moved(study, found), tables.moves_guide(validation.scorer)]
            st.caption(plain(" ".join(notes)))
    return threshold


def model_section(study: Study, fit: BorrowingFit) -> None:
    st.subheader("Use the model elsewhere", anchor=False, divider="gray")
    st.markdown("Each of these files works without this software, and holds no patient's data.")
    export_downloads(fit, study)


def report_section(
    study: Study, prior: Prior, units: dict[str, str], threshold: float | None
) -> None:
    st.subheader("Hand it over", anchor=False, divider="gray")
    st.markdown(
        "One file with this review and the full statistical detail. It opens offline, prints, and "
        "holds no patient's data."
    )
    conceals = st.toggle(
        f"Conceal counts under {DEFAULT_MIN_COUNT}",
        value=True,
        key="conceal_small_counts",
        help="A count of very few patients can identify them, and many registries forbid it.",
    )
    options: dict[str, Any] = {
        "min_count": DEFAULT_MIN_COUNT if conceals else 0,
        "units": units,
        "threshold": threshold,
        "leave_out": leave_out(study),
        "compare": more_models(contenders(study, prior)),
        "seed": current_seed(),
    } | validation_options()
    request = content_key(build_report, (study, prior), options)
    if st.session_state.get("report_request") != request:
        st.button(
            "Prepare the report",
            type="primary",
            icon=":material/description:",
            help="This runs the full comparison, which takes a minute or more.",
            on_click=st.session_state.update,
            args=({"report_request": request},),
        )
        return
    report = compute(
        "report",
        build_report,
        study,
        prior,
        **options,
        label="Preparing the report",
        keep_running=True,
    )
    if report is not None:
        with st.container(horizontal=True):
            download(
                "Download the report", report.html.encode, "report.html", "Open it in any browser."
            )
            download("In Word", report.in_word, "report.docx", "The same, to edit for a journal.")
