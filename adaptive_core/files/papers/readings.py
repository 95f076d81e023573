"""Find the one reading of a model's columns with which all their numbers agree, or ask."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from adaptive_core.errors import InputError
from adaptive_core.files.choices import Choices
from adaptive_core.files.names import find, key, quote
from adaptive_core.files.papers.cells import Cell, Rounded
from adaptive_core.files.papers.effect_columns import EffectColumns
from adaptive_core.files.papers.fields import Field
from adaptive_core.files.papers.headings import (
    LIMITS,
    Holds,
    says_coefficient,
    stated_level,
    words_of,
)
from adaptive_core.files.papers.numbers import Effect, Numbers, Printed, Reading
from adaptive_core.files.questions import ask

_USUAL_LEVELS = (95.0, 90.0, 99.0)
# As log odds ratios, odds ratios would all lie far from zero, and those near 1 absurdly far.
_LARGE_Z, _IMPLAUSIBLE_Z = 8.0, 40.0
_SOURCES = {
    "coefficient": "the coefficient",
    "odds-ratio": "the odds ratio",
    "se": "its standard error",
    "interval": "the interval",
}


def as_percent(level: float) -> float:
    percent = level * 100 if level < 1 else level
    if not 50 <= percent < 100:
        raise InputError(f"An interval's level must be from 50% to under 100%, not {level:g}.")
    return percent


@dataclass(frozen=True)
class Effects:
    """Reads the `rows` of one model. `where` names a row, and `effect_name` an effect."""

    columns: EffectColumns
    confidence: Sequence[Field]
    rows: Sequence[int]
    intercepts: Sequence[int]
    labels: Sequence[str]
    where: Callable[[int], str]
    choices: Choices
    owner: str
    effect_name: str

    def _cell(self, column: Field, row: int) -> Cell:
        cell = column.cells[row]
        if cell.is_word:
            what = "an interval such as 1.2 to 3.4" if column.kind is Holds.INTERVAL else "a number"
            raise InputError(f"{self.where(row)}: {quote(cell.text.strip())} is not {what}.")
        return cell

    def _limits(self, row: int) -> Iterator[tuple[Rounded, Rounded]]:
        columns = [*self.columns.points, *self.columns.of(*LIMITS)]
        cells = [(column, self._cell(column, row)) for column in columns]
        yield from (cell.limits for _, cell in cells if cell.limits)
        ends = [(c, cell.point) for c, cell in cells if c.kind in LIMITS and cell.point]
        if len(ends) % 2:
            raise InputError(f"{self.where(row)}: the interval needs both of its limits.")
        for (column, first), (_, second) in zip(ends[::2], ends[1::2], strict=True):
            yield (second, first) if column.kind is Holds.UPPER else (first, second)

    def _printed(self, row: int) -> Printed:
        columns = self.columns
        points = [self._cell(column, row) for column in columns.points]
        errors = [self._cell(column, row).point for column in columns.of(Holds.SE)]
        for cell in (self._cell(column, row) for column in columns.of(Holds.VARIANCE)):
            if cell.point and cell.point.value > 0:
                ends = (cell.point.value, max(cell.point.low, 0), cell.point.high)
                errors.append(Rounded(*map(math.sqrt, ends)))
        if {"se", "error", "e"} & set(words_of(columns.point.title).split()):
            errors.append(points[0].bracketed)
        is_z = (c for c in columns.of(Holds.STATISTIC) if "z" in words_of(c.title).split())
        tests = (column.cells[row].point for column in is_z)
        levels = [column.cells[row].point for column in self.confidence]
        stated = [level.value for level in levels if level]
        stated += [
            level for c in (*columns.points, *columns.others) if (level := c.cells[row].level)
        ]
        return Printed(
            points[0].point,
            points[1].point if columns.ratio else None,
            next(filter(None, errors), None),
            tuple(self._limits(row)),
            tuple(p for column in columns.of(Holds.STATISTIC) if (p := column.cells[row].point)),
            next((z.times(math.copysign(1, z.value)) for z in tests if z), None),
            next((p for column in columns.of(Holds.P) if (p := column.cells[row].point)), None),
            as_percent(stated[0]) if stated else None,
        )

    @cached_property
    def printed(self) -> dict[int, Printed]:
        return {row: self._printed(row) for row in self.rows}

    @cached_property
    def _estimated(self) -> list[int]:
        return [row for row, each in self.printed.items() if each.point or each.ratio]

    def _levels(self) -> Sequence[float]:
        columns = [*self.columns.points, *self.columns.of(*LIMITS)]
        stated = next(filter(None, (stated_level(h) for c in columns for h in c.heading)), None)
        given = self.choices.interval_level
        if stated and given is not None and not math.isclose(stated, as_percent(given)):
            raise InputError(f"{self.owner} says {stated:g}% intervals, not {given:g}.")
        if stated or given is not None:
            return [stated or as_percent(given or 0)]
        return _USUAL_LEVELS if self.columns.of(Holds.SE) else _USUAL_LEVELS[:1]

    def _readings(self) -> Iterator[Reading]:
        """The most usual first."""
        kind = self.columns.point.kind
        scales = [kind not in (Holds.ESTIMATE, Holds.LOG_ODDS)]
        if kind is Holds.ESTIMATE and not self.columns.ratio and "ratio" in self.effect_name:
            scales.append(True)
        for level in self._levels():
            for is_ratio in scales:
                yield Reading(is_ratio, False, level)
                if is_ratio or self.columns.ratio:
                    yield Reading(is_ratio, True, level)

    def _under(self, reading: Reading) -> list[Numbers]:
        return [Numbers(self.printed[row], reading) for row in self._estimated]

    def _is_plausibly_log(self, numbers: Sequence[Numbers]) -> bool:
        """Whether estimates that nothing contradicts may be taken as coefficients, as usual."""
        if all(each.effect.estimate > max(0.3, _LARGE_Z * each.effect.se) for each in numbers):
            return not all(each.effect.se for each in numbers)
        return not any(
            (row in self.intercepts and each.effect.estimate < 1)
            or each.effect.estimate > _IMPLAUSIBLE_Z * each.effect.se > 0
            or (each.limits and each.effect.estimate > 0.5)
            for row, each in zip(self._estimated, numbers, strict=True)
        )

    @cached_property
    def is_bare(self) -> bool:
        """Whether no row says anything of its estimate's precision."""
        return not any(row.se or row.limits or row.z or row.p for row in self.printed.values())

    @property
    def could_be_ratios(self) -> bool:
        """For a lone column of estimates, which is read as coefficients until the user says."""
        points = [(row, self.printed[row].point) for row in self._estimated]
        return (
            self.is_bare
            and len({reading.is_ratio for reading in self._readings()}) > 1
            and not says_coefficient(self.columns.point.title)
            and all(point and point.value > 0 for _, point in points)
        )

    @cached_property
    def reading(self) -> Reading:
        if self.is_bare:
            answer = self.choices.answers.get(find("scale", self.choices.answers) or "", "")
            is_ratio = self.could_be_ratios and key(answer) == "ratio"
            return Reading(True) if is_ratio else next(self._readings())
        options = {reading: self._under(reading) for reading in self._readings()}
        faults = {r: sum(each.misfit > 1 for each in numbers) for r, numbers in options.items()}
        options = {
            r: numbers for r, numbers in options.items() if faults[r] == min(faults.values())
        }
        for measure, noise in (("misfit", 0.005), ("p_misfit", 0.25)):
            totals = {
                reading: sum(min(getattr(each, measure), 2) for each in numbers)
                for reading, numbers in options.items()
            }
            options = {
                r: options[r] for r in options if totals[r] <= 4 * min(totals.values()) + noise
            }
        distinct: dict[Reading, list[Numbers]] = {}
        for reading, numbers in options.items():
            if all(_differ(numbers, other) for other in distinct.values()):
                distinct[reading] = numbers
        first, numbers = next(iter(distinct.items()))
        is_usual = not first.is_ratio and (self.columns.ratio or self._is_plausibly_log(numbers))
        if len(distinct) == 1 or is_usual or min(faults.values()) == len(numbers):
            return first
        return self._asked(distinct)

    def _asked(self, options: dict[Reading, list[Numbers]]) -> Reading:
        at = next((at for at, row in enumerate(self._estimated) if row not in self.intercepts), 0)
        names, labels, effect = dict[str, Reading](), dict[str, str](), self.effect_name
        for reading, numbers in options.items():
            name, label = "log", f"Log {effect}s"
            if reading.error_is_of_ratio:
                name, label = "ratio-se", f"{effect.capitalize()}s with their own standard errors"
            elif reading.is_ratio:
                name, label = "ratio", f"{effect.capitalize()}s"
                label += ", with the standard errors of their logs" * bool(numbers[at].printed.se)
            names.setdefault(name, reading)
            labels.setdefault(name, f"{label}: its {effect} is {numbers[at].effect}")
        text = (
            f"The numbers under {quote(self.columns.point.title)} in {self.owner} can be read in "
            f"more than one way. Which is right for {quote(self.labels[self._estimated[at]])}?"
        )
        return names[ask(self.choices, "scale", text, labels)]

    def explains(self, column: Field) -> bool:
        """Whether a column with an unknown heading only says again what the others say."""
        pairs = [
            (self.printed[row], point)
            for row in self._estimated
            if row not in self.intercepts and (point := column.cells[row].point)
        ]
        roles: list[Callable[[Printed, Rounded], Printed | None]] = [
            lambda row, x: replace(row, statistics=(x,)) if row.se or row.limits else None,
            lambda row, x: replace(row, se=x) if row.limits else None,
            lambda row, x: None if self.reading.is_ratio else replace(row, ratio=x),
            lambda row, x: replace(row, p=x) if x.value <= 1 and (row.se or row.limits) else None,
        ]
        return any(
            all(
                (changed := role(*pair))
                and max((each := Numbers(changed, self.reading)).misfit, each.p_misfit) <= 0.5
                for pair in pairs
            )
            for role in roles
        )

    def effect(self, row: int) -> Effect | None:
        """None for a heading or a reference level."""
        printed = self.printed[row]
        numbers = Numbers(printed, self.reading)
        if not numbers.estimates:
            is_marked = any(column.cells[row].is_reference for column in self.columns.points)
            if (printed.se or printed.limits) and not is_marked:
                raise InputError(f"{self.where(row)}: the estimate is blank.")
            return None
        if row not in self.intercepts:
            has_error = printed.limits or (printed.se and printed.se.value)
            if numbers.estimate.value == 0 and not has_error and not self.is_bare:
                return None
            if problem := _impossible(numbers):
                raise InputError(f"{self.where(row)}: {problem}")
        return numbers.effect if numbers.misfit <= 1 else self._settled(row, numbers)

    def _settled(self, row: int, numbers: Numbers) -> Effect:
        options: dict[str, Effect] = {}
        for name, effect in numbers.alternatives().items():
            if all(effect.differs(other) for other in options.values()):
                options[name] = effect
        if not options:
            raise InputError(f"{self.where(row)}: an odds ratio must be above zero.")
        labels = {
            name: f"Trust {' and '.join(_SOURCES[part] for part in name.split('+'))}: "
            + (
                str(effect)
                if "ratio" in self.effect_name
                else f"{effect.estimate:.3g} (SE {effect.se:.3g})"
            )
            for name, effect in options.items()
        }
        text = (
            f"{self.where(row)}: its numbers do not agree with each other, so one may be mistyped. "
            f"Correct it, or say which {self.effect_name} is right."
        )
        return options[ask(self.choices, self.labels[row], text, labels)]


def _differ(first: Sequence[Numbers], second: Sequence[Numbers]) -> bool:
    return any(a.effect.differs(b.effect) for a, b in zip(first, second, strict=True))


def _impossible(numbers: Numbers) -> str | None:
    """What no choice among the row's numbers could put right."""
    printed, se = numbers.printed, numbers.effect.se
    ends = [end.value for pair in numbers.limits for end in pair]
    if not math.isfinite(numbers.estimate.value + (0 if printed.se else sum(ends))):
        return "an odds ratio and its limits must be above zero."
    for (lower, upper), logs in zip(printed.limits, numbers.limits, strict=True):
        interval = f"{lower.value:g} to {upper.value:g}"
        if lower.value > upper.value:
            return f"the interval {interval} has its limits the wrong way round."
        if lower.value == upper.value and not se > 0:
            return f"the interval {interval} has zero width. Give more decimals."
        if (
            numbers.estimate.gap(Rounded(0, logs[0].low, logs[1].high))
            and len(numbers.estimates) < 2
        ):
            shown = printed.point or printed.ratio
            return f"{shown.value if shown else 0:g} lies outside its interval, {interval}."
    if printed.se and not se > 0:
        return f"the standard error must be above zero, not {printed.se.value:g}."
    return None
