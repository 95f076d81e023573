"""Risks for patients whose outcomes the model has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from adaptive_core import progress
from adaptive_core.borrowing.fit import fit_pooled
from adaptive_core.borrowing.sensitivity.posterior import early_posterior
from adaptive_core.design.encoder import Encoder
from adaptive_core.engine.cores import parallel_map
from adaptive_core.engine.memo import memoized
from adaptive_core.evaluation.bootstrap import bootstrap_scores
from adaptive_core.evaluation.comparators import Equation, classical_update
from adaptive_core.evaluation.contenders import Contender
from adaptive_core.evaluation.fold_risks import FoldRisks, Source, fold_risks, source_of
from adaptive_core.evaluation.folds import Fold
from adaptive_core.evaluation.split import Split
from adaptive_core.evaluation.spreads import posterior_spreads, residual_spreads
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.study.cohort import Cohort, content_hash
from adaptive_core.study.study import Study

_ROWS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One risk a patient, its `bootstrap_scores`, and how its `fits`, one a fold, were come by.

    So many of them `failed` their checks, and so many were `reweighted` from a fit to all patients.
    """

    risks: Array
    replicates: Array
    fits: int
    failed: int
    reweighted: int = 0


@dataclass(frozen=True, eq=False)
class _Risks:
    values: Array
    spreads: Array | None

    @property
    def fingerprint(self) -> str:
        return content_hash(self.values, self.spreads)


def cross_validated(
    study: Study,
    methods: Sequence[Contender],
    folds: Sequence[Fold],
    seed: int,
    *,
    refit: bool = False,
) -> dict[str, HeldOut]:
    """One repeat, whose `folds` hold each patient out once. `refit` forbids any reweighting."""
    with progress.span(0, 0.01):
        sources = {} if refit else sources_for(study, methods, seed)

    def run(fold: Fold) -> list[FoldRisks]:
        split = Split(study, fold)
        return [fold_risks(split, m, sources.get(m.key), seed) for m in progress.track(methods)]

    with progress.span(0.01, 0.8):
        by_method = zip(*parallel_map(run, folds), strict=True)
    order = np.argsort(np.concatenate([fold.test for fold in folds]))
    results = {}
    for method, outcomes in zip(methods, by_method, strict=True):
        risks, passed, refitted, spreads = zip(*outcomes, strict=True)
        sds = None if spreads[0] is None else np.concatenate(spreads)[order]
        scored = _scored(study.current, _Risks(np.concatenate(risks)[order], sds), passed, seed)
        results[method.key] = replace(scored, reweighted=refitted.count(False))
    return results


def sources_for(study: Study, methods: Sequence[Contender], seed: int) -> dict[str, Source]:
    """By key, the fit to all patients whose draws each sampled method reweights."""
    sampled = [method for method in methods if method.is_sampled]
    sources = parallel_map(lambda method: source_of(study, method, seed), sampled)
    return {method.key: source for method, source in zip(sampled, sources, strict=True)}


@memoized
def whole_fit(study: Study, method: Contender, seed: int) -> Fit | Equation:
    """The method fitted to all current patients."""
    if method.prior is not None:
        # The Posterior page shares this fit, whose draws serve the presets too.
        return early_posterior(study, method.prior, seed)
    if method.is_sampled:
        return fit_pooled(study, seed=seed)
    return classical_update(method.key, study, seed)


def on_new_patients(study: Study, method: Contender, patients: Cohort, seed: int) -> HeldOut:
    with progress.span(0, 0.8):
        model = whole_fit(study, method, seed)
    risks = mean_risks(model, study.current.encoder, patients.values)
    return _scored(
        patients, _Risks(risks, _spreads(model, study, patients)), [_passed(model)], seed
    )


def _spreads(model: Fit | Equation, study: Study, patients: Cohort) -> Array | None:
    if patients.family.is_risk:
        return None
    matrices = study.current.encoder.matrices_of(patients.values)
    if isinstance(model, Equation):
        return residual_spreads(model, study.current, matrices)
    return posterior_spreads(model, matrices)


def mean_risks(model: Fit | Equation, encoder: Encoder, values: Array) -> Array:
    """Gaps are filled by the encoder, which knows no outcome."""
    parts = []
    for start in range(0, len(values), _ROWS_AT_ONCE):
        progress.report()
        matrices = encoder.matrices_of(values[start : start + _ROWS_AT_ONCE])
        parts.append(model.risks_of(matrices).mean(axis=0))
    return np.concatenate(parts)


def _passed(model: Fit | Equation) -> bool:
    return not isinstance(model, Fit) or model.diagnostics.ok


def _scored(patients: Cohort, risks: _Risks, passed: Sequence[bool], seed: int) -> HeldOut:
    replicates = _replicates(patients, risks, seed)
    return HeldOut(risks.values, replicates, len(passed), len(passed) - sum(passed))


@memoized
def _replicates(patients: Cohort, risks: _Risks, seed: int) -> Array:
    return bootstrap_scores(patients.family.scorer, risks.values, seed, spreads=risks.spreads)
