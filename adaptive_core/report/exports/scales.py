"""A score as a sum of parts that can each be looked up, for a nomogram or a points chart."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

import numpy as np

from adaptive_core.design.matrix import Expression
from adaptive_core.files.names import listing, number_text
from adaptive_core.numerics.rounding import multiples, round_size
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.report.exports.description import Description
from adaptive_core.report.exports.inputs import Input

_BANDS_OF_A_CONDITION = 5
_MOST_ROWS = 60


@dataclass(frozen=True, order=True)
class Cut:
    """A band starts at this value, or just above it."""

    at: float
    above: bool = False

    @property
    def start(self) -> float:
        return math.nextafter(self.at, math.inf) if self.above else self.at


def thresholds(model: Description, each: Input) -> set[Cut]:
    """Where terms such as age>65 make the score jump."""
    column = ("column", each.name)

    def found(node: Expression) -> Iterator[Cut]:
        if node[0] in ("<", "<=", ">", ">=") and column in node[1:]:
            is_left = node[1] == column
            if (other := node[1 + is_left])[0] == "number":
                yield Cut(other[1], (node[0] in (">", "<=")) == is_left)
        for part in node[1:]:
            yield from found(part) if isinstance(part, tuple) else ()

    cuts = {cut for term in model.design.terms for cut in found(term.expression)}
    return {Cut(float(math.ceil(cut.start))) for cut in cuts} if each.is_whole else cuts


def band_text(each: Input, start: Cut | None, end: Cut | None) -> str:
    if start and end and each.is_whole:
        return " to ".join(dict.fromkeys(map(number_text, (start.at, end.at - 1))))
    if start and end:
        above, below = ">" * start.above, "<" * (not end.above)
        return f"{above}{number_text(start.at)} to {below}{number_text(end.at)}"
    if start:
        return f"{'>' if start.above else '≥'}{number_text(start.at)}"
    return f"{'≤' if end.above else '<'}{number_text(end.at)}" if end else "any value"


@dataclass(frozen=True, eq=False)
class Bands:
    """An input's levels, or a number's bands between `cuts`."""

    input: Input
    cuts: tuple[Cut, ...] = ()

    @staticmethod
    def of(model: Description, each: Input, count: int) -> "Bands":
        if each.levels:
            return Bands(each)
        step = max(round_size((each.high - each.low) / count), float(each.is_whole))
        jumps = thresholds(model, each)
        even = multiples(each.low + step / 4, each.high - (0 if each.is_whole else step / 4), step)
        apart = [Cut(at) for at in even.tolist() if all(abs(at - j.at) > step / 4 for j in jumps)]
        return Bands(each, tuple(sorted({*jumps, *apart})))

    @cached_property
    def values(self) -> Array:
        """The one that stands for each band."""
        each, inner = self.input, [cut.start for cut in self.cuts]
        if each.levels:
            return np.array(each.codes, float)
        edges = [min(each.low, *inner[:1], each.high), *inner]
        edges.append(max(each.high, edges[-1]) + each.is_whole)
        middles = np.array([(a + b - each.is_whole) / 2 for a, b in pairwise(edges)])
        # A threshold beyond the usual range must still have its own side.
        return np.minimum(middles, np.nextafter([*inner, np.inf], -np.inf))

    def text(self, first: int, last: int) -> str:
        """Of the bands from `first` to `last` together."""
        if self.input.levels:
            return self.input.levels[first]
        edges = (None, *self.cuts, None)
        return band_text(self.input, edges[first], edges[last + 1])

    def of_patients(self, values: Array) -> IntArray:
        column = values[:, self.input.position]
        if self.input.levels:
            return column.round().clip(0, len(self.values) - 1).astype(int)
        return np.searchsorted([cut.start for cut in self.cuts], column, "right")


@dataclass(frozen=True, eq=False)
class Part:
    """The terms that share inputs. `main` gets a row for each combination of the `conditions`."""

    model: Description
    main: Input
    conditions: tuple[Bands, ...]

    @cached_property
    def rows(self) -> list[tuple[int, ...]]:
        return list(product(*(range(len(bands.values)) for bands in self.conditions)))

    def title(self, row: tuple[int, ...]) -> str:
        given = zip(self.conditions, row, strict=True)
        said = " and ".join(f"{bands.input.name} is {bands.text(at, at)}" for bands, at in given)
        return f"{self.main.name}, if {said}" if said else self.main.name

    def along(self, row: tuple[int, ...], main: Array) -> Array:
        """The part's score in one row, at these values of the main input."""
        values = np.tile(self.model.example, (len(main), 1))
        values[:, self.main.position] = main
        for bands, at in zip(self.conditions, row, strict=True):
            values[:, bands.input.position] = bands.values[at]
        design, own = self.model.design, {self.main.name, *(b.input.name for b in self.conditions)}
        terms = zip(design.terms, self.model.single[1:], strict=True)
        with np.errstate(invalid="ignore"):
            total = np.sum(
                [b * design.evaluate(t, values.T) for t, b in terms if own & {*t.columns}], 0
            )
        return np.where(np.isfinite(total), total, np.nan)

    def looked_up(self, values: Array, main: Array) -> Array:
        """Each patient's score in their own row, at their entry of `main`."""
        found, scores = (
            [bands.of_patients(values) for bands in self.conditions],
            np.empty(len(main)),
        )
        for row in self.rows:
            own = np.equal(np.reshape(found, (len(row), len(main))).T, row).all(axis=1)
            scores[own] = self.along(row, main[own])
        return scores


def parts_of(model: Description) -> list[Part]:
    groups: list[set[str]] = []
    for columns in (set(term.columns) for term in model.design.terms):
        joined = columns.union(*(group for group in groups if group & columns))
        groups = [*(group for group in groups if not group & columns), joined]
    parts = []
    for group in groups:
        members = [each for each in model.inputs if each.name in group]
        main = max(members, key=lambda each: len(each.levels) or math.inf)
        others = (Bands.of(model, e, _BANDS_OF_A_CONDITION) for e in members if e is not main)
        parts.append(Part(model, main, tuple(others)))
    return sorted(parts, key=lambda part: part.main.position)


def obstacle(model: Description) -> str:
    for part in parts_of(model):
        if (count := math.prod(len(bands.values) for bands in part.conditions)) > _MOST_ROWS:
            names = listing([part.main.name, *(bands.input.name for bands in part.conditions)])
            return (
                f"The terms that join {names} would need {count:,} rows on a chart. Use the "
                "calculator, or fit the model with fewer products."
            )
    return ""
