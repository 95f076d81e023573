"""Sample a posterior, check the draws, and try again with safer settings if they fail."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.special import softmax

from adaptive_core.borrowing.sampler.evidence import Evidence, Ladder, tau_bridge
from adaptive_core.borrowing.sampler.large_sample import exact_rows
from adaptive_core.borrowing.sampler.model import Draws, Model
from adaptive_core.borrowing.sampler.tuning import QUICK, Tuning, run_chains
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
USUAL = Standard()
# The rungs of the evidence's ladder overlap, and the curve pools them all.
RUNG = Standard(max_rhat=1.05, min_ess=100, largest_thinning=8)


@dataclass(frozen=True, eq=False)
class Sample:
    """Draws that were reweighted have the shifts of `Noise.resampling`."""

    model: Model
    draws: Draws
    chains: int
    diagnostics: Diagnostics
    resampling: Array | None = None


def evened(samples: Sequence[Sample], most: int | None = None) -> list[Sample]:
    """A retry may have lengthened one imputation's chains; each must weigh the same."""
    size = min(len(sample.draws) for sample in samples)
    size = min(size, most or size)
    return [replace(s, draws=s.draws[np.arange(size) * len(s.draws) // size]) for s in samples]


def sample_posterior(
    model: Model, *, chains: int, draws: int, seed: int, standard: Standard = USUAL
) -> Sample:
    """Draws from `model`, with its own tilt if it has one."""
    settings = QUICK.changed(chains=chains, draws=draws)
    kept, checks = sample_until_passed(_ever_safer_runs(model, settings, seed, standard), standard)
    return Sample(model, kept, chains, checks)


def _ever_safer_runs(
    model: Model, settings: SamplerSettings, seed: int, standard: Standard
) -> Iterator[tuple[Draws, Diagnostics]]:
    tuning = Tuning(model, exact_rows=exact_rows(model.problem))
    for attempt in count():
        tuning, kept, divergences = _weighted_run(tuning, settings, seed + attempt)
        monitored = model.monitored(kept).reshape(settings.chains, settings.draws, -1)
        diagnostics = diagnose(monitored, divergences=divergences)
        if standard.checks_ends and standard.is_sound(diagnostics):
            parameters = kept.parameters.reshape(settings.chains, settings.draws, -1)
            end_error = standard.end_error(parameters, mcse_ends(parameters))
            diagnostics = replace(diagnostics, max_end_error=end_error)
        yield kept, diagnostics
        if standard.is_sound(diagnostics):
            settings = _longer(settings, diagnostics)
            continue
        if _nearly_separated(model, kept):
            tuning = replace(tuning, whitening=_WEAK_WHITENING, exact_rows=None)
        bridge = None
        if not tuning.tilt and (history := _with_two_modes(model, kept, settings)) is not None:
            # The bridge is undone by weighting, so a rough curve does no harm.
            evidence = estimate_evidence(model, seed, history, replace(RUNG, attempts=1))
            bridge = evidence.bridge(model.prior.phi_mean, model.prior.phi_sd)
        tuning = replace(tuning, joint_limit=_SAFE_JOINT_LIMIT, bridge=bridge or tuning.bridge)
        tuning = replace(tuning, tau_bridge=tau_bridge(tuning.pilot.scales))
        # A learned metric or a bridge may be the whole cure, so try those before a long run.
        settings = _safer(settings, diagnostics, standard, 2 if bridge or not attempt else 8)


def estimate_evidence(
    model: Model, seed: int, history: int = 0, standard: Standard = RUNG
) -> Evidence:
    """p(y | phi) for the model's data and scales, from a checked fit on each rung of a ladder."""
    ladder = Ladder.of(model, history)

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


def _nearly_separated(model: Model, draws: Draws) -> bool:
    """Whether most patients' log odds are so uncertain that no quadratic describes the data."""
    few, rows = draws[:: max(1, len(draws) // 200)], model.problem.design[:1000]
    log_odds = few.parameters @ rows.T
    return bool(np.median(log_odds.std(axis=0)) > _SEPARATED_LOG_ODDS_SD)


def _with_two_modes(model: Model, draws: Draws, settings: SamplerSettings) -> int | None:
    """The first history whose phi mixes badly, and not just because the chains are short."""
    for history, logit_phi in enumerate(draws.logit_phi.T if model.prior.samples_phi else ()):
        phi = diagnose(logit_phi.reshape(settings.chains, -1, 1))
        if phi.min_ess_bulk < 0.1 * len(draws) or phi.max_rhat > 1.05:
            return history
    return None


def _weighted_run(
    tuning: Tuning, settings: SamplerSettings, seed: int
) -> tuple[Tuning, Draws, int]:
    """Sample, and undo by resampling whatever sets the tuning apart from its model."""
    draws, divergences = run_chains(tuning, settings, seed)
    log_weights = np.zeros(len(draws))
    if tuning.stand_in:
        log_weights += tuning.stand_in.log_correction(draws)
        if not weighted_ess(softmax(log_weights)) > _SMALLEST_WEIGHTED_SHARE * len(draws):
            return _weighted_run(replace(tuning, exact_rows=None), settings, seed)
    if tuning.bridge:
        log_weights -= tuning.bridge(draws.logit_phi)
    if tuning.tau_bridge:
        log_weights -= tuning.tau_bridge(draws.log_tau[:, None])
    if log_weights.any():
        draws = draws[resample(softmax(log_weights), len(draws))]
    return tuning, draws, divergences
