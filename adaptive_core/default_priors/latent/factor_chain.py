"""A chain of the Gaussian factor model."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from adaptive_core.default_priors.latent.factor_gibbs import gibbs_sweep
from adaptive_core.default_priors.latent.factor_jumps import change_factors
from adaptive_core.default_priors.latent.factor_state import FactorState
from adaptive_core.default_priors.latent.hmc import compiled
from adaptive_core.numerics.types import Array

_SWEEPS_A_DRAW = 10


@compiled
def _advance(state: FactorState, rng: np.random.Generator) -> None:
    for _ in range(_SWEEPS_A_DRAW):
        change_factors(state, rng)
        gibbs_sweep(state, rng)


def _start(
    values: Array, variances: Array, inclusions: Array, rng: np.random.Generator
) -> FactorState:
    """A start with any number of factors, from none to all, equally likely."""
    items, factors = values.shape[1], len(variances)
    included = (np.arange(factors) < rng.integers(factors + 1)).astype(float)
    columns = np.ascontiguousarray(values.T)
    return FactorState(
        values=columns,
        variances=variances,
        log_odds=logit(inclusions),
        included=included,
        loadings=rng.normal(0, 0.3, (factors, items)) * included[:, None],
        means=rng.normal(0, 0.3, (items,)),
        noise=rng.uniform(0.3, 1, (items,)),
        latent=np.nan_to_num(columns),
        fitted=np.zeros_like(columns),
    )


def gaussian_chain(
    values: Array, variances: Array, inclusions: Array, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Endless draws: the dimension, means, noise variances and loadings; and every cell's fit."""
    state = _start(values, variances, inclusions, rng)
    while True:
        _advance(state, rng)
        parts = [state.included.sum()], state.means, state.noise, state.loadings.ravel()
        yield np.concatenate(parts), state.fitted.T
