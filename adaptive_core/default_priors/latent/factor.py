"""Fit a Gaussian or probit factor model whose dimension is unknown."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from adaptive_core.default_priors.latent.chains import Schedule, Step, run_chains, thinned
from adaptive_core.default_priors.latent.factor_chain import gaussian_chain
from adaptive_core.default_priors.latent.factor_prior import dimension_prior, factor_schedule
from adaptive_core.default_priors.latent.probit_chain import probit_chain
from adaptive_core.default_priors.latent.responses import Responses, ResponseSource, load_responses
from adaptive_core.errors import InputError
from adaptive_core.files.names import listing
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.numerics.types import Array
from adaptive_core.results.summary import describe

LIMITS = (50_000, 100, 500_000)
MAX_FACTORS = 20
# A principal axis of the common part is sizeable if it carries this much of one item's variance.
SIZEABLE = 0.5
_GAUSSIAN = Schedule(chains=4, warmup=100, draws=500, attempts=5)
_PROBIT = Schedule(chains=4, warmup=200, draws=500, attempts=16)
_CHECKED_PAIRS, _SUMMARIZED_DRAWS = 40, 2000


@dataclass(frozen=True)
class FactorFit:
    """Draws (chains, draws, ...) of the dimension and of `loadings` (factors, items).

    The loadings are in units of each item's total SD, and any rotation of them is as good: use
    them only through the methods here. For yes-or-no items they describe the latent responses.
    """

    responses: Responses = field(repr=False)
    remedy: str
    power: float
    dimensions: Array = field(repr=False)
    loadings: Array = field(repr=False)
    variances: Array = field(repr=False)
    fitted_values: Array = field(repr=False)
    diagnostics: Diagnostics

    @property
    def factors(self) -> int:
        return self.loadings.shape[2]

    @property
    def family(self) -> str:
        return "binary" if self.responses.is_binary else "gaussian"

    @property
    def notes(self) -> tuple[str, ...]:
        is_full = np.mean(self.dimensions == self.factors) > 0.1
        room = f"All {self.factors} candidate factors are often in use. Allow more (--factors)."
        return (*self.responses.notes, *([room] if is_full else []))

    def _axes(self) -> Array:
        """The variance along each principal axis of the common part, largest first."""
        loadings = thinned(self.loadings, _SUMMARIZED_DRAWS)
        return np.linalg.eigvalsh(loadings @ loadings.mT)[:, ::-1].clip(0)

    def dimension(self) -> pd.DataFrame:
        """The probability of each number of included factors, and of `SIZEABLE` ones."""
        counts = {"posterior": self.dimensions, "sizeable": (self._axes() > SIZEABLE).sum(axis=1)}
        shares = {
            name: np.bincount(count.astype(int).ravel(), minlength=self.factors + 1) / count.size
            for name, count in counts.items()
        }
        prior = dimension_prior(self.remedy, self.factors, self.power)
        return pd.DataFrame({"prior": prior, **shares}).rename_axis("factors")

    def variance_shares(self) -> pd.DataFrame:
        """The share of all items' variance along each principal axis of the common part."""
        table = describe(self._axes() / len(self.responses.items))
        return table.set_axis(pd.RangeIndex(1, self.factors + 1, name="axis"))

    def communalities(self) -> pd.DataFrame:
        """The share of each item's variance that the factors explain."""
        return describe((self.loadings**2).sum(axis=2), self.responses.items).rename_axis("item")

    def _mean_product(self, sds: Array) -> pd.DataFrame:
        items = self.responses.items
        rows = (self.loadings * sds[:, :, None]).reshape(-1, len(items))
        matrix = rows.T @ rows / self.dimensions.size
        np.fill_diagonal(matrix, (sds**2).mean(axis=(0, 1)))
        return pd.DataFrame(matrix, pd.Index(items, name="item"), items)

    def correlation(self) -> pd.DataFrame:
        return self._mean_product(np.ones_like(self.variances))

    def covariance(self) -> pd.DataFrame:
        """In the items' own units; for yes-or-no items, in units of the probit's noise."""
        return self._mean_product(np.sqrt(self.variances))

    def fitted(self) -> pd.DataFrame:
        """The expected answer, or probability of a yes, in every cell, gaps included."""
        people = pd.Index(self.responses.people, name="person")
        return pd.DataFrame(self.fitted_values, people, self.responses.items)

    def to_dict(self) -> dict[str, Any]:
        dimension = self.dimension()
        return {
            "dimension": dimension["posterior"].to_dict(),
            "sizeable_dimension": dimension["sizeable"].to_dict(),
            "prior_dimension": dimension["prior"].to_dict(),
            "variance_shares": self.variance_shares().to_dict("index"),
            "communalities": self.communalities().to_dict("index"),
            "correlation": self.correlation().to_dict("index"),
            "covariance": self.covariance().to_dict("index"),
            "diagnostics": self.diagnostics.to_dict(),
            "settings": {"family": self.family, "remedy": self.remedy, "factors": self.factors},
            "notes": self.notes,
        }


def _unpack(states: Array, items: int) -> tuple[Array, Array, Array]:
    """Standardized means and loadings, and the total variances."""
    means, noise = states[..., 1 : items + 1], states[..., items + 1 : 2 * items + 1]
    loadings = states[..., 2 * items + 1 :].reshape(*states.shape[:-1], -1, items)
    variances = noise + (loadings**2).sum(axis=-2)
    sds = np.sqrt(variances)
    return means / sds, loadings / sds[..., None, :], variances


def _checked_quantities(states: Array, items: int) -> Array:
    """The dimension, each item's mean and communality, and a spread of the correlations."""
    means, loadings, _ = _unpack(states, items)
    pairs = np.transpose(np.triu_indices(items, 1))
    first, second = pairs[:: max(1, len(pairs) // _CHECKED_PAIRS)].T
    correlations = (loadings[..., first] * loadings[..., second]).sum(axis=-2)
    return np.concatenate([states[..., :1], means, (loadings**2).sum(axis=-2), correlations], -1)


def _note_mixed_items(data: Responses) -> Responses:
    binary = np.all((data.values == 0) | (data.values == 1) | np.isnan(data.values), axis=0)
    if binary.all() or not binary.any():
        return data
    names = np.array(data.items, dtype=object)
    if binary.mean() > 0.5:
        raise InputError(
            f"Most columns of {data.name} are yes-or-no, but not {listing(names[~binary])}. Leave "
            "those out (--ignore), or say which of their values are gaps (--gap-code)."
        )
    return data.with_notes(f"Fitted as numbers, like the other items: {listing(names[binary])}.")


def _averaging(chain: Iterator[tuple[Array, Array]], warmup: int, average: Array) -> Iterator[Step]:
    """The chain's states. The cells' fits are too many to store, so `average` keeps their mean."""
    for kept, (state, fits) in enumerate(chain, start=1 - warmup):
        if kept > 0:
            average += (fits - average) / kept
        yield Step(state)


def fit_factors(
    responses: ResponseSource,
    remedy: str = "inclusion",
    *,
    factors: int = 6,
    power: float = 2.0,
    seed: int = 1,
    chains: int = 4,
    draws: int | None = None,
) -> FactorFit:
    """Fit a factor model: probit if every answer is yes or no, and otherwise Gaussian.

    Args:
        responses: A file, a DataFrame, an array, or the result of `load_responses`.
        remedy: What falls with each factor: its "variance", its odds of "inclusion", or "none".
        factors: The most factors that there may be.
        power: How fast the later factors fade: factor k falls as k to this power.
        seed: The same seed gives the same numbers.
        chains: Chains to run.
        draws: Draws a chain; by default, more until the checks pass.
    Returns:
        A fit with `dimension()`, `variance_shares()`, `communalities()` and `diagnostics`.
    Example:
        >>> ac.fit_factors("symptoms.csv", "variance", factors=8).dimension()
    """
    started = time.perf_counter()
    if not 1 <= factors <= MAX_FACTORS:
        raise InputError(f"The number of factors must be 1 to {MAX_FACTORS}, not {factors}.")
    prior = factor_schedule(remedy, factors, power)
    data = _note_mixed_items(load_responses(responses).informative())
    data.require("A factor model", most=LIMITS)
    binary, items = data.is_binary, len(data.items)
    centre = 0.0 if binary else np.nanmean(data.values, axis=0)
    scale = 1.0 if binary else np.nanstd(data.values, axis=0, ddof=1)
    schedule = (_PROBIT if binary else _GAUSSIAN).overridden(chains, draws)
    averages: list[Array] = []

    def make_chain(warmup: int, rng: np.random.Generator) -> Iterator[Step]:
        averages.append(average := np.zeros(data.values.shape))
        if binary:
            return _averaging(probit_chain(data.values, *prior, warmup, rng), warmup, average)
        standardized = (data.values - centre) / scale
        return _averaging(gaussian_chain(standardized, *prior, rng), warmup, average)

    states, diagnostics = run_chains(
        make_chain, lambda states: _checked_quantities(states, items), schedule, seed
    )
    _, loadings, variances = _unpack(states, items)
    fitted = centre + scale * np.mean(averages, axis=0)
    draws_of = (states[..., 0].copy(), loadings, variances * np.square(scale))
    simpler = "fewer candidate factors (--factors), or leaving out items that nearly repeat others"
    data = data.with_notes(*schedule.advice(diagnostics, simpler))
    return FactorFit(data, remedy, power, *draws_of, fitted, diagnostics.timed(started))
