"""Sample a posterior, check the draws, and try again with safer settings if they fail."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from adaptive_core import progress
from adaptive_core.borrowing.chains import QUICK, Draws, Target, run_chains
from adaptive_core.borrowing.evidence import estimate_evidence
from adaptive_core.borrowing.large_sample import is_nearly_quadratic, log_correction
from adaptive_core.engine.stan import SamplerSettings
from adaptive_core.numerics.types import Array
from adaptive_core.numerics.weights import resample, weighted_ess
from adaptive_core.results.diagnostics import Diagnostics, diagnose

_ATTEMPTS = 4
_ADAPT_DELTAS = (0.95, 0.99, 0.999)
# R-hat seldom stays under its limit with fewer effective draws than this.
_COMFORTABLE_ESS = 1000
_LARGEST_THINNING = 32
SAFE_JOINT_LIMIT = 40
WEAK_WHITENING = 0.03
_SEPARATED_LOG_ODDS_SD = 2.5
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
    for attempt in range(_ATTEMPTS):
        left = 0.2**attempt
        with progress.span(1 - left, 1 - 0.2 * left, "Sampling again" if attempt else None):
            steered, kept, divergences = _weighted_run(target, steered, settings, seed + attempt)
        monitored = target.monitored(kept).reshape(chains, settings.draws, -1)
        diagnostics = replace(diagnose(monitored, divergences=divergences), attempts=attempt + 1)
        if diagnostics.ok or attempt == _ATTEMPTS - 1:
            break
        if nearly_separated(target, kept):
            steered = steered.changed(whitening=WEAK_WHITENING, quadratic_likelihood=False)
        bridge = None
        if steered.tilt is None and _may_have_two_modes(target, monitored):
            evidence = estimate_evidence(steered, seed)
            bridge = evidence.bridge(target.prior.phi_mean, target.prior.phi_sd)
        steered = steered.changed(joint_limit=SAFE_JOINT_LIMIT, tilt=bridge or steered.tilt)
        # A learned metric or a bridge may be the whole cure, so try those before a long run.
        settings = _safer(settings, diagnostics, largest_factor=2 if bridge or not attempt else 8)
    return Sample(target, kept, chains, diagnostics)


def _safer(settings: SamplerSettings, failed: Diagnostics, largest_factor: int) -> SamplerSettings:
    """Learn the metric. Take smaller steps after divergences, and more after poor mixing."""
    adapt_delta = max(settings.adapt_delta, _ADAPT_DELTAS[0])
    if failed.divergences:
        adapt_delta = min(
            (d for d in _ADAPT_DELTAS if d > settings.adapt_delta), default=adapt_delta
        )
    settings = settings.changed(
        warmup=400, windows=(50, 100, 50), step_size=0.1, adapt_delta=adapt_delta
    )
    if replace(failed, divergences=0).ok:
        return settings
    enough = math.ceil(2 * _COMFORTABLE_ESS / settings.chains)
    if settings.draws < enough / 2:
        return settings.changed(draws=enough)
    factor = np.clip(np.ceil(_COMFORTABLE_ESS / np.fmax(failed.min_ess_bulk, 1)), 2, largest_factor)
    return settings.changed(thin=min(settings.thin * int(factor), _LARGEST_THINNING))


def nearly_separated(target: Target, draws: Draws) -> bool:
    """Whether most patients' log odds are so uncertain that no quadratic describes the data."""
    few, rows = draws[:: max(1, len(draws) // 200)], target.problem.design[:1000]
    log_odds = np.column_stack([few.intercepts, few.beta]) @ rows.T
    return bool(np.median(log_odds.std(axis=0)) > _SEPARATED_LOG_ODDS_SD)


def _may_have_two_modes(target: Target, monitored: Array) -> bool:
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
