"""Which kind of model a table comes from, and what can be used of it for another outcome."""

import re
from dataclasses import dataclass

from adaptive_core.files.choices import Choices
from adaptive_core.files.names import quote
from adaptive_core.files.papers.effect_columns import EffectColumns
from adaptive_core.files.papers.headings import Holds
from adaptive_core.files.papers.paper import Paper
from adaptive_core.files.questions import ask

ODDS, HAZARD, DIFFERENCE, _OTHER = "odds ratio", "hazard ratio", "difference", "other"
_IN_HEADING = {
    HAZARD: re.compile(r"\b([as]?hrs?|haz\w*|exp coef)\b"),
    ODDS: re.compile(r"\b([acu]?ors?|odds|logit)\b"),
    DIFFERENCE: re.compile(r"\bdifferences?\b"),
}
_IN_PROSE = {
    HAZARD: re.compile(r"hazard ratio|\bcox\b(?! ?(&|and|-) ?snell)|\b(coxph|stcox|phreg)\b"),
    DIFFERENCE: re.compile(
        r"\b(gaussian|ols|root mse)\b|linear regression|\blm\(formula|residual standard error"
    ),
    _OTHER: re.compile(r"\b(probit|cloglog|poisson)\b|log-binomial|risk ratio|relative risk"),
    ODDS: re.compile(r"\b(logistic|logit|binomial)\b|odds ratio"),
}
_DIRECTION = {"direction": "Use their direction and relative sizes, and learn their overall size"}


@dataclass(frozen=True)
class Use:
    """What of a table holds for the current outcome."""

    has_size: bool = True
    has_intercept: bool = True
    warnings: tuple[str, ...] = ()


def _foreign(model: EffectColumns, paper: Paper, own: str, is_export: bool) -> tuple[str, str]:
    """The table's kind of effect and the sign of it, if that is not `own`. Otherwise two blanks."""
    for column in model.points:
        named = (kind for kind, sign in _IN_HEADING.items() if sign.search(column.words))
        kind = next(named, _OTHER if column.kind is Holds.OTHER_RATIO else None)
        if kind is None and own == DIFFERENCE and column.kind is Holds.ODDS_RATIO:
            kind = _OTHER
        if kind is not None:
            return ("", "") if kind == own else (kind, f"has the column {quote(column.title)}")
    if is_export and own != ODDS:
        return ODDS, "was exported from a model of a yes/no outcome"
    for kind, sign in _IN_PROSE.items():
        if kind != own and (mention := sign.search(paper.words)):
            return kind, f"mentions {quote(mention[0])}"
    return "", ""


def use_of(
    model: EffectColumns,
    paper: Paper,
    choices: Choices,
    own: str,
    *,
    is_export: bool,
    has_intercept: bool,
) -> Use:
    """Ask before one model's effects pass as another's. `own` names the current outcome's."""
    if paper.is_score:
        return Use(has_size=False, has_intercept=False)
    (kind, sign), owner = _foreign(model, paper, own, is_export), paper.name
    as_own = {f"{own}s".replace(" ", "-"): f"Take them as {own}s all the same"}
    if not kind and own == HAZARD and has_intercept:
        sign = "has an intercept, which a Cox model has not"
        as_own["at-horizon"] = "They are, and the intercept is the log cumulative hazard by then"
    elif not kind:
        return Use()
    # An export's kind is known for sure, and a difference is no approximation to a ratio.
    is_near = not is_export and DIFFERENCE not in (kind, own)
    text = f"{owner} {sign}, so its effects do not seem to be {own}s, which this outcome needs."
    if is_near:
        text += " Odds, hazard and risk ratios are close to each other only if the event is rare."
    is_guess = sign.startswith("mentions")
    answer = ask(choices, "kind", text, _DIRECTION | (as_own if is_near or is_guess else {}))
    if answer == "direction":
        warning = f"{owner} {sign}, so on your word only the direction of its effects is used."
        return Use(False, False, (warning,))
    warning = f"{owner} {sign}, but on your word its effects are taken as {own}s."
    return Use(True, own != HAZARD or answer == "at-horizon", (warning,))
