"""A study whose history is a model file or a paper's table."""

from dataclasses import replace

import numpy as np

from adaptive_core.data.categories import Labels, labels_of, level_key, match_level, yes_level
from adaptive_core.data.choices import Choices
from adaptive_core.data.cohort import Cohort
from adaptive_core.data.columns import Table
from adaptive_core.data.correlations import estimate_correlations
from adaptive_core.data.design import Expression, Term, leaves
from adaptive_core.data.historical import HistoricalModel, check_covariance
from adaptive_core.data.matching import check_unmatched_levels, column_matches, level_matches
from adaptive_core.data.names import find, listing, quote
from adaptive_core.data.paper_terms import Line, PaperTerms, map_leaves
from adaptive_core.data.patients import Patients
from adaptive_core.data.predictors import Predictors, kinds_needed, predictor_kinds
from adaptive_core.data.published import read_published
from adaptive_core.data.roles import CHOSEN
from adaptive_core.data.study import Study
from adaptive_core.data.terms import identity, term_of
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array

_ASSUMED = (
    "Assumption: the published estimates are correlated as they would be in patients like the "
    "current ones. The published standard errors are kept."
)
_DIAGONAL = "Assumption: the published estimates are uncorrelated."


def _with_implied_level(line: Line, patients: Patients) -> Line:
    """`diabetes` means its yes; `sex` with the reference female means the other level."""
    if line.expression[0] != "column" or not line.row.reference:
        return line
    name, reference = line.expression[1], line.row.reference
    column = patients.table[name]
    if column.distinct_count < 20:
        labels = labels_of(column)
        known = match_level(reference, labels.levels, labels.aliases)
        if labels.levels == ("0", "1") and known == "0":
            return line
        if len(labels.levels) == 2 and known:
            return replace(line, expression=("level", name, min(set(labels.levels) - {known})))
    raise InputError(
        f"The published term {quote(line.row.term)} has the reference {quote(reference)}, but does "
        f"not say which level it is for. Write it as {name}=LEVEL."
    )


class _Levels:
    """Puts the paper's levels into the current spelling, and keeps those that no patient has."""

    def __init__(self, predictors: Predictors) -> None:
        self.categories = predictors.categories
        self.given = level_matches(predictors.choices, predictors.patients.table)
        self.absent: dict[str, list[str]] = {}

    def find(self, column: str, text: str) -> str | None:
        given, labels = self.given.get(column, {}), self.categories[column]
        matched = next(
            (new for old, new in given.items() if level_key(old) == level_key(text)), text
        )
        return match_level(matched, labels.levels, labels.aliases)

    def bind(self, leaf: Expression) -> Expression:
        name = leaf[1]
        if name not in self.categories:
            return leaf
        levels = self.categories[name].levels
        level = self.find(name, leaf[2]) if leaf[0] == "level" else yes_level(levels)
        if level is None and leaf[0] == "column":
            raise InputError(
                f"The published model uses {quote(name)} as a number, but in the current data it "
                f"is a category: {listing(levels)}. Write its terms as {name}=LEVEL, or make the "
                "column a number (--numeric)."
            )
        if level is None:
            self.absent.setdefault(name, []).append(leaf[2])
        return ("level", name, level or leaf[2])


def _reference(
    name: str, labels: Labels, lines: list[Line], levels: _Levels, choices: Choices
) -> tuple[str, list[str]]:
    """The paper's reference level of one category, and any warning about its other levels."""
    own = [line for line in lines if line.expression[:2] == ("level", name)]
    stated = [line.row.reference for line in own if line.row.reference]
    stated += [line.expression[2] for line in own if line.row.estimate is None]
    listed = {line.expression[2] for line in own if line.row.estimate is not None}
    unlisted = [level for level in labels.levels if level not in listed]
    absent = levels.absent.get(name, [])
    if not stated and (chosen := find(name, choices.references)):
        stated = [choices.references[chosen]]
    found = {levels.find(name, text) for text in stated} if stated else set(unlisted)
    only_new = [level for level in unlisted if level not in found or len(found) > 1]
    shared = len(labels.levels) - len(only_new) if len(found) == 1 else 2
    warnings = check_unmatched_levels(name, absent, only_new, shared, choices)
    reference = next(iter(found), None)
    if stated and None in found:
        raise InputError(
            f"The published reference level of {quote(name)} is {listing(dict.fromkeys(stated))}, "
            f"but the current data have {listing(labels.levels)}. Match the levels "
            f"(--match '{name}=OLD->NEW')."
        )
    if len(found) != 1 or reference is None or reference in listed:
        raise InputError(
            f"The published model needs one reference level for {quote(name)}, with no effect of "
            f"its own. Name it in the column 'reference'. The current levels are "
            f"{listing(labels.levels)}."
        )
    if not stated and absent:
        raise InputError(
            f"The published model has {listing(absent)} in {quote(name)}, and the current data "
            f"have {listing(labels.levels)}. Match the levels (--match '{name}=OLD->NEW'), or "
            "name the reference level in the column 'reference'."
        )
    return reference, warnings


def _covariance(cohort: Cohort, mean: Array, errors: Array, choices: Choices) -> tuple[Array, str]:
    correlations, assumption = None, _DIAGONAL
    if choices.correlations == "current":
        correlations = estimate_correlations(cohort, mean)
        assumption = _ASSUMED
        if correlations is None:
            assumption = f"{_DIAGONAL} The current data cannot tell the original terms apart."
    correlations = np.eye(len(mean)) if correlations is None else correlations
    return correlations * np.outer(errors, errors), assumption


def _read_predictors(current: Patients, lines: list[Line], choices: Choices) -> Predictors:
    needed = kinds_needed((term_of(line.expression) for line in lines), current)
    for name in needed:
        if current.roles[name].reason == CHOSEN:
            raise InputError(f"{quote(name)} cannot be ignored: the published model uses it.")
    kinds = predictor_kinds(current, choices) | needed
    return Predictors.read(current, kinds, choices)


def _distinct_terms(lines: list[Line], owner: str) -> list[Term]:
    terms: dict[object, Term] = {}
    for line in lines:
        term = term_of(line.expression)
        if terms.setdefault(identity(term.expression), term) is not term:
            raise InputError(f"{owner} has the term {quote(term.name)} twice.")
    return list(terms.values())


def study_from_model(current: Patients, table: Table, choices: Choices) -> Study:
    if choices.drop_historical:
        raise InputError(
            f"{listing(choices.drop_historical)} cannot be dropped from a published model, because "
            "its other terms are adjusted for it. That needs the historical rows."
        )
    paper = PaperTerms(current.table, column_matches(choices, current.table))
    model = read_published(table, paper, choices.interval_level)
    lines = [_with_implied_level(line, current) for line in paper.lines(model.rows, model.name)]
    predictors = _read_predictors(current, lines, choices)
    levels, references, warnings = _Levels(predictors), {}, list(model.warnings)
    lines = [replace(line, expression=map_leaves(line.expression, levels.bind)) for line in lines]
    for name, labels in predictors.categories.items():
        if any(line.expression[:2] == ("level", name) for line in lines):
            references[name], doubts = _reference(name, labels, lines, levels, choices)
            warnings += doubts
    predictors = replace(predictors, references=references)

    lines = [line for line in lines if line.row.estimate is not None]
    terms = _distinct_terms(lines, model.name)
    mean = np.array([line.row.estimate for line in lines], float)
    if model.covariance is not None:
        check_covariance(tuple(term.name for term in terms), mean, model.covariance)
    unseen = {
        term: 0.0
        for term in terms
        for leaf in leaves(term.expression)
        if leaf[0] == "level" and leaf[2] in levels.absent.get(leaf[1], ())
    }
    constant = unseen | predictors.constants([term for term in terms if term not in unseen])
    kept = np.array([term not in constant for term in terms])
    if not kept.any():
        raise InputError(f"No term of {model.name} varies in {current.table.name}.")
    original = [term for term in terms if term not in constant]
    candidates = predictors.terms([term for term in terms if term not in unseen])
    predictors, varying = predictors.varying([term for term in candidates if term not in constant])
    cohort = predictors.cohort(varying)

    remarks = list(model.notes)
    if constant:
        remarks.append(
            f"The published {listing(term.name for term in constant)} is the same for every "
            "current patient, so it is not part of the updated model."
        )
    if model.covariance is None:
        errors = np.array([line.row.se for line in lines])[kept]
        covariance, assumption = _covariance(cohort, mean[kept], errors, choices)
        remarks.append(assumption)
    else:
        covariance = model.covariance[np.ix_(kept, kept)]
    intercept = model.intercept
    if intercept is not None:
        intercept += float(mean @ [constant.get(term, 0.0) for term in terms])
    history = HistoricalModel(tuple(t.name for t in original), mean[kept], covariance, intercept)
    return Study(
        cohort, history, choices.standardize, remarks=tuple(remarks), warnings=tuple(warnings)
    )
