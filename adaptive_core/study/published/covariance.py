"""The covariance of a published model that gives standard errors alone, or its study's size."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from adaptive_core.design.matrix import Design, Term
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import UNTESTED_SHARE, HistoricalModel
from adaptive_core.study.published.correlations import (
    completed_rows,
    estimate_correlations,
    weighted_products,
)

_ASSUMED = (
    "Assumption: the published estimates are correlated as they would be in patients like the "
    "current ones. The published standard errors are kept."
)
_RIDGE = 1e-5
_DIAGONAL = "Assumption: the published estimates are uncorrelated."


def assumed_covariance(
    cohort: Cohort,
    terms: Sequence[Term],
    mean: Array,
    errors: Array,
    *,
    uncorrelated: Collection[Term],
    from_current: bool,
) -> tuple[Array, str]:
    """The covariance and its assumption. The patients say nothing of the `uncorrelated` terms."""
    correlations, assumption = np.eye(len(terms)), _DIAGONAL
    seen = [at for at, term in enumerate(terms) if term not in uncorrelated]
    if from_current and seen:
        design = Design(cohort.variables, tuple(terms[at] for at in seen))
        estimated = estimate_correlations(replace(cohort, design=design), mean[seen])
        if estimated is None:
            assumption += " The current data cannot tell the original terms apart."
        else:
            correlations[np.ix_(seen, seen)], assumption = estimated, _ASSUMED
    return correlations * np.outer(errors, errors), assumption


def reassumed(
    history: HistoricalModel, cohort: Cohort, constant: Collection[str]
) -> HistoricalModel:
    """`history` with its assumed correlations taken from these patients and no others."""
    block = [history.terms.index(name) for name in history.assumed]
    terms = cohort.design.only(history.assumed).terms
    covariance = history.covariance.copy()
    covariance[np.ix_(block, block)], _ = assumed_covariance(
        cohort,
        terms,
        history.mean[block],
        history.standard_errors[block],
        uncorrelated=[term for term in terms if term.name in constant],
        from_current=True,
    )
    return replace(history, covariance=covariance)


def from_study_size(
    history: HistoricalModel, cohort: Cohort, size: tuple[int, int]
) -> HistoricalModel:
    """`history` with the covariance of a study of that size, in patients like these."""
    (patients, events), own = size, cohort.only(history.terms)
    x, family = completed_rows(own)
    varies = np.ptp(x, axis=0) > 0
    weights = family.information_at(x @ history.mean, events / patients)
    information = patients * weighted_products(x[:, varies], weights) / len(x)
    # The ridge only keeps terms that these patients cannot tell apart from having no inverse.
    information += np.diag(_RIDGE * information.diagonal())
    covariance = np.diag((UNTESTED_SHARE * history.mean) ** 2 + 1e-18)
    covariance[np.ix_(varies, varies)] = np.linalg.inv(information)
    return replace(history, covariance=covariance, study_size=size)


def with_shared_reference(covariance: Array, levels: Sequence[int]) -> Array:
    """Uncorrelated `levels` of one category, given the variance of the group that they share.

    That is taken to be half of the smallest level's, as it is when the two groups are alike.
    """
    block = np.ix_(levels, levels)
    variances = covariance[block].diagonal()
    shared = covariance.copy()
    shared[block] = variances.min() / 2 + np.diag(variances - variances.min() / 2)
    return shared
