"""The simulation view of the Choose predictors page."""

import pandas as pd
import streamlit as st

from adaptive_core.engine.cache import cache_folder
from adaptive_core.plots.selection import estimate_plot
from adaptive_core.simulation import selection_results as results
from adaptive_core.simulation.selection_design import (
    CORRELATIONS,
    SWEEPS,
    TRUE_SIZES,
    simulate_selection,
)
from adaptive_core.simulation.store import Run
from adaptive_core.ui.downloads import table_download
from adaptive_core.ui.jobs import compute
from adaptive_core.ui.page import chart
from adaptive_core.ui.prior import current_seed

_REQUEST = "choose_study_request"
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
    with st.container(horizontal=True, gap="medium"):
        size = st.segmented_control(
            "Predictors that matter",
            TRUE_SIZES,
            default=5,
            required=True,
            key="choose_true_size",
            persist_state="session",
            help="How many of the 100 have an effect. Log odds ratios run from 0.25 to 2 in size.",
        )
        correlation = st.segmented_control(
            "Correlation of neighbours",
            CORRELATIONS,
            default=0.0,
            required=True,
            format_func="{:g}".format,
            key="choose_correlation",
            persist_state="session",
            help="Predictors i and j have this correlation to the power |i − j|.",
        )
    own = _own_run(size, correlation)
    run = own or results.recorded_run()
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


def _own_run(size: int, correlation: float) -> Run | None:
    with (
        st.expander("Run this cell yourself"),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        replicates = st.number_input(
            "Data sets", 1, 1000, 20, help="Finished ones are kept, so a run can be extended."
        )
        sweeps = st.number_input(
            "Sweeps a fit", 100, 200_000, SWEEPS, 100, help="Longer chains are slower and surer."
        )
        if st.button("Run", type="primary", help="Fit all twelve methods to each data set."):
            st.session_state[_REQUEST] = (size, correlation, replicates, sweeps, current_seed())
    request = st.session_state.get(_REQUEST)
    if request is None or request[:2] != (size, correlation):
        return None
    *_, replicates, sweeps, seed = request
    return compute(
        "choose_study",
        simulate_selection,
        str(cache_folder() / "selection-study" / f"{size}-{correlation}-{sweeps}-{seed}"),
        replicates,
        true_sizes=(size,),
        correlations=(correlation,),
        sweeps=sweeps,
        seed=seed,
        label="Simulating",
        keep_running=True,
    )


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
