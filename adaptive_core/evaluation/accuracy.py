"""How far a posterior lies from known true coefficients."""

import numpy as np

from adaptive_core.numerics.types import Array

BLOCKS = ("original", "added", "all")


def coefficient_rmse(draws: Array, truth: Array, n_original: int) -> dict[str, float]:
    """The root of the posterior mean of the squared distance, so posterior variance counts.

    `draws` has the terms on its last axis, original ones first. An empty block is NaN.
    """
    errors = ((draws.reshape(-1, len(truth)) - truth) ** 2).mean(axis=0)
    parts = errors[:n_original], errors[n_original:], errors
    return {
        block: float(np.sqrt(part.sum())) if len(part) else np.nan
        for block, part in zip(BLOCKS, parts, strict=True)
    }
