"""Compare the update with its rivals, out of sample."""

from collections.abc import Mapping, Sequence

from adaptive_core import progress
from adaptive_core.borrowing.history import historical_model
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, Prior
from adaptive_core.borrowing.sampler.cohort_fit import DEFAULT_CHAINS, DEFAULT_DRAWS, check_run
from adaptive_core.evaluation import held_out
from adaptive_core.evaluation.contenders import contenders
from adaptive_core.evaluation.folds import (
    DEFAULT_FOLDS,
    DEFAULT_REPEATS,
    folds_for,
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
    leave_out: str | None = None,
    quick: bool = False,
    refit: bool = False,
    essential: bool = False,
    compare: Sequence[str] | None = None,
    seed: int = DEFAULT_SEED,
) -> Validation:
    """Score every method out of sample.

    Args:
        study: The current patients with their history.
        prior: The prior and its settings.
        validation: New patients to score on, in place of stratified cross-validation.
        validation_sheet: Their sheet.
        answers: By topic, the answer to each `Question` about them; see `patients.notes`.
        folds: Folds of the cross-validation.
        repeats: Times to repeat it.
        leave_out: "patients", or "centres" one at a time, the default with five or more.
        quick: Make one repeat only.
        refit: Refit every fold, where one fit's draws would be reweighted. It is much slower.
        essential: Leave out the models that the verdict does not need.
        compare: Score only the usual handful and these, by key; "all" names every model. Left
            out, every model is scored but for a power prior that was not chosen.
        seed: The same seed gives the same numbers.
    Returns:
        The `scores()`, their paired `differences(method)`, and a `verdict`.
    Example:
        >>> ac.validate(study, validation="validation.csv").verdict.text
    """
    check_run(study.current, seed, DEFAULT_CHAINS, DEFAULT_DRAWS)
    line = contenders(study, prior)
    keys = line.essential if essential else line.asked_for(compare)
    methods = [line.methods[key] for key in keys]
    if validation is not None:
        patients = validation_patients(study, validation, validation_sheet, answers)
        results = {
            method.key: held_out.on_new_patients(study, method, patients, seed)
            for method in progress.track(methods, "Scoring the validation patients")
        }
        scheme = Scheme("validation file", 1, 1)
        return Validation.of(patients, line, scheme, [results], study.warnings)
    splits = folds_for(study.current, leave_out=leave_out, folds=folds, repeats=repeats, seed=seed)
    repeats = 1 if quick else splits[-1].repeat + 1
    by_repeat = [[fold for fold in splits if fold.repeat == repeat] for repeat in range(repeats)]
    preparation = 0.02 if refit else 0.4
    with progress.span(0, preparation, "Fitting each model to all patients"):
        for index in range(len(study.histories)):
            historical_model(study, index, seed=seed)
        if not refit:
            held_out.sources_for(study, methods, seed)
    with progress.span(preparation, 1, "Testing on held-out patients"):
        each = [
            held_out.cross_validated(study, methods, part, seed, refit=refit)
            for part in progress.track(by_repeat)
        ]
    scheme = Scheme.of(by_repeat[0], repeats, reweighted=not refit)
    return Validation.of(study.current, line, scheme, each, study.warnings)
