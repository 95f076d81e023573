"""Lists of numbers as people type them, where a comma may also be a decimal or thousands mark."""

import re
from itertools import groupby
from typing import Any

from adaptive_core.errors import InputError
from adaptive_core.files.names import quote

_TIGHT_COMMA = re.compile(r"\d,\d")
# Read as a list, these would hold a number that nobody writes (05) or means (a log odds of 5).
_LIKELY_DECIMAL_COMMA = re.compile(r"(?<!\d)0,([3-9]|\d\d)|\d,0\d")
# No size has one digit or starts with 0, so these are no lists.
_SURE_THOUSANDS = re.compile(r"(?<![\d.])(\d(?=.\d{3}(?!\d))|\d{2,3}(?=.0\d\d(?!\d)))[,.'’\s]")
_MARKED_THOUSANDS = re.compile(r"(\d\d)[,.'’](\d{3})")


def listed(value: Any, *, short: bool = False) -> str:
    """As `parse_numbers` reads it. The `short` form is for reading, and counts long repeats."""
    parts = value if isinstance(value, tuple | list) else (value,)
    words = [str(p).removesuffix(".0") if isinstance(p, float) else str(p) for p in parts]
    if not short:
        text = ",".join(words)
        return ",".join(map(str, parts)) if _has_decimal_comma(text, tight=True) else text
    runs = [list(repeats) for _, repeats in groupby(words)]
    return ", ".join(f"{run[0]}×{len(run)}" if len(run) > 3 else ", ".join(run) for run in runs)


def parse_numbers(name: str, text: str, *, tight: bool = False) -> tuple[float, ...]:
    """A list such as "1, 0.5, 0x8", where 0x8 is eight zeros.

    On a command line lists are `tight`, with no spaces, so there "1,1" is two numbers.
    """
    if _has_decimal_comma(text, tight):
        raise InputError(
            f"{name} is ambiguous: {quote(text)} may have a decimal comma. Write a decimal point "
            f"for one number, as in 0.5, and {'0.0,5.0' if tight else '0, 5'} for two."
        )
    return _numbers(name, text)


def parse_counts(name: str, text: str, *, tight: bool = False) -> tuple[float, ...]:
    """As `parse_numbers`, for numbers from 10 to 100,000, which may have a thousands mark."""
    entries = re.split(r"\s*[,;]\s+|;|\s+", _SURE_THOUSANDS.sub(r"\1", text.strip()))
    for index, entry in enumerate(entries):
        marked = _MARKED_THOUSANDS.fullmatch(entry)
        if marked and (len(entries) > 1 or "," not in entry):
            entries[index] = marked[1] + marked[2]
        elif marked and not tight:
            raise InputError(
                f"{name} is ambiguous. Write {marked[1]}{marked[2]} for one size, and "
                f"{marked[1]}, {marked[2]} for two."
            )
    return _numbers(name, " ".join(entries))


def _has_decimal_comma(text: str, tight: bool) -> bool:
    if re.search(r"[;\s]", text.strip()):
        return bool(_TIGHT_COMMA.search(text))
    return "." not in text and bool((_LIKELY_DECIMAL_COMMA if tight else _TIGHT_COMMA).search(text))


def _numbers(name: str, text: str) -> tuple[float, ...]:
    numbers: list[float] = []
    for part in filter(None, re.split(r"\s*[,;]\s*|\s+", text.replace("−", "-").strip())):
        value, *copies = re.split(r"[x×*](?=\d{1,3}$)", part)
        try:
            numbers += [float(value)] * int(copies[0] if copies else 1)
        except ValueError:
            raise InputError(
                f"{name} takes numbers with commas between, not {quote(part)}."
            ) from None
    return tuple(numbers)
