"""Fit and compare spherical and Euclidean models of votes."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from adaptive_core import progress
from adaptive_core.default_priors.latent.alignment import aligned, standardized
from adaptive_core.default_priors.latent.chains import Schedule, run_chains, thinned
from adaptive_core.default_priors.latent.hmc import hmc_chain
from adaptive_core.default_priors.latent.predictive import Comparison, Predictive, leave_each_out
from adaptive_core.default_priors.latent.responses import Responses, ResponseSource, load_responses
from adaptive_core.default_priors.latent.sphere_prior import (
    SpherePrior,
    angles_of,
    arc,
    unit_vectors,
)
from adaptive_core.default_priors.latent.vote_atlas import atlas_bytes
from adaptive_core.default_priors.latent.vote_targets import (
    EuclideanTarget,
    SphereTarget,
    VoteTarget,
)
from adaptive_core.errors import InputError
from adaptive_core.files.names import key, listing, quote, require
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.numerics.types import Array
from adaptive_core.results.summary import describe

GEOMETRIES: dict[str, Callable[..., VoteTarget]] = {
    "sphere": SphereTarget,
    "euclidean": EuclideanTarget,
}
LIMITS = (2000, 3000, 1_000_000)
MAX_DIMENSION = 10
# Enough for the default four chains at the most votes.
_MOST_ATLAS_BYTES = 4 * atlas_bytes(*LIMITS[:2])
MOST_GAPS = 0.4
_TITLES = {"sphere": ("Circle", "Sphere"), "euclidean": ("Line", "Plane")}
_SMALL = Schedule(chains=4, warmup=200, draws=350, attempts=8)
# A large chamber's chains take longer to settle and to cross the posterior.
_LARGE, _LARGE_CELLS = Schedule(chains=4, warmup=300, draws=600, attempts=8), 50_000
_KEPT_DRAWS, _SCORED_DRAWS, _CELLS_AT_ONCE, _CHECKED_CELLS = 1000, 800, 16_000, 40


@dataclass(frozen=True)
class VoteFit:
    """`points` (draws, members, axes) are aligned: unit vectors, or standardized coordinates."""

    geometry: str
    dimension: int
    responses: Responses = field(repr=False)
    points: Array = field(repr=False)
    probabilities: Array = field(repr=False)
    predictive: Predictive
    diagnostics: Diagnostics

    @property
    def spherical(self) -> bool:
        return self.geometry == "sphere"

    @property
    def title(self) -> str:
        if self.dimension <= 2:
            return _TITLES[self.geometry][self.dimension - 1]
        return f"{self.geometry.title()}, {self.dimension} dimensions"

    @property
    def notes(self) -> tuple[str, ...]:
        return self.responses.notes

    def ideal_points(self, anchor: str | None = None) -> pd.DataFrame:
        """Each member's place, with a 90% interval on the first axis; angles are in degrees.

        The places are mirrored if that puts the member named `anchor` on the right.
        """
        if self.spherical:
            centre = np.degrees(angles_of(self.points.mean(axis=0)))
            longitudes = np.degrees(angles_of(self.points)[..., 0])
            first = centre[:, 0] + (longitudes - centre[:, 0] + 180) % 360 - 180
        else:
            centre, first = self.points.mean(axis=0), self.points[..., 0]
        if anchor is not None and _right_side(self.responses, anchor) @ centre[:, 0] < 0:
            centre[:, 0], first = -centre[:, 0], -first
        table = describe(first)[["q05", "q95"]]
        table.insert(0, "position", centre[:, 0])
        for axis in range(1, self.dimension):
            table[f"position_{axis + 1}"] = centre[:, axis]
        table["rank"] = table["position"].rank(method="first").astype(int)
        if self.responses.groups:
            table.insert(0, "group", self.responses.groups)
        return table.set_axis(pd.Index(self.responses.people, name="member"))

    def distances(self) -> pd.DataFrame:
        """The mean distance between members: in radians, or in SDs of the ideal points."""
        draws = self.points[:: max(1, len(self.points) // 100)]
        total = sum(_distance(draw[:, None], draw[None], self.spherical) for draw in draws)
        return pd.DataFrame(total / len(draws), self.responses.people, self.responses.people)

    def fitted(self) -> pd.DataFrame:
        """The mean probability of a yes in every cell, gaps included."""
        members = pd.Index(self.responses.people, name="member")
        return pd.DataFrame(self.probabilities, members, self.responses.items)

    @property
    def share_classified(self) -> float:
        """The share of the fitted votes whose likelier side is the one taken."""
        values = self.responses.values
        return float(((self.probabilities > 0.5) == values)[~np.isnan(values)].mean())

    def to_dict(self) -> dict[str, Any]:
        return {
            "geometry": self.geometry,
            "dimension": self.dimension,
            "ideal_points": self.ideal_points().to_dict("index"),
            "share_classified": self.share_classified,
            "predictive": self.predictive.to_dict(),
            "diagnostics": self.diagnostics.to_dict(),
        }


def _distance(first: Array, second: Array, spherical: bool) -> Array:
    return arc(first, second) if spherical else np.linalg.norm(first - second, axis=-1)


def _points(target: VoteTarget, positions: Array) -> Array:
    members = target.split(positions)[0].astype(float)
    return unit_vectors(members) if isinstance(target, SphereTarget) else standardized(members)


def _checked_quantities(target: VoteTarget, positions: Array) -> Array:
    """The log-likelihood, each member's distance to another, and a spread of the cells' fits."""
    points, rng = _points(target, positions), np.random.default_rng(0)
    order = rng.permutation(target.members)
    ends = points[:, :, order], points[:, :, np.roll(order, 1)]
    chosen = rng.permutation(np.flatnonzero(target.signs.T))[:_CHECKED_CELLS]
    fits = np.empty((*positions.shape[:2], len(chosen) + 1))
    for index in np.ndindex(positions.shape[:2]):
        progress.report()
        cells = target.log_likelihood(positions[index].astype(float))
        fits[index] = [cells.sum(dtype=float), *cells.flat[chosen]]
    return np.concatenate([fits, _distance(*ends, isinstance(target, SphereTarget))], axis=-1)


def _score(
    make_target: Callable[[Array], VoteTarget], values: Array, positions: Array
) -> tuple[Predictive, Array]:
    """Leave out one member's vote at a time, and find each cell's mean probability of a yes.

    The scores are summed by roll call, since those of one roll call are not independent.
    """
    members, votes, hypers = make_target(values).split(thinned(positions, _SCORED_DRAWS))
    seen, answers = ~np.isnan(values.T), np.nan_to_num(values, nan=1.0)
    scores, fits = np.zeros((2, *seen.shape))
    totals, unsure, width = np.zeros(len(hypers)), 0, max(1, _CELLS_AT_ONCE // len(values))
    for start in progress.track(range(0, len(seen), width)):
        part = slice(start, start + width)
        target = make_target(answers[:, part])
        draws = np.hstack([x.reshape(len(hypers), -1) for x in (members, votes[:, part], hypers)])
        cells = np.array([target.log_likelihood(draw) for draw in draws])
        fits[part] = np.exp(cells).mean(axis=0, dtype=float).clip(1e-300, 1)
        observed = np.ascontiguousarray(cells[:, seen[part]].T)
        scores[part][seen[part]], _, doubts = leave_each_out(observed)
        totals += observed.sum(axis=0, dtype=float)
        unsure += int(doubts.sum())
    dic = float(np.log(fits[seen]).sum() - 2 * totals.var())
    predictive = Predictive(scores.sum(axis=1), np.ones(len(seen)), unsure / int(seen.sum()), dic)
    return predictive, np.where(answers == 1, fits.T, 1 - fits.T)


def _right_side(data: Responses, anchor: str | None) -> Array:
    """Weights on those drawn to the right: the anchor, or Republicans, or the first members."""
    if anchor is not None:
        named = [name for name in data.people if key(name).split(" (")[0] == key(anchor)]
        if len(named) > 1:
            raise InputError(f"The anchor {quote(anchor)} could be {listing(named)}. Give one.")
        chosen = named[0] if named else require(anchor, data.people, data.name, "member")
        return np.array([name == chosen for name in data.people], dtype=float)
    right = np.array(
        [key(group) in ("r", "republican", "right", "200") for group in data.groups or ()]
    )
    return right.astype(float) if right.any() else 0.5 ** np.arange(len(data.people))


def _check_model(geometry: str, dimension: int) -> None:
    if geometry not in GEOMETRIES:
        raise InputError(f"The geometry must be sphere or euclidean, not {geometry!r}.")
    if not 1 <= dimension <= MAX_DIMENSION:
        raise InputError(f"The dimension must be 1 to {MAX_DIMENSION}, not {dimension}.")


def _check_circle_chains(members: int, votes: int, chains: int) -> None:
    most = _MOST_ATLAS_BYTES // atlas_bytes(members, votes)
    if chains > most:
        raise InputError(
            f"On the circle each chain keeps a map of all {votes:,} votes, and {chains} of them "
            f"would not fit in memory. Ask for at most {most} chains."
        )


def fit_votes(
    responses: ResponseSource,
    geometry: str = "sphere",
    dimension: int = 1,
    *,
    prior: SpherePrior | None = None,
    anchor: str | None = None,
    seed: int = 1,
    chains: int = 4,
    draws: int | None = None,
) -> VoteFit:
    """Place the members of a chamber by their votes.

    Args:
        responses: A file, a DataFrame, an array, or the result of `load_responses`.
        geometry: "sphere" or "euclidean", whose prior is matched to the spherical one.
        dimension: That of the space. The sphere of dimension 1 is the circle.
        prior: A `SpherePrior` of `default_priors.latent.sphere_prior`, in place of the default.
        anchor: A member to put on the right.
        seed: The same seed gives the same numbers.
        chains: Chains to run.
        draws: Draws a chain; by default, more until the checks pass.
    Returns:
        A fit with `ideal_points()`, `distances()`, `fitted()` and `diagnostics`.
    Example:
        >>> ac.fit_votes("house.ord", "sphere", anchor="Byrne").ideal_points()
    """
    started = time.perf_counter()
    _check_model(geometry, dimension)
    data = load_responses(responses)
    held = ~np.isnan(data.values).all(axis=0)
    absent = np.isnan(data.values[:, held]).sum(axis=1) >= MOST_GAPS * max(int(held.sum()), 1)
    data = data.without_people(
        absent, f"missing {MOST_GAPS:.0%} of the votes or more"
    ).informative()
    data.require("A voting model", most=LIMITS, binary=True)
    schedule = (_LARGE if data.values.size > _LARGE_CELLS else _SMALL).overridden(chains, draws)
    if (geometry, dimension) == ("sphere", 1):
        _check_circle_chains(len(data.people), len(data.items), chains)
    right_side = _right_side(data, anchor)
    make_target = partial(GEOMETRIES[geometry], dimension=dimension, prior=prior or SpherePrior())
    target = make_target(data.values)
    with progress.span(0, 0.92):
        positions, diagnostics = run_chains(
            lambda warmup, rng: hmc_chain(make_target(data.values), warmup, rng),
            partial(_checked_quantities, target),
            schedule,
            seed,
        )
    with progress.span(0.92, 1, "Scoring predictions"):
        predictive, probabilities = _score(make_target, data.values, positions)
    points = _points(target, thinned(positions, _KEPT_DRAWS))
    points = aligned(points, right_side, spherical=geometry == "sphere")
    diagnostics = diagnostics.timed(started)
    simpler = "fewer dimensions (--dimensions)" if dimension > 1 else "fewer votes"
    data = data.with_notes(*schedule.advice(diagnostics, simpler))
    return VoteFit(geometry, dimension, data, points, probabilities, predictive, diagnostics)


def compare_geometries(
    responses: ResponseSource,
    dimensions: Sequence[int] = (1,),
    geometries: Sequence[str] = tuple(GEOMETRIES),
    **options: Any,
) -> Comparison[VoteFit]:
    """Fit each geometry of voting in each dimension, and score its predictions.

    Args:
        responses: A file, a DataFrame, an array, or the result of `load_responses`.
        dimensions: The dimensions to try.
        geometries: Either or both of "sphere" and "euclidean".
        **options: The keywords of `fit_votes`.
    Returns:
        A comparison with `table()`, `verdict`, `best` and `fits`.
    Example:
        >>> ac.compare_geometries("house.ord", [1, 2]).table()
    """
    models = {f"{name}-{size}": (name, size) for size in dimensions for name in geometries}
    if not models:
        raise InputError("Choose at least one geometry and one dimension.")
    for model in models.values():
        _check_model(*model)
    data, fits = load_responses(responses), {}
    for name in progress.track(models):
        with progress.span(0, 1, "{} in dimension {}".format(*models[name]).capitalize()):
            fits[name] = fit_votes(data, *models[name], **options)
    return Comparison(fits)
