"""Run several chains on each imputation, and keep going until they pass their checks."""

import math
import time
from functools import partial

import numpy as np

from adaptive_core import progress
from adaptive_core.default_priors.selection.candidates import SearchSpace
from adaptive_core.default_priors.selection.chain import Chain, Posterior, compile_sampler
from adaptive_core.default_priors.selection.methods import Method
from adaptive_core.engine.cores import core, parallel_map
from adaptive_core.inference.diagnostics import Diagnostics, diagnose
from adaptive_core.inference.driver import Standard, doubling, sample_until_passed
from adaptive_core.numerics.types import Array

_WARMUP_SHARE = 0.2
_MIN_WARMUP = 200
# Chains this far apart are in different modes, and a few doublings will not join them.
_HOPELESS_RHAT = 1.5


def sample(
    spaces: list[SearchSpace], method: Method, *, chains: int, draws: int, doublings: int, seed: int
) -> tuple[Array, Diagnostics, int]:
    """Draws, their checks, and one chain's sweeps with its warm-up. Each space has `chains`.

    A draw holds the predictors' indicators, the intercept, the terms, δ and the imaginary events.
    """
    started = time.perf_counter()
    compile_sampler()
    posteriors = [Posterior.of(space, method) for space in spaces]
    generators = iter(np.random.default_rng(seed).spawn(len(spaces) * chains))
    # With δ free, LCL and LCE can have a second mode near the full model. One chain starts
    # there, or chains that all missed it would pass their checks.
    two_modes = method.samples_delta and not method.traits.imaginary
    runners = [
        Chain(posterior, next(generators), from_full=two_modes and number == 1)
        for posterior in posteriors
        for number in range(chains)
    ]

    def run(index: int, thin: int) -> Array:
        with core():
            space, trace = spaces[index // chains], runners[index].run(draws, thin)
        parts = space.predictors_in(trace.included), *space.natural(trace.theta)
        return np.column_stack([*parts, trace.delta, trace.imaginary_events])

    def warm_up(chain: Chain) -> None:
        with core():
            chain.warm_up(warmup)

    def draw(thin: int) -> Array:
        return np.array(parallel_map(partial(run, thin=thin), range(len(runners))))

    def check(quantities: Array) -> Diagnostics:
        return Diagnostics.worst([diagnose(part) for part in np.split(quantities, len(spaces))])

    warmup, label = max(_MIN_WARMUP, math.ceil(_WARMUP_SHARE * draws)), f"Sampling {method.label}"
    with progress.span(0, 0.15, label):
        parallel_map(warm_up, runners)
    with progress.span(0.15, 1):
        quantities, checks = sample_until_passed(
            doubling(draw, check),
            Standard(attempts=doublings + 1),
            label,
            is_hopeless=lambda failed: not failed.max_rhat < _HOPELESS_RHAT,
        )
    return quantities, checks.timed(started), warmup + draws * 2 ** (checks.attempts - 1)
