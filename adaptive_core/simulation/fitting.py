"""Fit one simulated data set as briefly as its scores allow.

A score averages over many data sets, so it needs fewer draws than a fit that is read on its own.
"""

from dataclasses import dataclass, replace

import numpy as np

from adaptive_core.borrowing.chains import QUICK, Target, run_chains
from adaptive_core.borrowing.large_sample import is_nearly_quadratic
from adaptive_core.borrowing.prior import Prior
from adaptive_core.borrowing.reweighting import mix
from adaptive_core.borrowing.sampling import (
    SAFE_JOINT_LIMIT,
    WEAK_WHITENING,
    Sample,
    nearly_separated,
    sample_posterior,
)
from adaptive_core.errors import SamplingError
from adaptive_core.numerics.weights import MAX_PARETO_K, resample, smoothed_weights, weighted_ess
from adaptive_core.results.diagnostics import MIN_ESS, Diagnostics, diagnose

CHAINS = 2
FULL_DRAWS = 1000
STUDY_MIN_ESS = 200
STUDY_MAX_RHAT = 1.05
_SHORT = QUICK.changed(chains=CHAINS, draws=500, adapt_delta=0.9)
_LONGER = _SHORT.changed(warmup=400, windows=(50, 100, 50), step_size=0.1)
# The draws of each retry, and its adapt_delta if the run before it diverged.
_RETRIES = ((1000, 0.95), (2500, 0.99))


def passes(diagnostics: Diagnostics) -> bool:
    return (
        diagnostics.divergences == 0
        and diagnostics.max_rhat <= STUDY_MAX_RHAT
        and diagnostics.min_ess_bulk >= STUDY_MIN_ESS
    )


@dataclass(frozen=True, eq=False)
class Outcome:
    """`how` is "short", "longer", "full" or "reweighted". A fit that stopped has no sample."""

    sample: Sample | None
    how: str
    error: str | None = None


def fit_briefly(target: Target, seed: int, *, full: bool = False) -> Outcome:
    """A short run, lengthened at most twice; or with `full`, the sampler that `fit` uses."""
    failure = ""
    # A sampler that was killed from outside would otherwise leave a failure in the results.
    for _ in range(2):
        try:
            return _sample(target, seed, full)
        except (SamplingError, np.linalg.LinAlgError) as error:
            failure = str(error)
    return Outcome(None, "full", failure)


def _sample(target: Target, seed: int, full: bool) -> Outcome:
    if full or is_nearly_quadratic(target.problem):
        return _sample_in_full(target, seed)
    steered, settings = target, _SHORT
    for attempt, retry in enumerate([*_RETRIES, None]):
        draws, divergences = run_chains(steered, settings, seed + attempt)
        monitored = target.monitored(draws).reshape(CHAINS, settings.draws, -1)
        diagnostics = diagnose(monitored, divergences=divergences)
        if passes(diagnostics) or retry is None:
            break
        if attempt and target.prior.samples_phi and not passes(diagnose(monitored[..., -1:])):
            # phi may have two modes, which only the full sampler can bridge.
            return _sample_in_full(target, seed + len(_RETRIES))
        whitening = WEAK_WHITENING if nearly_separated(target, draws) else steered.whitening
        steered = target.changed(joint_limit=SAFE_JOINT_LIMIT, whitening=whitening)
        adapt_delta = retry[1] if divergences else settings.adapt_delta
        settings = _LONGER.changed(draws=retry[0], adapt_delta=adapt_delta)
    return Outcome(Sample(target, draws, CHAINS, diagnostics), "longer" if attempt else "short")


def _sample_in_full(target: Target, seed: int) -> Outcome:
    return Outcome(sample_posterior(target, chains=CHAINS, draws=FULL_DRAWS, seed=seed), "full")


def reweight(anchor: Sample, prior: Prior) -> Outcome | None:
    """The anchor's draws under another prior on phi, or None where that cannot be trusted."""
    own = anchor.target.prior
    only_phi_differs = prior == own.with_settings(phi_mean=prior.phi_mean, phi_sd=prior.phi_sd)
    if not (only_phi_differs and prior.samples_phi and own.samples_phi):
        return None
    mixture, resolved = mix([anchor]), prior.with_settings(c=anchor.target.structure.c[0])
    weights, pareto_k = smoothed_weights(mixture.log_ratio(resolved))
    if not (pareto_k < MAX_PARETO_K and weighted_ess(weights) >= MIN_ESS):
        return None
    if not (passes(anchor.diagnostics) and mixture.covers(resolved)):
        return None
    draws = anchor.draws[resample(weights, len(weights))]
    # Repeated draws show as autocorrelation, so this ESS counts both the chains and the weights.
    checks = diagnose(anchor.target.monitored(draws).reshape(CHAINS, len(draws) // CHAINS, -1))
    if not passes(checks):
        return None
    target = replace(anchor.target, prior=prior)
    return Outcome(Sample(target, draws, CHAINS, checks), "reweighted")
