"""Choose the data, say what its columns mean, and see how it was understood."""

import pandas as pd
import streamlit as st

from adaptive_core.errors import InputError
from adaptive_core.files.columns import Table
from adaptive_core.files.questions import Question
from adaptive_core.study.examples import EXAMPLES, example_study, example_tables
from adaptive_core.study.offers import may_be_sampled
from adaptive_core.study.rows.outcome import UnknownEvent
from adaptive_core.study.study import Study
from adaptive_core.study.understood import term_table
from adaptive_core.ui.navigation import page_file
from adaptive_core.ui.page import next_step, start_page
from adaptive_core.ui.state.file_input import Opened, show_problem
from adaptive_core.ui.state.study import (
    Incomplete,
    change_inputs,
    current_inputs,
    set_inputs,
    show_warnings,
    study_from,
    study_line,
)
from adaptive_core.ui.views.follow_up import show_follow_up
from adaptive_core.ui.views.kept_work import keep_work
from adaptive_core.ui.views.old_models import show_method, show_old_models, size_controls
from adaptive_core.ui.views.study_sources import (
    file_inputs,
    source_switch,
)
from adaptive_core.ui.widgets.column_choices import ChoiceControls, show_notes
from adaptive_core.ui.widgets.design_choices import design_choices, population_rate
from adaptive_core.ui.widgets.downloads import table_download
from adaptive_core.ui.widgets.history_choices import ask_about, history_options, typical_values
from adaptive_core.ui.widgets.questions import show_question
from adaptive_core.ui.widgets.text import on_page


def show_ready(message: str, icon: str) -> None:
    banner, button = st.columns([4, 1], vertical_alignment="center")
    banner.success(message, icon=icon)
    if button.button("Fit the model", type="primary", width="stretch", help="Go to Posterior."):
        st.switch_page(page_file("posterior"))


def show_verdict(result: Study | InputError | None, already_shown: list[object]) -> None:
    if isinstance(result, Study):
        show_ready(f"Ready: {study_line(result)}", ":material/check_circle:")
        show_method(result)
        show_warnings(result)
        show_notes(tuple(note for note in result.notes if note not in result.warnings))
    elif isinstance(result, Question) and result not in already_shown:
        show_question(result, lambda keywords: set_inputs(current_inputs().answered(keywords)))
    elif isinstance(result, Incomplete | UnknownEvent):
        st.info(on_page(result), icon=":material/arrow_upward:")
    elif result is not None and result not in already_shown:
        show_problem(result)


def show_choices(
    controls: ChoiceControls, current: Opened, histories: list[Opened | None], study: Study | None
) -> None:
    cohort = study.current if study else None
    history = histories[-1] if histories else None
    is_model = history is not None and history.is_model
    columns, terms, gaps, matching = st.tabs(["Columns", "Terms", "Gaps", "History"])
    with columns:
        controls.roles(current, cohort, in_study=True)
    with terms:
        controls.terms()
        tables = [old.table for old in study.histories if old.table] if study else []
        old_terms = [term for table in tables for term in table.terms]
        published = cohort.design.only(old_terms).groups if cohort else ()
        controls.references(cohort, published)
        st.checkbox(
            "Standardize inside the fit",
            help="Keeps the result from depending on units. Results are in your units either way.",
            **controls.bind("standardize"),
        )
        if not (study and may_be_sampled(study)):
            population_rate(controls)
    with gaps:
        controls.gaps(current_inputs().choices.decimal, lambda mark: change_inputs(decimal=mark))
    with matching:
        names = history.table.names if history and isinstance(history.table, Table) else ()
        if histories:
            history_options(controls, names, is_model)
        else:
            st.caption("There is no history to line up with these patients.")


def own_study(current: Opened | None, histories: list[Opened | None]) -> Study | None:
    controls = None
    if current is not None and isinstance(current.table, Table):
        controls = ChoiceControls(
            "study",
            current.table,
            lambda: current_inputs().choices,
            lambda choices: change_inputs(choices=choices),
        )
        controls.outcome()
        with st.container():
            design_choices(controls)
    with st.container():
        result = study_from(current_inputs(), current, histories)
        show_verdict(result, [file.table for file in (current, *histories) if file])
        if controls and isinstance(result, InputError):
            ask_about(result, controls)
        if controls and isinstance(result, Study) and may_be_sampled(result):
            population_rate(controls)
        if controls:
            controls.answers()
    study = result if isinstance(result, Study) else None
    if controls:
        with st.container():
            typical_values(controls)
            size_controls(study)
    if study:
        show_old_models(study)
    if controls and current:
        show_choices(controls, current, histories, study)
    return study


def show_table(table: pd.DataFrame) -> None:
    st.dataframe(table.reset_index(), hide_index=True, height="content" if len(table) < 30 else 700)


def show_study(study: Study) -> None:
    show_follow_up(study)
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Predictors", anchor=False)
        has_history = bool(study.histories)
        st.caption(
            "Original terms can borrow from the history."
            if has_history
            else "With no history, every term counts as added."
        )
        show_table(term_table(study))
    with right:
        st.subheader("Patients", anchor=False)
        st.caption("Who is in each data set. Percentages of levels leave out the gaps.")
        table = study.cohort_table()
        show_table(table)
        table_download(table, "cohort")


start_page("Data", "Bring the current patients and the history that they may borrow from.")
source_switch()
# Filled last, so that what is saved has this run's changes.
work = st.container()
files = file_inputs()
example = current_inputs().example
if example is None:
    study = own_study(*files)
else:
    study = example_study(example)
    about = f"**Simulated example, not your data.** {EXAMPLES[example].description}"
    if current_inputs().has_files:
        about += " Your own files are kept under My data."
    show_ready(about, ":material/science:")
if study is not None:
    show_study(study)
with work:
    keep_work(study)
if example is not None:
    st.caption("The example's files show the layout to follow.")
    with st.container(horizontal=True):
        for name, rows in zip(("current", "historical"), example_tables(example), strict=True):
            table_download(rows, name, f"{name.capitalize()} patients")
if study is not None:
    next_step("posterior", "Next: see the updated model")
