"""The Simulation page's runs: the recorded one, and the user's scenarios and plans."""

from collections.abc import Callable

import streamlit as st

from adaptive_core.simulation import planning
from adaptive_core.simulation.experiment import Experiment
from adaptive_core.simulation.results import CELL, Simulation, recorded_simulation
from adaptive_core.simulation.saved_runs import running, saved_runs, start
from adaptive_core.ui.views.simulation_results import show_plan, show_simulation
from adaptive_core.ui.widgets.run_controls import (
    RECORDED,
    choose_run,
    follow,
    launch,
    results_so_far,
)
from adaptive_core.ui.widgets.text import plain

VIEW, RESULTS = "simulation_view", "Results"
_RUN = "simulation_run"
_TITLES = {"borrowing": "The paper's study", "drift": "Histories that have drifted"}


def start_and_show(make: Callable[[], tuple[Experiment, int]]) -> None:
    launch(lambda: start(*make()), _RUN, **{VIEW: RESULTS})


def follow_running() -> None:
    """Every run under way, whichever tab started it."""
    follow(running(), _RUN)


def results_view() -> None:
    run = choose_run(saved_runs(), _RUN, "The recorded studies")
    if run is None:
        _show_recorded()
    elif loaded := results_so_far(run, _RUN):
        if loaded.manifest["kind"] == planning.KIND:
            # A narrow screen cuts the title short in the list.
            st.markdown(plain(run.title))
            show_plan(planning.Plan.of(loaded), run.folder.name)
        else:
            show_simulation(Simulation.of(loaded), run.folder.name)


def _show_recorded() -> None:
    name = st.segmented_control(
        "Recorded study",
        _TITLES,
        format_func=_TITLES.__getitem__,
        default=next(iter(_TITLES)),
        required=True,
        wrap=True,
        key="simulation_recording",
        persist_state="session",
        help="In the paper's scenarios the old effects never change. Ours take its b1, and move "
        "all of them a little, move one a lot, or reverse them all. They add our two priors.",
    )
    recorded = recorded_simulation(name)
    rows = recorded.rows
    st.caption(
        f"{_TITLES[name]}: {rows.groupby(CELL).ngroups} cells of {rows['replicate'].max()} data "
        f"sets, recorded with `{recorded.command}`"
    )
    show_simulation(recorded, RECORDED if name == next(iter(_TITLES)) else f"{RECORDED}_{name}")
