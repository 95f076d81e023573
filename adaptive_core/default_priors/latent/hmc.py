"""Hamiltonian Monte Carlo on compiled densities, alternating with a model's own jumps.

Stan cannot make the jumps (label swaps, moves between a vote's modes), nor use a tabulated link.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numba import njit

from adaptive_core.default_priors.latent.chains import Step
from adaptive_core.numerics.compiling import cached_njit
from adaptive_core.numerics.types import Array, IntArray

# Every fast-math licence but "no NaN" and "no infinity": a diverged path must still be seen.
FAST_MATH = {"contract", "reassoc", "arcp", "nsz", "afn"}
compiled = cached_njit(fastmath=FAST_MATH, error_model="numpy")
inlined = njit(inline="always")

_DIVERGENT_ENERGY = 1000.0
_TARGET_ACCEPTANCE = 0.75
# One path in `_CAREFUL_EVERY` takes steps `_CAREFUL_RATIO` times shorter, to reach narrow places.
_CAREFUL_EVERY, _CAREFUL_RATIO = 10, 4
_METRIC_UPDATES = (0.04, 0.08, 0.15, 0.25, 0.45, 0.8)


class HmcTarget(Protocol):
    """A posterior on an unconstrained vector. One object serves one chain."""

    @property
    def blocks(self) -> list[tuple[int, int]]:
        """The (count, size) of each run of blocks in the block-diagonal metric."""

    def extra_mass(self, curvature: Array) -> Array:
        """Mass for each coordinate, against walls too seldom met to show in the mean curvature."""

    @property
    def steps(self) -> int:
        """The mean number of leapfrog steps in a path."""

    def start(self, rng: np.random.Generator) -> Array: ...

    def travel(self, path: tuple[Any, ...]) -> tuple[float, float]:
        """`leapfrog` on this target's density."""

    def adapt(self, position: Array) -> None:
        """Tune the jumps. Called a few times, in warm-up only."""

    def jump(self, position: Array, rng: np.random.Generator) -> Array:
        """Any other moves that leave the posterior invariant."""


@inlined
def leapfrog(density: Callable[..., float], data: Any, path: Any) -> tuple[float, float]:
    """Move position, momentum and gradient in place. Returns the first and last log density."""
    position, momentum, gradient, first, width, inverse_mass, step, steps = path
    initial = final = 0.0
    for taken in range(steps + 1):
        final = density(position, gradient, data)
        if taken == 0:
            initial = final
        if not abs(final) < 1e30:
            return initial, -np.inf
        if steps == 0:
            break
        kick = step if 0 < taken < steps else step / 2
        for row in range(len(position)):
            momentum[row] += kick * gradient[row]
        if taken < steps:
            for row in range(len(position)):
                velocity = 0.0
                for column in range(width[row]):
                    velocity += inverse_mass[row, column] * momentum[np.uint64(first[row] + column)]
                position[row] += step * velocity
    return initial, final


@dataclass(frozen=True)
class Metric:
    """A block-diagonal mass matrix, stored by rows: row r's block starts at column `first[r]`."""

    first: IntArray
    width: IntArray
    inverse: Array
    root: Array

    @staticmethod
    def of(masses: list[Array]) -> "Metric":
        """`masses` holds arrays (count, size, size)."""
        widest = max(mass.shape[1] for mass in masses)

        def rows(transform: Callable[[Array], Array]) -> Array:
            parts = [transform(mass).reshape(-1, mass.shape[1]) for mass in masses]
            return np.concatenate([np.pad(p, [(0, 0), (0, widest - p.shape[1])]) for p in parts])

        sizes = np.concatenate([np.full(len(mass), mass.shape[1]) for mass in masses])
        first = np.repeat(np.cumsum(sizes) - sizes, sizes)
        return Metric(first, np.repeat(sizes, sizes), rows(np.linalg.inv), rows(np.linalg.cholesky))

    def times(self, rows: Array, vector: Array) -> Array:
        columns = self.first[:, None] + np.arange(rows.shape[1])
        return np.einsum("rc,rc->r", rows, vector.take(columns, mode="clip"))

    def kinetic_energy(self, momentum: Array) -> float:
        return float(momentum @ self.times(self.inverse, momentum)) / 2


_NO_METRIC = Metric.of([np.ones((1, 1, 1))])


def evaluate(target: HmcTarget, position: Array) -> tuple[float, Array]:
    """The log density and its gradient: a path of no steps, so that one function is compiled."""
    gradient, unused = np.zeros_like(position), _NO_METRIC
    path = (position, gradient, gradient, unused.first, unused.width, unused.inverse, 0.0, 0)
    return target.travel(path)[1], gradient


def _metric_from(gradients: Array, target: HmcTarget) -> Metric:
    """The gradient's covariance is the mean curvature, even where there are several modes."""
    if len(gradients) > 2:
        # A chain that is still on its way has a steady pull, which is not curvature.
        gradients = gradients - gradients.mean(axis=0)
    masses, start, extra = [], 0, target.extra_mass(np.mean(gradients**2, axis=0))
    for count, size in target.blocks:
        part = gradients[:, start : start + count * size].reshape(-1, count, size)
        covariance = np.einsum("nbi,nbj->bij", part, part) / len(part)
        shrinkage = min(1.0, (size / len(part)) ** 2 + 0.001)
        added = extra[start : start + count * size].reshape(count, size, 1)
        masses.append(
            (1 - shrinkage) * covariance + (shrinkage * covariance + added) * np.eye(size)
        )
        start += count * size
    return Metric.of(masses)


def _propose(
    target: HmcTarget, metric: Metric, position: Array, momentum: Array, step: float, steps: int
) -> tuple[Array, Array, float]:
    """The end of a path, the gradient there and the gain in energy."""
    end, moved, gradient = position.copy(), momentum.copy(), np.zeros_like(position)
    path = (end, moved, gradient, metric.first, metric.width, metric.inverse, step, steps)
    initial, final = target.travel(path)
    with np.errstate(all="ignore"):
        gain = initial - final + metric.kinetic_energy(moved) - metric.kinetic_energy(momentum)
    return end, gradient, gain if np.isfinite(gain) else np.inf


def hmc_chain(target: HmcTarget, warmup: int, rng: np.random.Generator) -> Iterator[Step]:
    """An endless chain, which adapts during its first `warmup` steps.

    A diverged path is rejected. It counts as a divergence if careful steps fail on it too.
    """
    position = target.start(rng)
    metric = _metric_from(evaluate(target, position)[1][None], target)
    updates = {int(share * warmup) for share in _METRIC_UPDATES}
    step, since_update, iteration = 0.1, 0, 0
    gradients: list[Array] = []
    while True:
        iteration += 1
        adapting = iteration <= warmup
        ratio = _CAREFUL_RATIO if iteration % _CAREFUL_EVERY == 0 else 1
        length = step * rng.uniform(0.7, 1.3)
        steps = target.steps * rng.uniform(0.5, 1.5) * min(1.0, 0.1 + iteration / max(warmup, 1))
        steps = int(steps) + 1
        momentum = metric.times(metric.root, rng.standard_normal(len(position)))
        end, _, gain = _propose(target, metric, position, momentum, length / ratio, steps)
        diverged = gain > _DIVERGENT_ENERGY and not adapting
        if diverged and ratio == 1:
            careful = (length / _CAREFUL_RATIO, steps * _CAREFUL_RATIO)
            diverged = _propose(target, metric, position, momentum, *careful)[2] > _DIVERGENT_ENERGY
        acceptance = np.exp(-max(gain, 0.0))
        position = target.jump(end if rng.random() < acceptance else position, rng)
        if adapting:
            gradients.append(evaluate(target, position)[1])
            if ratio == 1:
                since_update += 1
                step *= np.exp(2 * (acceptance - _TARGET_ACCEPTANCE) / (since_update + 2) ** 0.7)
            if iteration in updates:
                target.adapt(position)
                metric = _metric_from(np.array(gradients), target)
                gradients, since_update = gradients[len(gradients) * 3 // 4 :], 0
        yield Step(position, diverged)
