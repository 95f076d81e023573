"""Simulated responses whose truth is known."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from adaptive_core.default_priors.latent.responses import Responses
from adaptive_core.default_priors.latent.sphere_prior import unit_vectors, yes_probability
from adaptive_core.numerics.types import Array

FACTOR_DIMENSION = 3
_SYMPTOMS = (
    *("Pain", "Stiffness", "Swelling", "Weakness"),
    *("Low mood", "Worry", "Irritability", "Withdrawal"),
    *("Tiredness", "Poor sleep", "Early waking", "Drowsiness"),
)


def _with_gaps(values: np.ndarray, share: float, rng: np.random.Generator) -> Array:
    return np.where(rng.random(values.shape) < share, np.nan, values)


@cache
def factor_example(binary: bool = False, seed: int = 1) -> Responses:
    """Twelve symptoms driven by three factors, as scores or as present and absent."""
    rng, items, people = np.random.default_rng(seed), len(_SYMPTOMS), 400 if binary else 600
    loadings = np.zeros((FACTOR_DIMENSION, items))
    loadings[0] = 0.2
    loadings[np.arange(items) // 4, np.arange(items)] = rng.uniform(0.6, 0.8, items)
    noise = rng.standard_normal((people, items)) * np.sqrt(1 - (loadings**2).sum(axis=0))
    latent = rng.standard_normal((people, FACTOR_DIMENSION)) @ loadings + noise
    values = latent > rng.normal(0, 0.3, items) if binary else np.round(50 + 10 * latent, 1)
    name = "Simulated symptom checklist" if binary else "Simulated symptom scores"
    return Responses.from_array(_with_gaps(values, 0.03, rng), _SYMPTOMS, name=name)


@dataclass(frozen=True)
class IrtExample:
    """The truth is on the scale of a two-parameter fit. Abilities are a mixture of normals."""

    responses: Responses
    discriminations: Array
    difficulties: Array
    means: Array
    sd: float
    weights: Array

    def density(self, abilities: Array) -> pd.Series:
        scores = (np.asarray(abilities)[:, None] - self.means) / self.sd
        heights = np.exp(-(scores**2) / 2) @ self.weights / (self.sd * np.sqrt(2 * np.pi))
        return pd.Series(heights, abilities)


@cache
def irt_example(two_humps: bool = True, seed: int = 1) -> IrtExample:
    """Six hundred people, from two groups or one, try fourteen tasks."""
    rng, people, items = np.random.default_rng(seed), 600, 14
    means, sd = (np.array([-1.3, 1.1]), 0.45) if two_humps else (np.zeros(2), 1.2)
    weights = np.array([0.45, 0.55])
    abilities = rng.normal(rng.choice(means, people, p=weights), sd)
    slopes = rng.permutation(np.geomspace(0.8, 2.6, items))
    difficulties = np.linspace(-1.8, 1.8, items)
    values = rng.random((people, items)) < expit(slopes * (abilities[:, None] - difficulties))
    responses = Responses.from_array(
        _with_gaps(values, 0.02, rng),
        [f"Task {number + 1}" for number in range(items)],
        name=f"Simulated tasks, {'two groups' if two_humps else 'one group'} of people",
    )
    scale, origin = np.exp(np.log(slopes).mean()), np.average(difficulties, weights=slopes)
    truth = (slopes / scale, scale * (difficulties - origin), scale * (means - origin), scale * sd)
    return IrtExample(responses, *truth, weights)


@dataclass(frozen=True)
class VoteExample:
    """`angles` are the members' true places on the circle, in degrees."""

    responses: Responses
    angles: pd.Series


@cache
def vote_example(seed: int = 1) -> VoteExample:
    """A chamber on a circle, where the two far wings often vote together against the centre."""
    rng, votes = np.random.default_rng(seed), 60
    blocs = {"Far left": (-2.3, 0.2, 4), "Left": (-0.8, 0.35, 20)}
    blocs |= {"Right": (0.8, 0.35, 20), "Far right": (2.3, 0.2, 4)}
    angles = np.concatenate([np.sort(rng.normal(*bloc)) for bloc in blocs.values()])
    groups = [name for name, bloc in blocs.items() for _ in range(bloc[2])]
    yes, no = unit_vectors(rng.uniform(-np.pi, np.pi, (2, votes, 1)))
    members = unit_vectors(angles[:, None, None])
    probabilities = yes_probability(members, yes, no, 3 + rng.exponential(20, votes))
    responses = Responses.from_array(
        _with_gaps(rng.random(probabilities.shape) < probabilities, 0.03, rng),
        [f"Vote {number + 1}" for number in range(votes)],
        [f"Member {number + 1}" for number in range(len(angles))],
        groups,
        "Simulated chamber",
    )
    return VoteExample(responses, pd.Series(np.degrees(angles), responses.people))
