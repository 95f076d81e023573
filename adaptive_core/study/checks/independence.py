"""Each patient may count once: as a current one, or in one history."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from adaptive_core.files.choices import Choices
from adaptive_core.files.questions import ask
from adaptive_core.study.checks.overlap import confirm_unmarked, kept_apart
from adaptive_core.study.checks.repeats import DIFFERENT
from adaptive_core.study.given import SHARED
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.study import Study


def apart_from_current(study: Study, index: int, choices: Choices) -> Study:
    """A patient in both roles would be borrowed from themselves, and be tested on when known."""
    history = study.histories[index]
    if history.rows is None:
        confirm_unmarked(study.current, history.marks, history.source.name, choices, SHARED)
        return study
    parts = {"historical": history.rows, "current": study.current}
    kept = kept_apart(parts, parts, choices, SHARED)
    sources = [kept["historical"] if old is history else old.source for old in study.histories]
    return replace(study, current=kept["current"]).with_histories(sources)


def _are_one_study(first: HistoricalModel, second: HistoricalModel) -> bool:
    """Two exports with a cohort in common, or the same effects to the rounding of a table."""
    if set(first.origin.split()) & set(second.origin.split()):
        return True
    if set(first.terms) != set(second.terms):
        return False
    return np.allclose(first.mean, second.mean[[second.terms.index(t) for t in first.terms]], 0.02)


def apart_from_each_other(study: Study, choices: Choices) -> Study:
    """The histories are combined as if they were independent."""
    for pair in combinations(range(len(study.histories)), 2):
        sources = [old.source for old in study.histories]
        first, second = (study.histories[at] for at in pair)
        topic = f"{SHARED} {pair[0] + 1} and {pair[1] + 1}"
        if first.rows is not None and second.rows is not None:
            parts = {f"history-{pair[0] + 1}": first.rows, f"history-{pair[1] + 1}": second.rows}
            sources[pair[0]], sources[pair[1]] = kept_apart(parts, parts, choices, topic).values()
            study = study.with_histories(sources)
        elif rows := first.rows or second.rows:
            table = second if first.rows else first
            confirm_unmarked(rows, table.marks, table.source.name, choices, topic)
        elif first.table and second.table and _are_one_study(first.table, second.table):
            text = (
                f"{first.source.name} and {second.source.name} seem to come from the same "
                "patients, who would count twice. Remove one of them. Or are they different people?"
            )
            ask(choices, topic, text, DIFFERENT)
    return study
