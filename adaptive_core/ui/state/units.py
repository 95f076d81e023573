"""The steps that effects are given for, which are the same on every page."""

from contextlib import suppress
from functools import partial

import streamlit as st

from adaptive_core.errors import InputError
from adaptive_core.study.cohort import content_hash
from adaptive_core.study.contrasts import default_steps, is_measurement, typed_steps
from adaptive_core.study.study import Study
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.state.file_input import show_problem
from adaptive_core.ui.widgets.text import plain


def _typed() -> dict[str, str]:
    typed: dict[str, str] = st.session_state.setdefault("typed_steps", {})
    return typed


def _keys(study: Study) -> dict[str, str]:
    """A key follows the column's range, so a step never passes to other data in other units."""
    measured = filter(is_measurement, study.current.variables)
    return {variable.name: f"step_{content_hash(variable)[:16]}" for variable in measured}


def current_units(study: Study) -> dict[str, str]:
    """The valid steps that the user has typed."""
    units = {}
    for name, key in _keys(study).items():
        if text := _typed().get(key):
            with suppress(InputError):
                typed_steps(study, {name: text})
                units[name] = text
    return units


def _remember(key: str, text: str) -> None:
    _typed()[key] = text.strip()


def choose_units(study: Study) -> dict[str, str]:
    """Draw a field for each measurement's step, and return `current_units`."""
    keys, steps = _keys(study), default_steps(study)
    if not keys:
        return {}
    title = f"Set the units of the {study.current.family.effect}s"
    with st.expander(title), st.container(horizontal=True):
        for name, key in keys.items():
            st.text_input(
                f"{plain(name)}, per",
                help="A number in the column's own unit, then a word for it: 10 years. It applies "
                "on every page. Clear the field to go back.",
                width=200,
                **bound(key, _typed().get(key) or str(steps[name]), partial(_remember, key)),
            )
    with st.container():
        for name, key in keys.items():
            try:
                typed_steps(study, {name: text} if (text := _typed().get(key)) else None)
            except InputError as error:
                show_problem(error)
    return current_units(study)
