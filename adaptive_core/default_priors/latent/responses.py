"""A matrix of responses: one row a person, one column an item or a vote, gaps allowed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from adaptive_core.default_priors.latent.response_columns import ResponseCoding, read_items
from adaptive_core.default_priors.latent.voteview import is_long, is_ord, pivot_votes, read_ord
from adaptive_core.errors import InputError
from adaptive_core.files.columns import Table
from adaptive_core.files.formats.frames import names_rows
from adaptive_core.files.names import counted, listing, quote
from adaptive_core.files.tables import Source, open_table, read_file
from adaptive_core.numerics.types import Array


@dataclass(frozen=True, eq=False)
class Responses:
    """`values` is (people, items), NaN at a gap. `groups` (a party, say) only colours charts."""

    values: Array = field(repr=False)
    items: tuple[str, ...]
    people: tuple[str, ...] = field(repr=False)
    groups: tuple[str, ...] | None = field(default=None, repr=False)
    name: str = "The responses"
    notes: tuple[str, ...] = ()

    @staticmethod
    def from_array(
        values: Any,
        items: Iterable[str] | None = None,
        people: Iterable[str] | None = None,
        groups: Iterable[str] | None = None,
        name: str = "The responses",
    ) -> "Responses":
        try:
            matrix = np.array(values, dtype=float)
        except (TypeError, ValueError):
            raise InputError(f"{name} must hold only numbers, with NaN at a gap.") from None
        if matrix.ndim != 2 or np.isinf(matrix).any():
            raise InputError(f"{name} must be a matrix of finite numbers, with NaN at a gap.")
        rows, columns = matrix.shape
        items = tuple((f"Item {j + 1}" for j in range(columns)) if items is None else items)
        people = _distinct((f"Row {i + 1}" for i in range(rows)) if people is None else people)
        groups = None if groups is None else tuple(groups)
        if (len(people), len(items), len(groups or people)) != (rows, columns, rows):
            raise InputError(
                f"{name} has {rows} rows and {columns} columns, but not as many names."
            )
        return Responses(matrix, _distinct(items), people, groups, name)

    @cached_property
    def is_binary(self) -> bool:
        return bool(((self.values == 0) | (self.values == 1) | np.isnan(self.values)).all())

    @cached_property
    def fingerprint(self) -> str:
        labels = repr((self.items, self.people, self.groups, self.name, self.notes))
        return sha256(self.values.tobytes() + labels.encode()).hexdigest()

    @property
    def description(self) -> str:
        people, items = self.values.shape
        kind = "yes-or-no item" if self.is_binary else "item"
        return f"{people:,} people, {counted(items, kind)}, {np.isnan(self.values).mean():.1%} gaps"

    def with_notes(self, *notes: str) -> "Responses":
        return replace(self, notes=(*self.notes, *notes))

    def without_people(self, dropped: np.ndarray, why: str) -> "Responses":
        if not dropped.any():
            return self
        kept = replace(
            self,
            values=self.values[~dropped],
            people=tuple(compress(self.people, ~dropped)),
            groups=self.groups and tuple(compress(self.groups, ~dropped)),
        )
        names = listing(compress(self.people, dropped), 5)
        return kept.with_notes(f"Left out {counted(int(dropped.sum()), 'row')} {why}: {names}.")

    def informative(self) -> "Responses":
        """Without the items on which everyone agrees, and the people who answered no other."""
        highest = np.fmax.reduce(self.values, axis=0, initial=-np.inf)
        varies = highest > np.fmin.reduce(self.values, axis=0, initial=np.inf)
        kept = self
        if not varies.all():
            items = tuple(compress(self.items, varies))
            kept = replace(self, values=self.values[:, varies], items=items).with_notes(
                f"Left out {counted(int((~varies).sum()), 'column')} with no two answers "
                f"different: {listing(compress(self.items, ~varies), 5)}."
            )
        return kept.without_people((~np.isnan(kept.values)).sum(axis=1) == 0, "with no answers")

    def require(self, model: str, *, most: tuple[int, int, int], binary: bool = False) -> None:
        """Refuse what `model` cannot fit. `most` limits people, items and their product."""
        if binary and not self.is_binary:
            row, column = np.argwhere(np.nan_to_num(self.values * (self.values - 1)))[0]
            raise InputError(
                f"{model} needs yes-or-no answers, but {self.name} has "
                f"{self.values[row, column]:g} in column {quote(self.items[column])} for "
                f"{quote(self.people[row])}. Leave the column out (--ignore), or say which values "
                "are gaps (--gap-code) and which is yes (--yes)."
            )
        sizes = (*self.values.shape, self.values.size)
        for noun, size, limit in zip(("people", "items", "cells"), sizes, most, strict=True):
            if size > limit:
                raise InputError(
                    f"{model} takes at most {limit:,} {noun}; {self.name} has {size:,}."
                )
            if size < 2:
                raise InputError(
                    f"{model} needs at least 2 people and 2 items whose answers vary. {self.name} "
                    f"has {sizes[0]} and {sizes[1]}. {' '.join(self.notes)}".strip()
                )


ResponseSource: TypeAlias = Source | Responses | np.ndarray


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    """Namesakes are numbered."""
    seen: Counter[str] = Counter()
    result = []
    for name in map(str, names):
        seen[name] += 1
        result.append(f"{name} #{seen[name]}" if seen[name] > 1 else name)
    return tuple(result)


def load_responses(
    source: ResponseSource,
    *,
    label: str | None = None,
    group: str | None = None,
    ignore: Sequence[str] = (),
    yes: str | None = None,
    gap_codes: Sequence[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
) -> Responses:
    """Read answers or votes, with one row a person and one column an item.

    Args:
        source: A table, an array or a Voteview file.
        label: The column of names; it is found if left out.
        group: The column of parties; it is found if left out.
        ignore: Columns to leave out.
        yes: The value that means yes, where that is not plain.
        gap_codes: Values that mean a gap.
        sheet: The workbook's sheet.
        decimal: The decimal mark, if the file leaves it in doubt.
    Returns:
        The responses, for `fit_factors`, `fit_irt` or `fit_votes`.
    Example:
        >>> tasks = ac.load_responses("tasks.csv", yes="1", gap_codes=["9"])
    """
    if isinstance(source, Responses):
        return source
    if isinstance(source, np.ndarray):
        return Responses.from_array(source)
    coding = ResponseCoding(
        label, group, _listed(ignore), None if yes is None else str(yes), _listed(gap_codes)
    )
    if not isinstance(source, pd.DataFrame | Table):
        file = read_file(source)
        if is_ord(file):
            _refuse_coding(coding, file.name)
            return Responses.from_array(*read_ord(file), name=file.name)
        # A SAS file's labels lie beside its path; a pipe can be read only once.
        source = source if file.name.lower().endswith(".sas7bdat") else file
    table = open_table(source, sheet=sheet, decimal=decimal)
    if is_long(table):
        _refuse_coding(coding, table.name)
        return Responses.from_array(*pivot_votes(table), name=table.name)
    values, items, people, groups, notes = read_items(table, coding)
    if isinstance(source, pd.DataFrame) and label is None and names_rows(source.index):
        people = list(map(str, source.index))
    responses = Responses.from_array(values, items, people, groups, table.name)
    return responses.with_notes(*table.notes, *notes)


def _listed(values: Sequence[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(map(str, values))


def _refuse_coding(coding: ResponseCoding, name: str) -> None:
    if coding != ResponseCoding():
        raise InputError(f"{name} is a Voteview file, whose columns and codes need no options.")
