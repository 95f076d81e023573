"""What is said of each history, the same on a page, in the terminal and in the report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adaptive_core.borrowing.priors.choice import default_method, why_this_method
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.borrowing.sensitivity.old_effects import numbered
from adaptive_core.borrowing.sensitivity.robustness import in_words
from adaptive_core.evaluation import drift
from adaptive_core.evaluation.effects import Effects
from adaptive_core.evaluation.moves import Moves
from adaptive_core.report.tables import effect_texts, interval
from adaptive_core.study.study import Study

MOVES_TITLE = "Which old effects have moved"
NOTHING_TESTED = "The current patients can test none of its effects."
_CHANGES = {
    drift.REVERSED: "The effect of {} now points the other way.",
    drift.STRONGER: "The effect of {} is now stronger.",
    drift.WEAKER: "The effect of {} is now weaker.",
}
# Under this share of the current patients, what was borrowed is not worth a number.
_ALMOST_NOTHING = 0.1


def history_titles(study: Study) -> list[str]:
    """Each history's title, which names its source if there are several."""
    titles = numbered("Old model", len(study.histories))
    if len(titles) < 2:
        return titles
    return [f"{t} ({old.source.name})" for t, old in zip(titles, study.histories, strict=True)]


def introductions(study: Study) -> str:
    if not study.histories:
        return "There is no old model."
    titles = history_titles(study) if len(study.histories) > 1 else ["The old model"]
    each = zip(titles, study.histories, strict=True)
    return " ".join(f"{title} {old.in_plain_words}." for title, old in each)


def in_methods(study: Study) -> str:
    """The terms, and where each history's estimates came from."""
    if not study.histories:
        return f"The terms are {'; '.join(study.added)}. There is no historical model."
    added = (
        f"The added terms are {'; '.join(study.added)}." if study.added else "No term was added."
    )
    titles = history_titles(study) if len(study.histories) > 1 else ["The historical model"]
    sources = (f"{t} {old.in_report}." for t, old in zip(titles, study.histories, strict=True))
    return " ".join([f"The original terms are {'; '.join(study.original)}.", added, *sources])


def choice_of_method(study: Study, prior: Prior) -> str:
    """Why the usual method was not used, if it could not be, and how several histories combine."""
    reason = why_this_method(study, Prior()) if prior.method == default_method(study) else None
    several = "Each history has its own φ, and they are taken to share no patients."
    return " ".join(filter(None, [reason, several * (prior.borrows and len(study.histories) > 1)]))


def changes_in_words(study: Study, effects: Effects, seed: int) -> Iterator[str]:
    names, titles = pd.Series(effects.predictors), numbered("old model", len(study.histories))
    for index, title in enumerate(titles):
        text = " ".join(_changes(names, drift.changes(study, effects.contrasts, seed, index)))
        yield f"Against {title}: {text[0].lower()}{text[1:]}" if text and len(titles) > 1 else text


def _changes(names: pd.Series, changes: pd.Series) -> Iterator[str]:
    for change, words in _CHANGES.items():
        if (changes == change).any():
            yield words.format(in_words(names[changes.index[changes == change]]))
    moved = names[changes.index[changes != drift.SAME]]
    if not names[changes.index].isin(moved).all():
        yield f"The {'other ' if len(moved) else ''}old predictors show no clear change."


def borrowing_in_words(study: Study, fit: BorrowingFit) -> Iterator[str]:
    count = len(study.histories)
    if count and not fit.prior.borrows:
        which = "any old model" if count > 1 else "the old model"
        yield f"By the chosen settings, the update takes nothing from {which}."
        return
    titles = ["the old model"] if count == 1 else numbered("old model", count)
    for title, history in zip(titles, fit.histories, strict=True):
        worth = float(f"{history.patients:.2g}")
        if worth < _ALMOST_NOTHING * len(study.current.y):
            yield f"The update takes almost nothing from {title}."
        else:
            yield f"What it takes from {title} is worth about {worth:,.0f} more patients."


def trust_table(study: Study, fit: BorrowingFit) -> pd.DataFrame:
    """A row for each history that the fit borrowed from."""
    rows = {}
    for title, history in zip(history_titles(study), fit.histories, strict=False):
        ends = np.quantile(history.phi, [0.05, 0.95]) if fit.prior.samples_phi else [np.nan] * 2
        rows[title] = [
            str(len(history.terms)),
            interval(float(history.phi.mean()), ends[0], ends[1], ".3f"),
            f"{history.patients:,.0f}",
        ]
    columns = ["Terms", "Trust φ (90% interval)", "Patients borrowed"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("History")


def moves_table(moves: Moves) -> pd.DataFrame:
    family = moves.contrasts.family
    # The answer comes first, since a phone shows only the first columns without scrolling.
    columns = {
        "Now ÷ old" if family.has_ratios else "Now − old": effect_texts(moves.change, family),
        "New patients alone say": moves.conclusions.replace(drift.SAME, "no clear change"),
        "Old" if moves.per_point is None else "Score, rescaled": effect_texts(moves.old, family),
        "Now": effect_texts(moves.now, family),
    }
    return pd.DataFrame(columns).rename_axis(f"{family.effect.capitalize()} (90% interval)")


def score_sentence(moves: Moves) -> str:
    """What a point is worth; "" unless the history is a points score."""
    if moves.per_point is None:
        return ""
    family = moves.contrasts.family
    return (
        "This is a points score, so it is rescaled to fit the new patients best. In them the "
        f"{family.effect} for one point is {family.effect_text(*moves.per_point)}."
    )


def moves_guide(study: Study) -> str:
    return (
        "“Now” is the updated model's effect with the added predictors left out, as they were from "
        f"the old model. A change of {study.current.family.null:g} means no move. What the new "
        "patients alone say borrows nothing, and calls a change clear only beyond chance, allowing "
        "for the old model's own error and the number of effects."
    )
