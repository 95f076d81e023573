"""An item-response model as a target for the sampler: its start, and its jumps between mixtures."""

import math
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from adaptive_core import progress
from adaptive_core.default_priors.latent.hmc import evaluate
from adaptive_core.default_priors.latent.irt_density import IrtData, travel_irt
from adaptive_core.default_priors.latent.irt_patterns import GAP, Grid, Patterns
from adaptive_core.default_priors.latent.irt_prior import (
    LOG_DISCRIMINATION_MEAN,
    LOG_DISCRIMINATION_VARIANCE,
    IrtPrior,
)
from adaptive_core.numerics.types import Array, IntArray

# The Dirichlet process is cut off at this many components.
COMPONENTS = 10


class Identified(NamedTuple):
    """Parameters on the scale where log discriminations and intercepts each sum to zero."""

    discriminations: Array
    intercepts: Array
    means: Array
    sds: Array
    weights: Array


@dataclass(frozen=True)
class IrtModel:
    """`components` is 0 for N(0, 1) abilities, 1 for any normal, and more for a mixture."""

    patterns: Patterns
    shared_slope: bool
    components: int
    prior: IrtPrior
    grid: Grid

    @property
    def items(self) -> int:
        return self.patterns.answers.shape[1]

    @property
    def slopes(self) -> int:
        return 1 if self.shared_slope else self.items

    @cached_property
    def parts(self) -> tuple[IntArray, IntArray]:
        return self.patterns.in_parts()

    def split(self, position: Array) -> list[Array]:
        """Views of the log slopes, intercepts, means, log SDs and log stick lengths."""
        ends = np.cumsum([0, self.slopes, self.items, self.components, self.components]).tolist()
        return [
            position[..., start:end] for start, end in zip(ends, [*ends[1:], None], strict=True)
        ]

    def identify(self, positions: Array) -> Identified:
        log_slopes, intercepts, means, log_sds, log_lengths = self.split(positions.astype(float))
        log_scale, origin = (part.mean(axis=-1, keepdims=True) for part in (log_slopes, intercepts))
        if not self.components:
            means, log_sds = origin, log_scale
        left = np.exp(-np.cumsum(np.exp(log_lengths), axis=-1))
        weights = -np.diff(left, prepend=1, append=0, axis=-1)
        slopes = np.broadcast_to(np.exp(log_slopes - log_scale), intercepts.shape)
        return Identified(slopes, intercepts - origin, means, np.exp(log_sds), weights)


class IrtTarget:
    """`centre` is a normal model's mode, about which the chain's start is scattered."""

    def __init__(self, model: IrtModel, centre: Identified | None = None) -> None:
        self.model, self.centre = model, centre
        self.blocks = [(1, model.slopes + model.items + max(3 * model.components - 1, 0))]
        self.people = float(model.patterns.counts.sum())
        # More people narrow the ridge along which a mixture can change, but do not shorten it.
        self.steps = int(np.clip(self.people**0.5 / 2, 25, 80)) if model.components > 1 else 7
        (patterns, parts), (nodes, widths) = model.parts, model.grid.nodes_and_widths()
        factor_rows, shapes = 2 * model.items + 1, max(model.components, 1)
        constants = LOG_DISCRIMINATION_MEAN, LOG_DISCRIMINATION_VARIANCE, *astuple(model.prior)
        self.data = IrtData(
            patterns=patterns,
            parts=parts,
            counts=model.patterns.counts,
            surplus=model.patterns.surplus,
            nodes=nodes,
            widths=widths,
            slopes=model.slopes,
            components=model.components,
            prior=np.array(constants, dtype=float),
            pointwise=np.zeros(len(patterns)),
            factors=np.ones((factor_rows, len(nodes))),
            factor_counts=np.zeros((factor_rows, len(nodes))),
            products=np.zeros((len(parts), len(nodes))),
            part_counts=np.zeros((len(parts), len(nodes))),
            shapes=np.zeros((shapes, len(nodes))),
            mixture=np.zeros((shapes, 3)),
            work=np.zeros((3, len(nodes))),
        )

    def travel(self, path: tuple[Any, ...]) -> tuple[float, float]:
        return travel_irt(self.data, path)

    def pointwise(self, position: Array) -> Array:
        """The log probability of each pattern."""
        evaluate(self, position)
        return self.data.pointwise.copy()

    def log_likelihood(self, position: Array) -> float:
        intercepts = self.model.split(position)[1]
        return float(self.pointwise(position) @ self.data.counts + self.data.surplus @ intercepts)

    def extra_mass(self, curvature: Array) -> Array:
        """A swap can put a heavy component in any place, so every place needs some of its mass."""
        mass = np.full_like(curvature, 0.1)
        if self.model.components > 1:
            split = self.model.split
            for extra, seen in zip(split(mass)[2:], split(curvature)[2:], strict=True):
                extra += 0.1 * seen.max()
        return mass

    def start(self, rng: np.random.Generator) -> Array:
        assert self.centre is not None
        position, (mean,), (sd,) = np.zeros(self.blocks[0][1]), self.centre.means, self.centre.sds
        log_slopes, intercepts, means, log_sds, _ = self.model.split(position)
        log_slopes[:] = np.log(self.centre.discriminations[: self.model.slopes] * sd)
        intercepts[:] = self.centre.intercepts + mean
        means[:], log_sds[:] = mean, np.log(sd)
        if self.model.components > 1:
            means += 0.7 * sd * rng.standard_normal(len(means))
            log_sds -= 0.35
        # Far from any mode, the gradients of a large sample would mislead the adaptation.
        near = self.climb(position + rng.normal(0, 0.2, len(position)), 40)
        return near + rng.normal(0, min(0.2, 3 / self.people**0.5), len(position))

    def climb(self, start: Array, iterations: int) -> Array:
        """Move towards the nearest mode."""
        from scipy.optimize import minimize

        def loss(position: Array) -> tuple[float, Array]:
            progress.report()
            density, gradient = evaluate(self, position)
            return -density / self.people, -gradient / self.people

        bounds = [(value - 5, value + 5) for value in start]
        return minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": iterations}).x

    def adapt(self, position: Array) -> None:
        """The jumps need no tuning."""

    def jump(self, position: Array, rng: np.random.Generator) -> Array:
        if self.model.components < 2:
            return position
        position, likelihood = position.copy(), self.log_likelihood(position)
        for first in (int(rng.integers(1, 4)), int(rng.integers(4, COMPONENTS))):
            proposal = self._redraw_from(min(first, self.model.components - 1), position, rng)
            proposed = self.log_likelihood(proposal)
            if proposed - likelihood > -rng.exponential():
                position, likelihood = proposal, proposed
        self._swap_neighbours(position, rng)
        return position

    def _redraw_from(self, first: int, position: Array, rng: np.random.Generator) -> Array:
        """Draw the components from `first` on, and the sticks between them, from the prior."""
        proposal, prior = position.copy(), self.model.prior
        log_slopes, intercepts, means, log_sds, log_lengths = self.model.split(proposal)
        count, log_scale = len(means) - first, log_slopes.mean()
        spread = math.sqrt(prior.mean_variance) * math.exp(log_scale)
        means[first:] = rng.normal(intercepts.mean(), spread, count)
        log_sds[first:] = log_scale + np.log(prior.scale / rng.gamma(prior.shape, size=count)) / 2
        kept = first - rng.integers(2)
        rate = prior.precision_rate + np.exp(log_lengths[:kept]).sum()
        precision = rng.gamma(prior.precision_shape + kept) / rate
        log_lengths[kept:] = np.log(rng.exponential(1 / precision, len(log_lengths) - kept))
        return proposal

    def _swap_neighbours(self, position: Array, rng: np.random.Generator) -> None:
        """Exchange neighbours with their weights, which only the sticks' prior notices."""
        _, _, means, log_sds, log_lengths = self.model.split(position)
        thresholds = rng.exponential(size=len(means))
        for h in range(rng.integers(2), len(log_lengths) - 1, 2):
            first, second = math.exp(log_lengths[h]), math.exp(log_lengths[h + 1])
            # The weights' density is proportional to 1 / (what is left before each stick).
            new_first = -math.log(math.exp(-first - second) - math.expm1(-first))
            new_second = first + second - new_first
            if new_first - first > -thresholds[h] and min(new_first, new_second) > 0:
                log_lengths[h], log_lengths[h + 1] = math.log(new_first), math.log(new_second)
                means[h], means[h + 1] = means[h + 1], means[h]
                log_sds[h], log_sds[h + 1] = log_sds[h + 1], log_sds[h]


def normal_mode(patterns: Patterns, shared_slope: bool) -> tuple[Identified, Grid]:
    """A quick fit with normal abilities, and a grid fine enough for abilities like those."""
    model = IrtModel(patterns, shared_slope, 0, IrtPrior(), Grid(0.0, 6.0, 0.15))
    yes = patterns.counts @ (patterns.answers == 1) + patterns.surplus
    shares = (yes + 1) / (patterns.counts @ (patterns.answers != GAP) + 2)
    mode = model.identify(IrtTarget(model).climb(np.r_[np.zeros(model.slopes), logit(shares)], 300))
    (mean,), (sd,) = mode.means, mode.sds
    yes = expit(mode.intercepts + mode.discriminations * np.linspace(-3, 3, 61)[:, None] * sd)
    information = (yes * (1 - yes) @ mode.discriminations**2).max()
    return mode, Grid(mean, 2 * sd, min(0.22 * sd, 0.8 / np.sqrt(information)))
