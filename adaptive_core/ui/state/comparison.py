"""The session's comparison of models, which the Compare and Clinician review pages share."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import streamlit as st

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.errors import InputError
from adaptive_core.evaluation.contenders import Contenders, contenders
from adaptive_core.evaluation.folds import CENTRES, PATIENTS, default_leave_out
from adaptive_core.evaluation.validate import validate
from adaptive_core.evaluation.validation import Validation
from adaptive_core.evaluation.validation_file import validation_patients
from adaptive_core.files.questions import Question
from adaptive_core.files.tables import Upload
from adaptive_core.report.plain_words import old_model_note
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.study import Study
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.state.file_input import (
    FORMATS,
    file_status,
    opened,
    show_problem,
    take_upload,
)
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import change_prior, current_seed
from adaptive_core.ui.state.study import change_inputs, current_inputs, current_patients
from adaptive_core.ui.widgets.column_choices import show_notes
from adaptive_core.ui.widgets.questions import show_question
from adaptive_core.ui.widgets.text import on_page, plain

_MORE_MODELS = "compare_more_models"
_TONES = {
    "good": (st.success, "check_circle"),
    "open": (st.warning, "help"),
    "bad": (st.error, "cancel"),
}


def _file_key() -> str:
    """A file for the user's data is not applied to an example, nor the other way round."""
    return f"validation_file_{current_inputs().example}"


def validation_options() -> dict[str, Any]:
    """The user's validation file, its sheet and answers, as keywords of `build_report`."""
    options: dict[str, Any] = st.session_state.setdefault(_file_key(), {})
    if (inputs := current_inputs()).example is None:
        # The file goes with the patients that it was added for, and its answers with their reading.
        file, choices = inputs.current, inputs.choices
        now = current_patients(), file and file.fingerprint, choices.outcome, choices.event
        before = st.session_state.get("validation_added_for", now)
        st.session_state["validation_added_for"] = now
        if before[0] != now[0]:
            options.clear()
        elif before != now:
            options.pop("answers", None)
    return options


def validation_file_input() -> None:
    options = validation_options()
    if not options:
        with st.expander("Test on a separate validation file instead"):
            take_upload(
                "Validation patients",
                "validation_upload",
                f"Other patients, with the same columns and the outcome. {FORMATS}.",
                lambda upload: options.update(validation=upload, validation_sheet=None),
            )
        return
    file, sheet = options["validation"], options["validation_sheet"]
    result = opened("validation_table", file, sheet, current_inputs().choices.decimal)
    with st.container(border=True):
        file_status(
            "validation",
            file,
            result,
            sheet,
            lambda chosen: options.update(validation_sheet=chosen),
            options.clear,
        )
    if result is None or isinstance(result.table, InputError):
        st.stop()


def leave_out(study: Study) -> str | None:
    """The user's choice between patients and centres, if they made one."""
    return st.session_state.get(f"leave_out_{study.current.fingerprint}")


def choose_scheme(study: Study) -> None:
    if not study.current.design.centre or validation_options():
        return

    def remember(choice: str) -> None:
        st.session_state[f"leave_out_{study.current.fingerprint}"] = choice

    names = {CENTRES: "A new centre", PATIENTS: "New patients at these centres"}
    st.radio(
        "Test the models on",
        list(names),
        format_func=names.__getitem__,
        horizontal=True,
        help="For a new centre, each centre is left out in turn and predicted from the others. "
        "That is the harder test, and the one that matters if others will use the model.",
        **bound(
            "control_leave_out", leave_out(study) or default_leave_out(study.current), remember
        ),
    )


def _read(
    study: Study, file: Upload, sheet: str | None, answers: dict[str, str]
) -> Cohort | InputError:
    try:
        return validation_patients(study, file, sheet, answers)
    except InputError as error:
        return error.with_traceback(None)


def _settle(keywords: Mapping[str, Any]) -> None:
    options = validation_options()
    for name, value in keywords.items():
        if name == "answers":
            options[name] = {**options.get(name, {}), **value}
        elif name == "decimal":
            change_inputs(decimal=value)
        else:
            options[name] = value


def _validation_patients(study: Study, options: dict[str, Any]) -> Cohort | None:
    """The file's patients under what there is to say of them, or None while something is open."""
    label = "Reading the validation file"
    given = options["validation"], options["validation_sheet"], options.get("answers", {})
    result = compute("validation_file", _read, study, *given, label=label)
    if isinstance(result, Question):
        show_question(result, _settle)
    elif isinstance(result, InputError):
        show_problem(result)
    elif result is not None:
        show_notes(tuple(note for note in result.notes if note not in result.warnings))
        for warning in result.warnings:
            st.warning(on_page(warning), icon=":material/warning:")
    if options.get("answers"):
        st.button(
            "Change my answers",
            help="Forget what you answered about the validation file, and be asked again.",
            on_click=options.pop,
            args=("answers", None),
        )
    return result if isinstance(result, Cohort) else None


def more_models(line: Contenders) -> tuple[str, ...]:
    """Those that were asked for on Compare, and that this study and prior still have."""
    asked = st.session_state.get(_MORE_MODELS, ())
    return tuple(key for key in line.methods if key in asked)


def more_models_input(study: Study, prior: Prior) -> None:
    line = contenders(study, prior)
    if others := [key for key in line.methods if key not in line.shortlist]:
        st.multiselect(
            "More models",
            others,
            format_func=lambda key: line.methods[key].label,
            key=_MORE_MODELS,
            persist_state="session",
            placeholder="Add other priors and updates",
            help="Each is tested only when you ask for it. The models already tested are kept.",
        )


def session_comparison(study: Study, prior: Prior, *, essential: bool) -> Validation | None:
    """None until it is ready. The full comparison goes on while the user is on other pages."""
    patients: Cohort | None = None
    if options := validation_options():
        if essential:
            name = plain(options["validation"].name)
            st.caption(f"The test patients are those of {name}, added on the Compare page.")
        with st.container():
            patients = _validation_patients(study, options)
        if patients is None:
            return None
    slot = "essential_comparison" if essential else "full_comparison"
    finished: Validation | None = compute(
        slot,
        validate,
        study,
        prior,
        validation=patients,
        leave_out=leave_out(study),
        essential=essential,
        compare=() if essential else more_models(contenders(study, prior)),
        seed=current_seed(),
        label="Comparing the models",
        keep_running=not essential,
    )
    return finished


def show_verdict(study: Study, validation: Validation) -> None:
    verdict = validation.verdict
    box, icon = _TONES[verdict.tone]
    details = " ".join([*verdict.details, old_model_note(study) or ""])
    box(f"**{verdict.headline} {verdict.advice}**\n\n{details}", icon=f":material/{icon}:")


def offer_better_models(validation: Validation) -> None:
    if suggestion := validation.verdict.suggestion:
        st.markdown(suggestion)
    if key := validation.clearly_better(has_prior=True):
        better = validation.contenders.methods[key]
        assert better.prior is not None
        st.button(
            f"Switch to “{better.label}”",
            icon=":material/swap_horiz:",
            help="Make it the chosen model on every page.",
            on_click=change_prior,
            kwargs=asdict(better.prior),
        )
