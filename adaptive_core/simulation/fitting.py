"""Fit one simulated data set as briefly as its scores allow.

A score averages over many data sets, so it needs fewer draws than a fit that is read on its own.
"""

from dataclasses import dataclass, replace

import numpy as np

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.sampler.model import Model
from adaptive_core.borrowing.sampler.sampling import Sample, sample_posterior
from adaptive_core.borrowing.sensitivity.reweighting import mix, trusted_weights
from adaptive_core.errors import SamplingError
from adaptive_core.inference.diagnostics import diagnose
from adaptive_core.inference.driver import Standard
from adaptive_core.inference.weights import resample

CHAINS = 2
STUDY_MIN_ESS = 200
STUDY_MAX_RHAT = 1.05
_SHORT_DRAWS, _FULL_DRAWS = 500, 1000
_STUDY = Standard(STUDY_MAX_RHAT, STUDY_MIN_ESS, attempts=3, largest_thinning=5)
passes = _STUDY.is_met


@dataclass(frozen=True, eq=False)
class Outcome:
    """`how` is "short", "longer", "full" or "reweighted". A fit that stopped has no sample."""

    sample: Sample | None
    how: str
    error: str | None = None


def fit_briefly(model: Model, seed: int, *, full: bool = False) -> Outcome:
    """A short run, lengthened at most twice; or with `full`, one held to the standard of `fit`."""
    failure = ""
    # A sampler that was killed from outside would otherwise leave a failure in the results.
    for _ in range(2):
        try:
            return _sample(model, seed, full)
        except (SamplingError, np.linalg.LinAlgError) as error:
            failure = str(error)
    return Outcome(None, "full", failure)


def _sample(model: Model, seed: int, full: bool) -> Outcome:
    if full:
        return Outcome(sample_posterior(model, chains=CHAINS, draws=_FULL_DRAWS, seed=seed), "full")
    sample = sample_posterior(model, chains=CHAINS, draws=_SHORT_DRAWS, seed=seed, standard=_STUDY)
    return Outcome(sample, "longer" if sample.diagnostics.attempts > 1 else "short")


def reweight(anchor: Sample, prior: Prior) -> Outcome | None:
    """The anchor's draws under another prior on phi, or None where that cannot be trusted."""
    own = anchor.model.prior
    only_phi_differs = prior == own.with_settings(phi_mean=prior.phi_mean, phi_sd=prior.phi_sd)
    if not (only_phi_differs and prior.samples_phi and own.samples_phi):
        return None
    mixture, resolved = mix([anchor]), prior.with_settings(c=anchor.model.structure.c)
    weights = trusted_weights(mixture.log_ratio(resolved))
    if weights is None or not (passes(anchor.diagnostics) and mixture.covers(resolved)):
        return None
    draws = anchor.draws[resample(weights, len(weights))]
    # Repeated draws show as autocorrelation, so this ESS counts both the chains and the weights.
    checks = diagnose(anchor.model.monitored(draws).reshape(CHAINS, len(draws) // CHAINS, -1))
    if not passes(checks):
        return None
    model = replace(anchor.model, prior=prior)
    return Outcome(Sample(model, draws, CHAINS, checks), "reweighted")
