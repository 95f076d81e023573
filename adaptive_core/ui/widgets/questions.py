"""The control that answers a question about the input."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from adaptive_core.files.questions import Question
from adaptive_core.study.cohort import content_hash
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.widgets.text import on_page, plain


def show_question(question: Question, settle: Callable[[Mapping[str, Any]], None]) -> None:
    """`settle` gets the keywords of the chosen answer."""
    answers = question.answers
    with st.container(border=True):
        st.warning(on_page(question.text), icon=":material/help:")
        st.radio(
            "Your answer",
            range(len(answers)),
            index=None,
            format_func=lambda at: plain(answers[at].label),
            help="Nothing is fitted until you choose. You can change your answer afterwards.",
            **bound(
                f"question_{content_hash(question.text)}",
                None,
                lambda at: settle(answers[at].keywords),
            ),
        )
