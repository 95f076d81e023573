"""Matching and quoting the names that people type."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from adaptive_core.errors import InputError

INTERCEPT = "(Intercept)"
ORIGIN = "(Fitted to)"
_INVISIBLE = dict.fromkeys(map(ord, "\x00\x1a\ufeff\u200b\u200e\u200f\u2060"))
_LONGEST_QUOTE = 60


def tidy(text: object) -> str:
    """`text` without stray or invisible spaces."""
    return " ".join(unicodedata.normalize("NFC", str(text)).translate(_INVISIBLE).split())


@lru_cache(maxsize=20_000, typed=True)
def key(text: object) -> str:
    """What two spellings of one name share. SPSS, Stata and SAS write a space as `_`."""
    folded = unicodedata.normalize("NFKC", tidy(text)).casefold()
    if folded.startswith(("'=", "'+", "'-", "'@")):
        folded = folded[1:]  # An exported cell's guard against being run as a formula.
    return " ".join(folded.replace("_", " ").split()) or folded


def natural_order(text: str) -> tuple[tuple[float, str], ...]:
    """A sort key that puts `stage 2` before `stage 10`."""
    parts = re.findall(r"(^-?[0-9]+(?:\.[0-9]+)?|[0-9]+)|([^0-9]+)", key(text))
    return tuple((float(number) if number else float("inf"), word) for number, word in parts)


def number_text(value: float) -> str:
    return f"{value + 0.0:.15g}"


def quote(text: object) -> str:
    shown = str(text)
    return f"'{shown if len(shown) <= _LONGEST_QUOTE else shown[:_LONGEST_QUOTE] + '…'}'"


def listing(names: Iterable[object], most: int = 8) -> str:
    quoted = [quote(name) for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def find(name: object, among: Iterable[str]) -> str | None:
    wanted = key(name)
    return next((candidate for candidate in among if key(candidate) == wanted), None)


def closest(name: object, among: Iterable[str], cutoff: float = 0.7) -> str | None:
    spellings = {key(candidate): candidate for candidate in among}
    close = difflib.get_close_matches(key(name)[:200], spellings, n=1, cutoff=cutoff)
    return spellings[close[0]] if close else None


def require(name: object, among: Iterable[str], owner: str, noun: str = "column") -> str:
    """The spelling of `name` in `among`, or an error that says what `owner` has instead."""
    candidates = list(among)
    found = find(name, candidates)
    if found is None:
        close = closest(name, candidates)
        hint = f"Did you mean {quote(close)}?" if close else f"It has {listing(candidates, 12)}."
        raise InputError(f"{owner} has no {noun} {quote(name)}. {hint}")
    return found
