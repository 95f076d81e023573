"""The classical ways to update an old model, which a Bayesian update has to beat."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from adaptive_core.borrowing.history import historical_model
from adaptive_core.evaluation.ridge import ridge
from adaptive_core.families import Family
from adaptive_core.numerics.types import Array
from adaptive_core.study.study import Study

PUBLISHED = "historical"
NEW_INTERCEPT = "historical_intercept"
RECALIBRATED = "historical_recalibrated"
EXTENDED = "historical_plus_added"
REVISED = "historical_recalibrated_ridge"
OFFSET_EXTENDED = "historical_offset_added"
OFFSET_REVISED = "historical_offset_ridge"
RIDGE = "ridge"
NO_PREDICTORS = "no_predictors"


class Recipe(NamedTuple):
    """Histories are given by position. The score of each is `kept` as it is, or `rescaled`.

    The `shrunk` terms get a ridge. Beside a kept score, so do the other histories' scores.
    """

    label: str
    kept: int | None = None
    rescaled: tuple[int, ...] = ()
    shrunk: tuple[str, ...] = ()
    keeps_intercept: bool = False


@dataclass(frozen=True, eq=False)
class Equation:
    """A model with fixed coefficients, one for each current term, in natural units."""

    intercept: float
    coefficients: Array
    family: type[Family]

    def risks_of(self, matrices: Array) -> Array:
        """(imputations, rows), from encoded rows (imputations, rows, terms)."""
        return self.family.mean(matrices @ self.coefficients + self.intercept)


def _each_history_alone(study: Study) -> list[dict[str, Recipe]]:
    """For each history, the ways to use it by itself, from the one that changes it least."""
    several, found = len(study.histories) > 1, []
    for at, history in enumerate(study.histories):
        name, suffix = f"Old model {at + 1}" if several else "Old model", f"_{at + 1}" * (at > 0)
        ways = {}
        if history.table is not None and not history.table.has_size:
            key = f"{RECALIBRATED}_{at + 1}" if several else RECALIBRATED
            ways[key] = Recipe(f"{name}, recalibrated", rescaled=(at,))
        else:
            if history.has_intercept:
                ways[PUBLISHED + suffix] = Recipe(f"{name}, unchanged", at, keeps_intercept=True)
            ways[NEW_INTERCEPT + suffix] = Recipe(f"{name}, new intercept", at)
        found.append(ways)
    return found


def recipes(study: Study) -> dict[str, Recipe]:
    """Every classical model that the study allows. The first is the one to be replaced."""
    terms = (*study.original, *study.added)
    alone = {RIDGE: Recipe("Ridge, current data", shrunk=terms)}
    if not study.histories:
        return {NO_PREDICTORS: Recipe("No predictors"), **alone}
    found = {key: way for ways in _each_history_alone(study) for key, way in ways.items()}
    scores = tuple(range(len(study.histories)))
    name = "Old models together" if len(scores) > 1 else "Old model"
    found[RECALIBRATED] = Recipe(f"{name}, recalibrated", rescaled=scores)
    for offset_key, rescaled_key, which, shrunk in [
        (OFFSET_EXTENDED, EXTENDED, "added", study.added),
        (OFFSET_REVISED, REVISED, "all", terms),
    ]:
        if shrunk and NEW_INTERCEPT in found:
            found[offset_key] = Recipe(f"Old score + ridge on {which}", 0, (), shrunk)
        if shrunk:
            found[rescaled_key] = Recipe(f"Recalibrated + ridge on {which}", None, scores, shrunk)
    return found | alone


def main_rivals(study: Study) -> list[str]:
    """Each old model, their recalibration, and the two ridges that a statistician tries first."""
    offered = recipes(study)
    ridges = [key for key in (OFFSET_EXTENDED, EXTENDED, OFFSET_REVISED, REVISED) if key in offered]
    olds = [next(iter(ways)) for ways in _each_history_alone(study)]
    return [*olds, RECALIBRATED, *ridges[:2]] if olds else list(offered)


def classical_update(kind: str, study: Study, seed: int) -> Equation:
    """Fitted to each imputation of the current data and averaged.

    Whatever refits the intercept also gives each centre its own, shrunk towards the common one.
    """
    recipe, family, unit = recipes(study)[kind], study.current.family, np.eye(len(study.terms))
    models = [historical_model(study, at, seed=seed) for at in range(len(study.histories))]
    scores = [model.mean @ unit[study.positions(model.terms)] for model in models]
    fixed = np.zeros(len(unit)) if recipe.kept is None else scores[recipe.kept]
    if recipe.kept is not None and recipe.keeps_intercept:
        intercept = models[recipe.kept].intercept
        assert intercept is not None
        return Equation(intercept, fixed, type(family))
    shrunk = list(unit[study.positions(recipe.shrunk)])
    if recipe.shrunk and recipe.kept is not None:
        shrunk += [score for at, score in enumerate(scores) if at != recipe.kept]
    centres = list(unit[study.positions(study.current.design.centre_terms)])
    groups = [[scores[at] for at in recipe.rescaled], shrunk, centres]
    # Each row is a combination of the terms that gets a coefficient of its own.
    rows = np.reshape([row for group in groups for row in group], (-1, len(unit)))
    group = np.repeat(range(len(groups)), [len(each) for each in groups])
    fits = [
        ridge(family, x @ rows.T, x @ fixed, group == 1, group == 2)
        for x in study.current.completed(seed)
    ]
    intercepts, slopes, _ = (np.mean(each, axis=0) for each in zip(*fits, strict=True))
    return Equation(float(intercepts), fixed + slopes @ rows, type(family))
