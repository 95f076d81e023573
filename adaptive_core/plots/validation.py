"""Charts of how well models predict."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from adaptive_core.evaluation import comparators, curves
from adaptive_core.evaluation.accuracy import BLOCKS
from adaptive_core.evaluation.validation import Validation
from adaptive_core.families.scores.scorer import Metric
from adaptive_core.plots.common import SYMBOLS, band, log_ticks, reference_line, row_axis
from adaptive_core.plots.theme import (
    COLORS,
    GREEN,
    GREY,
    METHOD_DASHES,
    SERIES,
    SKY,
    figure,
)

# The priors have the other colours, so dashes tell the classical models apart.
_CLASSICAL = {
    comparators.RECALIBRATED: (SKY, "solid"),
    comparators.EXTENDED: (SKY, "dash"),
    comparators.REVISED: (SKY, "dot"),
    comparators.OFFSET_EXTENDED: (GREEN, "dash"),
    comparators.OFFSET_REVISED: (GREEN, "dot"),
    comparators.RIDGE: (GREEN, "dashdot"),
}
_OLD_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
_DASHES = {"optimist": "dash", "user": "longdash"}
_PERCENT = {"tickformat": "~%", "hoverformat": ".1%"}
_GUIDE = {"color": COLORS["reference"], "width": 1, "dash": "dot"}


def _line(validation: Validation, key: str) -> dict[str, object]:
    line, (family, _, variant) = validation.contenders, key.partition("_")
    if not line.methods[key].is_sampled:
        olds = [each for each in line.methods if each == line.old or each not in _CLASSICAL]
        color, dash = (
            (GREY, _OLD_DASHES[olds.index(key) % len(_OLD_DASHES)])
            if key in olds
            else _CLASSICAL[key]
        )
        return {"color": color, "width": 2, "dash": dash}
    color = COLORS[family]
    if key == validation.contenders.chosen:
        return {"color": color, "width": 3}
    return {
        "color": color,
        "width": 2,
        "dash": _DASHES.get(variant) or METHOD_DASHES.get(family, "solid"),
    }


def _by_method(
    validation: Validation, table: pd.DataFrame, title: str, x: str, guide: float | None
) -> go.Figure:
    chart = figure(title, x, height=90 + 38 * len(table))
    for row, (key, (estimate, lower, upper)) in enumerate(table.iterrows()):
        is_chosen = key == validation.contenders.chosen
        chart.add_scatter(
            x=[estimate],
            y=[row],
            error_x={"array": [upper - estimate], "arrayminus": [estimate - lower], "width": 0},
            mode="markers",
            marker={
                "color": _line(validation, key)["color"],
                "size": 13 if is_chosen else 9,
                "symbol": "diamond" if is_chosen else "circle",
            },
            hovertext=f"{estimate:.4g} ({lower:.4g} to {upper:.4g})",
            hoverinfo="text",
        )
    return chart.update_layout(
        yaxis=row_axis([validation.labels[key] for key in table.index]),
        xaxis={"showgrid": True, "zeroline": False},
        shapes=[] if guide is None else [reference_line(x=guide)],
        showlegend=False,
        margin_t=15,
    )


def _axis_title(metric: Metric, name: str) -> str:
    if metric.ideal is not None:
        return f"{name} (ideal: {metric.ideal:g})"
    return f"{name} ({'higher' if metric.direction > 0 else 'lower'} is better)"


def score_plot(validation: Validation, metric: str) -> go.Figure:
    about, table = validation.scorer.metrics[metric], validation.scores().xs(metric, level="metric")
    title = f"{about.name} out of sample, with 95% intervals"
    return _by_method(validation, table, title, _axis_title(about, about.name), about.ideal)


def difference_plot(validation: Validation, metric: str, reference: str) -> go.Figure:
    about = validation.scorer.metrics[metric]
    table = validation.differences(reference).xs(metric, level="metric")
    title = f"{about.name} minus that of “{validation.labels[reference]}”"
    return _by_method(validation, table, title, _axis_title(about, "Difference"), 0.0)


def calibration_plot(
    validation: Validation, smoothed: Mapping[str, pd.DataFrame], *, height: int = 440
) -> go.Figure:
    """`smoothed` has a `calibration_curve` for each method to show."""
    title, scorer = "Calibration, with 95% bands", validation.scorer
    chart = figure(title, f"Predicted {scorer.noun}", f"Observed {scorer.noun}", height=height)
    drawn: list[float] = []
    for key, curve in smoothed.items():
        line, name = _line(validation, key), validation.labels[key]
        groups = curves.calibration_groups(scorer, validation.risks(key))
        chart.add_trace(
            band(curve["predicted"], curve["lower"], curve["upper"], str(line["color"]))
        )
        chart.add_scatter(
            x=curve["predicted"], y=curve["observed"], line=line, name=name, mode="lines"
        )
        chart.add_scatter(
            x=groups["predicted"],
            y=groups["observed"],
            mode="markers",
            marker={"color": line["color"], "size": 7},
            name=name,
            showlegend=False,
        )
        drawn += [*curve["predicted"], *curve["observed"], *groups["observed"]]
    low, high = min(drawn), max(drawn)
    margin = 0.05 * (high - low)
    ends = [0, min(1.0, 1.05 * high)] if scorer.of_risks else [low - margin, high + margin]
    chart.add_scatter(x=ends, y=ends, mode="lines", line=_GUIDE, name="Perfect")
    axis = {"range": ends, **(_PERCENT if scorer.of_risks else {"zeroline": False})}
    return chart.update_layout(xaxis=axis, yaxis=axis)


def roc_plot(validation: Validation, methods: Sequence[str], *, height: int = 440) -> go.Figure:
    chart = figure("ROC curves", "False positives (1 − specificity)", "Sensitivity", height=height)
    for key in methods:
        curve = curves.roc_curve(validation.scorer, validation.risks(key))
        chart.add_scatter(
            x=curve["false_positive_rate"],
            y=curve["sensitivity"],
            mode="lines",
            line=_line(validation, key),
            name=validation.labels[key],
        )
    chart.add_scatter(x=[0, 1], y=[0, 1], mode="lines", line=_GUIDE, name="Chance")
    axis = {"range": [-0.01, 1.01], "zeroline": False, **_PERCENT}
    return chart.update_layout(xaxis=axis, yaxis=axis)


def decision_plot(
    validation: Validation, methods: Sequence[str], *, height: int = 440
) -> go.Figure:
    scorer, y = validation.scorer, validation.patients.y
    thresholds = curves.decision_thresholds(scorer)
    chart = figure(
        "Decision curves", "Risk threshold", "Net benefit per 100 patients", height=height
    )
    rules = [(validation.labels[k], validation.risks(k), _line(validation, k)) for k in methods]
    rules += [
        ("Flag everyone", np.ones(len(y)), _GUIDE | {"dash": "dash"}),
        ("Flag nobody", np.zeros(len(y)), _GUIDE),
    ]
    for name, risks, line in rules:
        benefit = 100 * curves.net_benefit(scorer, risks, thresholds)
        chart.add_scatter(x=thresholds, y=benefit, mode="lines", line=line, name=name)
    best = 100 * scorer.observed
    return chart.update_layout(
        xaxis=_PERCENT, yaxis={"range": [-0.15 * best, 1.05 * best], "zeroline": False}
    )


def centre_plot(validation: Validation, centres: pd.DataFrame) -> go.Figure:
    """The table of `by_centre`."""
    scorer, line = validation.scorer, validation.contenders
    title = f"Observed and predicted {scorer.noun} in each centre"
    chart = figure(title, scorer.noun.capitalize(), height=150 + 28 * len(centres))
    marks = [
        ("observed", "Observed", SKY, "diamond"),
        (f"old_{scorer.noun}", "Old model", GREY, "circle-open"),
        (
            f"updated_{scorer.noun}",
            "Updated model",
            _line(validation, line.chosen)["color"],
            "circle",
        ),
    ]
    for column, name, color, symbol in marks:
        marker = {"color": color, "symbol": symbol, "size": 10}
        rows = np.arange(len(centres))
        chart.add_scatter(x=centres[column], y=rows, mode="markers", marker=marker, name=name)
    return chart.update_layout(
        xaxis={"showgrid": True, "zeroline": False, **(_PERCENT if scorer.of_risks else {})},
        yaxis=row_axis(list(centres.index.get_level_values("group"))),
    )


def coefficient_error_plot(errors: pd.DataFrame) -> go.Figure:
    """The table of `coefficient_errors`."""
    title = "Error in the coefficients, as a ratio to the horseshoe's"
    chart = figure(title, "RMSE ratio (lower is better)", height=120 + 46 * len(errors))
    ratios = errors[[f"{block}_ratio" for block in BLOCKS]].set_axis(BLOCKS, axis=1).dropna(axis=1)
    for index, block in enumerate(ratios):
        chart.add_scatter(
            x=ratios[block],
            y=np.arange(len(errors)) + 0.22 * (index - 1),
            mode="markers",
            marker={"color": SERIES[index], "symbol": SYMBOLS[index], "size": 10},
            name=block.capitalize(),
            hovertemplate="%{x:.2f}",
        )
    return chart.update_layout(
        xaxis={"showgrid": True, **log_ticks(ratios.min().min(), ratios.max().max())},
        yaxis=row_axis(list(errors["label"])),
        shapes=[reference_line(x=1)],
    )
