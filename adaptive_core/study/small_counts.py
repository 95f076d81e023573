"""Counts of a few patients, kept out of what is published."""

import re
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adaptive_core.errors import InputError

DEFAULT_MIN_COUNT = 5
WITHHELD = "withheld"
# A quoted name is matched first, so that it is left as it is.
_IN_A_SENTENCE = re.compile(
    r"“[^”]*”|(?<!\w)'.*?'(?!\w)"
    r"|(?<![\d.,])\b(?P<count>\d+)"
    r"(?: (?P<noun>patient|row|event)s?\b(?! a term)|(?= (\(.{1,12}%\) )?had\b))"
    r"(?: \([^()]{1,12}%\))?"
)


def check_min_count(min_count: int) -> None:
    if not isinstance(min_count, Integral) or min_count < 0:
        raise InputError(f"The smallest count to show must be 0 or more, not {min_count!r}.")


def is_small(counts: ArrayLike, min_count: int) -> NDArray[np.bool_]:
    return np.greater(counts, 0) & np.less(counts, min_count)


def concealed(counts: ArrayLike, min_count: int) -> NDArray[np.bool_]:
    """Among counts whose total is known: the small ones, and more until their sum is not small."""
    sizes = np.nan_to_num(np.asarray(counts, float))
    hidden = is_small(sizes, min_count)
    for at in np.argsort(sizes, kind="stable"):
        if sizes[at] > 0 and is_small(sizes[hidden].sum(), min_count):
            hidden[at] = True
    return hidden


def stand_in(count: float, min_count: int) -> str:
    """What is printed for a concealed count."""
    return f"<{min_count}" if is_small(count, min_count) else WITHHELD


def roughly(count: int, min_count: int) -> str:
    if count < min_count:
        return stand_in(count, min_count) if count else "0"
    return f"about {min_count * round(count / min_count):,}"


def without_small_counts(text: str, min_count: int) -> str:
    """ "dropped 2 rows" becomes "dropped fewer than 5 rows"."""

    def blurred(found: re.Match[str]) -> str:
        if not found["count"] or not is_small(int(found["count"]), min_count):
            return found[0]
        return f"fewer than {min_count}" + (f" {found['noun']}s" if found["noun"] else "")

    return _IN_A_SENTENCE.sub(blurred, text)


def guide(min_count: int) -> str:
    if min_count < 2:
        return ""
    return f"Counts under {min_count}, and any that would give them away, are not shown exactly."
