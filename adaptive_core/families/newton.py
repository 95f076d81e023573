"""A regression by Newton's method, under an optional Gaussian prior."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from adaptive_core.numerics.types import Array

_SMALLEST_STEP = 3e-8
_ROUNDING = 1e-10
_HALVINGS = 30


@dataclass(frozen=True)
class Mode:
    """`information` is the likelihood's alone; `covariance` includes the prior."""

    coefficients: Array
    information: Array
    covariance: Array
    log_likelihood: float
    converged: bool


def find_mode(
    log_likelihood: Callable[[Array], Array],
    slopes: Callable[[Array], tuple[Array, Array]],
    x: Array,
    *,
    prior_precision: Array | float = 0.0,
    offset: Array | float = 0.0,
    start: Array | None = None,
    max_steps: int = 50,
) -> Mode:
    """The posterior mode under independent N(0, 1 / prior_precision) priors, one a column.

    With no prior it is the maximum-likelihood estimate, and separation leaves `converged` false.
    """
    precision = np.broadcast_to(prior_precision, x.shape[1])
    coefficients = np.zeros(x.shape[1]) if start is None else start

    def objective(candidate: Array) -> tuple[float, Array]:
        linear = x @ candidate + offset
        penalty = 0.5 * precision @ candidate**2
        return float(log_likelihood(linear).sum() - penalty), linear

    value, linear = objective(coefficients)
    converged = False
    for steps_left in range(max_steps, -1, -1):
        gradient, curvature = slopes(linear)
        weighted = x * np.sqrt(curvature)[:, None]
        information = weighted.T @ weighted
        covariance = _inverse(information + np.diag(precision))
        step = covariance @ (x.T @ gradient - precision * coefficients)
        converged = bool(np.sum((x @ step) ** 2) <= _SMALLEST_STEP**2 * len(x))
        if converged or not steps_left:
            break
        for _ in range(_HALVINGS):
            trial, trial_linear = objective(coefficients + step)
            if trial >= value - _ROUNDING * abs(value):
                break
            step = step / 2
        else:
            break
        coefficients, value, linear = coefficients + step, trial, trial_linear
    # Under separation the steps also vanish, once the risks have rounded to 0 or 1.
    finite = bool(
        precision.any() or np.abs(linear - offset).max() < 30 or steps_left > max_steps - 25
    )
    fit = value + 0.5 * float(precision @ coefficients**2)
    return Mode(coefficients, information, covariance, fit, converged and finite)


def _inverse(matrix: Array) -> Array:
    """A pseudo-inverse that does not depend on the columns' units, so duplicates are harmless."""
    scale = np.sqrt(np.diag(matrix))
    scale = np.outer(*2 * [np.where(scale > 0, scale, 1.0)])
    return np.linalg.pinv(matrix / scale, rcond=1e-13, hermitian=True) / scale
