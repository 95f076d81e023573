"""The results of a borrowing study, and of a plan."""

from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from adaptive_core.borrowing.priors.kinds import whose_priors
from adaptive_core.plots.simulation import (
    HOLLOW,
    METHOD_COLORS,
    plan_plot,
    score_boxes,
    shared_range,
)
from adaptive_core.simulation.fitting import STUDY_MAX_RHAT, STUDY_MIN_ESS
from adaptive_core.simulation.number_lists import listed
from adaptive_core.simulation.planning import Plan
from adaptive_core.simulation.replicate import ADAPTIVE, HORSESHOE
from adaptive_core.simulation.results import METHOD_LABELS, RATIOS, Simulation
from adaptive_core.ui.page import chart
from adaptive_core.ui.widgets.downloads import table_download
from adaptive_core.ui.widgets.text import plain


class Score(NamedTuple):
    column: str
    axis: str
    reference: float | None = None
    block: str | None = None


SCORES = {
    **{
        f"RMSE of {which}": Score(RATIOS[block], "log₂ RMSE ratio", 0.0, block)
        for block, which in [
            ("original", "original coefficients (Figure S1)"),
            ("added", "added coefficients (Figure S2)"),
            ("all", "all coefficients"),
        ]
    },
    "Error of predicted risk": Score("risk_error", "RMS error of risk"),
    "Brier score on new patients": Score("brier", "Brier score"),
    "Coverage of 90% intervals": Score("coverage_all", "Share covered", 0.9),
    "Coverage of original coefficients": Score("coverage_original", "Share covered", 0.9),
    "Effective parameters": Score("effective_parameters", "Parameters"),
    "Trust in history (φ)": Score("phi", "Posterior mean of φ"),
    "CPU time": Score("cpu_seconds", "Seconds"),
}
MEASURES = {
    "risk": ("A patient's predicted risk", "RMS error (percentage points)"),
    "original": ("An original coefficient", "RMSE (log odds per SD)"),
    "added": ("An added coefficient", "RMSE (log odds per SD)"),
    "all": ("Any coefficient", "RMSE (log odds per SD)"),
}
_SUMMARY_COLUMNS = {
    "scenario": "Scenario",
    "n_hist": "Historical",
    "n_curr": "Current",
    "method": "Method",
    "replicates": "Data sets",
    **{f"median_{column}": f"log₂ ratio, {block}" for block, column in RATIOS.items()},
    "share_worse": "Share worse",
    "rmse_all": "RMSE",
    "risk_error": "Risk error",
    "coverage_all": "Coverage",
    "effective_parameters": "Parameters",
    "phi": "φ",
    "failed_checks": "Failed checks",
    "errors": "Errors",
}
_PANELS_A_ROW = 5


def show_simulation(simulation: Simulation, run: str) -> None:
    """`run` keeps each run's filters apart, since their options differ."""
    score, allowed = _filters(simulation, run)
    if not all(allowed.values()):
        st.info("Choose at least one option in each filter.", icon=":material/filter_alt:")
        return
    shown = simulation.where(**allowed)
    if shown.rows[score.column].isna().all():
        st.info("These fits have no such score.", icon=":material/filter_alt:")
    else:
        if score.block:
            st.markdown(plain(shown.headline(score.block)))
        _panels(shown, score)
    _show_checks(simulation)
    with st.expander("Table of these cells"):
        table = shown.summary().reset_index()
        table["method"] = table["method"].map(METHOD_LABELS)
        st.caption("Ratios are medians over data sets; the other scores are means.")
        st.dataframe(
            table[list(_SUMMARY_COLUMNS)].rename(columns=_SUMMARY_COLUMNS).round(3),
            hide_index=True,
            placeholder="–",
        )
        with st.container(horizontal=True):
            table_download(table, "simulation_cells", "These cells")
            table_download(simulation.rows, "simulation_fits", "Every fit")
    with st.expander("True coefficients of the scenarios"):
        st.dataframe(_scenario_table(simulation), hide_index=True)
        st.caption("0.2×5 means five coefficients of 0.2.")


def _filters(simulation: Simulation, run: str) -> tuple[Score, dict[str, list[Any]]]:
    def pills(title: str, column: str, options: list[Any], help_text: str, **more: Any) -> Any:
        more = {"default": options, "wrap": True, "key": f"simulation_{column}_{run}", **more}
        return st.pills(
            title, options, selection_mode="multi", help=help_text, persist_state="session", **more
        )

    left, right = st.columns([2, 3], gap="medium")
    score = SCORES[
        left.selectbox(
            "Score",
            list(SCORES),
            key="simulation_score",
            persist_state="session",
            help="RMSE is the root of the posterior mean squared distance from the truth, so it "
            "counts both bias and uncertainty. Predictions are scored on 1,000 new patients.",
        )
    ]
    # A ratio is to the horseshoe, so the horseshoe's own is always 0.
    ran = set(simulation.rows["method"]) - ({HORSESHOE} if score.block else set())
    methods = [method for method in METHOD_LABELS if method in ran]
    allowed = {}
    with right:
        allowed["method"] = pills(
            "Methods",
            "method",
            methods,
            "The agnostic preset lets the data decide how far to trust history. The optimist "
            "expects to trust it. History alone ignores the current patients. " + whose_priors(),
            default=[method for method in methods if method in (*ADAPTIVE, HORSESHOE)],
            format_func=METHOD_LABELS.get,
            key=f"simulation_methods_{bool(score.block)}_{len(methods)}",
        )
    with st.container(horizontal=True, gap="medium"):
        for column, title, options in [
            ("scenario", "Scenarios", list(simulation.scenarios)),
            ("n_hist", "Historical patients", sorted(set(simulation.rows["n_hist"].tolist()))),
            ("n_curr", "Current patients", sorted(set(simulation.rows["n_curr"].tolist()))),
        ]:
            if len(options) > 1:
                shown = plain if column == "scenario" else "{:,}".format
                help_text = "Click one to hide or show it."
                allowed[column] = pills(title, column, options, help_text, format_func=shown)
    return score, allowed


def _panels(shown: Simulation, score: Score) -> None:
    """A chart for each scenario, so that they wrap on a narrow screen."""
    drawn = set(shown.rows.dropna(subset=score.column)["method"])
    shown = shown.where(method=drawn)
    keys = [
        f'<span style="white-space:nowrap"><span style="color:{color}">'
        f"{'□' if method in HOLLOW else '■'}</span> {METHOD_LABELS[method]}</span>"
        for method, color in METHOD_COLORS.items()
        if method in drawn
    ]
    st.html(f'<div style="display:flex;flex-wrap:wrap;column-gap:1.2rem">{"".join(keys)}</div>')
    if score.block:
        st.caption(
            "Each box holds one cell's data sets. Below the dotted line a method beat the "
            "horseshoe on current data alone: −1 is half its RMSE, +1 is double."
        )
    names = [name for name in shown.scenarios if (shown.rows["scenario"] == name).any()]
    is_one_scale = len(names) > 1 and st.toggle(
        "One scale for all scenarios",
        key="simulation_one_scale",
        persist_state="session",
        help="Off, each scenario has its own scale, so that small differences show.",
    )
    across = min(len(names), _PANELS_A_ROW)
    for first in range(0, len(names), across):
        for column, name in zip(st.columns(across), names[first : first + across], strict=False):
            scaled = shown if is_one_scale else shown.where(scenario=[name])
            y_range = shared_range(scaled, score.column, score.reference)
            boxes = score_boxes(
                shown, name, score.column, score.axis, reference=score.reference, y_range=y_range
            )
            with column:
                chart(boxes, key=f"simulation_panel_{name}")


def _scenario_table(simulation: Simulation) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Scenario": scenario.name,
            "Original": listed(scenario.original, short=True),
            "Added": listed(scenario.added, short=True),
            "Drift": listed(scenario.drift, short=True),
            "Correlation": scenario.correlation,
            "Historical intercept": scenario.historical_intercept,
            "Current intercept": scenario.current_intercept,
        }
        for scenario in simulation.scenarios.values()
    )


def _show_checks(result: Simulation | Plan) -> None:
    standard = (
        f"A fit passes with no divergences, R-hat at most {STUDY_MAX_RHAT} and a bulk ESS of at "
        f"least {STUDY_MIN_ESS}."
    )
    if result.failures.empty:
        st.caption(f"{result.verdict} {standard}")
        return
    with st.expander(result.verdict, icon=":material/warning:"):
        st.caption(f"{standard} In a box plot, a cross marks a value that rests on a failed fit.")
        st.dataframe(result.failures.round(3), hide_index=True, placeholder="–")


def show_plan(plan: Plan, run: str) -> None:
    if plan.rows["risk_error"].isna().groupby(plan.rows["method"]).all().any():
        _show_checks(plan)
        return
    controls, body = st.columns([1, 2], gap="large")
    with controls:
        measure = st.selectbox(
            "Precision of",
            plan.measures,
            format_func=lambda measure: MEASURES[measure][0],
            key=f"plan_measure_{run}",
            persist_state="session",
            help="Error is distance from the truth, so a narrow but biased answer does not count "
            "as precise.",
        )
        unit = MEASURES[measure][1]
        target = st.number_input(
            f"Target: {unit}",
            1e-4,
            100.0,
            plan.suggested_target(measure),
            step=0.5 if measure == "risk" else 0.01,
            format="%g",
            key=f"plan_target_{run}_{measure}",
            persist_state="session",
            help="The error that you could accept, on average over cohorts of one size.",
        )
        for method, (size, detail) in plan.sentences(target, measure).items():
            st.metric(method, f"{size} patients")
            st.caption(detail)
    with body:
        chart(plan_plot(plan, measure, target, unit), key="plan_curve")
        flattery = (
            " A fit that borrowed leans towards the history, which flatters borrowing here: for a "
            "cautious answer, plan from the horseshoe's fit as well."
        )
        st.caption(
            "This holds if the fit was right." + flattery * (plan.rows["method"].nunique() > 1)
        )
    _show_checks(plan)
    table_download(plan.rows, "plan_fits", "Every fit")
