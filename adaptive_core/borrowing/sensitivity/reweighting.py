"""Reweight the pooled draws of several fits to another prior, where checks allow it.

The prior of beta is normalized given the hyperparameters. So phi_mean and phi_sd change only the
density of phi, c only that of c * tau, and d only the Gaussian prior of beta.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

from adaptive_core.borrowing.priors.phi import LOGIT_GRID, Tilt, log_phi_density
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.priors.shrinkage import log_half_t_density
from adaptive_core.borrowing.sampler.model import Draws
from adaptive_core.borrowing.sampler.sampling import Sample
from adaptive_core.inference.batches import PooledBatches
from adaptive_core.inference.diagnostics import MIN_ESS, Diagnostics
from adaptive_core.inference.driver import Standard
from adaptive_core.inference.monte_carlo import Noise
from adaptive_core.inference.weights import (
    MAX_PARETO_K,
    mixture_offsets,
    resample,
    smoothed_weights,
    weighted_ess,
)
from adaptive_core.numerics.types import Array

_LOGIT_PHI = LOGIT_GRID[::8, None, None]
_LOG_GLOBAL = np.linspace(-22, 12, 69)
_LARGEST_UNSEEN_SHARE = 0.05
# Each is a stretch of every anchor, long enough to be nearly independent of the others.
_BATCHES = 32


@dataclass(frozen=True, eq=False)
class Mixture:
    """The density of the anchors' pooled draws: at each draw, and on a grid of phi and c * tau."""

    logit_phi: Array
    log_global: Array
    log_density: Array
    log_density_on_grid: Array
    batches: PooledBatches

    def log_ratio(self, prior: Prior) -> Array:
        """The log weight of each draw under `prior`, but for its slab."""
        return _log_hyperprior(prior, None, self.logit_phi, self.log_global) - self.log_density

    def covers(self, prior: Prior) -> bool:
        """Whether regions that no draw reached can hold only a small share of the posterior.

        Such a region has probability under 3 / draws, and its weight is at most the grid's largest.
        The anchors must share one d.
        """
        on_grid = _log_hyperprior(prior, None, *_grid(self.logit_phi)) - self.log_density_on_grid
        unseen = np.log(3) + on_grid.max() - logsumexp(self.log_ratio(prior))
        return bool(unseen < np.log(_LARGEST_UNSEEN_SHARE))


def _grid(logit_phi: Array) -> tuple[Array, Array]:
    """The histories share one prior, so a ratio of priors is largest where their phi are equal."""
    return np.repeat(_LOGIT_PHI, logit_phi.shape[1], axis=-1), _LOG_GLOBAL


def _log_hyperprior(prior: Prior, tilt: Tilt | None, logit_phi: Array, log_global: Array) -> Array:
    assert prior.c is not None
    density = log_half_t_density(log_global - np.log(prior.c), prior.global_df)
    if prior.borrows:
        density = density + log_phi_density(expit(logit_phi), prior.phi_mean, prior.phi_sd).sum(-1)
    return density if tilt is None else density + tilt(logit_phi)


def slab_term(anchors: Sequence[Sample], d: float) -> Array:
    """The part of each pooled draw's log prior that depends on d."""
    structure = anchors[0].model.structure
    return np.concatenate(
        [
            structure.log_density_in_slab(
                draws.beta, draws.pull, structure.gamma(draws.phi, draws.eta), d
            )
            for draws in (anchor.draws for anchor in anchors)
        ]
    )


def mix(anchors: Sequence[Sample]) -> Mixture:
    """If the anchors share one d, its term is left out of the density, since it cancels."""
    logit_phi = np.concatenate([anchor.draws.logit_phi for anchor in anchors])
    log_global = np.concatenate([a.draws.log_tau + np.log(a.model.structure.c) for a in anchors])
    sources = [(a.model.prior.with_settings(c=a.model.structure.c), a.model.tilt) for a in anchors]
    densities = np.array([_log_hyperprior(*source, logit_phi, log_global) for source in sources])
    slabs = {prior.d for prior, _ in sources}
    if len(slabs) > 1:
        terms = {d: slab_term(anchors, d) for d in slabs}
        densities += [terms[prior.d] for prior, _ in sources]
    counts = np.array([len(anchor.draws) for anchor in anchors])
    offsets = mixture_offsets(densities, counts)
    on_grid = [
        _log_hyperprior(*source, *_grid(logit_phi)) + offset
        for source, offset in zip(sources, offsets, strict=True)
    ]
    at_draws = logsumexp(densities + offsets[:, None], axis=0)
    batches = PooledBatches.of(densities + offsets[:, None], counts, _BATCHES)
    return Mixture(logit_phi, log_global, at_draws, logsumexp(on_grid, axis=0), batches)


def is_reweightable(prior: Prior) -> bool:
    """Whether draws with the sliders at their defaults can be weighted to `prior` at all."""
    fixes_phi = prior.borrows and not prior.samples_phi
    # With its own c for the added terms, a change of c is no longer a change of c * tau alone.
    has_two_scales = prior.c_added is not None and prior.c is not None
    return not (fixes_phi or has_two_scales)


def log_ratio_to(sample: Sample, prior: Prior) -> Array | None:
    """Each draw's log weight under `prior`; None if the draws may have missed part of it."""
    prior = prior.with_settings(c=prior.c or sample.model.structure.c)
    mixture, own_slab = mix([sample]), sample.model.prior.d
    # A wider slab allows coefficients that these draws never reached.
    if prior.d > own_slab or not mixture.covers(prior):
        return None
    if prior.d == own_slab:
        return mixture.log_ratio(prior)
    return mixture.log_ratio(prior) + slab_term([sample], prior.d) - slab_term([sample], own_slab)


def trusted_weights(log_ratio: Array) -> Array | None:
    """The smoothed weights, or None if their tail is too heavy or too few draws carry them."""
    weights, pareto_k = smoothed_weights(log_ratio)
    return weights if pareto_k < MAX_PARETO_K and weighted_ess(weights) >= MIN_ESS else None


def reweighted(
    anchors: Sequence[Sample],
    mixture: Mixture,
    log_ratio: Array,
    prior: Prior,
    size: int,
    standard: Standard,
) -> Sample | None:
    """`size` equally weighted draws under `prior`, or None if they fail their checks."""
    assert prior.c is not None
    weights = trusted_weights(log_ratio)
    checks = Diagnostics.worst([anchor.diagnostics for anchor in anchors])
    if weights is None or not checks.ok:
        return None
    rows = resample(weights, size)
    ends = np.cumsum([len(anchor.draws) for anchor in anchors])
    parts = []
    for anchor, end, own in zip(
        anchors, ends, np.split(rows, np.searchsorted(rows, ends[:-1])), strict=True
    ):
        part = anchor.draws[own - (end - len(anchor.draws))]
        part.log_tau[:] += np.log(anchor.model.structure.c / prior.c)
        parts.append(part)
    model = anchors[0].model.under(prior, None)
    draws, shifts = Draws.join(parts), mixture.batches.shifts(rows)
    noise, monitored = Noise(resampling=shifts), model.monitored(draws)[None]
    ess = float(noise.effective_draws(monitored).min())
    effects = draws.parameters[None]
    end_error = standard.end_error(effects, noise.errors(effects)[:, 2:])
    diagnostics = Diagnostics(0, checks.max_rhat, ess, max_end_error=end_error)
    return Sample(model, draws, 1, diagnostics, shifts) if diagnostics.ok else None
