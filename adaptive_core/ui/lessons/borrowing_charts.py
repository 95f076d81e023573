"""Pictures for the lessons on borrowing."""

import pandas as pd
import plotly.graph_objects as go

from adaptive_core.borrowing.priors.prior import METHOD_NAMES
from adaptive_core.plots.common import band, interval_plot, reference_line
from adaptive_core.plots.theme import COLORS, figure
from adaptive_core.ui.lessons.borrowing_models import OLD_EFFECT

_Z_90 = 1.645
_CURRENT_ESTIMATE = "Current data's estimate (log odds ratio)"


def _line(chart: go.Figure, x: pd.Series, y: pd.Series, name: str, color: str, dash: str) -> None:
    chart.add_scatter(x=x, y=y, mode="lines", name=name, line={"color": color, "dash": dash})


def shrinkage_plot(curve: pd.DataFrame) -> go.Figure:
    chart = figure(
        "What the prior does to an estimate",
        "Estimate (log odds ratio)",
        "Posterior mean (log odds ratio)",
    )
    _line(chart, curve["estimate"], curve["estimate"], "No shrinkage", COLORS["reference"], "dot")
    _line(chart, curve["estimate"], curve["mean"], "Horseshoe", COLORS["horseshoe"], "solid")
    return chart


def kappa_prior_plot(bins: pd.DataFrame) -> go.Figure:
    chart = figure(
        "How much shrinkage the prior expects",
        "κ (0 is left alone, 1 is shrunk to zero)",
        "Prior probability",
    )
    chart.add_bar(x=bins["kappa"], y=bins["probability"], marker_color=COLORS["horseshoe"])
    return chart.update_layout(yaxis={"tickformat": ".0%", "range": [0, 1]}, bargap=0.05)


def drift_plot(curves: dict[str, pd.DataFrame], at: float) -> go.Figure:
    adaptive, x = curves["adaptive"], curves["adaptive"]["estimate"]
    chart = figure(
        "The updated effect as the eras drift apart", _CURRENT_ESTIMATE, "Updated log odds ratio"
    )
    spread = _Z_90 * adaptive["sd"]
    chart.add_trace(band(x, adaptive["mean"] - spread, adaptive["mean"] + spread, COLORS["sab"]))
    _line(chart, x, adaptive["mean"], "Adaptive", COLORS["sab"], "solid")
    _line(chart, x, x, "Current data alone", COLORS["data"], "dot")
    _line(chart, x, curves["pooled"]["mean"], "Pooled", COLORS["pooled"], "dash")
    return chart.update_layout(shapes=[reference_line(x=at)])


def trust_plot(adaptive: pd.DataFrame, at: float) -> go.Figure:
    chart = figure("The trust that remains", _CURRENT_ESTIMATE, "Posterior mean of φ")
    _line(chart, adaptive["estimate"], adaptive["phi"], "φ", COLORS["sab"], "solid")
    return chart.update_layout(shapes=[reference_line(x=at)], yaxis_range=[-0.02, 1.02])


def projection_plot(table: pd.DataFrame) -> go.Figure:
    names = {"history": "History", **METHOD_NAMES}
    spread = _Z_90 * table["sd"]
    rows = table.assign(q05=table["mean"] - spread, q95=table["mean"] + spread).rename(index=names)
    chart = interval_plot(
        {name: rows.loc[[name]] for name in rows.index},
        "The original predictor's effect, with 90% intervals",
        "Log odds ratio",
    )
    for row, trace in enumerate(chart.data):
        trace.update(y=[row], showlegend=False, marker_size=12)
    truth = reference_line(x=OLD_EFFECT) | {"line": {"color": COLORS["truth"], "width": 2}}
    chart.add_shape(**truth, name="Truth", showlegend=True)
    return chart.update_layout(height=340, showlegend=True)
