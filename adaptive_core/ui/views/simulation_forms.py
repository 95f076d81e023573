"""Set up a run: a scenario of the user's own, or a plan from the user's data."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from adaptive_core.borrowing.priors.choice import usable_methods
from adaptive_core.borrowing.priors.prior import METHOD_NAMES
from adaptive_core.borrowing.sensitivity.posterior import posterior
from adaptive_core.borrowing.sensitivity.side_by_side import summary_of
from adaptive_core.families import Binary
from adaptive_core.plots.posterior import effect_plot
from adaptive_core.simulation.experiment import Experiment
from adaptive_core.simulation.grid import Grid, parse_sizes
from adaptive_core.simulation.number_lists import listed, parse_numbers
from adaptive_core.simulation.planning import check_can_simulate, default_sizes, planning_experiment
from adaptive_core.simulation.runner import MAX_REPLICATES
from adaptive_core.simulation.scenarios import NAMED_SCENARIOS, Scenario
from adaptive_core.study.contrasts import contrasts
from adaptive_core.ui.first_run import wait_for_stan
from adaptive_core.ui.page import chart
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import HELP, PROJECTIONS, current_prior, current_seed
from adaptive_core.ui.state.simulation_runs import start_and_show
from adaptive_core.ui.state.study import current_study, study_caption
from adaptive_core.ui.state.units import current_units
from adaptive_core.ui.widgets.fit_status import show_diagnostics
from adaptive_core.ui.widgets.run_controls import show_launch_problem

_FIRST = {
    "name": "custom",
    "original": "1, 0.5, 0, 0",
    "added": "0.5, 1",
    "drift": "-1, 0, 0.5, 0",
    "correlation": 0.2,
    "historical_intercept": -1.0,
    "current_intercept": -2.0,
    "binary": True,
    "n_hist": "100, 400, 1600",
    "n_curr": "100",
    "replicates": 20,
    "projection": "linear",
}


def _own(name: str, help_text: str) -> dict[str, Any]:
    st.session_state.setdefault(f"own_{name}", _FIRST[name])
    return {"key": f"own_{name}", "persist_state": "session", "help": help_text}


def _copy_scenario() -> None:
    if named := NAMED_SCENARIOS.get(st.session_state["own_copy"]):
        st.session_state.update(
            own_name=f"like {named.name}",
            own_original=listed(named.original, short=True),
            own_added=listed(named.added, short=True),
            own_drift=listed(named.drift, short=True) if np.any(named.drift) else "0",
            own_correlation=named.correlation,
            own_historical_intercept=named.historical_intercept,
            own_current_intercept=named.current_intercept,
            own_binary=named.binary,
        )


def _own_experiment() -> tuple[Experiment, int]:
    form = {name: st.session_state[f"own_{name}"] for name in _FIRST}
    scenario = Scenario(
        form["name"].strip(),
        parse_numbers("Original coefficients", form["original"]),
        parse_numbers("Added coefficients", form["added"]),
        form["correlation"],
        parse_numbers("Drift", form["drift"]) or 0.0,
        form["historical_intercept"],
        form["current_intercept"],
        form["binary"],
    )
    n_hist = parse_sizes("Historical patients", form["n_hist"])
    n_curr = parse_sizes("Current patients", form["n_curr"])
    design = Grid.of(scenario, n_hist, n_curr, current_seed(), form["projection"])
    return design.experiment(), form["replicates"]


def scenario_view() -> None:
    st.markdown("Say what is true, and see whether borrowing would help or hurt.")
    truth, patients, study = st.columns(3, gap="large")
    with truth:
        st.markdown("**The true model**")
        st.selectbox(
            "Copy a recorded scenario",
            list(NAMED_SCENARIOS),
            None,
            key="own_copy",
            on_change=_copy_scenario,
            help="Fills in this form, for you to change.",
        )
        st.text_input(
            "Original coefficients",
            **_own(
                "original",
                "Log odds ratios of the predictors that both eras record. 0.2x5 means five of 0.2.",
            ),
        )
        st.text_input(
            "Added coefficients",
            **_own(
                "added",
                "Log odds ratios of the predictors that only the current era records, if any.",
            ),
        )
        st.text_input(
            "Drift",
            **_own(
                "drift",
                "Added to the original coefficients in the historical era: one number, or one "
                "for each. At 0 the eras agree.",
            ),
        )
    with patients:
        st.markdown("**The patients**")
        st.number_input(
            "Correlation of predictors",
            -0.95,
            0.95,
            step=0.05,
            **_own("correlation", "Between every pair of predictors, before any is made binary."),
        )
        for era in ("historical", "current"):
            st.number_input(
                f"{era.capitalize()} intercept",
                -10.0,
                10.0,
                step=0.25,
                **_own(
                    f"{era}_intercept",
                    "The log odds of a typical patient: −1 is a risk of 27%, −2 of 12%.",
                ),
            )
        st.checkbox(
            "Half the predictors are binary",
            **_own("binary", "As in the paper, the first half of each group is −1 or +1."),
        )
    with study:
        st.markdown("**The study**")
        st.text_input("Name", max_chars=40, **_own("name", "Shown on the charts."))
        for name, title in [("n_hist", "Historical patients"), ("n_curr", "Current patients")]:
            st.text_input(
                title,
                **_own(name, "Sample sizes with a comma and a space between, such as 200, 1000."),
            )
        st.number_input(
            "Data sets a cell",
            1,
            MAX_REPLICATES,
            **_own("replicates", "The paper used 80. You can extend the run afterwards."),
        )
        st.radio(
            "How P is found",
            PROJECTIONS,
            format_func=PROJECTIONS.__getitem__,
            **_own("projection", HELP["projection"]),
        )
    _start_button("Run this scenario", _own_experiment)


def plan_view() -> None:
    st.markdown("Suppose that your fit is the truth. How many patients would a precise model need?")
    study, seed = current_study(), current_seed()
    prior = current_prior(study)
    study_caption(study)
    check_can_simulate(study)
    wait_for_stan()
    controls, body = st.columns([1, 2], gap="large")
    sizes_key = f"plan_sizes_{len(study.current.y)}"
    with controls:
        method = st.segmented_control(
            "Take the truth from",
            usable_methods(study),
            format_func=METHOD_NAMES.__getitem__,
            default=prior.method,
            required=True,
            help="The fit under your prior settings. The horseshoe's owes nothing to the history, "
            "so it gives the more cautious verdict on borrowing.",
        )
        st.text_input(
            "Cohort sizes to try",
            listed(default_sizes(study), short=True),
            key=sizes_key,
            persist_state="session",
            help="Current patients in all, counting those that you have.",
        )
        st.number_input(
            "Data sets a size",
            2,
            MAX_REPLICATES,
            20,
            key="plan_replicates",
            persist_state="session",
            help="More give a firmer answer. You can extend the run afterwards.",
        )
    with body:
        fitted = compute(
            "plan_truth", posterior, study, prior.for_method(method), seed=seed, label="Fitting"
        )
        if fitted is None:
            return
        summaries = {
            METHOD_NAMES[method]: summary_of(fitted, contrasts(study, current_units(study)))
        }
        title = "The truth to plan from: posterior means, with 90% intervals"
        chart(effect_plot(summaries, title, Binary))
        show_diagnostics(fitted.diagnostics)

    def experiment() -> tuple[Experiment, int]:
        sizes = parse_sizes("Cohort sizes", st.session_state[sizes_key])
        planned = planning_experiment(study, fitted, prior, sizes, seed)
        return planned, st.session_state["plan_replicates"]

    with controls:
        _start_button("Run the plan", experiment)
        st.caption(
            "Simulated patients have your terms' correlations and event rate. "
            + "They borrow from your history. " * bool(study.histories)
            + "No patient row is stored."
        )


def _start_button(label: str, experiment: Callable[[], tuple[Experiment, int]]) -> None:
    st.button(
        label,
        type="primary",
        icon=":material/play_arrow:",
        on_click=start_and_show,
        args=(experiment,),
        help="Runs in the background, even if you close this tab.",
    )
    show_launch_problem()
