"""What the user said of some files applies to those files and their corrected copies only."""

from dataclasses import dataclass, replace
from typing import Any

from adaptive_core.files.choices import STUDY_SIZE, Choices
from adaptive_core.files.names import key
from adaptive_core.study.inputs import Inputs
from adaptive_core.study.likeness import Marks, rewritten_columns

_MOST_REMEMBERED = 8
_BLANK = Choices()
_OF_THE_PAIR = (
    *("match", "drop_historical", "unmeasured", "historical_event", "interval_level", "answers"),
    *STUDY_SIZE,
)


@dataclass(frozen=True, eq=False)
class Said:
    """The choices made for two files. `patients` is the same for all copies of the current one."""

    current: Marks | None
    history: Marks | None
    patients: str | None
    choices: Choices = _BLANK

    def is_about(self, current: Marks | None, history: Marks | None) -> bool:
        sources = [
            marks and marks.source for marks in (self.current, self.history, current, history)
        ]
        return sources[:2] == sources[2:]


def _rewritten(old: Marks | None, new: Marks | None) -> set[str] | None:
    return rewritten_columns(old, new) if old and new else None


def _recall(
    earlier: tuple[Said, ...], current: Marks | None, history: Marks | None, has_earlier: bool
) -> Said:
    copies = [
        (said, rewritten)
        for said in reversed(earlier)
        if (rewritten := _rewritten(said.current, current)) is not None
    ]
    if not copies:
        return Said(current, history, current.source if current else None)
    latest, rewritten = copies[0]
    choices, decimal = latest.choices, None
    if key(choices.outcome) in rewritten:
        choices = replace(choices, event=None)
    # What was set before there was any history is meant for the one to come.
    source = latest.choices if latest.history is None else _BLANK
    if has_earlier:  # What was said of those histories outlasts a change of the last one.
        source = next((said.choices for said, _ in copies if said.history is None), source)
    if latest.history is None or history is None:
        decimal = choices.decimal
    for said, in_current in copies:
        if (in_history := _rewritten(said.history, history)) is not None:
            source, decimal = said.choices, said.choices.decimal
            if in_current or in_history:
                source = replace(source, answers={})
            if in_history or (source.outcome, source.event) != (choices.outcome, choices.event):
                source = replace(source, historical_event=None)
            break
    of_pair: dict[str, Any] = {name: getattr(source, name) for name in _OF_THE_PAIR}
    return Said(current, history, latest.patients, replace(choices, **of_pair, decimal=decimal))


def follow_files(
    memory: tuple[Said, ...], inputs: Inputs, current: Marks | None, history: Marks | None
) -> tuple[tuple[Said, ...], Inputs]:
    """`inputs` with the choices that belong to these files, and the memory for the next call.

    The last entry of `memory` names the files that `inputs.choices` were made for. With no entry,
    they are taken to be these.
    """
    if not memory:
        return (Said(current, history, current.source if current else None),), inputs
    last = memory[-1]
    if last.is_about(current, history):
        return (*memory[:-1], replace(last, current=current, history=history)), inputs
    earlier = (*memory[:-1], replace(last, choices=inputs.choices))
    said = _recall(earlier, current, history, bool(inputs.earlier))
    others = [each for each in earlier if not each.is_about(current, history)]
    # The sheets have already gone into the marks.
    sheets = {name: getattr(inputs.choices, name) for name in ("sheet", "historical_sheet")}
    recalled = inputs.changed(choices=said.choices, **sheets)
    return (*others[-_MOST_REMEMBERED:], said), recalled
