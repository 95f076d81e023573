"""A method's risks for one fold: by reweighting where the checks allow, or else by a refit."""

import time
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from adaptive_core.borrowing.fit import fit_from, fit_pooled, sample_study
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.sampler.sampling import Sample, evened
from adaptive_core.borrowing.sensitivity.anchors import Neighbours, direct_samples
from adaptive_core.borrowing.sensitivity.reweighting import (
    is_reweightable,
    log_ratio_to,
    trusted_weights,
)
from adaptive_core.engine.memo import memoized
from adaptive_core.evaluation.comparators import classical_update
from adaptive_core.evaluation.contenders import Contender
from adaptive_core.evaluation.fold_weights import (
    FOLD_ESS,
    WholeFit,
    checked_weights,
    new_centre_log_ratio,
    own_log_ratios,
    weighted_risks,
)
from adaptive_core.evaluation.split import Split, with_fold_imputations
from adaptive_core.evaluation.spreads import posterior_spreads, residual_spreads
from adaptive_core.inference.driver import Standard
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.study.study import Study

FOLD_CHAINS, FOLD_DRAWS = 2, 750
# Only means are wanted, so a refit must do as well as the weights, and a hard one stops early.
FOLD_STANDARD = Standard(max_rhat=1.05, min_ess=FOLD_ESS, largest_thinning=4)
_MOST_DRAWS = 8000


class FoldRisks(NamedTuple):
    risks: Array
    passed: bool = True
    refitted: bool = False
    spreads: Array | None = None


@dataclass(frozen=True, eq=False)
class _Drawn:
    """The `samples` are the fit's draws with their hyperparameters. A pooled fit keeps none."""

    fit: Fit
    samples: list[Sample]

    @staticmethod
    def of(study: Study, samples: list[Sample], seed: int) -> "_Drawn":
        samples = evened(samples, _MOST_DRAWS)
        return _Drawn(fit_from(study, samples, seed, time.perf_counter()), samples)

    @property
    def passed(self) -> bool:
        return FOLD_STANDARD.is_sound(self.fit.diagnostics)

    def log_ratio(self, prior: Prior) -> Array | None:
        """Each draw's log weight under `prior`, if these draws can stand in for its own."""
        parts = [log_ratio_to(sample, prior) for sample in self.samples]
        known = [part for part in parts if part is not None]
        return np.concatenate(known) if self.passed and len(known) == len(parts) else None


@dataclass(frozen=True, eq=False)
class Source:
    """Draws under `prior` given all patients, and their log weights under the method's own."""

    prior: Prior | None
    drawn: _Drawn
    whole: WholeFit
    fingerprint: tuple[str, Prior | None, int]
    log_ratio: Array | float = 0.0


@memoized
def source_of(study: Study, method: Contender, seed: int) -> Source:
    """The fit with the sliders at their defaults if it can serve `method`, or else its own."""
    prior = method.prior
    if prior is not None and is_reweightable(prior):
        source = _fitted_to_all(study, Neighbours.of(study, prior, seed).base, seed)
        log_ratio = None if source.prior == prior else source.drawn.log_ratio(prior)
        if log_ratio is not None and trusted_weights(log_ratio) is not None:
            return replace(source, log_ratio=log_ratio)
    return _fitted_to_all(study, prior, seed)


@memoized
def fold_risks(split: Split, method: Contender, source: Source | None, seed: int) -> FoldRisks:
    """Without a `source` the method is refitted."""
    if not method.is_sampled:
        equation = classical_update(method.key, split.training, seed)
        risks = equation.risks_of(split.test_matrices).mean(axis=0)
        spreads = residual_spreads(equation, split.training.current, split.test_matrices)
        return FoldRisks(risks, refitted=True, spreads=spreads)
    if source and (found := _reweighted(split, method.prior, source, seed)):
        return found
    own = _refitted(split, method.prior, seed)
    equal = np.full(own.fit.intercept.size, 1 / own.fit.intercept.size)
    return _predicted(own.fit, split, equal)._replace(passed=own.passed, refitted=True)


def _predicted(fit: Fit, split: Split, weights: Array) -> FoldRisks:
    given = fit, split.test_matrices, weights
    return FoldRisks(weighted_risks(*given), spreads=posterior_spreads(*given))


def _reweighted(split: Split, prior: Prior | None, source: Source, seed: int) -> FoldRisks | None:
    """From the fit to all patients, or else from a refit that other settings of the prior share."""
    if not split.leaves_a_term_constant:
        log_ratios = _log_ratios(split, source, seed) + source.log_ratio
        if prior is not None:
            slab = prior.d * source.drawn.samples[0].model.problem.rows.unit
            log_ratios += new_centre_log_ratio(source.drawn.fit, split, slab)
        if (weights := checked_weights(log_ratios)) is not None:
            return _predicted(source.drawn.fit, split, weights)._replace(passed=source.drawn.passed)
    if prior is None or source.prior == prior:
        return None
    shared = _refitted(split, source.prior, seed)
    if (to_prior := shared.log_ratio(prior)) is None:
        return None
    if (weights := checked_weights(own_log_ratios(shared.fit) + to_prior)) is None:
        return None
    return _predicted(shared.fit, split, weights)._replace(refitted=True)


@memoized
def _fitted_to_all(study: Study, prior: Prior | None, seed: int) -> Source:
    key = study.fingerprint, prior, seed
    if study.current.has_gaps:
        study = _less_imputed(study)
        drawn = _sampled(study, prior, seed)
    elif prior is None:
        drawn = _Drawn(fit_pooled(study, seed=seed, checks_ends=False, standard=FOLD_STANDARD), [])
    else:
        # These samples are shared with the Posterior page.
        drawn = _Drawn.of(study, direct_samples(study, prior, seed), seed)
    return Source(prior, drawn, WholeFit.of(drawn.fit, study.current, seed), key)


# One object, so that every method shares its imputations.
_less_imputed = memoized(with_fold_imputations)


@memoized
def _log_ratios(split: Split, source: Source, seed: int) -> Array:
    return source.whole.log_ratios(split, seed)


@memoized
def _refitted(split: Split, prior: Prior | None, seed: int) -> _Drawn:
    return _sampled(split.training, prior, seed)


def _sampled(study: Study, prior: Prior | None, seed: int) -> _Drawn:
    run: dict[str, Any] = {"chains": FOLD_CHAINS, "draws": FOLD_DRAWS, "checks_ends": False}
    if prior is None:
        return _Drawn(fit_pooled(study, seed=seed, standard=FOLD_STANDARD, **run), [])
    samples = sample_study(study, prior, seed=seed, standard=FOLD_STANDARD, **run)
    return _Drawn.of(study, samples, seed)
