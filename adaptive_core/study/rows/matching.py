"""Match historical columns and levels with current ones: by name, never by position."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from adaptive_core.errors import InputError
from adaptive_core.files.categories import level_key
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.names import closest, find, key, listing, quote


class Unmatched(InputError):
    """Historical `names` that the user has to match with one of `options`, or may drop."""

    def __init__(
        self,
        message: str,
        names: Sequence[str],
        options: Sequence[str],
        droppable: bool = False,
        *,
        may_be_unmeasured: bool = False,
    ) -> None:
        super().__init__(message)
        self.may_be_unmeasured = may_be_unmeasured or droppable
        self.names, self.options, self.droppable = tuple(names), tuple(options), droppable


def split_level(text: str, columns: Sequence[str]) -> tuple[str, str] | None:
    """`column=level` as its parts, if it starts with one of `columns`."""
    for at in (index for index, character in enumerate(text) if character == "="):
        if column := find(text[:at], columns):
            return column, text[at + 1 :].strip()
    return None


def column_matches(choices: Choices, current: Table) -> dict[str, str]:
    """The user's pairs of a historical column's name and a current one's."""
    return {
        old: current[new].name
        for old, new in choices.match.items()
        if "=" not in old or (current.get(new) and not split_level(old, current.names))
    }


def level_matches(choices: Choices, current: Table) -> dict[str, dict[str, str]]:
    """For each current column, the user's pairs of a historical level and a current one."""
    columns = column_matches(choices, current)
    matches: dict[str, dict[str, str]] = {}
    for old, new in choices.match.items():
        if old not in columns:
            parts = split_level(old, [*columns, *current.names])
            if parts is None:
                raise InputError(f"{quote(old)} does not start with a column of {current.name}.")
            level = (split_level(new, current.names) or ("", new))[1]
            matches.setdefault(columns.get(parts[0], parts[0]), {})[parts[1]] = level
    return matches


def renamed_like(historical: Table, current: Table, choices: Choices) -> Table:
    """`historical` with each column under the name that the current data give it."""
    given = {historical[old].name: new for old, new in column_matches(choices, current).items()}
    columns, sources = [], dict[str, str]()
    for column in historical.columns:
        same = None if column.is_unnamed else current.get(column.name)
        name = given.get(column.name) or (same.name if same else column.name)
        if sources.setdefault(key(name), column.name) != column.name:
            both = listing([sources[key(name)], column.name])
            raise InputError(f"{historical.name}: {both} would both match {quote(name)}.")
        columns.append(replace(column, name=name))
    return replace(historical, columns=tuple(columns))


def missing_predictors(names: Sequence[str], spare: Sequence[str], owner: str) -> InputError:
    close = closest(names[0], spare, cutoff=0.5)
    hint = f" Is {quote(names[0])} the same as {quote(close)}?" if close else ""
    return Unmatched(
        f"{owner} lacks the historical predictor{'s' * (len(names) > 1)} {listing(names)}.{hint} "
        "Match it with a current column (--match OLD=NEW), or drop it from the historical rows "
        "(--drop-historical), or say that this site does not record it (--unmeasured COL).",
        names,
        spare,
        droppable=True,
    )


def _alike(first: str, second: str) -> bool:
    """Probably one level in two spellings, unlike `site C` and `site D`, or II and III."""
    short, long = sorted((level_key(first), level_key(second)), key=len)
    if set(long) <= set("ivx0123456789.") or short.split()[:-1] == long.split()[:-1] != []:
        return False
    is_short_form = long.startswith(short) and len(long) > len(short) + 2
    same_letters = list(filter(str.isalnum, short)) == list(filter(str.isalnum, long))
    is_close = len(short) > 3 and SequenceMatcher(None, short[:100], long[:100]).ratio() >= 0.8
    same_digits = list(filter(str.isdigit, short)) == list(filter(str.isdigit, long))
    return same_digits and (is_short_form or same_letters or is_close)


def check_unmatched_levels(
    column: str, only_old: Sequence[str], only_new: Sequence[str], shared: int, choices: Choices
) -> list[str]:
    """Refuse levels that look misspelt or that leave nothing to compare; else any warning."""
    remedy = f"Match the levels (--match '{column}=OLD->NEW')"
    if shared < 2 and only_old and only_new:
        raise Unmatched(
            f"The levels of {quote(column)} do not match: the history has {listing(only_old)}, "
            f"and the current data have {listing(only_new)}. {remedy}.",
            [f"{column}={level}" for level in only_old],
            only_new,
        )
    alike = ((old, new) for old in only_old[:50] for new in only_new[:50] if _alike(old, new))
    if not find(column, choices.categorical) and (pair := next(alike, None)):
        raise Unmatched(
            f"In {quote(column)}, is the historical level {quote(pair[0])} the current "
            f"{quote(pair[1])}? {remedy}, or keep them apart by making the column a category "
            "yourself (--categorical).",
            [f"{column}={pair[0]}"],
            only_new,
        )
    if only_old and only_new:
        return [
            f"In {quote(column)}, only the history has {listing(only_old)} and only the current "
            f"data have {listing(only_new)}. If these mean the same, match them."
        ]
    return []
