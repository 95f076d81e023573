"""How far a posterior lies from known true coefficients."""

import numpy as np
from numpy.typing import NDArray

from adaptive_core.numerics.types import Array

BLOCKS = ("original", "added", "all")


def coefficient_rmse(
    draws: Array, truth: Array, is_original: NDArray[np.bool_]
) -> dict[str, float]:
    """The root of the posterior mean of the squared distance, so posterior variance counts.

    `draws` has the terms on its last axis. An empty block is NaN.
    """
    errors = ((draws.reshape(-1, len(truth)) - truth) ** 2).mean(axis=0)
    parts = errors[is_original], errors[~is_original], errors
    return {
        block: float(np.sqrt(part.sum())) if len(part) else np.nan
        for block, part in zip(BLOCKS, parts, strict=True)
    }
