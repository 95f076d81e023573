"""Controls for follow-up, measurements, centres and sampling, shown when the data call for them."""

from dataclasses import replace
from typing import Any

import streamlit as st

from adaptive_core.errors import InputError
from adaptive_core.files.names import find
from adaptive_core.study.offers import offers
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.widgets.column_choices import ChoiceControls

_WIDTH = 260


def _column_for(
    controls: ChoiceControls, role: str, label: str, names: list[str], **words: Any
) -> None:
    def choose(name: str | None) -> None:
        choices = controls.latest()
        if name is not None:
            controls.save(choices.with_role(name, role))
        elif earlier := getattr(choices, role):
            controls.save(choices.with_role(earlier, ""))

    if names:
        chosen = find(getattr(controls.latest(), role) or "", names)
        binding = bound(f"{controls.key}_{role}", chosen, choose)
        st.selectbox(label, names, index=None, width=_WIDTH, **words, **binding)


def _number_for(controls: ChoiceControls, name: str, unit: float, label: str, **words: Any) -> None:
    """The control shows the choice in this `unit`. An impossible value is named, and not kept."""

    def choose(number: float | None) -> None:
        try:
            controls.change(**{name: None if number is None else number / unit})
        except InputError as error:
            st.toast(str(error), icon=":material/error:")

    chosen = getattr(controls.latest(), name)
    binding = bound(f"{controls.key}_{name}", chosen and float(chosen * unit), choose)
    st.number_input(label, value=None, step=1.0, format="%g", width=_WIDTH, **words, **binding)


def _continuous(controls: ChoiceControls) -> None:
    def choose(is_on: bool) -> None:
        choices = controls.latest()
        plain = replace(choices.with_role(choices.time or "", ""), prevalence=None)
        controls.save(replace(plain, continuous=is_on, event=None, historical_event=None))

    st.toggle(
        "The outcome is a measurement",
        help="Predict its value by linear regression, and not the risk of an event.",
        **bound(f"{controls.key}_continuous", controls.latest().continuous, choose),
    )


def design_choices(controls: ChoiceControls) -> None:
    offered = offers(controls.table, controls.latest())
    if not (offered.times or offered.centres or offered.continuous):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if offered.continuous:
            _continuous(controls)
        _column_for(
            controls,
            "time",
            "Follow-up time",
            offered.times,
            placeholder="None: a yes/no outcome",
            help="The time to the event or the last contact, or its date. Choose it to allow for "
            "patients who were followed for different lengths of time.",
        )
        _column_for(
            controls,
            "time_from",
            "Start of follow-up",
            offered.starts,
            placeholder="Choose a column of dates",
            help="Follow-up is then counted in days.",
        )
        if controls.latest().time:
            _number_for(
                controls,
                "horizon",
                1,
                "Horizon" + " (days)" * bool(offered.starts),
                placeholder="In the time's own unit",
                help="The model gives the risk of the event by this time.",
            )
        _column_for(
            controls,
            "centre",
            "Centre",
            offered.centres,
            placeholder="None: one intercept",
            help="Gives each centre its own intercept, and allows predictions for a new one.",
        )


def population_rate(controls: ChoiceControls) -> None:
    choices = controls.latest()
    if choices.time is None and not choices.continuous:
        _number_for(
            controls,
            "prevalence",
            100,
            "Event rate in the population (%)",
            placeholder="If sampled by outcome",
            help="For a case-control sample, so that the risks are the population's.",
        )
