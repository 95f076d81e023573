"""Risks for patients whose outcomes the model has not seen."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from adaptive_core import progress
from adaptive_core.borrowing.fit import fit, fit_from, fit_pooled
from adaptive_core.borrowing.sensitivity.anchors import direct_samples
from adaptive_core.design.encoder import Encoder
from adaptive_core.engine.cores import parallel_map
from adaptive_core.engine.memo import memoized
from adaptive_core.evaluation.bootstrap import bootstrap_scores
from adaptive_core.evaluation.comparators import Equation, classical_update
from adaptive_core.evaluation.contenders import Contender
from adaptive_core.evaluation.folds import Fold
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.results.loo import leave_one_out
from adaptive_core.study.cohort import Cohort, content_hash
from adaptive_core.study.study import Study

# A fold needs posterior means only, and these pass the usual checks of mixing.
FOLD_CHAINS, FOLD_DRAWS, FOLD_IMPUTATIONS = 2, 750, 3
_ROWS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One risk a patient, its `bootstrap_scores`, and how many of its fits failed their checks."""

    risks: Array
    replicates: Array
    fits: int
    failed: int


@dataclass(frozen=True, eq=False)
class _Split:
    study: Study
    fold: Fold

    @cached_property
    def fingerprint(self) -> str:
        return content_hash(self.study.fingerprint, self.fold.test)

    @cached_property
    def training(self) -> Study:
        """Scaling, imputation and P all follow from these rows alone."""
        subset = self.study.subset(self.fold.train)
        return replace(subset, current=replace(subset.current, imputations=FOLD_IMPUTATIONS))


@dataclass(frozen=True, eq=False)
class _Risks:
    values: Array

    @property
    def fingerprint(self) -> str:
        return content_hash(self.values)


def cross_validated(
    study: Study, methods: Sequence[Contender], folds: Sequence[Fold], seed: int
) -> dict[str, HeldOut]:
    """One repeat, whose `folds` hold each patient out once."""

    def run(fold: Fold) -> list[tuple[Array, bool]]:
        split = _Split(study, fold)
        return [_fold_risks(split, method, seed) for method in progress.track(methods)]

    by_method = zip(*parallel_map(run, folds), strict=True)
    order = np.argsort(np.concatenate([fold.test for fold in folds]))
    results = {}
    for method, outcomes in zip(methods, by_method, strict=True):
        risks, passed = zip(*outcomes, strict=True)
        results[method.key] = _scored(study.current, np.concatenate(risks)[order], passed, seed)
    return results


@memoized
def _fold_risks(split: _Split, method: Contender, seed: int) -> tuple[Array, bool]:
    training = split.training
    run: dict[str, Any] = {
        "seed": seed,
        "chains": FOLD_CHAINS,
        "draws": FOLD_DRAWS,
        "checks_ends": False,
    }
    model: Fit | Equation
    if method.prior is not None:
        model = fit(training, method.prior, **run)
    elif method.is_sampled:
        model = fit_pooled(training, **run)
    else:
        model = classical_update(method.key, training, seed)
    values = split.study.current.values[split.fold.test]
    return mean_risks(model, training.current.encoder, values), _passed(model)


@memoized
def whole_fit(study: Study, method: Contender, seed: int) -> Fit | Equation:
    """The method fitted to all current patients."""
    if method.prior is not None:
        # These samples are shared with the Posterior page.
        started = time.perf_counter()
        return fit_from(study, direct_samples(study, method.prior, seed), seed, started)
    if method.is_sampled:
        return fit_pooled(study, seed=seed)
    return classical_update(method.key, study, seed)


def on_new_patients(study: Study, method: Contender, patients: Cohort, seed: int) -> HeldOut:
    with progress.span(0, 0.8):
        model = whole_fit(study, method, seed)
    risks = mean_risks(model, study.current.encoder, patients.values)
    return _scored(patients, risks, [_passed(model)], seed)


def left_out(study: Study, method: Contender, seed: int) -> HeldOut | None:
    """PSIS leave-one-out for a sampled method; None where its diagnostics do not hold."""
    with progress.span(0, 0.8):
        model = whole_fit(study, method, seed)
    assert isinstance(model, Fit)
    result = leave_one_out(model, study.current)
    return _scored(study.current, result.risks, [_passed(model)], seed) if result.ok else None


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


def _scored(patients: Cohort, risks: Array, passed: Sequence[bool], seed: int) -> HeldOut:
    replicates = _replicates(patients, _Risks(risks), seed)
    return HeldOut(risks, replicates, len(passed), len(passed) - sum(passed))


@memoized
def _replicates(patients: Cohort, risks: _Risks, seed: int) -> Array:
    return bootstrap_scores(patients.y, risks.values, seed)
