"""Compare ways of choosing predictors: what each keeps, and how well each predicts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from adaptive_core import progress
from adaptive_core.borrowing.sensitivity.clearness import LIKELY, side
from adaptive_core.default_priors.selection.methods import Method
from adaptive_core.default_priors.selection.result import PenalizedFit, Selection
from adaptive_core.default_priors.selection.select import fit_method
from adaptive_core.design.steps import round_step
from adaptive_core.engine.cores import parallel_map
from adaptive_core.errors import InputError
from adaptive_core.evaluation.bootstrap import bootstrap_scores, with_interval
from adaptive_core.evaluation.folds import DEFAULT_FOLDS, Fold, stratified_folds
from adaptive_core.evaluation.metrics import scores
from adaptive_core.families.scores.risks import Risks
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.contrasts import is_measurement

METRICS = ["auc", "calibration_slope", "log_score", "brier"]
# A mean risk settles long before a rare predictor's inclusion does, so folds run short chains.
_FOLD_LENGTHS = {"chains": 2, "draws": 400, "doublings": 0}
_FOLD_MAX_RHAT = 1.2


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """`scores` has each metric's estimate and 95% interval, from all the held-out `risks`.

    Its `fold_mean` scores each fold alone and averages them, as some papers do.
    """

    method: Method
    risks: Array
    scores: pd.DataFrame
    folds: int
    problem: str | None


def cross_validate_selection(
    cohort: Cohort,
    method: Method,
    force: Collection[str] = (),
    seed: int = 1,
    folds: int = DEFAULT_FOLDS,
) -> CrossValidation:
    """Score a method out of sample. Imputation, selection and tuning are redone in each fold.

    Args:
        cohort: The patients, from `load_cohort`.
        method: The prior or penalty.
        force: Predictors that are in every model.
        seed: Fixes the folds and the draws.
        folds: Folds of the cross-validation.
    Returns:
        The `scores` with 95% intervals, the held-out `risks`, and any `problem`.
    Example:
        >>> ac.cross_validate_selection(cohort, ac.Method("lpep")).scores
    """
    splits = stratified_folds(cohort.y, folds=folds, repeats=1, seed=seed)
    with progress.span(0, 0.97, f"Cross-validating {method.label}"):
        parts = parallel_map(partial(_held_out, cohort, method, force, seed), splits)
    risks = np.empty(len(cohort.y))
    for fold, (held_out, _) in zip(splits, parts, strict=True):
        risks[fold.test] = held_out
    intervals = with_interval(bootstrap_scores(Risks(cohort.y), risks, seed))
    table = pd.DataFrame(intervals, list(Risks.metrics), ["estimate", "lower", "upper"])
    by_fold = pd.DataFrame([scores(cohort.y[fold.test], risks[fold.test]) for fold in splits])
    table = table.assign(fold_mean=by_fold.mean(skipna=False)).loc[METRICS]
    unsettled = sum(not rhat <= _FOLD_MAX_RHAT for _, rhat in parts)
    problem = (
        f"{method.name}: the chains disagreed in {unsettled} of {len(splits)} folds "
        f"(R-hat over {_FOLD_MAX_RHAT}). Do not rely on its scores."
    )
    return CrossValidation(method, risks, table, len(splits), problem if unsettled else None)


def _held_out(
    cohort: Cohort, method: Method, force: Collection[str], seed: int, fold: Fold
) -> tuple[Array, float]:
    train = cohort.subset(_without_lone_rows(cohort.matrix, fold.train))
    try:
        fit = fit_method(train, method, force, seed + int(fold.test[0]), **_FOLD_LENGTHS)
    except InputError as error:
        raise InputError(f"In a training fold, {error}") from error
    risks = fit.mean_risks(train.encoder.matrices_of(cohort.values[fold.test]))
    return risks, fit.diagnostics.max_rhat if isinstance(fit, Selection) else 1.0


def _without_lone_rows(matrix: Array, rows: IntArray) -> IntArray:
    """A split can leave one row of a rare category, from which nothing can be learned."""
    unusual = np.abs(matrix[rows] - np.nanmedian(matrix, axis=0)) > 0
    return rows[~unusual[:, unusual.sum(axis=0) == 1].any(axis=1)]


def fit_or_refusal(
    cohort: Cohort, method: Method, force: Collection[str], seed: int
) -> Selection | PenalizedFit | str:
    """In a comparison, one method's refusal should not stop the others."""
    try:
        return fit_method(cohort, method, force, seed)
    except InputError as error:
        return str(error)


def validation_or_refusal(
    cohort: Cohort, method: Method, force: Collection[str], seed: int
) -> CrossValidation | str:
    try:
        return cross_validate_selection(cohort, method, force, seed)
    except InputError as error:
        return str(error)


def inclusion_words(fit: Selection) -> str:
    """Which predictors are more likely in than out, as far as the draws can tell."""
    if not fit.diagnostics.ok:
        return "The fit failed its checks, so it cannot say which predictors belong."
    table = fit.inclusion_summary()
    sides = side(table["probability"].to_numpy() - 0.5, table["mcse"].to_numpy(), LIKELY)
    likely, close = (", ".join(table.index[sides == each]) for each in (1, 0))
    borderline = f" Within sampling error of an even chance: {close}." if close else ""
    return (
        f"More likely in than out: {likely or 'no predictor'}.{borderline} The best single model "
        f"has probability {fit.top_models(1)['probability'].iloc[0]:.0%}; the odds ratios average "
        "over all models."
    )


def odds_ratios_by_step(
    fit: Selection, cohort: Cohort, *, if_included: bool = False
) -> pd.DataFrame:
    """`Selection.odds_ratios`, with each measurement's for a round step and named so."""
    table = fit.odds_ratios(if_included=if_included)
    steps = {
        variable.name: round_step(variable.name, column)
        for variable, column in zip(cohort.variables, cohort.values.T, strict=True)
        if is_measurement(variable) and variable.name in table.index
    }
    for name, step in steps.items():
        table.loc[name, ["odds_ratio", "q05", "q95"]] **= step.size
    return table.rename({name: f"{name}, per {step}" for name, step in steps.items()})


def inclusion_table(fits: Mapping[Method, Selection | PenalizedFit | str]) -> pd.DataFrame:
    """Predictors down and methods across, without those that refused."""
    return pd.DataFrame(
        {method.name: fit.inclusion for method, fit in fits.items() if not isinstance(fit, str)}
    )


def score_table(results: Mapping[Method, CrossValidation | str]) -> pd.DataFrame:
    """Methods down and metrics across, each as an estimate with its interval."""

    def described(metric: str, row: pd.Series) -> str:
        digits = 2 if metric == "calibration_slope" else 3 if metric == "auc" else 4
        estimate, lower, upper = (f"{value:.{digits}f}" for value in row.iloc[:3])
        if np.isnan(row["estimate"]):
            return "undefined"
        return estimate if np.isnan(row["lower"]) else f"{estimate} ({lower} to {upper})"

    rows = {
        method.name: {Risks.metrics[m].name: described(m, result.scores.loc[m]) for m in METRICS}
        for method, result in results.items()
        if not isinstance(result, str)
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Method")


def cautions(
    results: Mapping[Method, Selection | PenalizedFit | CrossValidation | str],
) -> list[str]:
    """Every refusal and failed check, once each."""
    found: list[str | None] = []
    for method, result in results.items():
        if isinstance(result, str):
            found.append(result)
        elif isinstance(result, CrossValidation):
            found.append(result.problem)
        elif isinstance(result, Selection) and result.diagnostics.problem:
            found.append(f"{method.name}: {result.diagnostics.problem}")
    return [text for text in dict.fromkeys(found) if text]
