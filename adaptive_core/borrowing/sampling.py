"""Sample a posterior, check the draws, and try again with safer settings if they fail."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from adaptive_core import progress
from adaptive_core.borrowing.chains import QUICK, Draws, Target, run_chains
from adaptive_core.borrowing.evidence import estimate_evidence
from adaptive_core.borrowing.large_sample import is_nearly_quadratic, log_correction
from adaptive_core.engine.stan import SamplerSettings
from adaptive_core.numerics.weights import resample, weighted_ess
from adaptive_core.results.diagnostics import MAX_RHAT, MIN_ESS, Diagnostics, diagnose

_RETRIES = (
    SamplerSettings(warmup=400, adapt_delta=0.95, windows=(50, 100, 50), step_size=0.1),
    SamplerSettings(warmup=800, adapt_delta=0.99, max_depth=11, step_size=0.05),
    SamplerSettings(warmup=1000, adapt_delta=0.999, max_depth=12, step_size=0.02),
)
_SAFE_JOINT_LIMIT = 40
_SMALLEST_WEIGHTED_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Sample:
    target: Target
    draws: Draws
    chains: int
    diagnostics: Diagnostics


def sample_posterior(target: Target, *, chains: int, draws: int, seed: int) -> Sample:
    """Draws from `target`, with its own tilt if it has one."""
    settings = QUICK.changed(chains=chains, draws=draws)
    steered = target.changed(quadratic_likelihood=is_nearly_quadratic(target.problem))
    for attempt, safer in enumerate([*_RETRIES, None]):
        left = 0.2**attempt
        with progress.span(1 - left, 1 - 0.2 * left, "Sampling again" if attempt else None):
            steered, kept, divergences = _weighted_run(target, steered, settings, seed + attempt)
        monitored = target.monitored(kept).reshape(chains, settings.draws, -1)
        diagnostics = replace(diagnose(monitored, divergences=divergences), attempts=attempt + 1)
        if diagnostics.ok or safer is None:
            break
        mixed = diagnostics.max_rhat <= MAX_RHAT and diagnostics.min_ess_bulk >= MIN_ESS
        longer = settings.draws if mixed else max(2 * settings.draws, 2 * MIN_ESS // chains)
        settings = safer.changed(chains=chains, draws=longer)
        steered = steered.changed(joint_limit=_SAFE_JOINT_LIMIT)
        if steered.tilt is None and _may_have_two_modes(target, monitored):
            evidence = estimate_evidence(steered, seed, draws=800)
            steered = steered.changed(
                tilt=evidence.bridge(target.prior.phi_mean, target.prior.phi_sd)
            )
    return Sample(target, kept, chains, diagnostics)


def _may_have_two_modes(target: Target, monitored: np.ndarray) -> bool:
    """Whether phi mixes badly, and not just because the chains are short."""
    if not target.prior.samples_phi:
        return False
    phi = diagnose(monitored[..., -1:])
    return phi.min_ess_bulk < 0.1 * monitored[..., -1].size or phi.max_rhat > 1.05


def _weighted_run(
    target: Target, steered: Target, settings: SamplerSettings, seed: int
) -> tuple[Target, Draws, int]:
    """Sample `steered`, and undo by resampling whatever sets it apart from `target`."""
    draws, divergences = run_chains(steered, settings, seed)
    log_weights = np.zeros(len(draws))
    if steered.quadratic_likelihood:
        log_weights += log_correction(steered, draws)
        if not weighted_ess(softmax(log_weights)) > _SMALLEST_WEIGHTED_SHARE * len(draws):
            return _weighted_run(
                target, steered.changed(quadratic_likelihood=False), settings, seed
            )
    if steered.tilt is not None and steered.tilt is not target.tilt:
        log_weights -= steered.tilt(draws.logit_phi)
    if log_weights.any():
        draws = draws[resample(softmax(log_weights), len(draws))]
    return steered, draws, divergences
