"""Old and updated effects, for changes that a clinician would name."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from adaptive_core.borrowing.sensitivity.clearness import (
    BORDERLINE,
    chances_of_rise,
    conclusions_from,
)
from adaptive_core.borrowing.sensitivity.old_effects import is_score, numbered, old_effects
from adaptive_core.borrowing.sensitivity.robustness import borderline_sentence, untested_sentence
from adaptive_core.borrowing.sensitivity.side_by_side import summary_of
from adaptive_core.families import Family
from adaptive_core.results.fit import Fit
from adaptive_core.study.contrasts import Contrasts, Units, contrasts
from adaptive_core.study.study import Study


@dataclass(frozen=True, eq=False)
class Effects:
    """Coefficients (`mean`, `q05`, `q95`) by label. `old` lacks the added predictors.

    `histories` has each old model's under a title, and `old` is the first. They are NaN if a fit of
    historical rows failed its checks, and an equation's have no limits. `conclusions` has a word
    for each label: raises risk, lowers risk, goes both ways, unclear, borderline, untested or
    unknown. With a continuous outcome "the outcome" stands in place of "risk".
    """

    histories: dict[str, pd.DataFrame]
    updated: pd.DataFrame
    conclusions: pd.Series
    contrasts: Contrasts

    @property
    def old(self) -> pd.DataFrame:
        return next(iter(self.histories.values()), self.updated.iloc[:0])

    @property
    def family(self) -> type[Family]:
        return self.contrasts.family

    @property
    def predictors(self) -> dict[str, str]:
        """The predictor of each label."""
        return {effect.label: effect.predictor for effect in self.contrasts.each}

    @property
    def cautions(self) -> str:
        """What to say beside the effects that are borderline or untested, or ""."""
        each = zip(self.contrasts.each, self.conclusions, strict=True)
        borderline = borderline_sentence(
            (e.key for e, word in each if word == BORDERLINE), self.contrasts
        )
        return f"{borderline} {untested_sentence(self.contrasts.untested_keys)}".strip()

    def summary(self) -> pd.DataFrame:
        """The effects with 90% intervals, old beside updated."""
        parts = {"old": self.old.reindex(self.updated.index), "updated": self.updated}
        named = pd.concat(parts, axis=1).rename(columns={"mean": self.family.effect_key()})
        return self.family.as_effect(named)

    def to_frame(self) -> pd.DataFrame:
        """`summary` under one row of headers, with each conclusion."""
        table = self.summary()
        flat = table.set_axis(map("_".join, table.columns), axis=1)
        return flat.assign(conclusion=self.conclusions).rename_axis("effect")

    def to_dict(self) -> dict[str, Any]:
        table = self.summary()
        return {
            effect.key: {
                "effect": effect.label,
                "old": row["old"].to_dict() if effect.label in self.old.index else None,
                "updated": row["updated"].to_dict(),
                "conclusion": self.conclusions[effect.label],
            }
            for effect, (_, row) in zip(self.contrasts.each, table.iterrows(), strict=True)
        }


def effect_sizes(study: Study, fit: Fit, units: Units | None = None) -> Effects:
    """Give one effect for each measurement and each level, whatever terms it enters by.

    It is an odds ratio, a hazard ratio or a difference, as the outcome calls for.

    Args:
        study: The current patients with their history.
        fit: A fit of that study.
        units: Steps by predictor. The default is the paper's step, or else a round one.
    Returns:
        The `old` and `updated` effects, with `summary()` and `cautions`.
    Example:
        >>> ac.effect_sizes(study, fit, {"age": "10 years"}).summary()
    """
    effects, seed = contrasts(study, units), fit.settings["seed"]
    updated = summary_of(fit, effects).drop(columns="sd")
    old = {
        title + " (points, rescaled)" * is_score(study, at): old_effects(study, effects, at, seed)
        for at, title in enumerate(numbered("Old model", len(study.histories)))
    }
    words = conclusions_from(chances_of_rise(fit, effects), effects)
    return Effects(old, updated, pd.Series(words, updated.index), effects)


def odds_ratios(study: Study, fit: Fit, units: Units | None = None) -> Effects:
    """Give `effect_sizes`, under the name that they have for a yes/no outcome.

    Args:
        study: The current patients with their history.
        fit: A fit of that study.
        units: Steps by predictor.
    Returns:
        The `old` and `updated` effects, with `summary()` and `cautions`.
    Example:
        >>> ac.odds_ratios(study, fit, {"age": "10 years"}).summary()
    """
    return effect_sizes(study, fit, units)
