"""How far each old effect has moved, by the updated model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adaptive_core.borrowing.history import historical_model
from adaptive_core.borrowing.priors.projection import linear_projection
from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.borrowing.sensitivity.old_effects import old_effects, point_worth
from adaptive_core.evaluation import drift
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.results.summary import describe
from adaptive_core.study.contrasts import Contrasts, Units, contrasts
from adaptive_core.study.study import Study

_INTERVAL = ["mean", "q05", "q95"]


@dataclass(frozen=True, eq=False)
class Moves:
    """One history's effects that the current patients can test, as coefficients by label.

    `old`, `now` and `change` have a `mean`, `q05` and `q95`. `now` leaves out the predictors that
    this history lacks, as the history did. `conclusions` rest on the current patients alone:
    "same", "stronger", "weaker" or "reversed". Only a points score has a `per_point`.
    """

    name: str
    old: pd.DataFrame
    now: pd.DataFrame
    conclusions: pd.Series
    contrasts: Contrasts
    per_point: pd.Series | None

    @property
    def change(self) -> pd.DataFrame:
        return self.now.sub(self.old["mean"], axis=0)

    def summary(self) -> pd.DataFrame:
        """Old, now and their change, as ratios or differences with 90% intervals."""
        family = self.contrasts.family
        named = pd.concat({"old": self.old, "now": self.now, "change": self.change}, axis=1)
        return family.as_effect(named.rename(columns={"mean": family.effect_key()}))

    def to_dict(self) -> dict[str, Any]:
        family, keys = self.contrasts.family, {e.label: e.key for e in self.contrasts.each}
        effects = {
            keys[str(label)]: {
                "effect": label,
                **{part: row[part].to_dict() for part in ("old", "now", "change")},
                "conclusion": self.conclusions[label],
            }
            for label, row in self.summary().iterrows()
        }
        per_point = None
        if self.per_point is not None:
            named = self.per_point.rename({"mean": family.effect_key()})
            per_point = family.as_effect(named).to_dict()
        return {"name": self.name, "effects": effects, "per_point": per_point}


def moved_effects(study: Study, fit: Fit, units: Units | None = None) -> list[Moves]:
    """Say which old effects have moved, and by how much.

    Args:
        study: The current patients with their history.
        fit: A fit of that study.
        units: Steps by predictor, as for `effect_sizes`.
    Returns:
        For each history in turn, its `old` effects, what they are `now`, the `change` and the
        `conclusions`, with a `summary()`.
    Example:
        >>> ac.moved_effects(study, fit)[0].summary()
    """
    effects = contrasts(study, units)
    return [_moves(study, fit, effects, index) for index in range(len(study.histories))]


def _moves(study: Study, fit: Fit, effects: Contrasts, index: int) -> Moves:
    seed = fit.settings["seed"]
    model = historical_model(study, index, seed=seed)
    old = old_effects(study, effects, index, seed).drop(effects.untested, errors="ignore")
    terms, implied = _implied(study, fit, index)
    weights = effects.weights(terms).loc[old.index].to_numpy()
    now = describe(implied @ weights.T, list(old.index))[_INTERVAL] if len(old) else old
    per_point = None
    if not model.has_size:
        worth, variance = point_worth(study, model, seed)
        per_point = pd.Series(worth + np.sqrt(variance) * ndtri([0.5, 0.05, 0.95]), _INTERVAL)
    conclusions = drift.changes(study, effects, seed, index)
    return Moves(model.name, old, now, conclusions, effects, per_point)


def _implied(study: Study, fit: Fit, index: int) -> tuple[tuple[str, ...], Array]:
    """Draws of the coefficients that a history's terms would have without the other terms."""
    if isinstance(fit, BorrowingFit) and fit.prior.kind.projects:
        return fit.histories[index].terms, fit.histories[index].implied
    # Any other prior has no P of its own, and without one the added terms would look like drift.
    terms = tuple(t for t in study.histories[index].source.terms if t not in study.carried)
    completed, own = study.current.completed(fit.settings["seed"]), study.positions(terms)
    slopes = np.mean([linear_projection(x[:, own], x) for x in completed], axis=0)
    slopes[:, own] = np.eye(len(own))
    slopes[:, study.positions(study.current.design.centre_terms)] = 0
    return terms, fit.flat_coefficients @ slopes.T
