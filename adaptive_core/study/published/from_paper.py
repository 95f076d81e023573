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
from adaptive_core.files.papers.baselines import Baseline, stated_time
from adaptive_core.files.papers.paper import Paper
from adaptive_core.files.papers.published import Published, read_published
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.published.bare import confirm_coefficients, line_through, with_references
from adaptive_core.study.published.baseline import at_horizon, cox_intercept
from adaptive_core.study.published.coding import with_reference_coding
from adaptive_core.study.published.covariance import assumed_covariance, with_shared_reference
from adaptive_core.study.published.footnotes import models_the_other_outcome, with_footnoted_steps
from adaptive_core.study.published.labels import Names, map_leaves
from adaptive_core.study.published.levels import Levels, against_level
from adaptive_core.study.published.terms import Line, paper_lines
from adaptive_core.study.published.unmeasured import without_unmeasured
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
    covariance: Array
    if model.is_bare or not model.has_size:
        covariance = np.zeros((len(terms), len(terms)))
    elif model.covariance is not None:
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
    history = HistoricalModel(
        names, mean, covariance, intercept, model.origin, name=model.name, has_size=model.has_size
    )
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


def _sized(
    history: HistoricalModel, paper: Paper, cohort: Cohort, choices: Choices, shared: float | None
) -> tuple[HistoricalModel, list[str]]:
    """A score as an equation, by its table of risks. Every patient has `shared` more points."""
    family = cohort.family
    if paper.risks is None or not family.is_risk:
        remark = f"{paper.name} gives only points, so their size and the intercept are estimated."
        return replace(history, intercept=None), [remark]
    level, slope, remark = line_through(paper.risks, family, paper.name)
    is_timely = cohort.horizon is None or at_horizon(
        [Baseline(level, *stated_time(paper.risks.heading))], paper.name, choices
    )
    is_known = is_timely and shared is not None
    intercept = level + slope * ((history.intercept or 0.0) + (shared or 0.0)) if is_known else None
    return replace(history, mean=slope * history.mean, intercept=intercept, has_size=True), [remark]


def _bound(
    current: Patients, lines: list[Line], model: Published, paper: Paper, choices: Choices
) -> tuple[Predictors, list[Line], Published, list[str]]:
    """The lines that have an effect, with their levels as the current data spell them."""
    predictors = _read_predictors(current, lines, choices)
    levels = Levels(predictors)
    lines = [replace(line, expression=map_leaves(line.expression, levels.bind)) for line in lines]
    if model.is_bare:
        lines, everybody = with_references(lines, predictors, paper.is_score)
        if paper.is_score:
            model = replace(model, intercept=(model.intercept or 0.0) + everybody)
    references = {
        name: levels.reference(name, own)
        for name in predictors.categories
        if (own := [line for line in lines if line.expression[:2] == ("level", name)])
    }
    predictors = replace(predictors, references=references, unseen=levels.absent)
    effects = [line for line in lines if line.row.estimate is not None]
    if not any(line.row.estimate for line in effects) and model.is_bare:
        raise InputError(f"Every effect in {model.name} is zero, so there is nothing to borrow.")
    return predictors, effects, model, levels.warnings


def study_from_model(current: Patients, paper: Paper, choices: Choices) -> Study:
    if choices.drop_historical:
        raise InputError(
            f"{listing(choices.drop_historical)} cannot be dropped from a published model, because "
            "its other terms are adjusted for it. That needs the historical rows, unless this site "
            "does not record it (--unmeasured COL)."
        )
    family = Predictors(current, {}, {}, choices).bare_cohort([]).family
    names = Names(current.table, choices)
    model = read_published(paper, names.is_predictor, choices, family.effect)
    names = replace(names, has_dummies="exp b" in model.headings)
    model = replace(model, rows=tuple(with_footnoted_steps(model.rows, paper, choices)))
    model, share, dropped = without_unmeasured(model, names, choices.unmeasured_values)
    lines = paper_lines(names, model.rows, model.name, is_typed=model.covariance is None)
    remarks = list(dropped.values())
    if choices.horizon is None:
        lines, model = with_reference_coding(lines, model, choices)
    elif model.has_size and model.intercept is None and share is not None:
        intercept, said = cox_intercept(paper, lines, choices, has_all_terms=not dropped)
        model, remarks = replace(model, intercept=intercept), [*remarks, *said]
    if not paper.is_score and model.intercept is not None:
        model = replace(model, intercept=None if share is None else model.intercept + share)
    predictors, lines, model, warnings = _bound(current, lines, model, paper, choices)
    sign = -1 if models_the_other_outcome(paper, current, choices) else 1
    cohort, history, assumptions = _history(predictors, lines, model, sign)
    if model.could_be_ratios:
        confirm_coefficients(cohort, history, lines, choices)
    if paper.is_score:
        history, said = _sized(history, paper, cohort, choices, share)
        remarks += said
    if "diff" in model.headings:
        remarks.append(
            "Assumption: each published effect between two values holds in a straight line. If "
            "the model had curves, give its coefficients instead."
        )
    return Study(
        cohort,
        replace(history, effect=family.effect, horizon=cohort.horizon),
        choices.standardize,
        remarks=(*assumptions, *remarks),
        warnings=(*model.warnings, *warnings),
        paper_steps=_steps(lines),
        unmeasured=tuple(dropped),
    )
