"""Columns that were not known when the risk is wanted: follow-up times, and the outcome again."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import gammaln

from adaptive_core import progress
from adaptive_core.files.categories import labels_of
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Column
from adaptive_core.files.names import counted, find, listing, quote
from adaptive_core.files.questions import Answer, ask
from adaptive_core.numerics.types import Array
from adaptive_core.study.rows.name_hints import Hint, follow_up_hint, outcome_hint
from adaptive_core.study.rows.patients import Patients
from adaptive_core.study.rows.roles import FOLLOW_UP, OUTCOME_COPY

_ROWS_OF_EACH_OUTCOME = 5000
_FEWEST_OF_EACH_OUTCOME = 10
_MOST_STATES = 12
_SAME_ORDER = 0.98
_BEYOND_CHANCE, _FAR_BEYOND_CHANCE = 1e-3, 1e-6
_BASELINE = "baseline"
_KNOWN_AT_BASELINE = "It was known when the prediction would be made: use it"


def _some_rows(y: Array) -> np.ndarray:
    groups = np.flatnonzero(y == 1), np.flatnonzero(y != 1)
    return np.concatenate([rows[:: 1 + len(rows) // _ROWS_OF_EACH_OUTCOME] for rows in groups])


def _earlier(cases: Array, others: Array) -> tuple[float, float]:
    """The chance that a case has the lower value, and its Mann-Whitney z."""
    if not len(cases) or not len(others):
        return 0.5, 0.0
    ordered = np.sort(cases)
    below = (ordered.searchsorted(others, "left") + ordered.searchsorted(others, "right")) / 2
    share = float(below.mean()) / len(cases)
    return share, (share - 0.5) * np.sqrt(12 / (1 / len(cases) + 1 / len(others)))


def _as_follow_up(column: Column, event: np.ndarray, hint: Hint, by_values: bool) -> Hint:
    """SURE, or POSSIBLE where only the user can say."""
    if hint == Hint.SURE and column.distinct_count > 2:
        return hint
    if len(column.distinct_numbers) <= 2:
        return Hint.NONE
    seen = ~np.isnan(column.numbers)
    cases, others = column.numbers[seen & event], column.numbers[seen & ~event]
    share, z = _earlier(cases, others)
    if hint == Hint.LIKELY:
        is_probability = 0 <= column.distinct_numbers[0] < column.distinct_numbers[-1] <= 1
        return Hint.SURE if z > 3 and not is_probability else Hint.POSSIBLE
    if hint == Hint.POSSIBLE and ((z > 2.3 and share > 0.58) or (z < -3 and share < 0.15)):
        return Hint.POSSIBLE
    # Under any name: the events are spread out before a horizon that nearly all the others reach.
    has_horizon = (
        by_values
        and min(len(np.unique(cases)), len(others)) >= _FEWEST_OF_EACH_OUTCOME
        and cases.min() >= 0
        and np.mean(cases < np.quantile(others, 0.1)) >= 0.95
    )
    return Hint.POSSIBLE if has_horizon else Hint.NONE


def _chance_of_a_pure_level(counts: np.ndarray, side: int, least_share: float) -> float:
    """Fisher's p for the largest level that has only outcome `side`, if it has enough of them."""
    size = counts[counts[:, 1 - side] == 0, side].max(initial=0)
    own, total = counts[:, side].sum(), counts.sum()
    if size < least_share * own:
        return 1.0
    ways = gammaln([own + 1, total - size + 1]).sum() - gammaln([own - size + 1, total + 1]).sum()
    return float(np.exp(ways))


def _as_outcome(column: Column, event: np.ndarray, hint: Hint, by_values: bool) -> Hint:
    """SURE, or POSSIBLE where only the user can say."""
    has_few = column.distinct_count <= _MOST_STATES
    states = labels_of(column).codes + 1 if has_few else column.is_filled.astype(int)
    counts = np.bincount(2 * states + event, minlength=2 * states.max() + 2).reshape(-1, 2)
    is_large = counts.sum(axis=0).min() >= _FEWEST_OF_EACH_OUTCOME
    # The outcome at one horizon is nested in the outcome at another, so one cell is empty.
    nested = min(_chance_of_a_pure_level(counts, 0, 0.1), _chance_of_a_pure_level(counts, 1, 0.5))
    if is_large and nested < _FAR_BEYOND_CHANCE:
        recorded = counts[1:]
        if not recorded[:, 0].any():  # Only for events, as an age at death is.
            return Hint.SURE if hint else Hint.POSSIBLE
        if recorded[:, 1].any() and not recorded.min(axis=1).any():
            return Hint.SURE
    if not has_few:
        return Hint.NONE
    agreement = np.abs(np.diff(counts / counts.sum(axis=0))).sum() / 2
    if hint == Hint.LIKELY:
        is_tied = nested < _BEYOND_CHANCE or (is_large and agreement > 0.6)
        return Hint.SURE if is_tied else Hint.POSSIBLE
    if hint == Hint.POSSIBLE and (nested < _BEYOND_CHANCE or (is_large and agreement > 0.5)):
        return Hint.POSSIBLE
    is_tied = is_large and (nested < _FAR_BEYOND_CHANCE or agreement > 0.85)
    return Hint.POSSIBLE if by_values and is_tied else Hint.NONE


def _tracks(column: Column, values: Array) -> bool:
    """Whether `column` puts the rows in nearly the same order as `values`, or the opposite one."""
    seen = ~np.isnan(column.numbers)
    if seen.sum() < 2 * _FEWEST_OF_EACH_OUTCOME or len(column.distinct_numbers) <= 2:
        return False
    ranks = pd.DataFrame({"own": column.numbers, "other": values})[seen].rank().to_numpy()
    return bool(np.ptp(ranks, axis=0).all() and abs(np.corrcoef(ranks.T)[0, 1]) > _SAME_ORDER)


def _suspicion(
    patients: Patients, name: str, rows: np.ndarray, by_values: bool
) -> tuple[str, Hint]:
    column, event = patients.table[name].take(rows), patients.y[rows] == 1
    if patients.event is None:
        return OUTCOME_COPY, Hint.POSSIBLE if _tracks(column, patients.y[rows]) else Hint.NONE
    timed, named = (hint(name, patients.outcome) for hint in (follow_up_hint, outcome_hint))
    # A name such as `death` holds a time only if it has many values.
    is_state = named and timed < Hint.SURE and column.distinct_count <= _MOST_STATES
    if not is_state and (level := _as_follow_up(column, event, timed, by_values)):
        return FOLLOW_UP, level
    # Among the events only, since the date of entry does decide when the others are censored.
    if patients.time is not None and _tracks(column.take(event), patients.time[rows][event]):
        return FOLLOW_UP, Hint.POSSIBLE
    return OUTCOME_COPY, _as_outcome(column, event, named, by_values)


def _is_leak(patients: Patients, name: str, reason: str, choices: Choices) -> bool:
    where = f"{quote(name)} in {patients.table.name}"
    if reason == FOLLOW_UP:
        answer, label = "follow-up", "It is a follow-up time: leave it out"
        text = (
            f"Is {where} a follow-up time, to the event or to the last contact? That is not known "
            "when a prediction is made, so it cannot be a predictor, and the outcome may be "
            "censored."
        )
    else:
        answer, label = "outcome", "It is an outcome, or was recorded later: leave it out"
        text = (
            f"Is {where} another outcome, or a copy of {quote(patients.outcome)}? A model that is "
            "given the outcome looks far better than it is."
        )
    options = {answer: label, _BASELINE: _KNOWN_AT_BASELINE}
    is_open = patients.takes_offers and not (choices.time or choices.prevalence)
    timed = Answer("It is the follow-up time: model the time to the event", {"time": name})
    others = [timed] if reason == FOLLOW_UP and is_open else []
    return ask(choices, name, text, options, others) != _BASELINE


def without_leaks(
    patients: Patients, choices: Choices, *, settled: Collection[str] = (), by_values: bool = True
) -> Patients:
    """`patients` with such columns ignored. The `settled` ones, and the user's, are left alone.

    Without `by_values` an ordinary name is trusted, unless its column is an exact copy.
    """
    if patients.event is None and not by_values:
        return patients
    rows = _some_rows(patients.y)
    chosen = (*settled, *choices.numeric, *choices.categorical, *choices.references)
    for name in patients.kinds:
        progress.report()
        reason, level = _suspicion(patients, name, rows, by_values)
        if not level or find(name, chosen):
            continue
        is_sure = level == Hint.SURE and not find(name, choices.answers)
        if is_sure or _is_leak(patients, name, reason, choices):
            patients = patients.ignoring(name, reason)
    return _with_censoring_noted(patients)


def with_follow_up_found(patients: Patients, used: Collection[str]) -> Patients:
    """For rows whose predictors are already fixed, where only censoring is left to tell."""
    rows = _some_rows(patients.y)
    for name in patients.kinds:
        if not find(name, used) and _suspicion(patients, name, rows, False) == (
            FOLLOW_UP,
            Hint.SURE,
        ):
            patients = patients.ignoring(name, FOLLOW_UP)
    return _with_censoring_noted(patients)


def _cut_short(time: Array, y: Array) -> int:
    """The patients without the event whose follow-up ended before others had stopped having it."""
    cases = time[(y == 1) & ~np.isnan(time)]
    return int((time[y == 0] < np.quantile(cases, 0.9)).sum()) if len(cases) else 0


def _with_censoring_noted(patients: Patients) -> Patients:
    """A note that the outcome may be censored, which is a warning if the times show that it is."""
    names = [name for name, role in patients.roles.items() if role.reason == FOLLOW_UP]
    if not names or patients.time is not None:
        return patients
    short = min(_cut_short(patients.table[name].numbers, patients.y) for name in names)
    note = f"with a follow-up time ({listing(names)}), the outcome may be censored."
    is_censored = short > 0.05 * (patients.y == 0).sum()
    if is_censored:
        note += (
            f" For {counted(short, 'patient')} without the event, follow-up ended while others "
            "were still having it, so the risks belong to no one period."
        )
    if patients.takes_offers:
        note += " To allow for that, choose it as the follow-up time (--time)."
    note += (
        " A yes/no outcome should be the event by a fixed time, and be blank for patients who "
        "were followed for less."
    )
    table = patients.table.with_notes(note)
    return replace(patients, table=table, warnings=table.notes[-1:] if is_censored else ())


def confirm_use(patients: Patients, used: Collection[str], choices: Choices) -> None:
    """Ask before an old model's term, or a derived one, brings such a column back."""
    for name in used:
        reason = patients.roles[name].reason
        if reason in (FOLLOW_UP, OUTCOME_COPY):
            text = (
                f"A term of the model uses {quote(name)}, which in {patients.table.name} looks "
                f"like {reason}. That cannot be a predictor, so use a model without the term, "
                "unless the column is something else."
            )
            ask(choices, name, text, {_BASELINE: _KNOWN_AT_BASELINE})
