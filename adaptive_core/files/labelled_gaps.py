"""Codes whose labels mean that there is no value, such as -1 for "Not asked".

A code gives two signs of being a gap: what its label says, and whether it stands apart from the
real values. A label that could also name a real group needs both, unless it is among measurements.
"""

import re
from collections.abc import Sequence

import numpy as np

from adaptive_core.files.columns import Column
from adaptive_core.files.names import find, key, number_text
from adaptive_core.numerics.types import Array

_NO_VALUE = re.compile(
    r"(system |user )?missing( (data|value|code|information|in error))?"
    r"|(not|never) (asked|answered|recorded|reported|stated|specified|given|provided|collected"
    r"|documented|entered|ascertained|obtained|available)"
    r"|no (answer|data|information|value|record)|un(answered|recorded|available)|(left )?blank"
)
_PERHAPS_NO_VALUE = re.compile(
    r"\b(missing|unknown|unk|nk|dk|unsure|refus\w+|declined|skip(ped)?|invalid|illegible"
    r"|un(determined|specified|obtainable)|(do not|don['’]?t|does not|doesn['’]?t) know"
    r"|not (known|done|measured|tested|assessed|performed|taken|sure|determined|evaluated)"
    r"|no (response|result|sample)|prefers? not|can(not|['’]?t) (say|remember|recall))\b"
)
# A real group of patients, for whom no other level could be imputed.
_DOES_NOT_APPLY = re.compile(r"not applicable|inapplicable|does not apply|\bnap\b")
_FILLER = re.compile(r"\b(or|and|to|answer|say|patient|respondent|value|data|test|n/?a)\b|[\W\d]")
_NINES = re.compile(r"9*[789]|9+[0-9]|([678])\1+")


def stands_apart(code: float, low: float, high: float) -> bool:
    """Whether `code` is outside the real values, `low` to `high`, in the way that gap codes are."""
    if code < 0 <= low:
        return True
    if max(low - code, code - high) > 3 * (high - low) > 0:
        return True
    return max(low - code, code - high) > 1 and bool(_NINES.fullmatch(number_text(abs(code))))


def _used_labels(column: Column) -> dict[float, str]:
    codes = np.intersect1d(list(column.value_labels), column.distinct_numbers)
    return {code: key(label) for code in codes.tolist() if (label := column.label(code))}


def unlabelled(column: Column) -> Array:
    return np.setdiff1d(column.distinct_numbers, list(_used_labels(column)))


def _says_only(label: str, patterns: Sequence[re.Pattern[str]]) -> bool:
    """True of "Refused or don't know", and not of "Unknown primary"."""
    for pattern in (*patterns, _FILLER):
        label = pattern.sub("", label)
    return not label


def labelled_gaps(column: Column) -> list[float]:
    if not column.value_labels:
        return []
    labels = _used_labels(column)
    patterns = (_NO_VALUE, _PERHAPS_NO_VALUE, _DOES_NOT_APPLY)
    suspects = [code for code, label in labels.items() if any(p.search(label) for p in patterns)]
    real = np.setdiff1d(column.distinct_numbers, suspects)
    is_measured = len(unlabelled(column)) * 2 > len(real)

    def is_gap(code: float) -> bool:
        label = labels[code]
        if _NO_VALUE.fullmatch(label):
            return True
        is_apart = not len(real) or stands_apart(code, real[0], real[-1])
        if is_measured:
            return is_apart or _says_only(label, patterns)
        return is_apart and _says_only(label, (_NO_VALUE, _PERHAPS_NO_VALUE))

    return list(filter(is_gap, suspects))


def without_labelled_gaps(column: Column, levels: Sequence[str] = ()) -> Column:
    """Blank those codes, but for any that are among the `levels` of a fitted model."""
    codes = [code for code in labelled_gaps(column) if not find(column.label(code), levels)]
    return column.blanked(np.isin(column.numbers, codes)) if codes else column


def doubtful_codes(column: Column, low: float, high: float) -> list[float]:
    """Labelled codes that stand apart from measurements, though their labels do not say why."""
    return [
        code
        for code, label in _used_labels(column).items()
        if stands_apart(code, low, high)
        # The end of a short scale is a value, and so is "90 or older".
        and not high < code < min(9, 2 * high)
        and number_text(code) not in re.findall(r"-?[\d.]+", label)
    ]
