"""How many patients a model needs, by the criteria of Riley and others (BMJ 2020;368:m441)."""

import math
from itertools import count

_SHRINKAGE, _OPTIMISM, _MARGIN = 0.9, 0.05, 0.05
# With this many residual degrees of freedom, an SD is known to within a tenth.
_DEGREES_FOR_SD = 234
_OVERFITTING = "to keep overfitting under 10%"
_FLATTERY = "to keep the apparent R² within 0.05 of the true one"


def for_events(terms: int, r2: float, largest_r2: float, variance: float) -> dict[str, int]:
    """R² is Cox and Snell's. `variance` is that of the overall risk, times the patients."""

    def for_shrinkage(factor: float) -> int:
        return math.ceil(terms / ((factor - 1) * math.log(1 - r2 / factor)))

    return {
        _OVERFITTING: for_shrinkage(_SHRINKAGE),
        _FLATTERY: for_shrinkage(r2 / (r2 + _OPTIMISM * largest_r2)),
        "to know the overall risk within 5 points": math.ceil(variance * (1.96 / _MARGIN) ** 2),
    }


def for_measurements(terms: int, r2: float) -> dict[str, int]:
    """The criterion for the mean is left out, since it depends on where the scale has its zero."""

    def shrinkage(n: int) -> float:
        apparent = (r2 * (n - terms - 1) + terms) / (n - 1)
        return 1 + (terms - 2) / (n * math.log(1 - apparent))

    return {
        _OVERFITTING: next(n for n in count(terms + 2) if shrinkage(n) >= _SHRINKAGE),
        _FLATTERY: math.ceil(round(1 + terms * (1 - r2) / _OPTIMISM, 6)),
        "to know the residual SD within 10%": _DEGREES_FOR_SD + terms,
    }
