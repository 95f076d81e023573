"""Start a saved run, follow it, and stop, resume, extend or delete it.

`choice` is the key of the control that says which run a page shows.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

import streamlit as st

from adaptive_core.errors import AdaptiveBayesError
from adaptive_core.simulation.runner import MAX_REPLICATES
from adaptive_core.simulation.saved_runs import SavedRun, UnreadableRun, delete, start
from adaptive_core.simulation.store import Run, load_run
from adaptive_core.ui.state.jobs import show_error
from adaptive_core.ui.widgets.text import plain

RECORDED = "recorded"
_PROBLEM = "simulation_problem"
_REFRESH_SECONDS = 1.0
# Charts are drawn anew this many times in a run, and whenever the finished replicates double:
# often enough to watch, without flicker.
_REDRAWS = 5


def launch(started: Callable[[], SavedRun], choice: str, **state: str) -> None:
    """A callback: start a run and show it, or keep the problem for `show_launch_problem`."""
    try:
        run = started()
    except AdaptiveBayesError as error:
        st.session_state[_PROBLEM] = error.with_traceback(None)
    else:
        st.session_state.update({choice: run.folder.name, **state})


def show_launch_problem() -> None:
    if problem := st.session_state.pop(_PROBLEM, None):
        show_error(problem)


def follow(runs: Iterable[SavedRun], choice: str) -> None:
    with st.container():
        for run in runs:
            _follow(run, _stage(run), choice)


def _stage(run: SavedRun) -> int:
    fraction = run.job.monitor.fraction if run.job else 0.0
    return int(_REDRAWS * fraction) + round(fraction * run.total).bit_length()


@st.fragment(run_every=_REFRESH_SECONDS)
def _follow(run: SavedRun, stage: int, choice: str) -> None:
    job = run.job
    is_shown = st.session_state.get(choice) == run.folder.name
    if job is None or job.finished.is_set() or (is_shown and _stage(run) != stage):
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.monitor.fraction, plain(f"{run.title} · {job.monitor.label or 'Starting'}"))
        if st.button("Cancel", key=f"cancel_{run.folder.name}", help="What is finished is kept."):
            run.stop()
            st.rerun()


def choose_run(
    runs: dict[str, SavedRun | UnreadableRun], choice: str, recorded: str, first: str = RECORDED
) -> SavedRun | UnreadableRun | None:
    """One of `runs`, or None for the recorded run, which has the title `recorded`."""
    if not runs:
        return None
    options = [RECORDED, *runs]
    if st.session_state.get(choice) not in options:
        st.session_state[choice] = first
    name = st.selectbox(
        "Run",
        options,
        format_func=lambda name: runs[name].title if name in runs else recorded,
        key=choice,
        persist_state="session",
        help="Runs are kept on the computer that serves this page until you delete them.",
    )
    return runs.get(name)


def results_so_far(run: SavedRun | UnreadableRun, choice: str) -> Run | None:
    """Show the run's state and its buttons. None until there is enough to draw."""
    if isinstance(run, UnreadableRun):
        st.error(plain(run.problem), icon=":material/error:")
        _offer_deletion(run.folder)
        return None
    done, job = run.done, run.job
    if job and job.error and not run.is_running:
        show_error(job.error)
    _manage(run, done, choice)
    show_launch_problem()
    if done < run.fewest_to_show:
        st.info("Results appear here as replicates finish.", icon=":material/hourglass:")
        return None
    return _loaded(str(run.folder), done)


@st.cache_resource(max_entries=4, show_spinner="Reading the run")
def _loaded(folder: str, replicates_done: int) -> Run:
    return load_run(folder)


def _manage(run: SavedRun, done: int, choice: str) -> None:
    asked = run.manifest["replicates"]
    with st.container(horizontal=True, vertical_alignment="center"):
        if run.is_running:
            st.caption("Results so far. The run goes on if you close this tab.", width="content")
        else:
            is_whole = done >= run.total
            size = f"{asked:,} data set{'s' * (asked > 1)} a cell"
            state = size if is_whole else f"Stopped at {done / run.total:.0%}"
            wanted = min(2 * asked, MAX_REPLICATES) if is_whole else asked
            st.caption(f"{state}.", width="content")
            st.button(
                f"Extend to {wanted:,}" if is_whole else "Resume",
                icon=":material/play_arrow:",
                type="secondary" if is_whole else "primary",
                help="Runs only the replicates that are missing.",
                on_click=launch,
                args=(lambda: start(run.experiment, wanted, run.folder), choice),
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
