"""A source column that the model uses, described without its rows."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from adaptive_core.numerics.rounding import blurred_range
from adaptive_core.numerics.types import Array


@dataclass(frozen=True)
class Variable:
    """A number, or a category whose first level is the reference.

    In arrays a category is its level's position, and a gap is NaN.
    `typical` is the median or the commonest level. A `binary` number takes only `low` and `high`.
    `aliases` pairs other spellings, such as an SPSS file's codes, with their levels.
    `gap_codes` and `detection_limits` are the user's choices, kept for reading new rows.
    `keeps_spelling` is whether the codes 250.1 and 250.10 were two levels when it was read.
    """

    name: str
    kind: Literal["numeric", "category"] = "numeric"
    levels: tuple[str, ...] = ()
    low: float = 0.0
    high: float = 0.0
    typical: float | str = 0.0
    binary: bool = False
    aliases: tuple[tuple[str, str], ...] = ()
    gap_codes: tuple[str, ...] = ()
    detection_limits: str = "refuse"
    keeps_spelling: bool = False

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    def without_extremes(self) -> "Variable":
        """For what is shared: a measurement's lowest and highest values are single patients'."""
        if self.is_category or self.binary:
            return self
        low, high = blurred_range(self.low, self.high)
        return replace(self, low=low, high=high)


def numeric_variable(name: str, values: Array) -> Variable:
    seen = np.sort(values[~np.isnan(values)])
    low, high = float(seen[0]), float(seen[-1])
    typical = float(seen[len(seen) // 2])
    if {low, high} in ({0.0}, {1.0}):  # A yes/no column on which these rows all agree.
        return Variable(name, "numeric", (), 0.0, 1.0, typical, binary=True)
    binary = bool(low < high and seen[seen.searchsorted(low, "right")] == high)
    return Variable(name, "numeric", (), low, high, typical, binary)


def category_variable(
    name: str, levels: tuple[str, ...], codes: Array, aliases: tuple[tuple[str, str], ...] = ()
) -> Variable:
    commonest = levels[np.bincount(codes[~np.isnan(codes)].astype(int), minlength=1).argmax()]
    return Variable(
        name,
        "category",
        levels,
        0.0,
        len(levels) - 1.0,
        commonest,
        aliases=aliases,
        keeps_spelling=True,
    )
