"""Effects and measurements as text, never with an exponent."""

import numpy as np

_FARTHEST_RATIO = 1e6


def figure_text(value: float, digits: int = 3) -> str:
    """Written out to so many significant digits, with a real minus sign."""
    text = np.format_float_positional(abs(value), digits, fractional=False, trim="-")
    return "−" * bool(value < 0) + (f"{float(text):,.15g}" if abs(value) >= 1 else text)


def _far_ratio(ratio: float) -> str:
    nearest = float(np.clip(ratio, 1 / _FARTHEST_RATIO, _FARTHEST_RATIO))
    beyond = "" if nearest == ratio else "over\u00a0" if ratio > 1 else "under\u00a0"
    return beyond + figure_text(nearest)


def ratio_texts(*logs: float) -> list[str]:
    """Ratios from their logs, with enough decimals to show how each stands to 1."""
    ratios = np.exp(np.clip(logs, -700, 700))
    if not 0.01 <= ratios.min() <= ratios.max() < 1000:
        return [_far_ratio(ratio) if ratio > 0 else "nan" for ratio in ratios]
    farthest = max(np.abs(ratios - 1).max(), 1e-12)
    # A limit printed as 1.00 would hide which side of 1 it is on.
    fewest = 3 if 1 in ratios[-2:].round(2) else 2
    decimals = max(fewest, 1 - int(np.floor(np.log10(farthest))) if np.any(logs) else 0)
    return [f"{ratio:.{decimals}f}" for ratio in ratios]


def decimals_for(size: float, digits: int = 3) -> int:
    """How many decimals show a number of this size to so many digits."""
    return max(0, digits - 1 - int(np.floor(np.log10(size)))) if 0 < size < np.inf else 0


def fixed_text(value: float, decimals: int) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−")


def difference_texts(*values: float) -> list[str]:
    """Differences with the same decimals, and enough to show which side of 0 a limit is on."""
    decimals = decimals_for(float(np.abs(values).max()))
    decimals += any(limit and not round(limit, decimals) for limit in values[-2:])
    return [fixed_text(value, decimals) for value in values]


def with_limits(estimate: str, low: str, high: str) -> str:
    """A narrow column breaks before the interval, and not inside it."""
    return f"{estimate} ({low}\u00a0to\u00a0{high})"
