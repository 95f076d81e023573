"""A study whose history is a model file or a paper's table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from adaptive_core.design.matrix import Term
from adaptive_core.design.steps import Step
from adaptive_core.design.term_names import identity, term_of
from adaptive_core.errors import InputError
from adaptive_core.files.choices import Choices
from adaptive_core.files.names import listing, quote
from adaptive_core.files.papers.paper import Paper
from adaptive_core.files.papers.published import Published, read_published
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.published.coding import with_reference_coding
from adaptive_core.study.published.covariance import assumed_covariance, with_shared_reference
from adaptive_core.study.published.footnotes import models_the_other_outcome, with_footnoted_steps
from adaptive_core.study.published.labels import Names, map_leaves
from adaptive_core.study.published.levels import Levels, against_level
from adaptive_core.study.published.terms import Line, paper_lines
from adaptive_core.study.rows.patients import Patients
from adaptive_core.study.rows.predictors import Predictors, kinds_needed, predictor_kinds
from adaptive_core.study.rows.roles import CHOSEN
from adaptive_core.study.study import Study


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
    predictors: Predictors, lines: Sequence[Line], model: Published, sign: int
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
    sizes = sign * np.array([line.size for line in lines])
    mean, remarks = np.array([line.row.estimate for line in lines], float) / sizes, []
    assumed: list[str] = []
    if model.covariance is not None:
        covariance = model.covariance / np.outer(sizes, sizes)
    else:
        uncorrelated = [*constant, *(terms[at] for own in unanchored.values() for at in own)]
        from_current = predictors.choices.correlations == "current"
        assumed = [term.name for term in terms if from_current and term not in uncorrelated]
        covariance, assumption = assumed_covariance(
            predictors.bare_cohort(terms),
            terms,
            mean,
            np.array([line.row.se for line in lines]) / np.abs(sizes),
            uncorrelated=uncorrelated,
            from_current=from_current,
        )
        covariance = reduce(with_shared_reference, unanchored.values(), covariance)
        remarks.append(assumption)
    intercept = None if model.intercept is None else sign * model.intercept
    names = tuple(term.name for term in terms)
    history = HistoricalModel(names, mean, covariance, intercept, model.origin, name=model.name)
    for name, levels in unanchored.items():
        old, new = predictors.references[name], terms[levels[0]].expression[2]
        history, terms = against_level(history, terms, levels, old)
        predictors = replace(predictors, references={**predictors.references, name: new})
        remarks.append(
            f"No current patient has {quote(name)} = {quote(old)}, the published reference, so "
            f"its levels are compared with {quote(new)}."
        )
    predictors, used = predictors.varying(predictors.terms(terms), terms)
    return predictors.cohort(used), replace(history, assumed=tuple(assumed)), remarks


def _steps(lines: Sequence[Line]) -> dict[str, Step]:
    return {
        term_of(line.expression).name: Step(abs(line.size), line.step.unit)
        for line in lines
        if line.step and line.expression[0] != "level"
    }


def study_from_model(current: Patients, paper: Paper, choices: Choices) -> Study:
    if choices.drop_historical:
        raise InputError(
            f"{listing(choices.drop_historical)} cannot be dropped from a published model, because "
            "its other terms are adjusted for it. That needs the historical rows."
        )
    names = Names(current.table, choices)
    model = read_published(paper, names.is_predictor, choices)
    names = replace(names, has_dummies="exp b" in model.headings)
    rows = with_footnoted_steps(model.rows, paper, choices)
    lines = paper_lines(names, rows, model.name, is_typed=model.covariance is None)
    lines, model = with_reference_coding(lines, model, choices)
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
    sign = -1 if models_the_other_outcome(paper, current, choices) else 1
    cohort, history, remarks = _history(predictors, lines, model, sign)
    if "diff" in model.headings:
        remarks.append(
            "Assumption: each published effect between two values holds in a straight line. If "
            "the model had curves, give its coefficients instead."
        )
    return Study(
        cohort,
        history,
        choices.standardize,
        remarks=tuple(remarks),
        warnings=(*model.warnings, *levels.warnings),
        paper_steps=_steps(lines),
    )
