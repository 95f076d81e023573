"""The voting models as targets for the sampler: their starts, and their jumps between modes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from adaptive_core.default_priors.latent.hmc import evaluate
from adaptive_core.default_priors.latent.sphere_prior import (
    EUCLIDEAN_LOG_SD,
    SpherePrior,
    angles_of,
    matched_euclidean_scale,
    unit_vectors,
)
from adaptive_core.default_priors.latent.vote_atlas import LARGE_CHAMBER, VoteAtlas
from adaptive_core.default_priors.latent.vote_density import (
    WORK_ROWS,
    VoteData,
    travel_euclidean,
    travel_sphere,
)
from adaptive_core.default_priors.latent.vote_link import Link
from adaptive_core.numerics.types import Array

_VECTOR_WIDTH = 16
_WHOLE_MOVES = 2
_ANGLE_MASS = 40.0

# Changes its rows in place, and returns the log Hastings ratio of each.
Proposer = Callable[[Array, np.random.Generator], Array]


class VoteTarget(ABC):
    """Given the votes' parameters the members are independent, and the other way round."""

    steps, member_jumps, vote_jumps = 20, 1, 1

    def __init__(
        self, values: Array, dimension: int, constants: list[float], vote_size: int, hypers: int
    ) -> None:
        members, votes = values.shape
        self.members, self.votes, self.dimension = members, votes, dimension
        self.blocks = [(members, dimension), (votes, vote_size), (1, hypers)]
        self.signs = np.nan_to_num(2 * values - 1)
        padded = np.pad(self.signs.T, [(0, 0), (0, -members % _VECTOR_WIDTH)])
        padded = np.ascontiguousarray(padded, dtype=np.float32)
        self.seen = np.abs(padded)
        work, points, pulls = (
            np.zeros((rows, padded.shape[1]), np.float32)
            for rows in (WORK_ROWS, dimension + 1, dimension + 1)
        )
        self.data = VoteData(
            signs=padded,
            members=members,
            dimension=dimension,
            prior=np.array(constants, dtype=float),
            link=Link.for_members(padded.shape[1]),
            cells=np.zeros_like(padded),
            log_priors=np.zeros(members + votes),
            work=work,
            points=points,
            pulls=pulls,
            small=np.zeros((8, dimension + 1)),
        )

    @abstractmethod
    def travel(self, path: tuple[Any, ...]) -> tuple[float, float]: ...

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def _propose_votes(self, votes: Array, rng: np.random.Generator) -> Array:
        """Change `votes` in place, and return the log Hastings ratio of each."""

    @abstractmethod
    def _propose_frame(self, position: Array, rng: np.random.Generator) -> float:
        """Change the axes in place, keeping the likelihood. Returns the log Jacobian."""

    def _vote_proposers(self, position: Array) -> list[Proposer]:
        return [self._propose_votes] * self.vote_jumps

    def adapt(self, position: Array) -> None:
        return None

    def extra_mass(self, curvature: Array) -> Array:
        return np.full_like(curvature, 0.3)

    def split(self, position: Array) -> tuple[Array, Array, Array]:
        """Views of the members, the votes and the hyperparameters, along the last axis."""
        lead, start, end = position.shape[:-1], self.members * self.dimension, -self.blocks[2][1]
        members = position[..., :start].reshape(*lead, self.members, -1)
        return members, position[..., start:end].reshape(*lead, self.votes, -1), position[..., end:]

    def log_likelihood(self, position: Array) -> Array:
        """(votes, members), zero at a gap."""
        evaluate(self, position)
        return (self.data.cells * self.seen)[:, : self.members]

    def _conditional(self, position: Array, part: int) -> Array:
        """The log density of each member (part 0) or vote (part 1), given the rest."""
        likelihood = self.log_likelihood(position).sum(axis=part, dtype=float)
        priors = self.data.log_priors
        return likelihood + (priors[self.members :] if part else priors[: self.members])

    def jump(self, position: Array, rng: np.random.Generator) -> Array:
        """A bold Metropolis proposal for every member, for every vote, and for the axes."""
        position = position.copy()
        for_members: list[Proposer] = [_propose_members] * self.member_jumps
        for part, proposers in enumerate([for_members, self._vote_proposers(position)]):
            current, before = self.split(position)[part], self._conditional(position, part)
            for propose in proposers:
                proposal = position.copy()
                moved = self.split(proposal)[part]
                hastings = propose(moved, rng)
                after = self._conditional(proposal, part)
                accepted = after - before + hastings > -rng.exponential(size=len(moved))
                current[accepted], before[accepted] = moved[accepted], after[accepted]
        return self._metropolis(position, self._propose_frame, rng)

    def _metropolis(
        self,
        position: Array,
        propose: Callable[[Array, np.random.Generator], float],
        rng: np.random.Generator,
    ) -> Array:
        density = evaluate(self, position)[0]
        for _ in range(_WHOLE_MOVES):
            proposal = position.copy()
            jacobian = propose(proposal, rng)
            proposed = evaluate(self, proposal)[0]
            if proposed - density + jacobian > -rng.exponential():
                position, density = proposal, proposed
        return position

    def _rough_scores(self, count: int, rng: np.random.Generator) -> Array:
        """Principal components of the votes, mirrored, stretched and blurred at random."""
        seen = np.abs(self.signs)
        centred = (self.signs - self.signs.sum(axis=0) / seen.sum(axis=0).clip(1)) * seen
        left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
        scores = np.zeros((self.members, count))
        kept = min(count, len(sizes))
        scores[:, :kept] = left[:, :kept] * sizes[:kept] / (sizes[0] or 1) * np.sqrt(self.members)
        scores *= rng.choice([-1, 1], count) * rng.uniform(0.7, 1.3, count)
        return scores + rng.normal(0, 0.1, scores.shape)


def _propose_members(members: Array, rng: np.random.Generator) -> Array:
    sizes = np.exp(rng.uniform(-2.3, 0.7, (len(members), 1)))
    members += sizes * rng.standard_normal(members.shape)
    return np.zeros(len(members))


def _propose_concentration(position: Array, rng: np.random.Generator) -> float:
    position[rng.integers(-3, -1)] += rng.normal(0, np.exp(rng.uniform(-2.5, 0.5)))
    return 0.0


def _turn(pair: Array, angle: float) -> Array:
    return pair @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


class SphereTarget(VoteTarget):
    def __init__(self, values: Array, dimension: int, prior: SpherePrior) -> None:
        constants = [prior.omega_rate, prior.tau_rate, prior.lambda_shape, prior.lambda_rate]
        constants.append(not prior.uniform_positions)
        super().__init__(values, dimension, constants, 2 * dimension + 1, 3)
        # The more members, the narrower and further apart a vote's modes.
        effort = (110, 4, 14, 4) if self.members > LARGE_CHAMBER else (30, 1, 2, 2)
        self.steps, self.member_jumps, self.vote_jumps, self._atlas_jumps = effort
        self._atlas: VoteAtlas | None = None

    def adapt(self, position: Array) -> None:
        if self.dimension == 1:
            members, _, hypers = self.split(position)
            # The old map goes first, so that a chain never holds two.
            self._atlas = None
            self._atlas = VoteAtlas(self.signs, members[:, 0], np.exp(hypers[-1]))

    def jump(self, position: Array, rng: np.random.Generator) -> Array:
        """Also draws λ from its conditional, and tries new values of ω and τ."""
        position = super().jump(position, rng)
        shape, rate = self.data.prior[2:4]
        kappas = np.exp(self.split(position)[1][:, -1])
        position[-1] = np.log(rng.gamma(shape + self.votes) / (rate + kappas.sum()))
        return self._metropolis(position, _propose_concentration, rng)

    def _vote_proposers(self, position: Array) -> list[Proposer]:
        if self._atlas is None:
            return super()._vote_proposers(position)
        from_atlas = partial(self._atlas.propose, self.split(position)[0][:, 0])
        return [self._propose_votes, *[from_atlas] * self._atlas_jumps]

    def extra_mass(self, curvature: Array) -> Array:
        mass = super().extra_mass(curvature)
        members, votes, _ = self.split(mass)
        members[:] = votes[:, :-1] = _ANGLE_MASS
        return mass

    def travel(self, path: tuple[Any, ...]) -> tuple[float, float]:
        return travel_sphere(self.data, path)

    def start(self, rng: np.random.Generator) -> Array:
        """The likeliest of a few ways to bend the principal components round the sphere."""
        scores = self._rough_scores(self.dimension + 1, rng)
        starts = [self._start_at(0.8 * scores[:, 0], scores[:, 1:-1], rng)]
        for side, offset in product((-1, 1), (0.0, 0.5)):
            longitudes = np.arctan2(scores[:, 0], offset + side * scores[:, 1])
            starts.append(self._start_at(longitudes, scores[:, 2:], rng))
        return max(starts, key=lambda position: self.log_likelihood(position).sum())

    def _start_at(self, longitudes: Array, heights: Array, rng: np.random.Generator) -> Array:
        angles = np.column_stack([longitudes, np.arctan(heights / 2)])
        points = unit_vectors(angles)
        sides = [angles_of((self.signs == sign).T @ points) for sign in (1, -1)]
        votes = np.hstack([*sides, rng.normal(3, 0.3, (self.votes, 1))])
        return np.r_[angles.ravel(), votes.ravel(), rng.normal([0, -1.5, -3], 0.3)]

    def _propose_votes(self, votes: Array, rng: np.random.Generator) -> Array:
        k, kind = self.dimension, rng.random(len(votes))
        redrawn, swapped, stretched = kind < 0.35, kind > 0.55, (kind >= 0.35) & (kind <= 0.55)
        votes[redrawn, :-1] = rng.uniform(-np.pi, np.pi, (redrawn.sum(), 2 * k))
        # Each position's trade for the other's antipode keeps the cut, but not where it is steep.
        places = votes[swapped, :-1].reshape(-1, 2, k)[:, ::-1]
        places[..., 0] += np.pi + rng.normal(0, 0.25, (len(places), 1))
        places[..., 1:] *= -1
        votes[swapped, :-1] = places.reshape(-1, 2 * k)
        votes[:, -1] += rng.normal(0, 1.2, len(votes)) * ~stretched
        # The data fix the cut and √κ times the separation, so trade one for the other.
        gap = (votes[:, :k] - votes[:, k:-1] + np.pi) % (2 * np.pi) - np.pi
        log_stretch = rng.normal(0, 0.5, len(votes)) * stretched
        widening = gap * np.expm1(log_stretch)[:, None]
        votes[:, :k] += widening / 2
        votes[:, k:-1] -= widening / 2
        votes[:, -1] -= 2 * log_stretch
        reversible = (np.abs(gap + widening) <= np.pi).all(axis=1)
        return np.where(reversible, k * log_stretch, -np.inf)

    def _propose_frame(self, position: Array, rng: np.random.Generator) -> float:
        k, (members, votes, _) = self.dimension, self.split(position)
        angles = np.concatenate([members, votes[:, :k], votes[:, k:-1]])
        angle = rng.normal(0, rng.uniform(0.5, 8) / np.sqrt(self.members))
        if k == 1 or rng.random() < 0.3:
            turned, jacobian = angles + angle * np.eye(k)[0], 0.0
        else:
            points, plane = unit_vectors(angles), rng.permutation(k + 1)[:2]
            points[:, plane] = _turn(points[:, plane], angle / 5)
            turned, cosines = angles_of(points), np.cos(angles[:, 1:])
            log_ratios = np.log(np.abs(cosines) / np.cos(turned[:, 1:]))
            jacobian = float(np.sum(log_ratios @ np.arange(1, k)))
            # A latitude past the pole stays past it, or the move could not be undone.
            turned[:, 1:] = np.where(cosines < 0, np.pi - turned[:, 1:], turned[:, 1:])
        members[:] = turned[: self.members]
        votes[:, :k], votes[:, k:-1] = turned[self.members :].reshape(2, -1, k)
        return jacobian


class EuclideanTarget(VoteTarget):
    def __init__(self, values: Array, dimension: int, prior: SpherePrior) -> None:
        constants = [np.log(matched_euclidean_scale(prior, dimension)), EUCLIDEAN_LOG_SD]
        super().__init__(values, dimension, constants, dimension + 1, 2)

    def travel(self, path: tuple[Any, ...]) -> tuple[float, float]:
        return travel_euclidean(self.data, path)

    def start(self, rng: np.random.Generator) -> Array:
        scores = self._rough_scores(self.dimension, rng)
        design = np.column_stack([np.ones(self.members), scores])
        ridge = design.T @ design + np.eye(self.dimension + 1)
        votes = 2 * np.linalg.solve(ridge, design.T @ self.signs).T
        return np.r_[scores.ravel(), votes.ravel(), rng.normal(0.3, 0.2, 2)]

    def _propose_votes(self, votes: Array, rng: np.random.Generator) -> Array:
        log_stretch = rng.normal(0, 0.4, len(votes))
        votes *= np.exp(log_stretch)[:, None]
        return votes.shape[1] * log_stretch

    def _propose_frame(self, position: Array, rng: np.random.Generator) -> float:
        members, votes, hypers = self.split(position)
        change = rng.normal(0, 1.5 / np.sqrt(self.members))
        axes, move = rng.permutation(self.dimension)[:2], rng.integers(3)
        if move == 0 and len(axes) == 2:
            members[:, axes] = _turn(members[:, axes], change)
            votes[:, 1 + axes] = _turn(votes[:, 1 + axes], change)
        elif move == 1:
            members[:, axes[0]] += change / 3
            votes[:, 0] -= change / 3 * votes[:, 1 + axes[0]]
        else:
            members *= np.exp(change)
            votes[:, 1:] /= np.exp(change)
            hypers[1] -= change
            return change * (self.members - self.votes) * self.dimension
        return 0.0
