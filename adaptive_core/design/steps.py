"""The change in a measurement that an effect is given for, and how the effect is written."""

import re
from dataclasses import dataclass

import numpy as np

from adaptive_core.design.variables import Variable
from adaptive_core.errors import InputError
from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import key, quote
from adaptive_core.numerics.rounding import round_size
from adaptive_core.numerics.types import Array

_UNIT_IN_NAME = re.compile(r".+[(\[]([^()\[\]]{1,15})[)\]]")
_TYPED = re.compile(r"(?:per\s+)?(\d*[.,]?\d+(?:e[-+]?\d+)?)\s*([^\d\s.,].{0,29})?", re.IGNORECASE)
_AMOUNT = re.compile(
    r"(k|(ten|dozen|hundred|thousand|million|billion|lakh|sd|iqr|standard deviation|fold|"
    r"doubling|log|(quart|quint|dec|cent|percent|tert)ile)s?)(?![\w/])"
)
_IN_YEARS = {
    **dict.fromkeys(("y", "yr", "year"), 1.0),
    "decade": 10.0,
    "century": 100.0,
    "centurie": 100.0,
    "month": 1 / 12,
    "week": 7 / 365.25,
    "day": 1 / 365.25,
    "hour": 1 / 8766,
    "minute": 1 / 525_960,
}
_LONGEST_STEP_IN_RANGES = 10
_LONGEST_SYMBOL = 4


@dataclass(frozen=True)
class Step:
    """How much of a measurement an effect is for, such as 10 years."""

    size: float
    unit: str = ""

    def __str__(self) -> str:
        unit = self.unit
        if self.size == 1 and unit.removesuffix("s") in _IN_YEARS:
            unit = unit.removesuffix("s")
        return f"{self.size:.10g}{'' if unit == '%' else ' '}{unit}".strip()


def unit_in(name: str) -> str:
    """The unit that a name such as "Age (years)" ends with, or ""."""
    named = _UNIT_IN_NAME.fullmatch(name)
    return named[1] if named else ""


def round_step(name: str, column: Array) -> Step:
    """A round step near the column's SD, or near a tenth of its value if it has only one."""
    low, high = np.nanmin(column), np.nanmax(column)
    spread = float(np.nanstd(column) if low < high else abs(low) / 10) or 1.0
    size = round_size(spread)
    return Step(size if np.nansum(column % 1) else max(size, 1.0), unit_in(name))


def typed_step(text: str | float, variable: Variable, unit: str) -> Step:
    """A step such as "10 years", for a column whose `unit` may be unknown ("")."""
    name, match = quote(variable.name), _TYPED.fullmatch(str(text).strip())
    size = parse_number(match[1]) if match else None
    if not match or not size or re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[1]):
        raise InputError(
            f"The step of {name} must be a number above zero with no thousands separator, and "
            f"then a unit if you like, such as '10 years', not {quote(text)}."
        )
    step = _in_unit(Step(size, match[2] or unit), unit)
    if step is None:
        raise InputError(
            f"Give the step of {name} as a number of {unit or 'its own units'}, not {quote(text)}."
        )
    if 0 < _LONGEST_STEP_IN_RANGES * (variable.high - variable.low) < step.size:
        raise InputError(
            f"A step of {step.size:g} is far wider than the range of {name}, "
            f"{variable.low:g} to {variable.high:g}. Give it in the column's own unit."
        )
    return step


def _in_unit(step: Step, unit: str) -> Step | None:
    """`step` in the column's unit; None if its words would label another change than its number."""
    typed, own = (key(words).replace(" ", "").removesuffix("s") for words in (step.unit, unit))
    if typed == own:
        return step
    if not unit and _IN_YEARS.get(typed, 0) > 1:
        unit, own = "years", "year"
    if typed in _IN_YEARS and own in _IN_YEARS:
        return Step(step.size * _IN_YEARS[typed] / _IN_YEARS[own], unit)
    words = re.findall(r"[^\s-]+", key(step.unit))
    counts = _AMOUNT.match(" ".join(words)) or any(
        _IN_YEARS.get(word.removesuffix("s"), 0) > 1 for word in words
    )
    # What a name has in brackets may be no unit, as in "Weight (baseline)".
    is_unit = 0 < len(own) <= _LONGEST_SYMBOL or "/" in own or own in _IN_YEARS
    return None if is_unit or counts else step
