"""The equation for a reader, with every derived term written out."""

import pandas as pd

from adaptive_core.files.names import INTERCEPT, number_text
from adaptive_core.report.exports.description import Description
from adaptive_core.report.exports.notation import Notation

_SIGNS = {"*": "×", "-": "−", "<=": "≤", ">=": "≥", "log": "ln"}
_PLAIN = Notation(
    lambda name: name if name.isidentifier() else f"“{name}”",
    lambda name, level: f"{name} is “{level}”",
    "[{}]",
    _SIGNS,
)


def _signed(value: float) -> str:
    return number_text(value).replace("-", "−")


def rule(model: Description) -> str:
    formula, count = model.fit.family.formula, len(model.printed)
    score = "the intercept plus the sum of each coefficient times its term"
    if not model.is_risk:
        return f"{model.title} is {score}."
    if count == 1:
        return f"{model.title} = {formula}, where the score is {score}."
    return (
        f"{model.title} is the average of {formula} over the {count} columns of the table. "
        f"A column's score is {score}."
    )


def coefficients(model: Description) -> pd.DataFrame:
    sets = model.printed
    titles = [f"Score {at + 1}" for at in range(len(sets))] if len(sets) > 1 else ["Coefficient"]
    names, rows = [INTERCEPT, *model.design.names], [list(map(_signed, row)) for row in sets.T]
    if model.words.by:
        names.append("(Baseline survival)")
        rows.append([f"{1 - risk:.10g}" for risk in model.fit.family.mean(sets[:, 0])])
    return pd.DataFrame(rows, pd.Index(names, name="Term"), titles)


def definitions(model: Description) -> dict[str, str]:
    """By name, each term that is not simply a column or a level."""
    derived = (term for term in model.design.terms if term.expression[0] not in ("column", "level"))
    return {term.name: _PLAIN.write(term.expression) for term in derived}


def notes(model: Description) -> list[str]:
    said = [model.accuracy(model.printed).text]
    if model.is_risk:
        said.append(
            "The full model averages the risk over the posterior. Where the posterior means would "
            "miss that average by over half a point, these numbers are fitted to reproduce it, "
            "so read effects from the posterior's own summary."
        )
    if model.words.by:
        said.append(
            f"The baseline survival is the chance of no event{model.words.by} when every term is "
            "0. It is not a term: the intercept already holds it."
        )
    if any(term.expression[0] == "level" for term in model.design.terms):
        said.append("A term written as column=level is 1 at that level and 0 otherwise.")
    if any("[" in text for text in definitions(model).values()):
        said.append("A statement in square brackets is 1 if it is true and 0 if not.")
    for each in (each for each in model.inputs if each.fallback):
        said.append(f"If {each.name} is not one of those listed, use “{each.fallback}”.")
    return said


def equation_text(model: Description) -> bytes:
    derived = [f"{name} = {text}" for name, text in definitions(model).items()]
    table = coefficients(model).to_string(index_names=False)
    parts = [rule(model), table, "\n".join(derived), "\n".join([*notes(model), *model.warnings])]
    return "\n\n".join(filter(None, parts)).encode() + b"\n"
