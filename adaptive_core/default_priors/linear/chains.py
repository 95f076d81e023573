"""Start and drive the chains of the collapsed sampler."""

from functools import partial
from typing import Any

import numpy as np

from adaptive_core import progress
from adaptive_core.default_priors.linear.marginal import Chain, Posterior
from adaptive_core.default_priors.linear.priors import LEAVES, Mixing, ShrinkagePrior
from adaptive_core.default_priors.linear.regression import EXACT_FIT, LEAST_NOISE, Regression
from adaptive_core.default_priors.linear.sweeps import advance
from adaptive_core.engine.cores import core, parallel_map
from adaptive_core.errors import InputError
from adaptive_core.inference.diagnostics import MIN_ESS, Diagnostics
from adaptive_core.inference.driver import Standard, doubling, sample_until_passed
from adaptive_core.numerics.model_space import guide_from, log_model_prior, swap_partners
from adaptive_core.numerics.types import Array

# About a tenth of a second's work, counted as in `sweep_cost`.
_CHUNK_COST, _MAX_RETRY_COST = 1e8, 2e11
# At first a draw takes as many sweeps as are nearly free.
_FREE_COST, _MAX_FIRST_THIN, _WARMUP = 100_000, 4, 250


def sweep_cost(p: int) -> int:
    """A sweep's time, roughly in nanoseconds."""
    return p**3 + 60 * p**2 + 1000 * p + 2000


def target_of(
    regression: Regression,
    prior: ShrinkagePrior,
    mixing: str = Mixing.hyper_g_n,
    concentration: float = 1.0,
) -> Posterior:
    p, selects = len(regression.terms), prior is ShrinkagePrior.directional_g
    correlated = selects or prior is ShrinkagePrior.correlated
    if selects:
        correlation: Array = regression.gram / regression.n
    else:
        correlation = regression.regular_correlation if correlated else np.eye(p)
    # `swap_partners` centres its columns, and these are already centred in effect.
    mirrored = np.vstack([regression.triangle[:, :-1], -regression.triangle[:, :-1]])
    return Posterior(
        n=float(regression.n),
        gram=regression.gram,
        cross=regression.cross,
        correlation=correlation,
        correlated=correlated,
        hyper_g=selects and mixing == Mixing.hyper_g_n,
        concentration=float(concentration) if prior is ShrinkagePrior.polya_tree else 0.0,
        selects=selects,
        log_model_prior=log_model_prior(p),
        partners=swap_partners(mirrored, np.arange(p)),
    )


def load_sampler() -> None:
    """Compile or load the sampler, saying so, before chains start on several threads."""
    if not advance.signatures:
        tiny = Regression.of(np.arange(4.0), np.array([0.0, 1, 0, 1]), ["x"])
        with progress.announce("Loading the sampler (slow on first use only)"), progress.span(0, 0):
            Runner(target_of(tiny, ShrinkagePrior.horseshoe), np.random.default_rng(0)).draw(1, 1)


def sample_scales(
    regression: Regression,
    prior: ShrinkagePrior,
    settings: dict[str, Any],
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> tuple[Array, Diagnostics]:
    """Checked draws under a prior with local scales. `shape` is (chains, draws)."""
    load_sampler()
    (chains, draws), cost = shape, sweep_cost(len(regression.terms))
    first_thin = int(np.clip(_FREE_COST // cost, 1, _MAX_FIRST_THIN))
    with progress.span(0, 0.15, "Warming up"):
        target = target_of(regression, prior, **settings)
        runners = [Runner(target, stream) for stream in rng.spawn(chains)]
        parallel_map(partial(Runner.warm_up, sweeps=_WARMUP * first_thin), runners)

    def draw(thin: int) -> Array:
        standardized = np.array(parallel_map(lambda r: r.draw(draws, thin * first_thin), runners))
        if np.median(standardized[..., -2]) < LEAST_NOISE:
            raise InputError(EXACT_FIT)
        return regression.natural_draws(standardized, rng)

    def is_hopeless(failed: Diagnostics) -> bool:
        next_cost = 2 ** (failed.attempts - 1) * first_thin * cost * chains * draws
        # Running longer cannot give more effective draws than are kept.
        return chains * draws <= MIN_ESS or next_cost > _MAX_RETRY_COST

    with progress.span(0.15, 1):
        return sample_until_passed(doubling(draw), Standard(attempts=7), "Sampling", is_hopeless)


class Runner:
    """One chain. Its start is drawn from the prior, so chains begin far apart."""

    def __init__(self, target: Posterior, rng: np.random.Generator) -> None:
        p = len(target.cross)
        tau = 1.0 if target.selects else abs(rng.standard_cauchy())
        self._target, self._rng = target, rng
        self._guide: Array = np.zeros(p)
        self._chain = Chain(
            scales=np.clip(tau * np.abs(rng.standard_cauchy(p)), 1e-3, 1e2),
            tau=np.array([tau]),
            included=np.full(p, not target.selects),
            log_leaves=np.zeros(LEAVES),
            upper=np.zeros((p + 1, p + 1)),
            order=np.zeros(p, np.int64),
            prior_upper=np.zeros((p + 1, p + 1)),
            prior_order=np.zeros(p, np.int64),
            data_column=np.zeros(p),
            prior_column=np.zeros(p),
        )
        if target.selects:
            # A few sweeps under a prior that insists on a random size give the first model.
            wanted = rng.integers(min(p, int(target.n) // 2) + 1)
            self._target = target._replace(log_model_prior=-30.0 * abs(np.arange(p + 1) - wanted))
            with progress.span(0, 0):
                self.draw(1, 3)
            self._target = target

    def warm_up(self, sweeps: int) -> None:
        draws = self.draw(sweeps, 1)
        self._guide = guide_from(draws[sweeps // 2 :, :-2] != 0)

    def draw(self, count: int, thin: int) -> Array:
        """Rows of standardized slopes, sigma, and tau or the model's size."""
        p = len(self._guide)
        out, step = np.zeros((count, p + 2)), max(1, int(_CHUNK_COST / (thin * sweep_cost(p))))
        with core():
            for start in range(0, count, step):
                progress.report(start / count)
                rows = out[start : start + step]
                advance(self._target, self._chain, self._guide, thin, rows, self._rng)
        return out
