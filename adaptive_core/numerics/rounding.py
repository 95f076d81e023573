"""Round numbers, for scales that people read and for ranges that must give no patient away."""

import math

import numpy as np

from adaptive_core.numerics.types import Array


def round_size(size: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten."""
    if not size > 0:
        return 1.0
    sizes = np.array([1, 2, 5, 10]) * 10.0 ** math.floor(math.log10(size))
    return float(f"{sizes[np.abs(np.log(sizes / size)).argmin()]:.1g}")


def to_multiple(value: float, step: float) -> float:
    return float(f"{round(value / step) * step:.12g}") + 0.0


def multiples(low: float, high: float, step: float) -> Array:
    """Those of `step` from `low` to `high`."""
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return np.array([to_multiple(count * step, step) for count in counts])


def rounded_range(low: float, high: float, step: float) -> tuple[float, float]:
    """Widened to multiples of `step`. A positive range stays positive, since it may be logged."""
    low_step = min(step, 10.0 ** math.floor(math.log10(low))) if 0 < low < step else step
    return (
        to_multiple(math.floor(low / low_step + 1e-9) * low_step, low_step),
        to_multiple(math.ceil(high / step - 1e-9) * step, step),
    )


def blurred_range(low: float, high: float) -> tuple[float, float]:
    """A range whose ends are round numbers, and so no longer two patients' own values."""
    return rounded_range(low, high, round_size((high - low or abs(high)) / 10))


def significant(values: Array, digits: int) -> Array:
    return np.array([float(f"{value:.{digits}g}") for value in values.flat]).reshape(values.shape)
