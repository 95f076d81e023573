"""The values of one patient, which stay the same on every page."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from adaptive_core.design.matrix import NEW_CENTRE
from adaptive_core.design.variables import Variable
from adaptive_core.evaluation.patient import example_patient
from adaptive_core.study.cohort import content_hash
from adaptive_core.study.study import Study
from adaptive_core.ui.widgets.text import plain

_UNKNOWN = "not known"
_CENTRE_HELP = "One of the centres in the data, or a new one that is like them."
_FIELD_WIDTH = 165
_FIELDS_WITHOUT_SCROLLING = 28


def patient_form(study: Study) -> pd.DataFrame:
    """One row, which starts as an invented example. An empty field is a gap."""
    example = example_patient(study.current).iloc[0]
    height: Any = "content" if len(example) <= _FIELDS_WITHOUT_SCROLLING else 340
    with st.container(horizontal=True, vertical_alignment="bottom", height=height):
        centre = study.current.design.centre
        row = {
            v.name: _field(v, example[v.name], v.name == centre) for v in study.current.variables
        }
    return pd.DataFrame([{name: np.nan if value is None else value for name, value in row.items()}])


def _field(variable: Variable, start: float | str, is_centre: bool) -> object:
    # The key follows the variable's range, so a value never passes to other data in other units.
    key = f"patient_{content_hash(variable)[:16]}"
    st.session_state.setdefault(key, start if variable.is_category else float(start))
    title = plain(variable.name)
    if variable.is_category or variable.binary:
        return st.selectbox(
            title,
            variable.levels or (variable.low, variable.high),
            index=None,
            format_func=str if variable.is_category else "{:g}".format,
            placeholder=NEW_CENTRE if is_centre else _UNKNOWN,
            help=_CENTRE_HELP if is_centre else "Clear the field if it is not known.",
            key=key,
            persist_state="session",
            width=_FIELD_WIDTH,
        )
    return st.number_input(
        title,
        value=None,
        step=float(10 ** np.floor(np.log10((variable.high - variable.low or 1) / 20))),
        format="%g",
        placeholder=_UNKNOWN,
        help=f"The data run from {variable.low:g} to {variable.high:g}. Clear it if not known.",
        key=key,
        persist_state="session",
        width=_FIELD_WIDTH,
    )
