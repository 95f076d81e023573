"""Bend a standard normal coordinate to the skew and tails of a local scale's log.

A clear effect puts a wall under its log lambda, and the half-t prior gives it exponential tails.
Unbent, the wall decides the step size and the tails the length of a path.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtri

from adaptive_core.numerics.types import Array

# The weights of the identity.
_STRAIGHT = np.array([0.5, 0.0, 0.5, 0.0])
# The pilot may be wrong about a wall, so the bend keeps this share of a straight line.
_STRAIGHT_SHARE = 0.35


def _basis(u: Array) -> Array:
    """Four rising curves: linear and quadratic far above zero, then far below it."""
    radius = np.sqrt(u * u + 1)
    up, down = radius + u, radius - u
    return np.stack([up, up * up, -down, -down * down], axis=-1)


@dataclass(frozen=True, eq=False)
class ScaleShape:
    """One row of `weights` for each scale. None is negative, so each curve is one to one."""

    centre: Array
    weights: Array

    @staticmethod
    def straight(mean: Array, sd: Array) -> "ScaleShape":
        return ScaleShape(mean, sd[:, None] * _STRAIGHT)

    @staticmethod
    def matching(mean: Array, sd: Array, shapes: Array) -> "ScaleShape":
        """Match the quantiles of `shapes`: rows of probabilities on an even grid."""
        nodes = np.arange(shapes.shape[1])
        values = nodes - (shapes @ nodes)[:, None]
        values /= np.sqrt((shapes * values**2).sum(axis=1, keepdims=True) + 1 / 12)
        curves = _basis(ndtri((shapes.cumsum(axis=1) - shapes / 2).clip(1e-4, 1 - 1e-4)))
        means = np.einsum("kn,knc->kc", shapes, curves)
        roots = np.sqrt(shapes)
        systems = zip((curves - means[:, None]) * roots[..., None], values * roots, strict=True)
        fitted = np.array([nnls(*system)[0] for system in systems])
        weights = sd[:, None] * (_STRAIGHT_SHARE * _STRAIGHT + (1 - _STRAIGHT_SHARE) * fitted)
        return ScaleShape(mean - (means * weights).sum(axis=1), weights)

    def __call__(self, u: Array) -> Array:
        return self.centre + np.einsum("...kc,kc->...k", _basis(u), self.weights)

    def stan_data(self) -> dict[str, Any]:
        up, down = self.weights.T.reshape(2, 2, -1)
        return {"lambda_centre": self.centre, "lambda_up": up, "lambda_down": down}
