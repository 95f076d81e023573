"""A grid in which to type or paste a paper's table."""

import io

import pandas as pd
import streamlit as st

from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.tables import Upload
from adaptive_core.study.understood import suggested_terms
from adaptive_core.ui.state.file_input import TYPED_NAME

IS_TYPING = "history_is_typed"
# The history that is not in use: the file while a table is typed, and the other way round.
FILE_ASIDE, TYPED_ASIDE = "history_file_set_aside", "history_typed_set_aside"
_KEY, _START, _SCROLL = "typed_model", "typed_model_start", "typed_model_scroll"
_SCROLL_TO_GRID = """<script>setTimeout(() => document.querySelector(".st-key-typing_grid")
    ?.scrollIntoView({ block: "center" }), 300)</script>"""
_COLUMNS = {
    "term": ("Term", "A column, `sex=male`, `log(crp)`, `age>65`, or `(Intercept)`."),
    "odds_ratio": ("Odds ratio", "As printed. For an estimate and SE, use the last two columns."),
    "lower": ("Lower", "The interval's lower limit."),
    "upper": ("Upper", "The interval's upper limit."),
    "per": ("Per", "10 if the effect is per 10 units."),
    "reference": ("Reference", "The level that the paper compares this one with."),
    "estimate": ("Estimate", "A coefficient, the intercept or the baseline survival."),
    "se": ("SE", "The estimate's standard error."),
}
_NUMBERS = ["odds_ratio", "lower", "upper", "estimate", "se"]
_RATIO = "odds_ratio"


def _columns(choices: Choices) -> dict[str, tuple[str, str]]:
    if choices.continuous:
        return {name: about for name, about in _COLUMNS.items() if name != _RATIO}
    return _COLUMNS | ({_RATIO: ("Hazard ratio", _COLUMNS[_RATIO][1])} if choices.time else {})


def _starting_grid(typed: Upload | None, table: Table | None, choices: Choices) -> pd.DataFrame:
    """What was typed before, then a blank line for each other term that the paper might have."""
    grid = pd.DataFrame(columns=list(_COLUMNS), dtype="str")
    if typed is not None:
        grid = pd.read_csv(io.BytesIO(typed.content), dtype="str", keep_default_na=False)
        grid = grid.rename(columns={"hazard_ratio": _RATIO})
        grid = grid.reindex(columns=list(_COLUMNS), fill_value="")
    intercept = "(Intercept)"
    if choices.horizon is not None:
        intercept = f"Baseline survival at {choices.horizon:g}"
    terms = [*(suggested_terms(table, choices) if table else ()), intercept]
    # A line for one level also accounts for its column, and for its reference level.
    columns = grid["term"].str.replace("=.*", "", regex=True)
    known = {*grid["term"], *columns, *(columns + "=" + grid["reference"])}
    blank = pd.DataFrame({"term": [term for term in terms if term not in known]})
    return pd.concat([grid, blank], ignore_index=True).fillna("").astype("str")


def typed_model(typed: Upload | None, table: Table | None, choices: Choices) -> Upload | None:
    """The lines that have numbers, as a file. Cells are text, so `.85` and `0,85` arrive whole."""
    key = f"{_KEY}_{hash((table and table.names, choices.outcome))}"
    if key not in st.session_state or _START not in st.session_state:
        st.session_state[_START] = _starting_grid(typed, table, choices)
    st.caption(
        "Fill in the terms that the paper has, or paste them from a spreadsheet. Leave the "
        "other lines empty, and a category's reference level too. Limits are optional."
    )
    grid = (
        st.container(key="typing_grid")
        .data_editor(
            st.session_state[_START],
            key=key,
            num_rows="dynamic",
            hide_index=True,
            placeholder="",
            column_config={
                name: st.column_config.TextColumn(label, help=help_text)
                for name, (label, help_text) in _columns(choices).items()
            },
            column_order=list(_columns(choices)),
        )
        .fillna("")
    )
    if st.session_state.pop(_SCROLL, False):
        st.html(_SCROLL_TO_GRID, unsafe_allow_javascript=True)
    return as_typed_file(grid, choices)


def bring_grid_into_view() -> None:
    st.session_state[_SCROLL] = True


def as_typed_file(grid: pd.DataFrame, choices: Choices) -> Upload | None:
    grid = grid.reindex(columns=list(_COLUMNS), fill_value="")
    filled = grid[(grid[_NUMBERS].map(str.strip) != "").any(axis=1)]
    if choices.time is not None:
        filled = filled.rename(columns={_RATIO: "hazard_ratio"})
    elif choices.continuous and not filled[_RATIO].any():
        filled = filled.drop(columns=_RATIO)
    return Upload(TYPED_NAME, filled.to_csv(index=False).encode()) if len(filled) else None


def forget_typing() -> None:
    for key in [key for key in st.session_state if str(key).startswith(_KEY)]:
        del st.session_state[key]


def forget_histories() -> None:
    forget_typing()
    for name in (IS_TYPING, FILE_ASIDE, TYPED_ASIDE):
        st.session_state.pop(name, None)
