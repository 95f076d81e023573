"""The views of the Compare page."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.evaluation.contenders import HORSESHOE
from adaptive_core.evaluation.curves import calibration_curves
from adaptive_core.evaluation.subgroups import by_centre, by_subgroup, default_subgroups
from adaptive_core.evaluation.truth import coefficient_errors
from adaptive_core.evaluation.validation import Validation
from adaptive_core.families.scores.scorer import Metric
from adaptive_core.plots import validation as plots
from adaptive_core.report import tables
from adaptive_core.study.study import Study
from adaptive_core.ui.page import chart
from adaptive_core.ui.state.comparison import more_models
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import current_seed
from adaptive_core.ui.widgets.downloads import table_download
from adaptive_core.ui.widgets.tables import text_table


def _choose_metric(key: str, metrics: dict[str, Metric], start: str) -> str:
    return st.selectbox(
        "Score",
        list(metrics),
        list(metrics).index(start),
        format_func=lambda name: metrics[name].name,
        key=key,
        persist_state="session",
        help="The score to draw. The table below has them all.",
        width=300,
    )


def _choose_models(validation: Validation, key: str, start: list[str]) -> list[str]:
    methods = validation.contenders.methods
    return st.multiselect(
        "Models",
        validation.results,
        list(dict.fromkeys(start)),
        format_func=lambda name: methods[name].label,
        key=f"{key}_{'_'.join(start)}",
        persist_state="session",
        help="The models to draw.",
    )


def scores(study: Study, prior: Prior, validation: Validation) -> None:
    metric = _choose_metric("compare_score", validation.scorer.metrics, "rmse")
    chart(plots.score_plot(validation, metric), key="scores")
    text_table(tables.score_table(validation))
    st.caption(tables.score_guide(validation.scorer))
    if disagreeing := validation.verdict.disagreeing:
        st.caption(f"The verdict against the old model is different for: {'; '.join(disagreeing)}.")
    table_download(validation.scores(), "scores")


def differences(study: Study, prior: Prior, validation: Validation) -> None:
    line = validation.contenders
    scorer = validation.scorer
    ranked = {key: about for key, about in scorer.metrics.items() if about.direction}
    controls = st.container(horizontal=True)
    with controls:
        metric = _choose_metric("compare_difference", ranked, scorer.loss)
    reference = controls.selectbox(
        "Against",
        line.essential,
        line.essential.index(line.old),
        format_func=lambda key: line.methods[key].label,
        key=f"compare_reference_{line.old}",
        persist_state="session",
        help="The old model shows whether updating helps; the horseshoe, whether borrowing does.",
        width=300,
    )
    chart(plots.difference_plot(validation, metric, reference), key="differences")
    text_table(tables.difference_table(validation, reference))
    st.caption(
        "Both models are scored on the same resampled patients, with 95% intervals. One that "
        "includes 0 leaves the order of the two open. The verdict above uses the "
        f"{tables.loss_name(scorer)}. {tables.RIVALS_GUIDE if line.borrowing else ''}"
    )
    table_download(validation.differences(reference), "differences")


def calibration(study: Study, prior: Prior, validation: Validation) -> None:
    line = validation.contenders
    shown = _choose_models(validation, "calibrated", [line.old, line.chosen])
    label = "Smoothing"
    smoothed = compute("view", calibration_curves, validation, shown, current_seed(), label=label)
    if smoothed:
        with st.container(width=720):
            chart(plots.calibration_plot(validation, smoothed, height=560), key="calibration")
        st.caption(tables.CALIBRATION_GUIDE)


def decisions(study: Study, prior: Prior, validation: Validation) -> None:
    line = validation.contenders
    shown = _choose_models(validation, "drawn", [line.old, HORSESHOE, line.chosen])
    left, right = st.columns(2, gap="medium")
    with left:
        chart(plots.roc_plot(validation, shown), key="roc")
        st.caption("The nearer a curve is to the top left corner, the better it ranks patients.")
    with right:
        chart(plots.decision_plot(validation, shown), key="decisions")
        st.caption(tables.DECISION_GUIDE)


def subgroups(study: Study, prior: Prior, validation: Validation) -> None:
    columns = st.multiselect(
        "Split the patients by",
        study.current.design.positions,
        default_subgroups(study.current),
        key=f"subgroups_{study.current.fingerprint}",
        persist_state="session",
        help="A category is split by level, and a number at its median.",
    )
    if not columns:
        return
    groups = compute(
        "view", by_subgroup, validation, *columns, seed=current_seed(), label="Scoring"
    )
    if groups is not None:
        _show_groups(validation, groups, "subgroups")


def centres(study: Study, prior: Prior, validation: Validation) -> None:
    groups = compute("view", by_centre, validation, seed=current_seed(), label="Scoring")
    if groups is not None:
        chart(plots.centre_plot(validation, groups), key="centres")
        _show_groups(validation, groups, "centres")


def _show_groups(validation: Validation, groups: pd.DataFrame, name: str) -> None:
    text_table(tables.subgroup_table(groups, validation.scorer))
    st.caption(f"{tables.subgroup_guide(validation.scorer)} Intervals are 95%.")
    table_download(groups, name)


def true_coefficients(study: Study, prior: Prior, validation: Validation) -> None:
    how: dict[str, Any] = {"compare": more_models(validation.contenders), "seed": current_seed()}
    errors = compute("view", coefficient_errors, study, prior, label="Fitting", **how)
    if errors is None:
        return
    chart(plots.coefficient_error_plot(errors), key="coefficient_errors")
    text_table(tables.coefficient_error_table(errors))
    st.caption(
        "These data are simulated, so the true coefficients are known. RMSE is the root of the "
        "posterior mean squared distance from them, per SD of each term, so it counts bias and "
        "uncertainty. This is one data set; the Simulation page repeats it over many."
    )
    table_download(errors, "coefficient_errors")


def views_for(study: Study) -> dict[str, Callable[[Study, Prior, Validation], None]]:
    offered = [
        (True, "Differences", differences),
        (True, "Scores", scores),
        (study.truth, "Coefficient RMSE", true_coefficients),
        (True, "Calibration", calibration),
        (study.current.family.is_risk, "ROC and decisions", decisions),
        (study.current.design.centre, "Centres", centres),
        (True, "Subgroups", subgroups),
    ]
    return {name: view for applies, name, view in offered if applies}
