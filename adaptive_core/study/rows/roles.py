"""What each column is for, unless the user says otherwise."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from adaptive_core.files.categories import labels_of, yes_level
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Column
from adaptive_core.files.measurements import CENSORED, NOT_MEASURED, stray_words
from adaptive_core.files.names import find, key
from adaptive_core.study.rows.name_hints import names_a_centre, names_a_person

Kind = Literal["outcome", "time", "centre", "numeric", "category", "ignored"]
MAX_INFERRED_LEVELS = 50
IDENTIFIER, DATE, FREE_TEXT = "an identifier", "a date", "free text"
CONSTANT, EMPTY, CHOSEN = "constant", "empty", "your choice"
FOLLOW_UP, OUTCOME_COPY = "a follow-up time", "another record of the outcome"
CENTRE, FORM_STATUS, BOOKKEEPING = "a centre's code", "a form's status", "a program's own column"
# As mice, Stata, SPSS and SAS write it.
IMPUTATION_NUMBER = re.compile(
    r"x?\.imp|x?_mi_m|_mj|(x?_)?imputation(_|[ _]?(no|nr|num|number|id))?|imp_?(no|nr|num|number)",
    re.IGNORECASE,
)

_PERSON = "pat|patient|pt|subj|subject|usubj|participant|record|rec|case|study|row|sample|visit"
_IDENTIFIER_NAME = re.compile(
    rf"^id\b|\bid$|\b(identifier|mrn|uuid|ssn|postcode|zip ?code|phone)\b"
    rf"|^({_PERSON}|nhs|hospital|chart|serial) ?(id|no|nr|num|number|code|#)\.?$"
)
_WEAK_IDENTIFIER_NAME = re.compile(rf"^({_PERSON}|no|nr|#|obs|index|seqn?|rownames?|[ps]id)\.?$")
_TEXT_NAME = re.compile(r"\b(notes?|comments?|remarks?|(sur)?name|initials|address|free text)$")
_DATE_NAME = re.compile(r"\b(date|dob|datum|fecha|timestamp|datetime)\b|(?<!up)date$")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_TEXT = re.compile(
    rf"(\d{{1,4}}([-/.])\d{{1,2}}\2\d{{1,4}}|\d{{1,2}}[-. ]*{_MONTH}[-, ]*\d{{2,4}}"
    rf"|{_MONTH} \d{{1,2}},? \d{{2,4}}|\d{{1,2}}:\d\d)\b|\d{{4}}-\d\d-\d\dt",
    re.IGNORECASE,
)
_NUMBER_WITH_UNIT = re.compile(r"[~<>≤≥]? ?-?\d+([.,]\d+)? ?[^\d\s-]\S{0,11}")
_SAMPLED_WORDS = 500
_BOOKKEEPING_NAME = re.compile(r"redcap[ _].+|_mi_miss|event name|repeat inst(rument|ance)", re.I)
_FORM_STATUS_NAME = re.compile(r".+_complete|complete\?( \(\d+\)|\.\d+)?", re.IGNORECASE)
_FORM_STATUSES = {"0", "1", "2", "incomplete", "unverified", "complete"}
_FEWEST_PEOPLE = 10


@dataclass(frozen=True)
class Role:
    """`reason` says why a column is ignored."""

    kind: Kind
    reason: str = ""

    @property
    def is_predictor(self) -> bool:
        return self.kind in ("numeric", "category")


def role_of(column: Column, choices: Choices) -> Role:
    if key(column.name) == key(choices.outcome):
        return Role("outcome")
    for option, name in choices.design_columns.items():
        if key(column.name) == key(name):
            return Role("centre" if option == "centre" else "time")
    if find(column.name, choices.ignore):
        return Role("ignored", CHOSEN)
    if find(column.name, choices.categorical) or find(column.name, choices.references):
        return Role("category")
    return Role("numeric") if find(column.name, choices.numeric) else infer_role(column)


def infer_role(column: Column) -> Role:
    reason = _reason_to_ignore(column)
    return Role("ignored", reason) if reason else Role(kind_of(column))


def kind_of(column: Column) -> Kind:
    """Mostly numbers make a number, so that a stray cell is reported and not made a level."""
    numbers = column.distinct_numbers
    labels = [label for code, label in column.value_labels.items() if code in numbers]
    if sum(key(label) not in NOT_MEASURED for label in labels) * 2 > len(numbers):
        return "category"
    words = stray_words(column)
    if not words:
        return "numeric"
    if len(words) + len(numbers) <= 12 and yes_level(labels_of(column).levels):
        return "category"
    sample = list(islice(words, _SAMPLED_WORDS))
    is_measured = (
        np.count_nonzero(~np.isnan(column.numbers)) >= sum(words.values())
        or (len(numbers) > 0 and any(CENSORED.fullmatch(word) for word in sample))
        or len(numbers) > max(8, len(words))
        or (len(words) > 8 and _share(_NUMBER_WITH_UNIT, sample) > 0.8)
    )
    return "numeric" if is_measured else "category"


def _share(pattern: re.Pattern[str], words: list[str]) -> float:
    return sum(bool(pattern.fullmatch(word)) for word in words) / len(words)


def _reason_to_ignore(column: Column) -> str | None:
    filled = int(column.is_filled.sum())
    if not filled:
        return EMPTY
    name = key(re.sub(r"(?<=[a-z])(?=ID$|Id$|Date)|\.(?=\w)", " ", column.name))
    if column.is_date or _holds_dates(column, name):
        return DATE
    distinct = column.distinct_count
    if distinct <= 2 * MAX_INFERRED_LEVELS and column.word_counts:
        distinct = len(labels_of(column).levels)
    if distinct == 1:
        return CONSTANT
    if _BOOKKEEPING_NAME.fullmatch(column.name) or IMPUTATION_NUMBER.fullmatch(column.name):
        return BOOKKEEPING
    if _FORM_STATUS_NAME.fullmatch(column.name) and distinct <= 3:
        # REDCap's 2 is complete. A plain yes or no, as of a resection, is a predictor.
        statuses = set(map(key, labels_of(column).levels))
        if statuses <= _FORM_STATUSES and statuses != {"0", "1"}:
            return FORM_STATUS
    if _is_centre_code(column, name, distinct, filled):
        return CENTRE
    if _is_identifier(column, name, distinct, filled):
        return IDENTIFIER
    if kind_of(column) == "category" and not column.value_labels:
        is_sparse = filled < len(column.numbers) / 2
        rarely_repeats = distinct > max(5, filled / 2) or (distinct == filled and is_sparse)
        if rarely_repeats or distinct > MAX_INFERRED_LEVELS or _TEXT_NAME.search(name):
            return FREE_TEXT
    return None


def _holds_dates(column: Column, name: str) -> bool:
    words = list(islice(column.word_counts, _SAMPLED_WORDS))
    numbers = column.distinct_numbers
    if len(words) > len(numbers):
        return sum(bool(_DATE_TEXT.match(word)) for word in words) * 2 > len(words)
    # A spreadsheet's serial numbers, or 20240131.
    typical = numbers[len(numbers) // 2]
    is_recent_serial = numbers[0] > 36_500 and numbers[-1] < 51_200 and len(numbers) > 10
    return bool(
        (_DATE_NAME.search(name) and typical > 3000)
        or (is_recent_serial and (numbers % 1 == 0).all())
    )


def _is_centre_code(column: Column, name: str, distinct: int, filled: int) -> bool:
    """Centres that have names are a category, and so in effect are two that are 0 and 1."""
    if not names_a_centre(column.name):
        return False
    if _IDENTIFIER_NAME.search(name) and distinct > 2:
        return distinct < filled * (0.2 if names_a_person(column.name) else 0.8)
    numbers = column.distinct_numbers
    is_pair = distinct == 2 and set(numbers) in ({0, 1}, {1, 2})
    return kind_of(column) == "numeric" and not is_pair and not (numbers % 1).any()


def _is_identifier(column: Column, name: str, distinct: int, filled: int) -> bool:
    if _IDENTIFIER_NAME.search(name) and distinct > 2:
        return True
    numbers = column.distinct_numbers
    if (numbers % 1 != 0).any():
        return False
    if distinct >= _FEWEST_PEOPLE and names_a_person(column.name):
        return True
    if column.is_unnamed or _WEAK_IDENTIFIER_NAME.search(name):
        return distinct > max(2, filled / 2)
    if len(numbers) < filled or filled < 10:
        return False
    # Whole numbers that never repeat, though packed too tightly for chance, or very long ones.
    expected_repeats = filled**2 / (2 * (numbers[-1] - numbers[0] + 1))
    is_consecutive = numbers[-1] - numbers[0] == filled - 1
    return bool(is_consecutive or expected_repeats > 12 or 1e7 <= numbers[0] < numbers[-1] < 1e13)
