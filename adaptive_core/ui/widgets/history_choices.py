"""Controls for how the history lines up with the current data."""

from dataclasses import replace

import streamlit as st

from adaptive_core.errors import InputError
from adaptive_core.study.rows.from_rows import UnmatchedOutcome
from adaptive_core.study.rows.matching import Unmatched
from adaptive_core.study.rows.outcome import UnknownEvent
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.widgets.column_choices import ChoiceControls
from adaptive_core.ui.widgets.text import plain

_DROP = "Drop it from the historical rows"
_UNMEASURED = "Not recorded at this site"
_ARROW = " -> "
_MOST_QUESTIONS = 12
_CORRELATIONS = {"current": "As in the current patients", "diagonal": "None (diagonal)"}


def ask_about(problem: InputError, controls: ChoiceControls) -> None:
    """The control that answers `problem`, if it is a question about the history."""
    if isinstance(problem, UnknownEvent) and problem.historical:
        st.selectbox(
            "Event in the history",
            problem.values,
            index=None,
            help="The historical value that means the same as the current event.",
            **controls.bind("historical_event", None),
        )
    if not isinstance(problem, Unmatched):
        return
    is_outcome = isinstance(problem, UnmatchedOutcome)
    with st.container(horizontal=True):
        for name in problem.names[:_MOST_QUESTIONS]:

            def answer(choice: str, name: str = name) -> None:
                choices = controls.latest()
                if choice == _DROP:
                    controls.change(drop_historical=[*choices.drop_historical, name])
                elif choice == _UNMEASURED:
                    controls.change(unmeasured=[*choices.unmeasured, name])
                else:
                    pair = {choice: name} if is_outcome else {name: choice}
                    controls.change(match={**choices.match, **pair})

            what = "Time" if name == controls.latest().time else "Outcome"
            st.selectbox(
                f"{what} in the history" if is_outcome else f"The historical {plain(name)} is",
                [
                    *problem.options,
                    *[_DROP] * problem.droppable,
                    *[_UNMEASURED] * problem.may_be_unmeasured,
                ],
                index=None,
                width=320,
                help="You can undo this under History.",
                **bound(f"match_{name}", None, answer),
            )


def typical_values(controls: ChoiceControls) -> None:
    """What the old model is to assume of each predictor that the site does not record."""
    with st.container(horizontal=True):
        for name, value in list(controls.latest().unmeasured_values.items())[:_MOST_QUESTIONS]:

            def save(text: str, name: str = name) -> None:
                values = controls.latest().unmeasured_values | {name: text.strip()}
                controls.change(unmeasured=[f"{n}={v}" if v else n for n, v in values.items()])

            st.text_input(
                f"Typical {plain(name)}",
                placeholder="Optional",
                width=240,
                help="The value, in the paper's unit, that the old model's predictions take for "
                "every patient. Without one they get a new intercept.",
                **bound(f"typical_{name}", value, save),
            )


def history_options(controls: ChoiceControls, columns: tuple[str, ...], is_model: bool) -> None:
    choices = controls.latest()
    pairs = [f"{old}{_ARROW}{new}" for old, new in choices.match.items()]

    def save_pairs(texts: list[str]) -> None:
        split = (text.partition(_ARROW.strip()) for text in texts)
        match = {old.strip(): new.strip() for old, _, new in split}
        controls.save(replace(controls.latest(), match=match))

    st.multiselect(
        "Matched names",
        pairs,
        accept_new_options=True,
        placeholder="Type one, such as gender -> sex, and press Enter",
        help="The historical name first. For a level: `sex=M -> male`.",
        **bound("history_match", pairs, save_pairs),
    )
    controls.text_list(
        "unmeasured",
        "Old predictors that this site does not record",
        "Type one, such as weight or weight=80, and press Enter",
        "The old model is used without them, and the report says so.",
    )
    left, right = st.columns(2)
    if is_model:
        left.number_input(
            "Level of the published intervals (%)",
            50.0,
            99.99,
            value=None,
            format="%g",
            placeholder="95, unless the table says",
            help="A header such as `90% CI` sets this by itself.",
            **controls.bind("interval_level"),
        )
        right.radio(
            "Correlations between the published estimates",
            _CORRELATIONS,
            format_func=_CORRELATIONS.__getitem__,
            help="Papers rarely print them, so one of these has to be assumed. A file with a "
            "covariance needs neither.",
            **controls.bind("correlations"),
        )
        return
    left.multiselect(
        "Dropped from the historical rows",
        list(dict.fromkeys([*columns, *choices.drop_historical])),
        help="If the current data have such a column, it becomes an added predictor.",
        **controls.bind("drop_historical", list(choices.drop_historical)),
    )
    right.text_input(
        "Event in the history",
        placeholder="As in the current data",
        help="Set it if the history codes its outcome the other way round.",
        **bound(
            "history_event",
            choices.historical_event or "",
            lambda value: controls.change(historical_event=value.strip() or None),
        ),
    )
