"""The posterior at any slider setting: reweighted where the checks allow, otherwise refitted."""

import time
from collections.abc import Sequence
from dataclasses import replace

from adaptive_core import progress
from adaptive_core.borrowing.fit import fit_from
from adaptive_core.borrowing.priors.choice import prior_for
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, DEFAULT_SLAB, Prior
from adaptive_core.borrowing.priors.shrinkage import study_c
from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.borrowing.sampler.cohort_fit import DEFAULT_CHAINS, DEFAULT_DRAWS, check_run
from adaptive_core.borrowing.sampler.sampling import Sample
from adaptive_core.borrowing.sensitivity.anchors import (
    Neighbours,
    anchors_at,
    direct_samples,
    is_prepared,
    mixture_at,
    slab_term_at,
)
from adaptive_core.borrowing.sensitivity.reweighting import is_reweightable, reweighted
from adaptive_core.inference.driver import Standard
from adaptive_core.study.study import Study

_DRAWS = DEFAULT_CHAINS * DEFAULT_DRAWS


def posterior(study: Study, prior: Prior = Prior(), *, seed: int = DEFAULT_SEED) -> BorrowingFit:
    """Like `fit`, but in milliseconds for most priors once a few anchor fits are remembered.

    Args:
        study: The current patients with their history.
        prior: The prior and its settings.
        seed: The same seed gives the same numbers.
    Returns:
        A `BorrowingFit` that depends only on the arguments. At the defaults it is `fit`'s.
    Example:
        >>> ac.posterior(study, ac.Prior(phi_mean=0.8)).summary()
    """
    started = time.perf_counter()
    samples, was_reweighted = samples_at(study, prior, seed)
    return fit_from(study, samples, seed, started, reweighted=was_reweighted)


def awaits_anchors(study: Study, prior: Prior, seed: int) -> bool:
    """Whether `posterior` would first have to fit a grid of anchors."""
    near = Neighbours.of(study, prior, seed)
    return not is_prepared(near, _slabs_for(near, prior))


def early_posterior(study: Study, prior: Prior, seed: int) -> BorrowingFit:
    """`posterior` without the grid: the default fit reweighted, or else a direct fit."""
    started = time.perf_counter()
    samples, was_reweighted = samples_at(study, prior, seed, wants_grid=False)
    return fit_from(study, samples, seed, started, reweighted=was_reweighted)


def reweighted_default(study: Study, prior: Prior, seed: int) -> BorrowingFit | None:
    """The default fit alone reweighted to `prior`, or None where that cannot be trusted."""
    started, near = time.perf_counter(), Neighbours.of(study, prior, seed)
    samples = _reweighted_samples(replace(near, wants_grid=False), prior)
    return fit_from(study, samples, seed, started, reweighted=True) if samples else None


def samples_at(
    study: Study, prior: Prior, seed: int, *, wants_grid: bool = True
) -> tuple[list[Sample], bool]:
    """One sample for each imputation, and whether they were reweighted."""
    check_run(study.current, seed, DEFAULT_CHAINS, DEFAULT_DRAWS)
    prior = prior.for_method(prior_for(study, prior).method)
    near = replace(Neighbours.of(study, prior, seed), wants_grid=wants_grid)
    with progress.span(0, 0.7):
        samples = _reweighted_samples(near, prior)
    if samples is not None:
        return samples, True
    return direct_samples(study, prior, seed), False


def prepare_anchors(study: Study, priors: Sequence[Prior], seed: int) -> None:
    """Run the anchor fits ahead of need: prior by prior, and those nearest the default first."""
    for near in progress.track([Neighbours.of(study, prior, seed) for prior in priors]):
        slabs = sorted(near.slabs, key=lambda d: max(d / DEFAULT_SLAB, DEFAULT_SLAB / d))
        for d in progress.track(slabs):
            mixture_at(near, (d,), 0)
        for pair in zip(near.slabs, near.slabs[1:], strict=False):
            mixture_at(near, pair, 0)


def _slabs_for(near: Neighbours, prior: Prior) -> tuple[float, ...]:
    """The d of the anchors that answer `prior`. There are none if it gets a fit of its own."""
    is_direct = prior == near.base or not is_reweightable(prior)
    return () if is_direct else near.slabs_around(prior.d)


def _reweighted_samples(near: Neighbours, prior: Prior) -> list[Sample] | None:
    rows, slabs = near.study.current, _slabs_for(near, prior)
    if not slabs:
        return None
    prior = prior.with_settings(c=study_c(near.study, prior))
    imputations = len(rows.completed(near.seed))
    samples, standard = [], Standard(checks_ends=True, imputations=imputations)
    for index in range(imputations):
        levels = [mixture_at(near, (d,), index) for d in progress.track(slabs)]
        mixture = mixture_at(near, slabs, index)
        if mixture is None or not all(level and level.covers(prior) for level in levels):
            return None
        log_ratio = mixture.log_ratio(prior)
        if len(slabs) > 1:
            log_ratio += slab_term_at(near, prior.d, index)
        size = max(_DRAWS // imputations, DEFAULT_DRAWS)
        sample = reweighted(
            anchors_at(near, slabs, index), mixture, log_ratio, prior, size, standard
        )
        if sample is None:
            return None
        samples.append(sample)
    return samples
