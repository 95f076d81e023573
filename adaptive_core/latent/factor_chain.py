"""A chain of the factor sampler."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from adaptive_core.latent.chains import Step
from adaptive_core.latent.factor_gibbs import gibbs_sweep
from adaptive_core.latent.factor_jumps import change_factors
from adaptive_core.latent.factor_state import FactorState
from adaptive_core.latent.hmc import compiled
from adaptive_core.numerics.types import Array


@compiled
def _advance(state: FactorState, sweeps: int, rng: np.random.Generator) -> None:
    for _ in range(sweeps):
        change_factors(state, rng)
        gibbs_sweep(state, rng)


def start_state(
    values: Array, binary: bool, variances: Array, inclusions: Array, rng: np.random.Generator
) -> FactorState:
    """A start with any number of factors, from none to all, equally likely."""
    items, factors = values.shape[1], len(variances)
    included = (np.arange(factors) < rng.integers(factors + 1)).astype(float)
    columns = np.ascontiguousarray(values.T)
    return FactorState(
        values=columns,
        binary=binary,
        variances=variances,
        log_odds=logit(inclusions),
        included=included,
        loadings=rng.normal(0, 0.3, (factors, items)) * included[:, None],
        means=rng.normal(0, 0.3, (items,)),
        noise=rng.uniform(0.3, 1, (items,)),
        latent=np.nan_to_num(2 * columns - 1 if binary else columns),
        fitted=np.zeros_like(columns),
    )


def factor_chain(state: FactorState, sweeps: int, rng: np.random.Generator) -> Iterator[Step]:
    """Every `sweeps` sweeps: the dimension, the means, the noise variances and the loadings."""
    while True:
        _advance(state, sweeps, rng)
        unit = np.sqrt(state.noise) if state.binary else 1.0
        scaled = (state.means / unit, state.noise / unit**2, (state.loadings / unit).ravel())
        yield Step(np.concatenate([[state.included.sum()], *scaled]))
