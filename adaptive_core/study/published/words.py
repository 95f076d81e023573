"""A published model as it was understood, in words and in the paper's own units."""

import numpy as np
import pandas as pd

from adaptive_core.design.matrix import Design, Term
from adaptive_core.design.steps import Step
from adaptive_core.families import Family
from adaptive_core.files.names import number_text
from adaptive_core.files.papers.numbers import normal_quantile
from adaptive_core.study.historical import HistoricalModel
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
    smallest = max(min(upper - lower, abs(lower) or np.inf) / 2, 1e-9)
    return max(2, int(np.ceil(-np.log10(smallest))))


def _figures(model: HistoricalModel, family: Family, mean: float, error: float) -> dict[str, str]:
    """One effect for its step: as `ratio` and `log_odds` to read, and as the cells of a table."""
    if not model.has_size:
        return {"ratio": f"{mean:.4g}", "log_odds": ""}
    if not error:
        effect, estimate = family.effect_texts(mean)[0], f"{mean:.10g}"
        return {"ratio": effect, "log_odds": f"{mean:.4g}", "estimate": estimate}
    logs = mean + normal_quantile(95) * abs(error) * np.array([0, -1, 1])
    ratio, lower, upper = family.as_effect(logs.clip(-700, 700) if family.has_ratios else logs)
    places = _decimals(lower, upper)
    shown = {
        "ratio": f"{ratio:.{places}f}, {lower:.{places}f} to {upper:.{places}f}",
        "log_odds": f"{mean:.4g} ({error:.3g})",
    }
    if not family.has_ratios:
        return shown | {"estimate": f"{mean:.10g}", "se": f"{abs(error):.10g}"}
    cells = {"odds_ratio": ratio, "lower": lower, "upper": upper}
    return shown | {name: f"{value:.{places + 2}f}" for name, value in cells.items()}


def understood(study: Study, index: int = 0) -> pd.DataFrame:
    """One row a published term, as a model's table that reads back, with `words` and `ratio`.

    It is empty if the history is patient rows.
    """
    model = study.histories[index].table if study.histories else None
    if model is None:
        return pd.DataFrame(columns=["words", "ratio", "log_odds"])
    design, family, rows = study.current.design.only(model.terms), study.current.family, []
    for term, reference, mean, error in zip(
        design.terms, design.references, model.mean, model.standard_errors, strict=True
    ):
        step = study.paper_steps.get(term.name, Step(1.0))
        rows.append(
            {
                "words": _comparison(term, reference, step, design),
                **_figures(model, family, mean * step.size, error * step.size),
                "term": term.name,
                "per": "" if step == Step(1.0) else str(step),
                "reference": reference,
            }
        )
    if model.intercept is not None:
        estimate, is_cox = f"{model.intercept:.5g}", model.horizon is not None
        scale = f"{family.scale} " * (family.has_ratios and not is_cox)
        words = model.intercept_name if is_cox else "Intercept"
        intercept = {"words": words, "ratio": f"{scale}{model.intercept:.3g}", "log_odds": estimate}
        rows.append(intercept | {"term": model.intercept_name, "estimate": estimate})
    return pd.DataFrame(rows).fillna("")


def figures_heading(study: Study, index: int = 0) -> str:
    """What the column `ratio` of `understood` holds."""
    model = study.histories[index].table
    if model is not None and not model.has_size:
        return "relative size"
    limits = ", with 95% limits" * study.histories[index].has_uncertainty
    return f"{study.current.family.effect}{limits}"


def in_words(study: Study, index: int = 0) -> list[str]:
    """Say how a published model was understood.

    Args:
        study: A study whose history is a model.
        index: Which history, from 0, if there are several.
    Returns:
        A line for each effect with 95% limits: "Diabetes, yes against no: 2.01, 1.50 to 2.70".
    Example:
        >>> print(ac.in_words(study))
    """
    table = understood(study, index)
    return [
        f"{words}: {ratio}" for words, ratio in zip(table["words"], table["ratio"], strict=True)
    ]
