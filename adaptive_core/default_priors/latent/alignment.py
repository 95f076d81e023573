"""Turn draws of ideal points, which the votes fix only up to rotation and reflection, one way."""

import numpy as np

from adaptive_core.numerics.types import Array


def standardized(points: Array) -> Array:
    """Euclidean draws (..., members, axes) with mean zero and a mean squared length of one."""
    centred = points - points.mean(axis=-2, keepdims=True)
    return centred / np.sqrt((centred**2).sum(axis=(-2, -1), keepdims=True) / points.shape[-2])


def _turned_to(reference: Array, draws: Array) -> Array:
    """Orthogonal Procrustes."""
    left, _, right = np.linalg.svd(draws.mT @ reference)
    return draws @ (left @ right)


def aligned(draws: Array, right_side: Array, *, spherical: bool) -> Array:
    """Draws (draws, members, axes) matched to their mean, along its principal axes.

    On a sphere the first axis points to the members' centre. The members weighted by `right_side`
    get a positive first coordinate or longitude, and on later axes the farthest member is positive.
    """
    for reference in (draws[-1], None):
        draws = _turned_to(draws.mean(axis=0) if reference is None else reference, draws)
    mean = draws.mean(axis=0)
    if spherical:
        centre = _centre(mean)
        across = np.linalg.svd(centre[None])[2][1:].T
        axes = np.column_stack([centre, across @ _principal_axes(mean @ across)])
    else:
        axes = _principal_axes(mean)
    places = (mean @ axes)[:, int(spherical) :]
    signs = np.sign(places[np.abs(places).argmax(axis=0), np.arange(places.shape[1])])
    signs[0] = np.sign(right_side @ places[:, 0]) or signs[0]
    axes[:, int(spherical) :] *= np.where(signs < 0, -1, 1)
    return draws @ axes


def _principal_axes(points: Array) -> Array:
    return np.linalg.eigh(points.T @ points)[1][:, ::-1]


def _centre(points: Array) -> Array:
    """The mean direction, but with neither half of the members outweighing the other.

    Two parties nearly opposite each other would otherwise be centred on the larger.
    """
    along = points @ _principal_axes(points - points.mean(axis=0))[:, 0]
    upper = along > along.mean()
    centre = points[upper].mean(axis=0) + points[~upper].mean(axis=0)
    return centre / np.linalg.norm(centre)
