"""Line up a published model's levels and references with the current data's."""

from collections.abc import Sequence

from adaptive_core.design.matrix import Expression, Term
from adaptive_core.design.term_names import term_of
from adaptive_core.errors import InputError
from adaptive_core.files.categories import default_reference, match_level, yes_level
from adaptive_core.files.names import find, listing, quote
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.published.terms import Line
from adaptive_core.study.rows.matching import Unmatched, check_unmatched_levels, level_matches
from adaptive_core.study.rows.predictors import Predictors


class Levels:
    """Puts the paper's levels into the current spelling, and keeps those that no patient has."""

    def __init__(self, predictors: Predictors) -> None:
        self.categories, self.choices = predictors.categories, predictors.choices
        self.given = level_matches(self.choices, predictors.patients.table)
        self.absent: dict[str, list[str]] = {}
        self.warnings: list[str] = []

    def spelled(self, column: str, text: str) -> str:
        given, labels = self.given.get(column, {}), self.categories[column]
        text = given.get(match_level(text, list(given)) or "", text)
        absent = self.absent.setdefault(column, [])
        level = match_level(text, labels.levels, labels.aliases) or match_level(text, absent)
        if level is None:
            absent.append(level := text)
        return level

    def bind(self, leaf: Expression) -> Expression:
        name = leaf[1]
        if name not in self.categories:
            return leaf
        if leaf[0] == "level":
            return ("level", name, self.spelled(name, leaf[2]))
        levels = self.categories[name].levels
        if len(levels) == 1 and (only_no := match_level("no", levels)):
            return ("level", name, self.spelled(name, "1" if only_no == "0" else "yes"))
        if yes := yes_level(levels):
            return ("level", name, yes)
        raise InputError(
            f"The published model uses {quote(name)} as a number, but in the current data it "
            f"is a category: {listing(levels)}. Write its terms as {name}=LEVEL, or make the "
            "column a number (--numeric)."
        )

    def reference(self, name: str, lines: Sequence[Line]) -> str:
        """The paper's reference level of one category, whose `lines` have been bound."""
        levels = self.categories[name].levels
        stated = [line.row.reference for line in lines if line.row.reference]
        # A blank row further down may be a level that could not be estimated.
        blank = [line for line in lines if line.row.estimate is None]
        stated += [
            line.expression[2] for line in blank if line.row.is_reference or line is lines[0]
        ]
        if not stated and (chosen := find(name, self.choices.references)):
            stated = [self.choices.references[chosen]]
        listed = {line.expression[2] for line in lines if line.row.estimate is not None}
        unlisted = [level for level in levels if level not in listed]
        found = list(dict.fromkeys(self.spelled(name, text) for text in stated)) or unlisted
        if not found:
            # Every patient has a listed level, and the paper does not name the one that is left.
            found = [self.spelled(name, _left_over(list(listed)))]
        absent = self.absent.get(name, [])
        only_new = [level for level in unlisted if level not in found or len(found) > 1]
        shared = len(levels) - len(only_new) if len(found) == 1 else 2
        self.warnings += check_unmatched_levels(name, absent, only_new, shared, self.choices)
        if len(found) != 1 or found[0] in listed:
            raise InputError(
                f"The published model needs one reference level for {quote(name)}, with no effect "
                f"of its own. Name it in the column 'reference'. The current levels are "
                f"{listing(levels)}."
            )
        if found[0] in absent and only_new:
            raise InputError(
                f"The published reference level of {quote(name)} is {quote(found[0])}, but the "
                f"current data have {listing(levels)}. Match the levels "
                f"(--match '{name}=OLD->NEW')."
            )
        if not stated and unlisted and absent:
            # The one unlisted level could also be an absent one under another name.
            check_unmatched_levels(name, absent, unlisted, 2, self.choices)
            if found[0] != default_reference(dict.fromkeys([*levels, *absent], 1)):
                raise Unmatched(
                    f"The published model has {listing(absent)} in {quote(name)}, and the current "
                    f"data have {listing(levels)}. Match the levels (--match '{name}=OLD->NEW'), "
                    "or name the reference level in the column 'reference'.",
                    [f"{name}={level}" for level in absent],
                    unlisted,
                )
        return found[0]


def _left_over(listed: Sequence[str]) -> str:
    opposites = {"yes": "no", "no": "yes", "male": "female", "female": "male"}
    if len(listed) == 1 and listed[0] in ("0", "1"):
        return "10"[int(listed[0])]
    named = (other for word, other in opposites.items() if match_level(word, listed))
    return next(named, "other") if len(listed) == 1 else "other"


def against_level(
    model: HistoricalModel, terms: Sequence[Term], levels: Sequence[int], reference: str
) -> tuple[HistoricalModel, list[Term]]:
    """The same model with the first of `levels` as their reference, and `reference` as a term."""
    base = levels[0]
    terms = list(terms)
    terms[base] = term_of(("level", terms[base].columns[0], reference))
    return model.against(levels).renamed([term.name for term in terms]), terms
