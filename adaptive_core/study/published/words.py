"""A published model as it was understood, in words and in the paper's own units."""

import numpy as np
import pandas as pd

from adaptive_core.design.matrix import Design, Term
from adaptive_core.design.steps import Step
from adaptive_core.files.names import INTERCEPT, number_text
from adaptive_core.files.papers.numbers import normal_quantile
from adaptive_core.study.study import Study

_YES_NO = {"1": "yes", "0": "no"}


def _comparison(term: Term, reference: str, step: Step, design: Design) -> str:
    kind, name = term.expression[0], term.name
    variable = design.variables[design.positions[term.columns[0]]]
    pair = None
    if kind == "level":
        name, pair = variable.name, (term.expression[2], reference)
    elif kind in ("<", "<=", ">", ">=", "&"):
        return name
    elif kind == "column" and variable.binary and step.size == variable.high - variable.low:
        pair = (number_text(variable.high), number_text(variable.low))
    if name.isalpha() and name.islower() and (len(name) > 3 or name in ("age", "sex")):
        name = name.capitalize()
    if pair is None:
        return f"{name}, per {step if step.unit or step.size != 1 else 'unit'}"
    level, other = map(_YES_NO.get, pair) if set(pair) == set(_YES_NO) else pair
    return f"{name}, {level} against {other}"


def _decimals(lower: float, upper: float) -> int:
    """Two, as papers print, or as many as it takes to tell the limits apart."""
    smallest = max(min(upper - lower, lower) / 2, 1e-9)
    return max(2, int(np.ceil(-np.log10(smallest))))


def understood(study: Study, index: int = 0) -> pd.DataFrame:
    """One row a published term, as a model's table that reads back, with `words` and `ratio`.

    It is empty if the history is patient rows.
    """
    model = study.histories[index].table if study.histories else None
    if model is None:
        return pd.DataFrame(columns=["words", "ratio", "log_odds"])
    design, rows = study.current.design.only(model.terms), []
    reach = normal_quantile(95) * model.standard_errors * np.array([[0], [-1], [1]])
    for term, reference, logs, error in zip(
        design.terms, design.references, (model.mean + reach).T, model.standard_errors, strict=True
    ):
        step = study.paper_steps.get(term.name, Step(1.0))
        ratio, lower, upper = np.exp(np.clip(logs * step.size, -700, 700))
        places = _decimals(lower, upper)
        rows.append(
            {
                "words": _comparison(term, reference, step, design),
                "ratio": f"{ratio:.{places}f}, {lower:.{places}f} to {upper:.{places}f}",
                "log_odds": f"{logs[0] * step.size:.4g} ({error * step.size:.3g})",
                "term": term.name,
                "odds_ratio": f"{ratio:.{places + 2}f}",
                "lower": f"{lower:.{places + 2}f}",
                "upper": f"{upper:.{places + 2}f}",
                "per": "" if step == Step(1.0) else str(step),
                "reference": reference,
            }
        )
    if model.intercept is not None:
        estimate = f"{model.intercept:.5g}"
        intercept = {"words": "Intercept", "ratio": f"log odds {model.intercept:.3g}"}
        rows.append(intercept | {"log_odds": estimate, "term": INTERCEPT, "estimate": estimate})
    return pd.DataFrame(rows).fillna("")


def in_words(study: Study) -> list[str]:
    """Say how a published model was understood.

    Args:
        study: A study whose history is a model.
    Returns:
        A line for each effect with 95% limits: "Diabetes, yes against no: 2.01, 1.50 to 2.70".
    Example:
        >>> print(ac.in_words(study))
    """
    table = understood(study)
    return [
        f"{words}: {ratio}" for words, ratio in zip(table["words"], table["ratio"], strict=True)
    ]
