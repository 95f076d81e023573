"""The simulation view of the Choose predictors page."""

import pandas as pd
import streamlit as st

from adaptive_core.plots.selection import estimate_plot
from adaptive_core.simulation import selection_results as results
from adaptive_core.simulation.saved_runs import (
    SavedRun,
    running,
    saved_runs,
    selection_folder,
    start,
)
from adaptive_core.simulation.selection_design import (
    CORRELATIONS,
    SWEEPS,
    TRUE_SIZES,
    selection_experiment,
)
from adaptive_core.ui.page import chart
from adaptive_core.ui.state.prior import current_seed
from adaptive_core.ui.widgets.downloads import table_download
from adaptive_core.ui.widgets.run_controls import (
    RECORDED,
    choose_run,
    follow,
    launch,
    results_so_far,
    show_launch_problem,
)

_REPLICATES, _SWEEPS = "choose_study_replicates", "choose_study_sweeps"
_CELL = ("choose_true_size", "choose_correlation")
_TITLES = {
    "map_hits": "How often the top model is the true one",
    "f1": "Overlap of chosen and true predictors",
    "amse": "Error of the coefficients: lower is better",
}


def show_study() -> None:
    st.markdown(
        "Porwal and Rodríguez's design: 500 patients and 100 predictors, of which few matter. "
        "Dots are this program's results, with 95% intervals."
    )
    runs = saved_runs(selection_folder())
    cells = {name: _cell_of(run) for name, run in runs.items() if isinstance(run, SavedRun)}
    # A new session, as after a reload, opens on the newest run.
    for key, first in zip(_CELL, next(iter(cells.values()), (5, 0.0)), strict=True):
        st.session_state.setdefault(key, first)
    with st.container(horizontal=True, gap="medium"):
        st.segmented_control(
            "Predictors that matter",
            TRUE_SIZES,
            required=True,
            key=_CELL[0],
            persist_state="session",
            help="How many of the 100 have an effect. Log odds ratios run from 0.25 to 2 in size.",
        )
        st.segmented_control(
            "Correlation of neighbours",
            CORRELATIONS,
            required=True,
            format_func="{:g}".format,
            key=_CELL[1],
            persist_state="session",
            help="Predictors i and j have this correlation to the power |i − j|.",
        )
    size, correlation = chosen = tuple(st.session_state[key] for key in _CELL)
    choice = _choice(size, correlation)
    _offer_run(size, correlation)
    follow(running(selection_folder()), choice)
    # A run that cannot be opened has no known cell, and is listed in all of them.
    here = {name: run for name, run in runs.items() if cells.get(name, chosen) == chosen}
    newest = next((name for name in here if name in cells), RECORDED)
    own = choose_run(here, choice, "The recorded run", newest)
    run = results_so_far(own, choice) if own else results.recorded_run()
    if run is None:
        return
    st.caption(
        f"{'Your' if own else 'Recorded'} run: {results.describe_study(run)}. "
        "Published: 100 data sets a cell, and 141,000 iterations a fit."
    )
    summary = results.summarize_study(run)
    cell = summary.xs((size, correlation), level=["true_size", "correlation"])
    _show_charts(cell)
    _explain_gaps(cell)
    with st.expander("The numbers"):
        st.dataframe(_readable(cell), height="content", placeholder="–")
        table_download(summary, "selection_study", "Download every cell")


def _cell_of(run: SavedRun) -> tuple[int, float]:
    cell = run.manifest["cells"][0]
    return cell["true_size"], cell["correlation"]


def _offer_run(size: int, correlation: float) -> None:
    def started() -> SavedRun:
        sweeps, replicates = st.session_state[_SWEEPS], st.session_state[_REPLICATES]
        experiment = selection_experiment([size], [correlation], sweeps, current_seed())
        return start(experiment, replicates)

    with (
        st.expander("Run this cell yourself"),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        about = "Finished ones are kept, so a run can be extended."
        st.number_input("Data sets", 1, 1000, 20, key=_REPLICATES, help=about)
        about = "Longer chains are slower and surer."
        st.number_input("Sweeps a fit", 100, 200_000, SWEEPS, 100, key=_SWEEPS, help=about)
        st.button(
            "Run",
            type="primary",
            help="Fit all twelve methods to each data set, even if you close this tab.",
            on_click=launch,
            args=(started, _choice(size, correlation)),
        )
    show_launch_problem()


def _choice(size: int, correlation: float) -> str:
    return f"choose_run_{size}_{correlation}"


def _show_charts(cell: pd.DataFrame) -> None:
    defined = [measure for measure in results.MEASURES if cell[measure].notna().any()]
    for column, measure in zip(st.columns(len(defined)), defined, strict=True):
        table = cell.filter(like=measure)
        table.columns = [name.removeprefix(measure).lstrip("_") or "estimate" for name in table]
        figure = estimate_plot(
            table, _TITLES[measure], results.MEASURES[measure], log=measure == "amse"
        )
        with column:
            chart(figure)


def _explain_gaps(cell: pd.DataFrame) -> None:
    notes = [
        "MAP is the most visited model. F1 compares the predictors of probability 0.5 or more with "
        "the true ones; it is undefined when none matters, and was published only as a chart. AMSE "
        "is the mean squared error of all 101 coefficients."
    ]
    if refused := int(cell["refused"].max()):
        notes.append(
            f"LCE and LCL refused the separated data sets ({refused}), so their figures cover only "
            "the rest."
        )
    if short := list(cell.index[cell["cut_short"] > 0]):
        notes.append(
            f"Chains that reach large models stop early, so these are rougher: {'; '.join(short)}."
        )
    st.caption(" ".join(notes))


def _readable(cell: pd.DataFrame) -> pd.DataFrame:
    names = {
        "fitted": "Data sets",
        "map_hits": results.MEASURES["map_hits"],
        "map_hits_published": "Published hits (%)",
        "f1": results.MEASURES["f1"],
        "amse": results.MEASURES["amse"],
        "amse_published": "Published AMSE",
    }
    return cell[list(names)].round(2).rename(columns=names).rename_axis("Method")
