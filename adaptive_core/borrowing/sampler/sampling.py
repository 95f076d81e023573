"""Sample a posterior, check the draws, and try again with safer settings if they fail."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.special import softmax

from adaptive_core.borrowing.sampler.chains import QUICK, Draws, Target, run_chains
from adaptive_core.borrowing.sampler.evidence import Evidence, Ladder
from adaptive_core.borrowing.sampler.large_sample import is_nearly_quadratic, log_correction
from adaptive_core.engine.cores import parallel_map
from adaptive_core.engine.stan import SamplerSettings
from adaptive_core.inference.diagnostics import MAX_END_ERROR, Diagnostics, diagnose, mcse_ends
from adaptive_core.inference.driver import Standard, sample_until_passed
from adaptive_core.inference.weights import resample, weighted_ess
from adaptive_core.numerics.types import Array

_ADAPT_DELTAS = (0.95, 0.99, 0.999)
# R-hat seldom stays under its limit unless the ESS is this many times its own limit.
_COMFORTABLE_MARGIN = 2.5
_SAFE_JOINT_LIMIT = 40
_WEAK_WHITENING = 0.03
_SEPARATED_LOG_ODDS_SD = 2.5
_SMALLEST_WEIGHTED_SHARE = 0.5
# A longer run aims at this share of the limit on the ends' error, with at most so many draws.
_END_ERROR_AIM, _MOST_DRAWS = 0.7, 40_000
_RUNG_CHAINS, _RUNG_DRAWS = 2, 300
_USUAL = Standard()
# The rungs of the evidence's ladder overlap, and the curve pools them all.
RUNG = Standard(max_rhat=1.05, min_ess=100, largest_thinning=8)


@dataclass(frozen=True, eq=False)
class Sample:
    """Draws that were reweighted have the shifts of `Noise.resampling`."""

    target: Target
    draws: Draws
    chains: int
    diagnostics: Diagnostics
    resampling: Array | None = None


def sample_posterior(
    target: Target, *, chains: int, draws: int, seed: int, standard: Standard = _USUAL
) -> Sample:
    """Draws from `target`, with its own tilt if it has one."""
    settings = QUICK.changed(chains=chains, draws=draws)
    kept, checks = sample_until_passed(_ever_safer_runs(target, settings, seed, standard), standard)
    return Sample(target, kept, chains, checks)


def _ever_safer_runs(
    target: Target, settings: SamplerSettings, seed: int, standard: Standard
) -> Iterator[tuple[Draws, Diagnostics]]:
    steered = target.changed(quadratic_likelihood=is_nearly_quadratic(target.problem))
    for attempt in count():
        steered, kept, divergences = _weighted_run(target, steered, settings, seed + attempt)
        monitored = target.monitored(kept).reshape(settings.chains, settings.draws, -1)
        diagnostics = diagnose(monitored, divergences=divergences)
        if standard.checks_ends and standard.is_sound(diagnostics):
            parameters = kept.parameters.reshape(settings.chains, settings.draws, -1)
            end_error = standard.end_error(parameters, mcse_ends(parameters))
            diagnostics = replace(diagnostics, max_end_error=end_error)
        yield kept, diagnostics
        if standard.is_sound(diagnostics):
            settings = _longer(settings, diagnostics)
            continue
        if _nearly_separated(target, kept):
            steered = steered.changed(whitening=_WEAK_WHITENING, quadratic_likelihood=False)
        bridge = None
        if steered.tilt is None and _may_have_two_modes(target, monitored):
            # The bridge is undone by weighting, so a rough curve does no harm.
            evidence = estimate_evidence(steered, seed, replace(RUNG, attempts=1))
            bridge = evidence.bridge(target.prior.phi_mean, target.prior.phi_sd)
        steered = steered.changed(joint_limit=_SAFE_JOINT_LIMIT, tilt=bridge or steered.tilt)
        # A learned metric or a bridge may be the whole cure, so try those before a long run.
        settings = _safer(settings, diagnostics, standard, 2 if bridge or not attempt else 8)


def estimate_evidence(target: Target, seed: int, standard: Standard = RUNG) -> Evidence:
    """p(y | phi) for the target's data and scales, from a checked fit on each rung of a ladder."""
    ladder = Ladder.of(target)

    def climb(rung: int) -> Sample:
        return sample_posterior(
            ladder.rung(rung),
            chains=_RUNG_CHAINS,
            draws=_RUNG_DRAWS,
            seed=seed + 1000 + 10 * rung,
            standard=standard,
        )

    rungs = parallel_map(climb, range(len(ladder.windows)), "Weighing values of phi")
    checks = Diagnostics.worst([rung.diagnostics for rung in rungs])
    faults = checks.run_faults(standard.max_rhat, standard.min_ess)
    return ladder.evidence([rung.draws.logit_phi for rung in rungs], tuple(faults))


def _longer(settings: SamplerSettings, imprecise: Diagnostics) -> SamplerSettings:
    """Keep more draws. A tail needs them however well the chains mix."""
    assert imprecise.max_end_error is not None
    factor = math.ceil((imprecise.max_end_error / (_END_ERROR_AIM * MAX_END_ERROR)) ** 2)
    most = max(settings.draws, _MOST_DRAWS // settings.chains)
    return settings.changed(draws=min(settings.draws * factor, most))


def _safer(
    settings: SamplerSettings, failed: Diagnostics, standard: Standard, largest_factor: int
) -> SamplerSettings:
    """Learn the metric. Take smaller steps after divergences, and more after poor mixing."""
    adapt_delta = max(settings.adapt_delta, _ADAPT_DELTAS[0])
    if failed.divergences:
        adapt_delta = min(
            (d for d in _ADAPT_DELTAS if d > settings.adapt_delta), default=adapt_delta
        )
    settings = settings.changed(
        warmup=400, windows=(50, 100, 50), step_size=0.1, adapt_delta=adapt_delta
    )
    if standard.is_mixed(failed):
        return settings
    comfortable = _COMFORTABLE_MARGIN * standard.min_ess
    enough = math.ceil(2 * comfortable / settings.chains)
    if settings.draws < enough / 2:
        return settings.changed(draws=enough)
    factor = np.clip(np.ceil(comfortable / np.fmax(failed.min_ess_bulk, 1)), 2, largest_factor)
    return settings.changed(thin=min(settings.thin * int(factor), standard.largest_thinning))


def _nearly_separated(target: Target, draws: Draws) -> bool:
    """Whether most patients' log odds are so uncertain that no quadratic describes the data."""
    few, rows = draws[:: max(1, len(draws) // 200)], target.problem.design[:1000]
    log_odds = few.parameters @ rows.T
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
