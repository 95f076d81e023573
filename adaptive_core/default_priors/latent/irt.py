"""Fit and compare item-response models."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from adaptive_core import progress
from adaptive_core.default_priors.latent.chains import Schedule, run_chains, thinned
from adaptive_core.default_priors.latent.hmc import hmc_chain
from adaptive_core.default_priors.latent.irt_patterns import Patterns
from adaptive_core.default_priors.latent.irt_prior import IrtPrior, matched_priors
from adaptive_core.default_priors.latent.irt_target import (
    COMPONENTS,
    Identified,
    IrtModel,
    IrtTarget,
    normal_mode,
)
from adaptive_core.default_priors.latent.predictive import Comparison, Predictive, leave_each_out
from adaptive_core.default_priors.latent.responses import Responses, ResponseSource, load_responses
from adaptive_core.errors import InputError, SamplingError
from adaptive_core.files.names import listing
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.numerics.types import Array
from adaptive_core.results.summary import describe, summarize

MODELS = {
    "rasch-normal": "Rasch, normal",
    "2pl-normal": "Two-parameter, normal",
    "rasch-dp": "Rasch, Dirichlet process",
    "2pl-dp": "Two-parameter, Dirichlet process",
}
LIMITS = (50_000, 200, 2_000_000)
_SCHEDULE = Schedule(chains=4, warmup=200, draws=250, attempts=8)
# The largest SD over draws of the change in log-likelihood when the grid's spacing is halved.
_GRID_TOLERANCE, _GRID_TRIES = 0.1, 3
_SCORED_DRAWS = 600


@dataclass(frozen=True)
class IrtFit:
    """Draws (chains, draws, ...) on the scale where log discriminations and intercepts sum to 0."""

    model: str
    responses: Responses = field(repr=False)
    prior: IrtPrior
    draws: Identified = field(repr=False)
    predictive: Predictive
    grid_error: float
    diagnostics: Diagnostics

    @property
    def title(self) -> str:
        return MODELS[self.model]

    @cached_property
    def fingerprint(self) -> str:
        return self.responses.fingerprint + sha256(self.draws.intercepts.tobytes()).hexdigest()

    @property
    def notes(self) -> tuple[str, ...]:
        return self.responses.notes

    def discriminations(self) -> pd.DataFrame:
        return summarize(self.draws.discriminations, self.responses.items).rename_axis("item")

    def difficulties(self) -> pd.DataFrame:
        """The ability at which a yes is as likely as a no."""
        difficulties = -self.draws.intercepts / self.draws.discriminations
        return summarize(difficulties, self.responses.items).rename_axis("item")

    def item_table(self) -> pd.DataFrame:
        """Each item's difficulty and discrimination, with 90% intervals."""
        slopes, intercepts = self.draws[:2]
        parts = [
            describe(draws, self.responses.items)[["mean", "q05", "q95"]].set_axis(
                [name, f"{name}_q05", f"{name}_q95"], axis=1
            )
            for name, draws in (("difficulty", -intercepts / slopes), ("discrimination", slopes))
        ]
        return pd.concat(parts, axis=1).rename_axis("item")

    def _mixtures(self) -> tuple[Array, ...]:
        return tuple(thinned(part, _SCORED_DRAWS)[..., None] for part in self.draws[2:])

    def ability_grid(self) -> Array:
        """Evenly spaced abilities that span about 99% of people."""
        means, sds, weights = self._mixtures()
        rng = np.random.default_rng(0)
        abilities = means + sds * rng.standard_normal((*means.shape[:2], 20))
        shares = np.broadcast_to(weights, abilities.shape)
        low, high = np.quantile(abilities, [0.005, 0.995], weights=shares, method="inverted_cdf")
        return np.linspace(low, high, 101)

    def ability_density(self, abilities: Array | None = None) -> pd.DataFrame:
        """The population's density of ability, with its 90% band."""
        at = self.ability_grid() if abilities is None else np.asarray(abilities)
        means, sds, weights = self._mixtures()
        heights = weights * np.exp(-(((at - means) / sds) ** 2) / 2) / (sds * np.sqrt(2 * np.pi))
        return describe(heights.sum(axis=1)).set_axis(pd.Index(at, name="ability"))

    def item_curves(self, abilities: Array) -> pd.DataFrame:
        """The mean probability of a yes to each item at each ability."""
        slopes, intercepts = (thinned(part, 200)[:, None] for part in self.draws[:2])
        curves = expit(intercepts + slopes * np.asarray(abilities)[:, None]).mean(axis=0)
        return pd.DataFrame(curves, pd.Index(abilities, name="ability"), self.responses.items)

    def abilities(self) -> pd.DataFrame:
        """Each person's posterior mean and SD of ability."""
        patterns = Patterns.of(self.responses.values)
        low, high = self.ability_grid()[[0, -1]]
        at = np.linspace(1.5 * low - high / 2, 1.5 * high - low / 2, 161)
        yes, no = (patterns.answers == answer for answer in (1, 0))
        draws = list(zip(*(thinned(part, 100)[..., None] for part in self.draws), strict=True))
        posterior = np.zeros((len(yes), len(at)))
        for slopes, intercepts, means, sds, weights in progress.track(draws):
            logits = intercepts + slopes * at
            joint = -(yes @ np.logaddexp(0, -logits) + no @ np.logaddexp(0, logits))
            joint = np.exp(joint - joint.max(axis=1, keepdims=True))
            joint *= (weights / sds * np.exp(-(((at - means) / sds) ** 2) / 2)).sum(axis=0) + 1e-300
            posterior += joint / joint.sum(axis=1, keepdims=True) / len(draws)
        mean = posterior @ at
        table = np.column_stack([mean, np.sqrt(posterior @ at**2 - mean**2)])[patterns.of_person]
        return pd.DataFrame(table, pd.Index(self.responses.people, name="person"), ["mean", "sd"])

    def to_dict(self) -> dict[str, Any]:
        return {
            "discrimination": self.discriminations().to_dict("index"),
            "difficulty": self.difficulties().to_dict("index"),
            "ability_density": self.ability_density().reset_index().to_dict("list"),
            "predictive": self.predictive.to_dict(),
            "prior": asdict(self.prior),
            "diagnostics": {**self.diagnostics.to_dict(), "grid_error": self.grid_error},
        }


def _refuse_reversed_items(responses: Responses) -> None:
    """Discriminations are positive, so an item that runs against the rest cannot be fitted."""
    centred = np.nan_to_num(responses.values - np.nanmean(responses.values, axis=0))
    products = centred * (centred.sum(axis=1, keepdims=True) - centred)
    against = products.sum(axis=0) < -4 * np.sqrt((products**2).sum(axis=0))
    if against.any():
        raise InputError(
            f"In {responses.name}, a yes to {listing(compress(responses.items, against))} goes "
            "with no to the other items. These models need every yes to be a sign of one trait. "
            "Reverse the coding, or leave such columns out (--ignore)."
        )


def _checked_quantities(model: IrtModel, positions: Array) -> Array:
    """The items' parameters, and the share of people below five abilities."""
    slopes, intercepts, means, sds, weights = model.identify(positions)
    cuts = model.grid.centre + model.grid.core * np.linspace(-0.75, 0.75, 5)
    below = (weights[..., None] * ndtr((cuts - means[..., None]) / sds[..., None])).sum(axis=-2)
    return np.concatenate([slopes[..., : model.slopes], intercepts, below], axis=-1)


def _score(model: IrtModel, patterns: Patterns, positions: Array) -> tuple[Predictive, float]:
    """Leave out one person at a time, on a finer grid; and what that grid changes."""
    coarse = IrtTarget(model)
    fine = IrtTarget(replace(model, patterns=patterns, grid=model.grid.refined()))
    draws = thinned(positions, _SCORED_DRAWS)
    pointwise = np.column_stack([fine.pointwise(draw) for draw in progress.track(draws)])
    totals = patterns.counts @ pointwise
    error = np.std(totals - [coarse.log_likelihood(draw) for draw in draws])
    left_out, in_sample, unsure = leave_each_out(pointwise)
    unreliable = np.average(unsure, weights=patterns.counts)
    dic = patterns.counts @ in_sample - 2 * totals.var()
    return Predictive(left_out, patterns.counts, float(unreliable), float(dic)), float(error)


def _check_models(models: Sequence[str]) -> None:
    if not models or not set(models) <= set(MODELS):
        raise InputError(f"Choose models among {', '.join(MODELS)}, not {list(models)}.")


def fit_irt(
    responses: ResponseSource,
    model: str = "2pl-dp",
    *,
    prior: IrtPrior | None = None,
    seed: int = 1,
    chains: int = 4,
    draws: int | None = None,
) -> IrtFit:
    """Fit one item-response model to yes/no answers.

    Args:
        responses: A file, a DataFrame, an array, or the result of `load_responses`.
        model: "rasch-normal", "2pl-normal", "rasch-dp" or "2pl-dp".
        prior: An `IrtPrior` of `default_priors.latent.irt_prior`, in place of the default.
        seed: The same seed gives the same numbers.
        chains: Chains to run.
        draws: Draws a chain; by default, more until the checks pass.
    Returns:
        A fit with `item_table()`, `ability_density()`, `abilities()` and `diagnostics`.
    Example:
        >>> ac.fit_irt("tasks.csv", "2pl-normal").item_table()
    """
    started, prior = time.perf_counter(), prior or IrtPrior()
    schedule = _SCHEDULE.overridden(chains, draws)
    _check_models([model])
    is_rasch, is_mixture = model.startswith("rasch"), model.endswith("dp")
    if is_mixture and prior.standard:
        raise InputError("A prior with standard normal abilities needs a normal model.")
    data = load_responses(responses).informative()
    data.require("An item-response model", most=LIMITS, binary=True)
    _refuse_reversed_items(data)
    patterns = Patterns.of(data.values)
    collapsed = patterns.by_score() if is_rasch else patterns
    centre, grid = normal_mode(collapsed, is_rasch)
    components = COMPONENTS if is_mixture else int(not prior.standard)

    def sample(on: IrtModel) -> tuple[Array, Diagnostics]:
        return run_chains(
            lambda warmup, rng: hmc_chain(IrtTarget(on, centre), warmup, rng),
            lambda positions: _checked_quantities(on, positions),
            schedule,
            seed,
        )

    for _ in range(_GRID_TRIES):
        sampled = IrtModel(collapsed, is_rasch, components, prior, grid)
        with progress.span(0, 0.9):
            positions, diagnostics = sample(sampled)
        with progress.span(0.9, 1, "Scoring predictions"):
            predictive, error = _score(sampled, patterns, positions)
        if error <= _GRID_TOLERANCE:
            simpler = "leaving out items that nearly repeat others"
            data = data.with_notes(*schedule.advice(diagnostics, simpler))
            identified = sampled.identify(positions)
            return IrtFit(
                model, data, prior, identified, predictive, error, diagnostics.timed(started)
            )
        grid = grid.refined()
    raise SamplingError(
        "Abilities could not be integrated out accurately: some items separate people almost "
        "perfectly. Look for items that repeat one another, and leave one of each pair out."
    )


def compare_irt(
    responses: ResponseSource,
    models: Sequence[str] = tuple(MODELS),
    *,
    matching: str = "exact",
    seed: int = 1,
    chains: int = 4,
    draws: int | None = None,
) -> Comparison[IrtFit]:
    """Fit item-response models under matched priors, and score each on people left out.

    Args:
        responses: A file, a DataFrame, an array, or the result of `load_responses`.
        models: Any of "rasch-normal", "2pl-normal", "rasch-dp" and "2pl-dp".
        matching: How the priors are matched: "exact", "tuned" or "published".
        seed: The same seed gives the same numbers.
        chains: Chains to run.
        draws: Draws a chain; by default, more until the checks pass.
    Returns:
        A comparison with `table()`, `verdict`, `best` and `fits`.
    Example:
        >>> ac.compare_irt("tasks.csv", ["rasch-normal", "2pl-normal"]).table()
    """
    _check_models(models)
    data, priors, fits = load_responses(responses), matched_priors(matching), {}
    for model in progress.track(dict.fromkeys(models)):
        with progress.span(0, 1, MODELS[model]):
            prior = priors[model.split("-")[1]]
            fits[model] = fit_irt(data, model, prior=prior, seed=seed, chains=chains, draws=draws)
    return Comparison(fits)
