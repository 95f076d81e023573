"""One row's numbers under one reading of the table, and how well they agree with each other.

A table says most things twice: a coefficient and its odds ratio, a standard error and limits, an
estimate and the middle of its interval, z. Each misfit is a gap beyond rounding, over the slack
that honest tables need, so that a row agrees if none passes 1.
"""

import math
from dataclasses import dataclass
from functools import cached_property

from scipy.special import ndtri

from adaptive_core.files.papers.cells import Rounded

# Profile-likelihood limits, R's default, are lopsided and wider, the more so for a large error.
_CENTRE_SLACK, _WIDTH_SLACK, _SLACK_PER_ERROR = 0.07, 0.1, 0.2
_TWIN_SLACK = 0.005
_COARSE = 0.1


@dataclass(frozen=True)
class Reading:
    """`error_is_of_ratio`: the standard error is the odds ratio's, as Stata prints it."""

    is_ratio: bool
    error_is_of_ratio: bool = False
    level: float = 95.0


@dataclass(frozen=True)
class Effect:
    """A log odds ratio and its standard error, which is NaN if the row gives none."""

    estimate: float
    se: float

    def differs(self, other: "Effect") -> bool:
        is_shifted = abs(self.estimate - other.estimate) > 0.02 * abs(self.estimate)
        return is_shifted or abs(self.se - other.se) > 0.1 * self.se

    def __str__(self) -> str:
        reach = 1.96 * self.se
        ratio, low, high = (math.exp(min(self.estimate + by, 700)) for by in (0, -reach, reach))
        return f"{ratio:.3g}" + (f", {low:.3g} to {high:.3g}" if self.se > 0 else "")


@dataclass(frozen=True)
class Printed:
    """A row as printed. With a `ratio` beside it, `point` is the coefficient.

    `z` is the size of one of the `statistics`, if a heading says that it is not z squared.
    """

    point: Rounded | None = None
    ratio: Rounded | None = None
    se: Rounded | None = None
    limits: tuple[tuple[Rounded, Rounded], ...] = ()
    statistics: tuple[Rounded, ...] = ()
    z: Rounded | None = None
    p: Rounded | None = None
    level: float | None = None


def normal_quantile(level: float) -> float:
    return float(ndtri(0.5 + level / 200))


def _relative_width(number: Rounded) -> float:
    return number.width / number.value if 0 < number.value < math.inf else math.inf


@dataclass(frozen=True)
class Numbers:
    printed: Printed
    reading: Reading

    @cached_property
    def ratio(self) -> Rounded | None:
        return self.printed.point if self.reading.is_ratio else self.printed.ratio

    @cached_property
    def estimates(self) -> dict[str, Rounded]:
        """The log odds ratio, by where it comes from."""
        found = {
            "coefficient": None if self.reading.is_ratio else self.printed.point,
            "odds-ratio": self.ratio and self.ratio.log(),
        }
        return {source: number for source, number in found.items() if number}

    @cached_property
    def estimate(self) -> Rounded:
        """The coefficient, unless the odds ratio has many more digits."""
        first, *others = self.estimates.values()
        return others[0] if others and 5 * others[0].width < first.width else first

    @cached_property
    def limits(self) -> list[tuple[Rounded, Rounded]]:
        """On the log scale. A table may print either scale's limits beside either estimate."""
        chosen = []
        for lower, upper in self.printed.limits:
            pairs = [(lower.log(), upper.log()), (lower, upper)]
            pairs = pairs[:1] if self.reading.is_ratio else pairs[:: 1 if self.ratio else -1]
            chosen.append(min(pairs, key=lambda pair: max(self._off_centre(pair), 1.0)))
        return chosen

    def _error_of(self, limits: tuple[Rounded, Rounded]) -> Rounded:
        z = normal_quantile(self.printed.level or self.reading.level)
        return limits[1].plus(limits[0].times(-1)).times(0.5 / z)

    def _off_centre(self, limits: tuple[Rounded, Rounded]) -> float:
        lower, upper = limits
        if not math.isfinite(lower.value + upper.value + self.estimate.value):
            # A ratio that is rounded to zero shows no middle, and a negative one is none.
            is_inside = lower.high > -math.inf and self.estimate.low <= upper.high
            return 0.0 if is_inside else math.inf
        gap = self.estimate.gap(lower.plus(upper).times(0.5))
        width = max(upper.value - lower.value, 1e-300)
        return gap / width / (_CENTRE_SLACK + _SLACK_PER_ERROR * min(width / 4, 1))

    @cached_property
    def errors(self) -> dict[str, Rounded]:
        """The standard error of the log odds ratio, by where it comes from."""
        found, se = {}, self.printed.se
        if se and self.reading.error_is_of_ratio and self.ratio:
            found["se"] = se.over(self.ratio)
        elif se:
            found["se"] = se
        if self.limits:
            found["interval"] = min(map(self._error_of, self.limits), key=_relative_width)
        return found

    @cached_property
    def _z(self) -> Rounded | None:
        return self.estimate.over(next(iter(self.errors.values()))) if self.errors else None

    def statistic_misfit(self, statistic: Rounded) -> float:
        """The column may hold z or its square."""
        if self._z is None or not math.isfinite(self._z.value):
            return 0.0
        sign = math.copysign(1, self._z.value)
        ends = (statistic.value, statistic.low, statistic.high)
        root = Rounded(*(math.sqrt(max(end, 0)) for end in ends)).times(sign)
        options = [statistic, root] if statistic.value >= 0 else [statistic]
        return min(self._z.gap(z) / (0.1 + 0.15 * abs(z.value)) for z in options)

    @property
    def z_from_p(self) -> Rounded | None:
        p = self.printed.p
        if p is None or not 0 < p.value <= 1:
            return None
        ends = (p.value, min(p.high, 1), max(p.low, 1e-300))
        return Rounded(*(-float(ndtri(end / 2)) for end in ends))

    @property
    def p_misfit(self) -> float:
        """A p-value may come from another test, so it only breaks ties and catches the absurd."""
        z = self.z_from_p
        return self.statistic_misfit(z.times(math.copysign(1, self.estimate.value))) if z else 0.0

    @cached_property
    def misfit(self) -> float:
        if not self.estimates:
            return 0.0
        if self.estimate.high == -math.inf or (self.ratio and self.ratio.value < 0):
            return math.inf
        first, *twins = self.estimates.values()
        misfits = [first.gap(twin) / _TWIN_SLACK for twin in twins]
        misfits += map(self._off_centre, self.limits)
        misfits += map(self.statistic_misfit, self.printed.statistics)
        if len(self.errors) > 1 and math.isfinite(self.errors["interval"].value):
            se, width = self.errors.values()
            slack = _WIDTH_SLACK + _SLACK_PER_ERROR * min(se.value, 1)
            misfits.append(se.gap(width) / max(se.high, 1e-300) / slack)
        if self._z and self.printed.p and self.printed.p.low > 0.2:
            misfits.append(2.0 * (min(abs(self._z.low), abs(self._z.high)) > 3.5))
        return max(misfits, default=0.0)

    @cached_property
    def effect(self) -> Effect:
        """The printed standard error is the best, unless it is rounded coarsely."""
        size = self.estimate.times(math.copysign(1, self.estimate.value))
        z = self.printed.z or (None if self.errors else self.z_from_p)
        derived = [size.over(z)] if z and z.low > 0 else []
        errors = [*self.errors.values(), *(e for e in derived if _relative_width(e) < 3 * _COARSE)]
        best = min(errors, key=lambda error: max(_relative_width(error), _COARSE), default=None)
        return Effect(self.estimate.value, max(best.value, 0.0) if best else math.nan)

    def alternatives(self) -> dict[str, Effect]:
        """For a row that disagrees with itself: what each of its parts would give."""
        options = {
            f"{source}+{error_source}": Effect(estimate.value, error.value)
            for source, estimate in self.estimates.items()
            for error_source, error in self.errors.items()
        } or {source: Effect(number.value, math.nan) for source, number in self.estimates.items()}
        for lower, upper in self.limits[:1]:
            middle = (lower.value + upper.value) / 2
            options["interval"] = Effect(middle, self._error_of((lower, upper)).value)
        return {name: effect for name, effect in options.items() if math.isfinite(effect.estimate)}
