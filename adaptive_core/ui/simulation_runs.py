"""Choose a run, follow it, and stop, resume, extend or delete it."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from adaptive_core.errors import AdaptiveBayesError
from adaptive_core.simulation import planning
from adaptive_core.simulation.experiment import Experiment
from adaptive_core.simulation.results import Simulation, recorded_simulation
from adaptive_core.simulation.runner import MAX_REPLICATES
from adaptive_core.simulation.saved_runs import (
    SavedRun,
    UnreadableRun,
    delete,
    running,
    saved_runs,
    start,
)
from adaptive_core.simulation.store import Run, load_run
from adaptive_core.ui.jobs import show_error
from adaptive_core.ui.simulation_results import show_plan, show_simulation
from adaptive_core.ui.text import plain

VIEW, RESULTS = "simulation_view", "Results"
_RUN, _PROBLEM, _RECORDED = "simulation_run", "simulation_problem", "recorded"
_REFRESH_SECONDS = 1.0
# Charts are drawn anew this many times in a run, and whenever the finished replicates double:
# often enough to watch, without flicker.
_REDRAWS = 5


def launch(make: Callable[[], tuple[Experiment, int]], resumed: SavedRun | None = None) -> None:
    """A callback: start a run and show it, or keep the problem for `show_launch_problem`."""
    try:
        run = start(*make(), folder=resumed.folder if resumed else None)
    except AdaptiveBayesError as error:
        st.session_state[_PROBLEM] = error.with_traceback(None)
    else:
        st.session_state.update({VIEW: RESULTS, _RUN: run.folder.name})


def show_launch_problem() -> None:
    if problem := st.session_state.pop(_PROBLEM, None):
        show_error(problem)


def follow_running() -> None:
    """Every run under way, whichever tab started it."""
    with st.container():
        for run in running():
            _follow(run, _stage(run))


def _stage(run: SavedRun) -> int:
    fraction = run.job.monitor.fraction if run.job else 0.0
    return int(_REDRAWS * fraction) + round(fraction * run.total).bit_length()


@st.fragment(run_every=_REFRESH_SECONDS)
def _follow(run: SavedRun, stage: int) -> None:
    job = run.job
    is_shown = st.session_state.get(_RUN) == run.folder.name
    if job is None or job.finished.is_set() or (is_shown and _stage(run) != stage):
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.monitor.fraction, plain(f"{run.title} · {job.monitor.label or 'Starting'}"))
        if st.button("Cancel", key=f"cancel_{run.folder.name}", help="What is finished is kept."):
            run.stop()
            st.rerun()


def results_view() -> None:
    runs = saved_runs()
    if st.session_state.get(_RUN) not in runs:
        st.session_state[_RUN] = _RECORDED
    name = _RECORDED
    if runs:
        name = st.selectbox(
            "Run",
            [_RECORDED, *runs],
            format_func=lambda n: runs[n].title if n in runs else "The paper's study (recorded)",
            key=_RUN,
            persist_state="session",
            help="Your runs are kept on this computer until you delete them.",
            width=520,
        )
    match runs.get(name):
        case SavedRun() as run:
            _show_saved(run)
        case UnreadableRun(folder, problem):
            st.error(plain(problem), icon=":material/error:")
            _offer_deletion(folder)
        case None:
            _show_recorded()


def _show_recorded() -> None:
    recorded = recorded_simulation()
    st.caption(
        f"The paper's study: 60 cells of {recorded.rows['replicate'].max()} data sets, recorded "
        f"with `{recorded.command}`"
    )
    show_simulation(recorded, _RECORDED)


@st.cache_resource(max_entries=4, show_spinner="Reading the run")
def _loaded(folder: str, replicates_done: int) -> Run:
    return load_run(folder)


def _show_saved(run: SavedRun) -> None:
    done, job, name = run.done, run.job, run.folder.name
    if job and job.error and not run.is_running:
        show_error(job.error)
    _manage(run, done)
    show_launch_problem()
    is_plan = run.manifest["kind"] == planning.KIND
    # A plan's curve needs every size.
    if done < (len(run.manifest["cells"]) if is_plan else 1):
        st.info("Results appear here as replicates finish.", icon=":material/hourglass:")
        return
    loaded = _loaded(str(run.folder), done)
    if is_plan:
        show_plan(planning.Plan.of(loaded), name)
    else:
        show_simulation(Simulation.of(loaded), name)


def _manage(run: SavedRun, done: int) -> None:
    asked = run.manifest["replicates"]
    with st.container(horizontal=True, vertical_alignment="center"):
        if run.is_running:
            st.caption("Results so far. The run goes on if you close this tab.", width="content")
        else:
            is_whole = done >= run.total
            state = (
                f"{asked:,} data sets a cell" if is_whole else f"Stopped at {done / run.total:.0%}"
            )
            wanted = min(2 * asked, MAX_REPLICATES) if is_whole else asked
            st.caption(f"{state}.", width="content")
            st.button(
                f"Extend to {wanted:,}" if is_whole else "Resume",
                icon=":material/play_arrow:",
                type="secondary" if is_whole else "primary",
                help="Runs only the replicates that are missing.",
                on_click=launch,
                args=(lambda: (run.experiment, wanted), run),
            )
        if command := run.manifest["command"]:
            with st.popover(
                "Command", icon=":material/terminal:", help="The same run, from a shell."
            ):
                st.code(command, "bash", wrap_lines=True)
                st.caption("Add `--scheduler ADDRESS` to run it on a Dask cluster.")
        _offer_deletion(run.folder)


def _offer_deletion(folder: Path) -> None:
    with st.popover(
        "Delete", icon=":material/delete:", help="Remove this run.", key=f"ask_{folder.name}"
    ):
        st.button(
            "Delete its results for good",
            key=f"delete_{folder.name}",
            help="This cannot be undone.",
            on_click=delete,
            args=(folder,),
        )
