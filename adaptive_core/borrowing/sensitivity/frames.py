"""Summaries along each slider, worked out ahead so that a picture can follow a drag."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.sensitivity.anchors import Neighbours
from adaptive_core.borrowing.sensitivity.sweep import affordable_count, curves_through
from adaptive_core.numerics.types import Array
from adaptive_core.study.contrasts import Units, contrasts
from adaptive_core.study.study import Study

_MEAN_AND_ENDS = [0, 2, 3]


@dataclass(frozen=True, eq=False)
class Frames:
    """The mean and 90% interval of `effects` (positions, effects, 3) and of `phi` (positions, 3).

    They are NaN beyond the settings that were tried, and beside any that failed its checks.
    """

    effects: Array
    phi: Array


def fits_needed(study: Study, prior: Prior, seed: int) -> int:
    """About how many fits `slider_frames` must run, besides the anchors."""
    can_reweight = prior.samples_phi or not prior.borrows
    if can_reweight and Neighbours.of(study, prior, seed).has_grid:
        return 0
    return len(prior.sliders) * affordable_count(study, prior)


def slider_frames(
    study: Study,
    prior: Prior,
    positions: Mapping[str, Sequence[float]],
    seed: int,
    units: Units | None = None,
) -> dict[str, Frames]:
    """For each slider moved alone. Positions between the settings tried are interpolated."""
    curves = curves_through(study, prior, contrasts=contrasts(study, units).matrix, seed=seed)
    swept, frames = curves.sweep, {}
    every = np.concatenate([swept.contrasts, swept.phi[:, None]], axis=1)[..., _MEAN_AND_ENDS]
    for name, rows in curves.points.items():
        tried, wanted = swept.points[name].to_numpy()[rows], np.array(positions[name])
        if name != "phi_mean":
            tried, wanted = np.log(tried + 1e-12), np.log(wanted + 1e-12)
        along = [
            np.interp(wanted, tried, column, left=np.nan, right=np.nan)
            for column in every[rows].reshape(len(rows), -1).T
        ]
        values = np.transpose(along).reshape(len(wanted), -1, 3)
        frames[name] = Frames(values[:, :-1], values[:, -1])
    return frames
