"""A Cox model's intercept: the log cumulative hazard by the horizon, with every term at zero."""

import math
from collections.abc import Sequence

from adaptive_core.files.choices import Choices
from adaptive_core.files.papers.baselines import Baseline, stated_baselines, stated_mean
from adaptive_core.files.papers.paper import Paper
from adaptive_core.files.questions import ask
from adaptive_core.study.published.terms import Line

_REFIT = "estimate the old model's baseline from the current patients"


def at_horizon(baselines: Sequence[Baseline], name: str, choices: Choices) -> Baseline | None:
    """The data's unit of time is not known, so only the same number is taken as the same time."""
    horizon = choices.horizon or 0.0
    same = [each for each in baselines if math.isclose(each.time or -1, horizon, rel_tol=1e-6)]
    if len(same) == 1 or not baselines:
        return next(iter(same), None)
    named = {str(number): each for number, each in enumerate(baselines, 1)}
    options = {n: f"The one at {each.when} is for the horizon" for n, each in named.items()}
    text = (
        f"{name} gives its baseline at {' and '.join(each.when for each in baselines)}, and the "
        f"horizon is {horizon:g} in the data's own unit. Is that the same time?"
    )
    # An answer must not outlive the horizon that it was given for.
    topic = f"baseline at {horizon:g}"
    return named.get(ask(choices, topic, text, options | {"none": f"No: {_REFIT}"}))


def _centre(paper: Paper, lines: Sequence[Line], choices: Choices) -> float | None:
    if (stated := stated_mean(paper.prose)) is not None:
        return stated
    centres: dict[str, float | None] = {"zero": 0.0, "unknown": None}
    options = {"zero": "A patient with every term at zero, or at its reference level"}
    effects = [line for line in lines if line.row.estimate is not None]
    if effects and all(line.row.mean is not None for line in effects):
        parts = ((line.row.estimate or 0) * (line.row.mean or 0) / line.size for line in effects)
        centres["means"] = sum(parts)
        options["means"] = "A patient with the means that the table lists"
    text = (
        f"Whose baseline survival does {paper.name} give? Most programs report that of a patient "
        "with average values. If the paper gives that patient's score, add a row 'Mean linear "
        "predictor' with it."
    )
    return centres[ask(choices, "centring", text, options | {"unknown": f"Not known: {_REFIT}"})]


def cox_intercept(
    paper: Paper, lines: Sequence[Line], choices: Choices, *, has_all_terms: bool
) -> tuple[float | None, list[str]]:
    """The intercept, if the paper fixes it, and a remark on where it came from."""
    baseline = at_horizon(list(dict.fromkeys(stated_baselines(paper.prose))), paper.name, choices)
    listed = lines if has_all_terms else ()
    centre = _centre(paper, listed, choices) if baseline and not baseline.is_uncentred else 0.0
    if baseline is None or centre is None:
        return None, [
            f"{paper.name} gives no baseline survival that can be used at the horizon, so the old "
            "model's baseline is estimated from the current patients."
        ]
    survival = math.exp(-math.exp(min(baseline.log_hazard, 700)))
    remark = (
        f"The old risk by the horizon comes from the baseline survival of {survival:.4g} at "
        f"{baseline.when} in {paper.name}, for a linear predictor of {centre:zg}."
    )
    return baseline.log_hazard - centre, [] if baseline.is_uncentred else [remark]
