"""The same patients in two roles: in the history, the current data or the validation file."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtr

from adaptive_core.files.categories import level_key
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Column
from adaptive_core.files.names import counted, key, quote
from adaptive_core.files.questions import ask
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.study.checks import coincidence
from adaptive_core.study.checks.cautions import in_other_units
from adaptive_core.study.checks.origin import is_marked
from adaptive_core.study.checks.repeats import DIFFERENT
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.rows.name_hints import names_a_person

_COMPARED_PAIRS = 5000
_HARM = "They would count twice, or test a model that has already seen them."


def _coarse(ours: Array, theirs: Array) -> tuple[Array, Array]:
    """One file may have passed through a format with single precision."""
    with np.errstate(over="ignore"):
        return ours.astype(np.float32), theirs.astype(np.float32)


def _common_columns(first: Cohort, second: Cohort) -> list[tuple[Array, Array]]:
    """The outcome, and each variable of both with its levels numbered alike."""
    columns = [(first.y, second.y)]
    for own, values in zip(first.variables, first.values.T, strict=True):
        if (at := second.design.positions.get(own.name)) is None or own.name == first.design.centre:
            continue
        others = second.values[:, at]
        if own.is_category:
            codes = {level_key(level): code for code, level in enumerate(own.levels)}
            known = [codes.get(level_key(level), -1) for level in second.variables[at].levels]
            others = np.array([*known, np.nan])[np.nan_to_num(others, nan=-1).astype(int)]
        columns.append((values, others))
    return [_coarse(*pair) for pair in columns]


def _lies_within(part: np.ndarray, whole: np.ndarray, columns: list[tuple[Array, Array]]) -> bool:
    """Whether `whole` has every row of `part`, where many of a new sample would be unlike any."""
    kinds, counts = np.unique(whole, return_counts=True)
    own, own_counts = np.unique(part, return_counts=True)
    at = kinds.searchsorted(own).clip(max=len(kinds) - 1)
    if not ((kinds[at] == own) & (counts[at] >= own_counts)).all():
        return False
    if len(part) == len(whole):
        return len(own) >= 6 and len(part) >= 20
    # Good and Turing's estimate, among the rows that could have been in `part`.
    like = np.logical_and.reduce([np.isin(b, a) | np.isnan(b) for a, b in columns])
    alone = counts[kinds.searchsorted(whole[like])] == 1
    return bool(len(part) * alone.mean() > 12)


def _same_rows(columns: list[tuple[Array, Array]]) -> tuple[np.ndarray, np.ndarray] | None:
    pooled = [np.concatenate(pair) for pair in columns]
    keys = coincidence.row_keys(pooled)
    ours, theirs = np.split(keys, [len(columns[0][0])])
    in_theirs, in_ours = pd.Index(ours).isin(theirs), pd.Index(theirs).isin(ours)
    shared = len(pd.unique(ours[in_theirs]))
    if shared < 2:
        return None
    if in_theirs.all() and _lies_within(ours, theirs, columns):
        return in_theirs, in_ours
    if in_ours.all() and _lies_within(theirs, ours, [(b, a) for a, b in columns]):
        return in_theirs, in_ours
    # Different patients coincide between the files about as often as within them.
    twins = np.array([coincidence.equal_pairs(side) for side in (ours, theirs)])
    pairs = np.array([coincidence.all_pairs(len(side)) for side in (ours, theirs)])
    within = max(twins.sum() / pairs.sum(), np.sqrt(np.prod(twins / pairs)))
    within *= 1 - 1 / np.sqrt(max(twins.sum(), 1))
    between = len(ours) * len(theirs)
    if within * between >= shared:
        return None
    chance = max(within, coincidence.chance_of_equal_rows(pooled, keys, shared / between))
    is_shared = coincidence.is_beyond_chance(shared, 1.3 * chance * between + 0.005)
    return (in_theirs, in_ours) if is_shared else None


def _is_recorded_alike(ours: Array, theirs: Array) -> bool:
    """False if one file has the column empty, rounded or in other units."""
    ours, theirs = (values[~np.isnan(values)] for values in (ours, theirs))
    if not len(ours) or not len(theirs):
        return False
    found = (pd.Series(a).isin(pd.unique(b)).mean() for a, b in ((ours, theirs), (theirs, ours)))
    return min(found) > 0.05 and not in_other_units(ours, theirs, 3.0)


def _partners(ours: Column, theirs: Column) -> IntArray:
    """For each of our rows, one of theirs with the same identifier, or -1. 007 is 7."""
    rows = np.arange(len(theirs.numbers))
    by_number = pd.Series(rows, theirs.numbers)[~np.isnan(theirs.numbers)]
    found = by_number[~by_number.index.duplicated()].reindex(ours.numbers, fill_value=-1).to_numpy()
    if ours.word_codes is None or theirs.word_codes is None:
        return found
    words = pd.Index(theirs.words).str.casefold()[theirs.word_codes[theirs.has_word]]
    by_word = pd.Series(rows[theirs.has_word], words)
    by_code = by_word[~words.duplicated()].reindex(
        pd.Index(ours.words).str.casefold(), fill_value=-1
    )
    return np.where(ours.has_word, by_code.to_numpy()[ours.word_codes], found)


def _highest_serial(column: Column) -> float:
    """The highest number that an identifier is, or that it ends in; infinite if some do not."""
    endings = pd.Index([*column.word_counts], dtype="str").str.replace(r"^.*\D", "", regex=True)
    if (endings == "").any():
        return np.inf
    return float(np.r_[column.distinct_numbers, endings.astype(float), 1].max())


def _is_own_numbering(ours: Column, theirs: Column, shared: int) -> bool:
    """Whether two files that each count their patients from 1 would share about this many."""
    highest = max(_highest_serial(ours), _highest_serial(theirs))
    expected = ours.distinct_count * theirs.distinct_count / highest
    is_too_few = shared < expected / 2 - 3 * np.sqrt(expected)
    return not is_too_few and not coincidence.is_beyond_chance(shared, 1.5 * expected + 0.002)


def _resemble(columns: list[tuple[Array, Array]], partners: IntArray) -> bool:
    """Whether rows are closer to their partners than to the rows beside those.

    Neighbours, and not rows at random, since both files may have been sorted and then numbered.
    """
    rows = np.flatnonzero(partners >= 0)
    rows = rows[:: 1 + len(rows) // _COMPARED_PAIRS]
    if len(rows) < 3:
        return False
    beside = (partners[rows] + np.array([[0], [-1], [1]])) % len(columns[0][1])
    distances = np.zeros(beside.shape)
    for ours, theirs in columns:
        gaps = np.nan_to_num(np.abs(ours[rows] - theirs[beside]), posinf=0.0).astype(float)
        distances += gaps / (gaps.mean() or 1)
    own, others = distances[0], distances[1:].mean(axis=0)
    closer = others - own
    t = closer.mean() * np.sqrt(len(rows)) / (closer.std(ddof=1) or 1e-9)
    return bool(own.mean() < 0.7 * others.mean() and stdtr(len(rows) - 1, -t) < 1e-4)


def _shared_patients(first: Cohort, second: Cohort) -> tuple[np.ndarray, np.ndarray, str] | None:
    """The rows of each that seem to be in the other, and the evidence in words."""
    columns = _common_columns(first, second)
    by_values = _same_rows(columns)
    if by_values is None:
        alike = [pair for pair in columns if _is_recorded_alike(*pair)]
        by_values = _same_rows(alike) if 2 < len(alike) < len(columns) else None
    # The times come last, since the same patients may since have been followed for longer.
    if by_values is None and first.time is not None and second.time is not None:
        by_values = _same_rows([*columns, _coarse(first.time, second.time)])
    for ours in first.identifiers:
        for theirs in second.identifiers:
            are_people = names_a_person(ours.name) and names_a_person(theirs.name)
            if not are_people and key(ours.name) != key(theirs.name):
                continue
            partners = _partners(ours, theirs)
            shared = len(pd.unique(partners[partners >= 0]))
            if not shared:
                continue
            is_telling = are_people and not _is_own_numbering(ours, theirs, shared)
            if is_telling or _resemble(columns, partners):
                rows = partners >= 0, _partners(theirs, ours) >= 0
                if by_values is not None:
                    rows = rows[0] | by_values[0], rows[1] | by_values[1]
                return *rows, f"the same {quote(ours.name)}"
    return None if by_values is None else (*by_values, "the same values")


def kept_apart(
    pair: Mapping[str, Cohort], droppable: Collection[str], choices: Choices, topic: str
) -> dict[str, Cohort]:
    """Two cohorts by their parts in the study, with shared patients left in only one."""
    (one, first), (other_part, second) = pair.items()
    found = _shared_patients(first, second)
    if found is None:
        return dict(pair)
    shared = dict(zip(pair, found[:2], strict=True))
    options = {
        f"drop-{part}": f"They are the same people: drop them from the {part} data"
        for part in droppable
        if len(np.unique(pair[part].y[~shared[part]])) > 1
    }
    text = (
        f"{found[0].sum():,} of the {len(first.y):,} {one} patients are also in the {other_part} "
        f"data, with {found[2]}. {_HARM} Are they the same people?"
    )
    if not options:
        text += " If so, use another file."
    answer = ask(choices, topic, text, options | DIFFERENT)
    if answer in DIFFERENT:
        return dict(pair)
    part = answer.removeprefix("drop-")
    cohort, other = pair[part], second if pair[part] is first else first
    note = f"{cohort.name}: dropped {counted(shared[part].sum(), 'row')} also in {other.name}."
    rest = replace(
        cohort.subset(np.flatnonzero(~shared[part])),
        notes=(*cohort.notes, note),
        rows_without_outcome=cohort.rows_without_outcome,
    )
    return {**pair, part: rest}


def confirm_unmarked(
    patients: Cohort, marks: str, model_name: str, choices: Choices, topic: str
) -> None:
    """Ask before an exported model meets the patients that it was made from."""
    if is_marked(marks, patients.variables, patients.values, patients.y, choices.match):
        text = (
            f"Patients in {patients.name} seem to be among those that {model_name} was fitted to, "
            f"or borrowed from. {_HARM} Use only patients who are new to it, or go back to the "
            "history that it was made from. Are they in fact different people?"
        )
        ask(choices, topic, text, DIFFERENT)
