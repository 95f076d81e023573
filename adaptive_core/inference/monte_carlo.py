"""How much a fit's summaries would vary from one seed to the next.

Chains are not the only source. Any other is described by *shifts*, (shifts, draws): each row is a
small random change in the draws' log weights, and their effects on a summary add up in squares.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from adaptive_core.inference.diagnostics import ENDS, ess_bulk, mcse, rhat
from adaptive_core.numerics.types import Array

ERRORS = ("mcse_mean", "mcse_sd", "mcse_q05", "mcse_q95")
# A quantile's slope is taken over two of its errors on each side, within these probabilities.
_SLOPE_REACH = (0.01, 0.045)

Effects = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Noise:
    """The sources of error in draws shaped (chains, draws, quantities), imputation by imputation.

    `history` holds the shifts from a historical model that was itself sampled. Resampled draws
    form no chains, and `resampling` holds the shifts that stand in for them. A saved fit has no
    shifts, so all its quantities are taken to be worth `ess_limit` draws at most.
    """

    imputations: int = 1
    history: Array | None = None
    resampling: Array | None = None
    ess_limit: float = np.inf

    def errors(self, draws: Array) -> Array:
        """The standard error of each quantity's mean, SD and interval ends, as (quantities, 4)."""
        flat = draws.reshape(-1, draws.shape[-1])
        if self.resampling is None:
            each = [mcse(group) for group in np.split(draws, self.imputations)]
            sampling = np.linalg.norm(each, axis=0) / self.imputations
        else:
            sampling = _errors(_under(self.resampling), flat)
        errors = self._total(sampling, lambda effects: _errors(effects, flat))
        if np.isinf(self.ess_limit):
            return errors
        surplus = replace(self, ess_limit=np.inf).effective_draws(draws) / self.ess_limit
        return errors * np.sqrt(np.maximum(surplus, 1))[:, None]

    def effective_draws(self, draws: Array) -> Array:
        """How many independent draws would give each mean as precisely."""
        flat = draws.reshape(-1, draws.shape[-1])
        centred, spread = flat - flat.mean(axis=0), flat.std(axis=0)

        def error(effects: Effects) -> Array:
            return np.linalg.norm(effects(centred), axis=0) / np.where(spread > 0, spread, 1)

        if self.resampling is None:
            sizes = np.array([ess_bulk(group) for group in np.split(draws, self.imputations)])
            sampling = np.sqrt((1 / sizes).sum(axis=0)) / self.imputations
        else:
            sampling = np.maximum(error(_under(self.resampling)), len(flat) ** -0.5)
        return np.minimum(self._total(sampling, error) ** -2, self.ess_limit)

    def rhat(self, draws: Array) -> Array:
        """Chains of different imputations rightly differ, so this is the worst of any one."""
        return np.max([rhat(group) for group in np.split(draws, self.imputations)], axis=0)

    def _total(self, sampling: Array, error: Callable[[Effects], Array]) -> Array:
        # The spread between imputations includes their sampling error, but is a rougher estimate.
        own = np.maximum(sampling, error(self._between)) if self.imputations > 1 else sampling
        return own if self.history is None else np.hypot(own, error(_under(self.history)))

    def _between(self, centred: Array) -> Array:
        count = self.imputations
        return centred.reshape(count, -1, centred.shape[-1]).mean(axis=1) / np.sqrt(
            count**2 - count
        )


CHAINS_ALONE = Noise()


def _under(shifts: Array) -> Effects:
    return lambda centred: shifts @ centred / len(centred)


def _errors(effects: Effects, flat: Array) -> Array:
    """`effects` takes centred values (draws, quantities) to each shift's change in their means."""

    def of_mean(values: Array) -> Array:
        return np.linalg.norm(effects(values - values.mean(axis=0)), axis=0)

    ordered, spread = np.sort(flat.T), flat.std(axis=0)

    def quantile(probability: Array | float) -> Array:
        position = np.rint(probability * (len(flat) - 1)).astype(int)
        return ordered[np.arange(len(ordered)), position]

    def of_end(probability: float) -> Array:
        error = of_mean((flat <= quantile(probability)).astype(float))
        reach = np.clip(2 * error, *_SLOPE_REACH)
        return error * (quantile(probability + reach) - quantile(probability - reach)) / (2 * reach)

    of_sd = of_mean((flat - flat.mean(axis=0)) ** 2) / np.where(spread > 0, 2 * spread, 1)
    return np.column_stack([of_mean(flat), of_sd, *map(of_end, ENDS)])
