"""A posterior to sample, and draws from it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from adaptive_core.borrowing.priors.conditional import Structure
from adaptive_core.borrowing.priors.phi import Tilt
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.priors.shrinkage import kappa
from adaptive_core.borrowing.problem import Problem
from adaptive_core.numerics.types import Array, IntArray


@dataclass(frozen=True, eq=False)
class Draws:
    """On a `Problem`'s scale, chain after chain, with a column of phi and eta for each history.

    `pull` is 1/theta^2 less 1/d^2. The last two have one column or none.
    """

    intercepts: Array
    beta: Array
    pull: Array
    log_tau: Array
    phi: Array
    logit_phi: Array
    eta: Array
    log_centre_sd: Array
    log_sigma: Array

    def __len__(self) -> int:
        return len(self.beta)

    @property
    def parameters(self) -> Array:
        """One column for each of the design's."""
        return np.column_stack([self.intercepts, self.beta])

    def __getitem__(self, rows: IntArray | slice) -> "Draws":
        return Draws(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def join(parts: Sequence["Draws"]) -> "Draws":
        names = [field.name for field in fields(Draws)]
        return Draws(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that decides the posterior, and nothing of how it is sampled."""

    problem: Problem
    prior: Prior
    structure: Structure
    tilt: Tilt | None = None

    @staticmethod
    def of(problem: Problem, prior: Prior, seed: int) -> "Model":
        return Model(problem, prior, Structure.of(problem, prior, seed))

    def under(self, prior: Prior, tilt: Tilt | None) -> "Model":
        """The same data and projection, under a prior that differs only in the sliders."""
        assert prior.c is not None
        return Model(self.problem, prior, replace(self.structure, c=prior.c), tilt)

    def variances(self, draws: Draws) -> Array:
        """Each draw's theta^2."""
        return 1 / (draws.pull + self.prior.d**-2)

    def kappa(self, draws: Draws) -> Array:
        precision = np.exp(-2 * draws.log_sigma.sum(axis=1, keepdims=True))
        return kappa(self.variances(draws), self.problem.family.information * precision)

    def monitored(self, draws: Draws) -> Array:
        """The quantities whose convergence is checked, each phi last."""
        phi = [draws.logit_phi] if self.prior.samples_phi else []
        return np.column_stack([draws.parameters, draws.log_centre_sd, draws.log_sigma, *phi])
