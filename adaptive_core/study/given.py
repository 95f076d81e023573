"""The histories as the user gave them: each a file, with the options that are its alone."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from adaptive_core.errors import InputError
from adaptive_core.files.choices import OF_ONE_HISTORY, Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.names import listing
from adaptive_core.files.questions import Answer, Question
from adaptive_core.files.tables import Upload
from adaptive_core.study.historical import HistoricalModel

ROWS, MODEL = "historical", "historical_model"
MOST_HISTORIES = 10
# The topic of a question about patients who may be in two roles.
SHARED = "shared-patients"
_NUMBERED_TOPIC = re.compile(r"history (\d+): ?(.+)", re.IGNORECASE)


def file_name(source: object, role: str) -> str:
    if isinstance(source, str | os.PathLike):
        return Path(source).name
    return source.name if isinstance(source, Upload | Table) else f"{role}.csv"


@dataclass(frozen=True, eq=False)
class Given:
    """`own` holds the fields of `Choices` that are for this history and no other."""

    source: Any
    is_model: bool
    own: Mapping[str, str | int | float | None] = field(default_factory=dict)

    @property
    def role(self) -> str:
        return MODEL if self.is_model else ROWS

    def chosen(self, choices: Choices, number: int) -> Choices:
        """`choices` as they apply to this history, which is `number` from 1."""
        answers = {t: a for t, a in choices.answers.items() if not _NUMBERED_TOPIC.fullmatch(t)}
        for topic, answer in choices.answers.items():
            if (found := _NUMBERED_TOPIC.fullmatch(topic)) and int(found[1]) == number:
                answers[found[2]] = answer
        own: dict[str, Any] = dict(self.own)
        return replace(choices, **own, answers=answers)


def _given(entry: Mapping[str, Any]) -> Given:
    roles = [role for role in (ROWS, MODEL) if role in entry]
    own = {name: value for name, value in entry.items() if name not in roles}
    if len(roles) != 1 or own.keys() - set(OF_ONE_HISTORY):
        raise InputError(
            f"Each of the histories needs either '{ROWS}' or '{MODEL}', and may have "
            f"{listing(OF_ONE_HISTORY)}. One has {listing(entry)}."
        )
    source = entry[roles[0]]
    is_model = roles == [MODEL] or isinstance(source, HistoricalModel)
    if isinstance(source, HistoricalModel):
        frame, is_named = source.to_frame(), source.name != HistoricalModel.name
        if source.effect == "odds ratio":
            frame.columns = [
                "term",
                "log_odds_ratio" if source.has_size else "points",
                *frame.columns[2:],
            ]
        source = Upload(source.name, frame.to_csv(index=False).encode()) if is_named else frame
    settled = Choices(**own)
    return Given(source, is_model, {name: getattr(settled, name) for name in own})


def given_histories(
    rows: Any, models: Any, histories: Sequence[Mapping[str, Any]] = ()
) -> list[Given]:
    """From the arguments of `load_study`: the rows, then the models, then `histories`."""
    entries = [
        {role: source}
        for role, sources in ((ROWS, rows), (MODEL, models))
        for source in (sources if isinstance(sources, list | tuple) else [sources])
        if source is not None
    ]
    if not all(isinstance(entry, Mapping) for entry in histories):
        raise InputError(f"Each of the histories is a dictionary, such as {{'{ROWS}': 'old.csv'}}.")
    if len(entries) + len(histories) > MOST_HISTORIES:
        raise InputError(f"There may be at most {MOST_HISTORIES} histories.")
    return [_given(entry) for entry in (*entries, *histories)]


def study_options(current: object, given: Sequence[Given], choices: Choices) -> dict[str, Any]:
    """The keywords with which `load_study` would load the same study again."""
    entries = [
        {each.role: file_name(each.source, each.role)}
        | {name: value for name in OF_ONE_HISTORY if (value := each.own.get(name)) is not None}
        for each in given
    ]
    files = {} if current is None else {"current": file_name(current, "current")}
    if len(entries) == 1:
        return files | entries[0] | choices.changed() | entries[0]
    # An option that follows a history on a command line is that history's alone.
    return files | choices.changed() | ({"histories": entries} if entries else {})


def numbered_topic(number: int, topic: str) -> str:
    return topic if _NUMBERED_TOPIC.fullmatch(topic) else f"history {number}: {topic}"


def without_history(answers: Mapping[str, str], number: int) -> dict[str, str]:
    """The answers that are left when history `number` is removed, and the later ones move up."""
    kept = {}
    for topic, answer in answers.items():
        found = _NUMBERED_TOPIC.fullmatch(topic)
        if topic.startswith(f"{SHARED} "):
            continue
        if not found or int(found[1]) < number:
            kept[topic] = answer
        elif int(found[1]) > number:
            kept[numbered_topic(int(found[1]) - 1, found[2])] = answer
    return kept


@contextmanager
def asking_about(number: int, given: Sequence[Given]) -> Iterator[None]:
    """Among several histories, an answer about one must not settle the same question of another."""
    try:
        yield
    except Question as question:
        if len(given) == 1 and not given[0].own:
            raise
        answers = []
        for answer in question.answers:
            keywords = dict(answer.keywords)
            if topics := keywords.get("answers"):
                keywords["answers"] = {numbered_topic(number, t): a for t, a in topics.items()}
            answers.append(Answer(answer.label, keywords))
        raise Question(f"History {number}: {question.text}", answers) from None
