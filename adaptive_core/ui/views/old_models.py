"""The Data page's account of each published model, and what the user can add to it."""

import streamlit as st

from adaptive_core.borrowing.priors.choice import default_method, why_this_method
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.files.choices import STUDY_SIZE
from adaptive_core.study.published.study_size import takes_a_size
from adaptive_core.study.published.words import figures_heading, understood
from adaptive_core.study.study import Study
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.state.prior import current_prior
from adaptive_core.ui.state.study import current_inputs, set_inputs
from adaptive_core.ui.views.study_sources import correct_table, is_typed_table
from adaptive_core.ui.widgets.text import on_page, plain

_SIZE_LABELS = dict(
    zip(STUDY_SIZE, ("Patients in the old study", "Events among them"), strict=True)
)
_SIZE_HELP = (
    "Optional. The size of the study behind an equation says how precise it is, which lets you use "
    "every prior."
)


def show_method(study: Study) -> None:
    why = why_this_method(study, Prior())
    if why and current_prior(study).method == default_method(study):
        st.caption(f":material/info: {on_page(why)}")


def size_controls(study: Study | None) -> None:
    """For each equation without standard errors. A size stays in view while it is at fault."""
    inputs = current_inputs()
    for index, given in enumerate(inputs.histories):
        chosen = given.chosen(inputs.choices, index + 1)
        size = {name: getattr(chosen, name) for name in STUDY_SIZE}
        if index < len(inputs.earlier):
            size = {name: given.own.get(name) for name in STUDY_SIZE}
        if not any(size.values()) and not (study and takes_a_size(study.histories[index])):
            continue
        if len(inputs.histories) > 1:
            st.caption(f"History {index + 1}, {plain(given.source.name)}")
        with st.container(horizontal=True):
            for name in STUDY_SIZE[: 1 if chosen.continuous else 2]:

                def save(value: int | None, index: int = index, name: str = name) -> None:
                    set_inputs(current_inputs().with_own(index, **{name: value}))

                st.number_input(
                    _SIZE_LABELS[name],
                    min_value=1,
                    value=None,
                    placeholder="If the paper says",
                    width=240,
                    help=_SIZE_HELP,
                    **bound(f"history_{index}_{name}", size[name] and int(size[name]), save),
                )


def _show_understood(study: Study, index: int) -> None:
    history, family, table = study.histories[index], study.current.family, understood(study, index)
    assert history.table is not None
    name = plain(history.source.name) if len(study.histories) > 1 else "The old model"
    st.subheader(f"{name}, as understood", anchor=False)
    st.caption("Check it against the paper or the printout before you go on.")
    figures = figures_heading(study, index).capitalize()
    shown = {"Effect": table["words"], figures: table["ratio"]}
    if history.table.has_size and family.has_ratios:
        logs = family.coefficient.capitalize() + " (SE)" * history.has_uncertainty
        shown[figures] = table["ratio"].where(table["term"] != history.table.intercept_name, "")
        shown[logs] = table["log_odds"]
    st.dataframe(shown, hide_index=True, height="content" if len(table) < 30 else 700)
    inputs = current_inputs()
    is_in_reach = index == len(inputs.earlier) and not is_typed_table(inputs.history)
    # The grid has no place for points, nor for what was done about an unmeasured predictor.
    if is_in_reach and history.table.has_size and not study.unmeasured:
        st.button(
            "Correct this table",
            icon=":material/edit:",
            help="Opens it in a grid above, without any covariance. Your file is kept.",
            on_click=correct_table,
            args=(table,),
        )


def show_old_models(study: Study) -> None:
    for index, history in enumerate(study.histories):
        if history.table is not None:
            _show_understood(study, index)
