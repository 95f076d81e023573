"""Run several chains on each imputation, and keep going until they pass their checks."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from adaptive_core import progress
from adaptive_core.default_priors.selection.candidates import SearchSpace
from adaptive_core.default_priors.selection.chain import Chain, Posterior, Trace, compile_sampler
from adaptive_core.default_priors.selection.methods import Method
from adaptive_core.engine.cores import core, parallel_map
from adaptive_core.inference import arviz
from adaptive_core.inference.diagnostics import Diagnostics, ess_bulk, rhat
from adaptive_core.numerics.types import Array

_WARMUP_SHARE = 0.2
_MIN_WARMUP = 200
_FIRST_RUN_SHARE = 0.7
# Chains this far apart are in different modes, and a few doublings will not join them.
_HOPELESS_RHAT = 1.5


@dataclass(frozen=True, eq=False)
class Sample:
    """`quantities` is (imputations, chains, draws, k), and `checks` has a row for each of the k.

    They are the predictors' indicators, the intercept, the terms, δ and the imaginary events.
    `sweeps` counts one chain's, with its warm-up.
    """

    quantities: Array
    checks: pd.DataFrame
    diagnostics: Diagnostics
    sweeps: int


def sample(
    designs: Sequence[SearchSpace],
    method: Method,
    *,
    chains: int,
    draws: int,
    doublings: int,
    seed: int,
) -> Sample:
    """`chains` and `draws` are for each design. Each doubling thins the draws by two."""
    started = time.perf_counter()
    compile_sampler()
    arviz.start_import()
    posteriors = [Posterior.of(design, method) for design in designs]
    generators = iter(np.random.default_rng(seed).spawn(len(designs) * chains))
    # With δ free, LCL and LCE can have a second mode near the full model. One chain starts
    # there, or chains that all missed it would pass their checks.
    two_modes = not method.imaginary and method.delta != "n"
    runners = [
        Chain(posterior, next(generators), from_full=two_modes and number == 1)
        for posterior in posteriors
        for number in range(chains)
    ]
    warmup = max(_MIN_WARMUP, math.ceil(_WARMUP_SHARE * draws))

    done = _FIRST_RUN_SHARE if doublings else 1.0
    with progress.span(0, done, f"Sampling {method.label}"):
        traces = parallel_map(partial(_first_run, warmup=warmup, draws=draws), runners)
    result, thin = _judged(designs, traces, warmup + draws), 1
    while _worth_longer(result.diagnostics) and thin < 2**doublings:
        label = f"Sampling {method.label}: {2 * thin} times as long, to pass its checks"
        with progress.span(done, (done + 1) / 2, label):
            later = parallel_map(partial(_later_run, draws=draws, thin=thin), runners)
        traces = [trace.continued_by(more) for trace, more in zip(traces, later, strict=True)]
        done, thin = (done + 1) / 2, 2 * thin
        result = _judged(designs, traces, warmup + draws * thin)
    seconds = time.perf_counter() - started
    diagnostics = replace(result.diagnostics, seconds=seconds, attempts=thin.bit_length())
    return replace(result, diagnostics=diagnostics)


def _worth_longer(diagnostics: Diagnostics) -> bool:
    return not diagnostics.ok and diagnostics.max_rhat < _HOPELESS_RHAT


def _first_run(chain: Chain, warmup: int, draws: int) -> Trace:
    share = warmup / (warmup + draws)
    with core():
        with progress.span(0, share):
            chain.warm_up(warmup)
        with progress.span(share, 1):
            return chain.run(draws)


def _later_run(chain: Chain, draws: int, thin: int) -> Trace:
    with core():
        return chain.run(draws, thin)


def _quantities(design: SearchSpace, trace: Trace) -> Array:
    predictors = design.predictors_in(trace.included)
    coefficients = design.natural(trace.theta)
    return np.column_stack([predictors, *coefficients, trace.delta, trace.imaginary_events])


def _judged(designs: Sequence[SearchSpace], traces: Sequence[Trace], sweeps: int) -> Sample:
    chains = len(traces) // len(designs)
    flat = np.array([_quantities(designs[i // chains], trace) for i, trace in enumerate(traces)])
    quantities = flat.reshape(len(designs), chains, *flat.shape[1:])
    sizes, ratios = np.stack([_checks(part) for part in quantities], axis=1)
    # For an indicator, the bulk ESS is also that of the mean.
    variance = (quantities.var(axis=(1, 2)) / sizes).mean(axis=0)
    if len(designs) > 1:
        # Having few imputations is a Monte Carlo error too.
        variance = np.maximum(variance, quantities.mean(axis=(1, 2)).var(axis=0, ddof=1))
    checks = pd.DataFrame(
        {
            "mcse": np.sqrt(variance / len(designs)),
            "ess_bulk": len(designs) ** 2 / (1 / sizes).sum(axis=0),
            "rhat": ratios.max(axis=0),
        }
    )
    diagnostics = Diagnostics(0, float(ratios.max()), float(checks["ess_bulk"].min(skipna=False)))
    if len(designs) > 1:
        worth = quantities.var(axis=(0, 1, 2)) / checks["mcse"] ** 2
        checks["ess_bulk"] = checks["ess_bulk"].clip(upper=worth)
    return Sample(quantities, checks, diagnostics, sweeps)


def _checks(draws: Array) -> list[Array]:
    progress.report()
    return [ess_bulk(draws), rhat(draws)]
