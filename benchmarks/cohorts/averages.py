"""Averages of the priors' predictions, with weights from the drawn patients alone."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.special import softmax

from adaptive_core.numerics.types import Array
from benchmarks.cohorts.protocol import Prediction, log_losses

_STACKING_STEPS = 500


def _equal(losses: Array) -> Array:
    return np.full(len(losses), 1 / len(losses))


def _predictive(losses: Array) -> Array:
    """In proportion to each prior's leave-one-out probability of all the outcomes."""
    return softmax(-losses.sum(axis=1))


def _stacking(losses: Array) -> Array:
    """Those of the mixture with the best leave-one-out score, by EM."""
    weights, chances = _equal(losses), np.exp(-losses)
    for _ in range(_STACKING_STEPS):
        weights = weights * (chances / (weights @ chances)).mean(axis=1)
    return weights


_WEIGHTS: dict[str, Callable[[Array], Array]] = {
    "equal": _equal,
    "predictive": _predictive,
    "stacking": _stacking,
}
_GROUPS = {
    "SAB and drift": ("sab", "drift"),
    "Five priors": ("horseshoe", "nab", "sab", "drift", "power"),
}


def averages(predictions: Mapping[str, Prediction], y: Array) -> dict[str, Array]:
    """By label, the test patients' risks. `y` holds the drawn patients' outcomes."""
    found = {}
    for group, methods in _GROUPS.items():
        losses = np.array([log_losses(y, predictions[method].left_out) for method in methods])
        risks = np.array([predictions[method].test for method in methods])
        found |= {f"{group}, {name} weights": f(losses) @ risks for name, f in _WEIGHTS.items()}
    return found
