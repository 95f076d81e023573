"""The size of the study behind an equation, which stands in for its standard errors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from adaptive_core.errors import InputError
from adaptive_core.files.choices import STUDY_SIZE, Choices
from adaptive_core.files.names import counted
from adaptive_core.study.given import Given
from adaptive_core.study.history import History
from adaptive_core.study.published.covariance import from_study_size
from adaptive_core.study.study import Study


def takes_a_size(history: History) -> bool:
    return history.table is not None and history.table.has_size and not history.has_uncertainty


def _checked(size: Sequence[Any], name: str, has_events: bool) -> tuple[int, int]:
    patients, events = size[0], size[1] if has_events else 0
    if patients is None or events is None:
        lacking = (
            "patients (--historical-n)" if patients is None else "events (--historical-events)"
        )
        raise InputError(f"Give the number of {lacking} behind {name} as well.")
    if patients % 1 or events % 1 or not has_events <= events < patients - 1 < 1e10:
        rule = ", with at least one event and fewer events than patients" * has_events
        raise InputError(f"Give the size of the study behind {name} in whole numbers{rule}.")
    return int(patients), int(events)


def with_study_sizes(study: Study, given: Sequence[Given], choices: Choices) -> Study:
    """A size that is no earlier history's own is for the last equation that has none."""
    if not given:
        return study
    sizes = [[each.own.get(name) for name in STUDY_SIZE] for each in given[:-1]]
    sizes.append([getattr(given[-1].chosen(choices, 0), name) for name in STUDY_SIZE])
    blank = [None, None]
    takers = [at for at, old in enumerate(study.histories[:-1]) if takes_a_size(old)]
    if not takes_a_size(study.histories[-1]):
        for at in [at for at in takers if sizes[at] == blank][-1:]:
            sizes[at], sizes[-1] = sizes[-1], sizes[at]
    sources, remarks = [old.source for old in study.histories], []
    has_events = study.current.event is not None
    for at, (old, size) in enumerate(zip(study.histories, sizes, strict=True)):
        name = old.source.name
        if size == blank:
            continue
        if old.has_uncertainty or old.table is None:
            remarks.append(f"{name} shows its own precision, so the study's size is not used.")
            continue
        if not old.table.has_size:
            raise InputError(
                f"{name} gives only the direction of its effects, so its study's size says nothing "
                "of their precision. Leave the size out (--historical-n), or for a points score "
                "add its table of risks."
            )
        patients, events = _checked(size, name, has_events)
        sources[at] = from_study_size(old.table, study.current, (patients, events))
        remarks.append(
            f"Assumption: {name} is as precise as a study of {patients:,} patients like the "
            + (f"current ones, with {counted(events, 'event')}." if events else "current ones.")
        )
    return replace(study.with_histories(sources), remarks=(*study.remarks, *remarks))
