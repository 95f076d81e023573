"""What the words around a table say of its effects: their steps, and the event."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from adaptive_core.files.categories import match_level
from adaptive_core.files.choices import Choices
from adaptive_core.files.names import key, quote
from adaptive_core.files.papers.cells import FOOTNOTE_MARKS
from adaptive_core.files.papers.paper import Paper
from adaptive_core.files.papers.published import Row
from adaptive_core.files.questions import ask
from adaptive_core.study.rows.patients import Patients

_STEP_IN_PROSE = re.compile(
    r"\b(per|for each|for every) (?!1[- ]?unit|1[- ]?year)"
    r"(\d|one (sd|standard)|sd\b|standard dev|iqr|interquartile|decade|doubling|ten\b|five\b)[^,;]*"
    r"|\bstandardi[sz]ed (variables|predictors)|\bz-scores?\b"
)
_MODELLED = re.compile(
    r"probability modeled is [^=]+= ?'?([^'.]+)|log odds of \"[^=\"]+= ?([^\"]+)\""
    r"|level '([^']+)' coded as class 1"
)


def _stated_steps(rows: Sequence[Row], paper: Paper) -> Iterator[tuple[str, str]]:
    """Each step that is stated outside the rows, after its footnote's mark."""
    last = max((at for at, row in enumerate(rows) if row.estimate is not None), default=0)
    headings = [key(row.label) for row in rows[:last]]
    for line in paper.prose:
        for note in re.split(rf"(?<=[.;] )(?=[{FOOTNOTE_MARKS}])", line[:2000]):
            found = _STEP_IN_PROSE.search(key(note))
            if found and not any(found[0] in label and label in key(note) for label in headings):
                yield note.removesuffix(note.lstrip(FOOTNOTE_MARKS)), found[0].rstrip(". ")


def with_footnoted_steps(rows: Sequence[Row], paper: Paper, choices: Choices) -> Sequence[Row]:
    """A footnote's step goes to the rows that have its mark. With no such row it is a question."""
    marks = [row.label.removeprefix(row.label.rstrip(FOOTNOTE_MARKS)) for row in rows]
    has_column = any(row.per for row in rows)
    for mark, step in _stated_steps(rows, paper):
        if mark and mark in marks:
            pairs = zip(rows, marks, strict=True)
            rows = [replace(row, per=step) if own == mark else row for row, own in pairs]
        elif not has_column:
            ask(
                choices,
                "steps",
                f"{paper.name} says {quote(step)}, but not of which terms. Give each such term "
                "its step, as in 'Age, per 10 years', in its own units.",
                {"as-listed": "Each effect is per unit, unless its own row says otherwise"},
            )
    return rows


def models_the_other_outcome(paper: Paper, current: Patients, choices: Choices) -> bool:
    """Whether the printout says that it is a model of survival where the event is death."""
    stated = _MODELLED.search(paper.words)
    if not stated or current.labels is None:
        return False
    value = next(filter(None, stated.groups())).strip()
    level = match_level(value, current.labels.levels, current.labels.aliases)
    if level in (None, current.event):
        return False
    answer = ask(
        choices,
        "direction",
        f"{paper.name} says that it models the outcome {quote(value)}, but the current event is "
        f"{quote(current.event)}.",
        {
            "reverse": "It models the opposite event, so reverse its effects",
            "same": "It is the same event under another code",
        },
    )
    return answer == "reverse"
