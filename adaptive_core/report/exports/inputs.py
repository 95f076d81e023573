"""What an exported model asks of a patient, and invented patients to check it on."""

from dataclasses import dataclass

import numpy as np

from adaptive_core.design.encoder import Encoder
from adaptive_core.design.imputer import Completion, Margin
from adaptive_core.design.variables import Variable
from adaptive_core.files.categories import yes_level
from adaptive_core.files.names import number_text
from adaptive_core.numerics.rounding import round_size, rounded_range, to_multiple
from adaptive_core.numerics.types import Array

_TAIL = 0.01
_STEPS_IN_RANGE = 20
_SWEEPS = 5
_YES, _NO = ("1", "yes", "true"), ("0", "no", "false")


@dataclass(frozen=True)
class Input:
    """A number, or a choice among `levels`. `position` is its place among the model's variables.

    `low` and `high` are round numbers between which nearly all of the fitted patients lay.
    `codes` holds each level's value in the terms, and `example` is a value or a level's code.
    `spellings` gives the level for other ways to write it, in lower case.
    `fallback` is the level that stands for a centre that the model does not know.
    """

    name: str
    position: int
    low: float
    high: float
    example: float
    is_category: bool
    levels: tuple[str, ...]
    codes: tuple[float, ...]
    spellings: dict[str, str]
    fallback: str | None
    is_whole: bool = False

    @property
    def range_text(self) -> str:
        return f"{number_text(self.low)} to {number_text(self.high)}"

    def text_of(self, value: float) -> str:
        return self.levels[self.codes.index(value)] if self.levels else number_text(value)


def inputs_of(encoder: Encoder) -> tuple[Input, ...]:
    design = encoder.design
    used = {column for term in design.terms for column in term.columns}
    return tuple(
        _input(variable, at, encoder.imputer.margins[at], variable.name == design.centre)
        for at, variable in enumerate(design.variables)
        if variable.name in used
    )


def _input(variable: Variable, at: int, margin: Margin, is_centre: bool) -> Input:
    name, low, high = variable.name, variable.low, variable.high
    if variable.is_category:
        levels = variable.levels
        codes = tuple(map(float, range(len(levels))))
        fallback = levels[-1] if is_centre else None
        example = float(levels.index(fallback or str(variable.typical)))
        spellings = _spellings(levels, variable.aliases)
        return Input(name, at, low, high, example, True, levels, codes, spellings, fallback)
    if variable.binary and (low, high) == (0, 1):
        flags, example = ("0", "1"), float(variable.typical)
        return Input(name, at, 0, 1, example, False, flags, (0, 1), _spellings(flags, ()), None)
    inner = margin.quantile(np.array([_TAIL, 1 - _TAIL]))
    if inner[0] < inner[1]:
        low, high = inner
    # The margin is interpolated between patients, so even a count's has some fractions.
    known = np.array([variable.low, variable.high, variable.typical], float)
    is_whole = bool(np.mean(np.unique(margin.values) % 1 == 0) > 0.25 and not any(known % 1))
    step = max(round_size((high - low) / _STEPS_IN_RANGE), float(is_whole))
    low, high = rounded_range(low, high, step)
    example = min(max(to_multiple(float(variable.typical), step), low), high)
    return Input(name, at, low, high, example, False, (), (), {}, None, is_whole)


def _spellings(levels: tuple[str, ...], aliases: tuple[tuple[str, str], ...]) -> dict[str, str]:
    found = {}
    if len(levels) == 2 and (yes := "1" if set(levels) == {"0", "1"} else yes_level(levels)):
        found = dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, levels[1 - levels.index(yes)])
    pairs = [*aliases, *zip(levels, levels, strict=True)]
    return found | {text.lower(): level for text, level in pairs if level in levels}


def invented_patients(encoder: Encoder, count: int, seed: int, varied: bool = True) -> Array:
    """Values (patients, variables) with the fitted patients' distributions and correlations.

    If `varied`, every second one has a value drawn evenly, so that rare levels are met too.
    """
    random, imputer = np.random.default_rng(seed), encoder.imputer
    state = Completion(imputer.margins, np.full((count, len(encoder.variables)), np.nan))
    state.start(lambda rows: random.random(len(rows)))
    for _ in range(_SWEEPS):
        imputer.sweep(state, lambda rows: random.random(len(rows)))
    values, inputs = state.values, inputs_of(encoder)
    for turn, each in enumerate(inputs if varied else ()):
        column = values[2 * turn :: 2 * len(inputs), each.position]
        options = each.codes or np.linspace(each.low, each.high, 50)
        column[:] = np.resize(random.permutation(options), len(column))
    whole = [each.position for each in inputs if each.is_whole]
    values[:, whole] = values[:, whole].round()
    return values[np.isfinite(encoder.design.matrix(values)).all(axis=1)]
