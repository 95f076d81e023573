"""A study whose history is a model file or a paper's table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from adaptive_core.data.categories import labels_of, match_level
from adaptive_core.data.choices import Choices
from adaptive_core.data.cohort import Cohort
from adaptive_core.data.columns import Table
from adaptive_core.data.design import Term
from adaptive_core.data.historical import HistoricalModel
from adaptive_core.data.matching import column_matches
from adaptive_core.data.names import listing, quote
from adaptive_core.data.paper_covariance import assumed_covariance, with_shared_reference
from adaptive_core.data.paper_levels import Levels, against_level
from adaptive_core.data.paper_terms import Line, PaperTerms, map_leaves
from adaptive_core.data.patients import Patients
from adaptive_core.data.predictors import Predictors, kinds_needed, predictor_kinds
from adaptive_core.data.published import Published, read_published
from adaptive_core.data.roles import CHOSEN
from adaptive_core.data.study import Study
from adaptive_core.data.terms import identity, term_of
from adaptive_core.errors import InputError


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


def _read_predictors(current: Patients, lines: list[Line], choices: Choices) -> Predictors:
    needed = kinds_needed((term_of(line.expression) for line in lines), current)
    for name in needed:
        if current.roles[name].reason == CHOSEN:
            raise InputError(f"{quote(name)} cannot be ignored: the published model uses it.")
    kinds = predictor_kinds(current, choices) | needed
    return Predictors.read(current, kinds, choices)


def _distinct_terms(lines: Sequence[Line], owner: str) -> list[Term]:
    terms: dict[object, Term] = {}
    for line in lines:
        term = term_of(line.expression)
        if terms.setdefault(identity(term.expression), term) is not term:
            raise InputError(f"{owner} has the term {quote(term.name)} twice.")
    return list(terms.values())


def _without_reference(predictors: Predictors, terms: Sequence[Term], name: str) -> list[int]:
    """A category's terms, if they vary but no patient has its reference: then they sum to one."""
    present = predictors.categories[name].levels
    own = [at for at, term in enumerate(terms) if name in term.columns]
    if predictors.references[name] in present or len(present) < 2:
        return []
    if any(terms[at].expression[0] != "level" for at in own):
        return []
    return sorted(own, key=lambda at: terms[at].expression[2] not in present)


def _history(
    predictors: Predictors, lines: Sequence[Line], model: Published
) -> tuple[Cohort, HistoricalModel, list[str]]:
    """The current patients under the paper's terms, the paper's model, and what was assumed."""
    terms = _distinct_terms(lines, model.name)
    constant = predictors.constants(terms)
    if len(constant) == len(terms):
        raise InputError(f"No term of {model.name} varies in {predictors.owner}.")
    unanchored = {
        name: levels
        for name in predictors.references
        if (levels := _without_reference(predictors, terms, name))
    }
    mean = np.array([line.row.estimate for line in lines], float)
    covariance, remarks = model.covariance, []
    if covariance is None:
        covariance, assumption = assumed_covariance(
            predictors.bare_cohort(terms),
            terms,
            mean,
            np.array([line.row.se for line in lines]),
            uncorrelated=[*constant, *(terms[at] for own in unanchored.values() for at in own)],
            from_current=predictors.choices.correlations == "current",
        )
        covariance = reduce(with_shared_reference, unanchored.values(), covariance)
        remarks.append(assumption)
    history = HistoricalModel(tuple(t.name for t in terms), mean, covariance, model.intercept)
    for name, levels in unanchored.items():
        old, new = predictors.references[name], terms[levels[0]].expression[2]
        history, terms = against_level(history, terms, levels, old)
        predictors = replace(predictors, references={**predictors.references, name: new})
        remarks.append(
            f"No current patient has {quote(name)} = {quote(old)}, the published reference, so "
            f"its levels are compared with {quote(new)}."
        )
    predictors, used = predictors.varying(predictors.terms(terms), terms)
    return predictors.cohort(used), history, remarks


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
    levels = Levels(predictors)
    lines = [replace(line, expression=map_leaves(line.expression, levels.bind)) for line in lines]
    references = {
        name: levels.reference(name, own)
        for name in predictors.categories
        if (own := [line for line in lines if line.expression[:2] == ("level", name)])
    }
    predictors = replace(predictors, references=references, unseen=levels.absent)
    lines = [line for line in lines if line.row.estimate is not None]
    cohort, history, remarks = _history(predictors, lines, model)
    return Study(
        cohort,
        replace(history, origin=model.origin),
        choices.standardize,
        remarks=(*model.notes, *remarks),
        warnings=(*model.warnings, *levels.warnings),
        paper_steps={
            line.expression[1]: line.row.step
            for line in lines
            if line.expression[0] == "column" and line.row.step
        },
    )
