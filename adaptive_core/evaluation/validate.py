"""Compare the update with its rivals, out of sample."""

from collections.abc import Mapping, Sequence

import numpy as np

from adaptive_core import progress
from adaptive_core.borrowing.history import historical_model
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, Prior
from adaptive_core.borrowing.sampler.cohort_fit import check_run
from adaptive_core.evaluation import held_out
from adaptive_core.evaluation.contenders import Contenders, contenders
from adaptive_core.evaluation.folds import (
    DEFAULT_FOLDS,
    DEFAULT_REPEATS,
    Fold,
    stratified_folds,
)
from adaptive_core.evaluation.validation import Scheme, Validation
from adaptive_core.evaluation.validation_file import validation_patients
from adaptive_core.files.tables import Source
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.study import Study


def validate(
    study: Study,
    prior: Prior = Prior(),
    *,
    validation: Source | Cohort | None = None,
    validation_sheet: str | None = None,
    answers: Mapping[str, object] | None = None,
    folds: int = DEFAULT_FOLDS,
    repeats: int = DEFAULT_REPEATS,
    quick: bool = False,
    essential: bool = False,
    seed: int = DEFAULT_SEED,
) -> Validation:
    """Score every method out of sample. Results so far are published as they finish.

    Args:
        study: The current patients with their history.
        prior: The prior and its settings.
        validation: New patients to score on, in place of stratified cross-validation.
        validation_sheet: Their sheet.
        answers: By topic, the answer to each `Question` about them; see `patients.notes`.
        folds: Folds of the cross-validation.
        repeats: Times to repeat it.
        quick: PSIS leave-one-out where it holds and nothing is imputed, or else one repeat.
        essential: Leave out the sampled methods that the verdict does not need.
        seed: The same seed gives the same numbers.
    Returns:
        The `scores()`, their paired `differences(method)`, and a `verdict`.
    Example:
        >>> ac.validate(study, validation="validation.csv").verdict.text
    """
    check_run(study.current, seed, held_out.FOLD_CHAINS, held_out.FOLD_DRAWS)
    line = contenders(study, prior)
    others = [] if essential else [key for key in line.methods if key not in line.essential]
    if validation is not None:
        patients = validation_patients(study, validation, validation_sheet, answers)
        return _on_file(study, line, others, patients, seed)
    splits = stratified_folds(study.current.y, folds=folds, repeats=repeats, seed=seed)
    by_repeat = [[fold for fold in splits if fold.repeat == repeat] for repeat in range(repeats)]
    with progress.span(0, 0.02):
        historical_model(study, seed=seed)
    if quick:
        with progress.span(0.02, 0.5, "Leaving each patient out"):
            answer = _left_out(study, line, [*line.essential, *others], by_repeat[0], seed)
        if answer is not None:
            return answer
    with progress.span(0.5 if quick else 0.02, 1):
        return _cross_validate(study, line, others, by_repeat[: 1 if quick else repeats], seed)


def validate_with_first_answer(
    study: Study, prior: Prior, *, validation: Cohort | None, essential: bool, seed: int
) -> Validation:
    """`validate`, after publishing a leave-one-out answer for somebody who is watching."""
    if validation is None:
        line = contenders(study, prior)
        folds = stratified_folds(study.current.y, repeats=1, seed=seed)
        with progress.span(0, 0.04, "First answer"):
            if answer := _left_out(study, line, line.essential, folds, seed):
                progress.publish(answer.unfinished())
    with progress.span(0.04, 1):
        return validate(study, prior, validation=validation, essential=essential, seed=seed)


def _left_out(
    study: Study, line: Contenders, keys: Sequence[str], folds: Sequence[Fold], seed: int
) -> Validation | None:
    if study.current.has_gaps:
        return None
    methods = [line.methods[key] for key in keys]
    results = {}
    for method in progress.track([method for method in methods if method.is_sampled]):
        result = held_out.left_out(study, method, seed)
        if result is None:
            return None
        results[method.key] = result
    classical = [method for method in methods if not method.is_sampled]
    results |= held_out.cross_validated(study, classical, folds, seed)
    return Validation.of(
        study.current, line, Scheme("leave-one-out", len(folds), 1), [results], study.warnings
    )


def _cross_validate(
    study: Study, line: Contenders, others: list[str], by_repeat: list[list[Fold]], seed: int
) -> Validation:
    """The first repeat adds methods one by one; each later one refines them all together."""
    stages = [(0, line.essential), *((0, [key]) for key in others)]
    stages += [(repeat, [*line.essential, *others]) for repeat in range(1, len(by_repeat))]
    costs = np.cumsum([0, *(sum(line.methods[k].is_sampled for k in keys) for _, keys in stages)])
    finished: dict[int, dict[str, held_out.HeldOut]] = {}
    for index, (repeat, keys) in enumerate(stages):
        label = f"Testing on held-out patients, round {repeat + 1} of {len(by_repeat)}"
        with progress.span(costs[index] / costs[-1], costs[index + 1] / costs[-1], label):
            methods = [line.methods[key] for key in keys]
            results = held_out.cross_validated(study, methods, by_repeat[repeat], seed)
        finished[repeat] = finished.get(repeat, {}) | results
        scheme = Scheme("cross-validation", len(by_repeat[0]), len(finished))
        so_far = Validation.of(study.current, line, scheme, list(finished.values()), study.warnings)
        progress.publish(so_far.unfinished())
    return so_far


def _on_file(
    study: Study, line: Contenders, others: list[str], patients: Cohort, seed: int
) -> Validation:
    results = {}
    for key in progress.track([*line.essential, *others], "Scoring the validation patients"):
        results[key] = held_out.on_new_patients(study, line.methods[key], patients, seed)
        if len(results) >= len(line.essential):
            so_far = Validation.of(
                patients, line, Scheme("validation file", 1, 1), [results], study.warnings
            )
            progress.publish(so_far.unfinished())
    return so_far
