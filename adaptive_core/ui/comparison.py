"""The session's comparison of models, which the Compare and Clinician review pages share."""

import pandas as pd
import streamlit as st

from adaptive_core.borrowing.prior import Prior
from adaptive_core.data.cohort import Cohort
from adaptive_core.data.study import Study
from adaptive_core.data.tables import Upload
from adaptive_core.evaluation.validate import validate_with_first_answer, validation_patients
from adaptive_core.evaluation.validation import Validation
from adaptive_core.report.plain_words import old_model_note
from adaptive_core.ui.file_input import FORMATS, take_upload
from adaptive_core.ui.jobs import compute, partial_result
from adaptive_core.ui.prior import current_seed
from adaptive_core.ui.study import current_inputs
from adaptive_core.ui.text import plain

_TONES = {
    "good": (st.success, "check_circle"),
    "open": (st.warning, "help"),
    "bad": (st.error, "cancel"),
}


def _file_key() -> str:
    """A file for the user's data is not applied to an example, nor the other way round."""
    return f"validation_file_{current_inputs().example}"


def validation_file() -> Upload | None:
    file: Upload | None = st.session_state.get(_file_key())
    return file


def validation_file_input() -> None:
    key, file = _file_key(), validation_file()
    if file is None:
        with st.expander("Test on a separate validation file instead"):
            take_upload(
                "Validation patients",
                "validation_upload",
                f"Other patients, with the same columns and the outcome. {FORMATS}.",
                lambda upload: st.session_state.update({key: upload}),
            )
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/description: Validating on **{plain(file.name)}**", width="content")
        st.button(
            "Remove",
            type="tertiary",
            help="Go back to cross-validation.",
            on_click=st.session_state.pop,
            args=(key, None),
        )


def session_comparison(study: Study, prior: Prior, *, essential: bool) -> Validation | None:
    """The results so far. The full comparison goes on while the user is on other pages."""
    patients: Cohort | None = None
    if (file := validation_file()) is not None:
        label = "Reading the validation file"
        patients = compute("validation_file", validation_patients, study, file, label=label)
        if patients is None:
            return None
    slot = "essential_comparison" if essential else "full_comparison"
    finished = compute(
        slot,
        validate_with_first_answer,
        study,
        prior,
        validation=patients,
        essential=essential,
        seed=current_seed(),
        label="Comparing the models",
        keep_running=not essential,
    )
    so_far: Validation | None = finished or partial_result(slot)
    return so_far


def show_verdict(study: Study, validation: Validation) -> None:
    verdict = validation.verdict
    box, icon = _TONES[verdict.tone]
    early = "" if validation.complete else "So far: "
    details = " ".join([*verdict.details, old_model_note(study) or ""])
    box(f"**{early}{verdict.headline} {verdict.advice}**\n\n{details}", icon=f":material/{icon}:")


def text_table(table: pd.DataFrame) -> None:
    """A table of text whose cells wrap, and stay as typed."""
    escaped = table.map(plain).rename(index=plain, columns=plain)
    st.table(escaped, border="horizontal")
