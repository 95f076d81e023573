"""Charts of factor and item-response models, and of what their priors imply."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from adaptive_core.numerics.types import Array
from adaptive_core.plots.common import SYMBOLS, band, reference_line, row_axis
from adaptive_core.plots.theme import BLUE, COLORS, GREY, ORANGE, PURPLE, figure, label, translucent

# The prior that fails, or the plainer model, comes first.
_COLORS = (ORANGE, BLUE, PURPLE)
_DASHES = ("dash", "solid", "dashdot")
_BINS = 21
_MOST_NAMED_ITEMS = 30


def variance_plot(table: pd.DataFrame, title: str, x: str, y: str) -> go.Figure:
    """One curve for each column, against the index."""
    chart = figure(title, x, y)
    for (name, values), color, dash in zip(table.items(), _COLORS, _DASHES, strict=False):
        line = {"color": color, "dash": dash, "width": 2.5}
        chart.add_scatter(x=table.index, y=values, mode="lines", line=line, name=name)
    return chart.update_layout(yaxis={"rangemode": "tozero", "hoverformat": ".3f"})


def probability_plot(
    draws: Mapping[str, Array], title: str, *, jeffreys: bool = False
) -> go.Figure:
    """The share of each prior's probabilities in equal bins, which shows spikes at 0, ½ and 1."""
    edges = np.linspace(0, 1, _BINS + 1)
    chart = figure(title, "Probability of a yes", "Share of the prior")
    if jeffreys:
        shares = np.diff(2 / np.pi * np.arcsin(np.sqrt(edges)))
        marker = {"color": translucent(GREY, 0.3)}
        chart.add_bar(x=edges[:-1] + 0.5 / _BINS, y=shares, marker=marker, name="Beta(½, ½)")
    for (name, values), color, dash in zip(draws.items(), _COLORS, _DASHES, strict=False):
        shares = np.histogram(values, edges)[0] / values.size
        line = {"color": color, "dash": dash, "width": 2.5, "shape": "hv"}
        chart.add_scatter(x=edges, y=np.r_[shares, shares[-1]], mode="lines", line=line, name=name)
    return chart.update_layout(yaxis={"rangemode": "tozero", "tickformat": ".0%"}, bargap=0.05)


def dimension_plot(table: pd.DataFrame, truth: int | None = None) -> go.Figure:
    chart = figure("How many factors?", "Number of factors", "Probability")
    series = {"prior": ("Prior", GREY), "posterior": ("Included", BLUE)}
    for column, (name, color) in (series | {"sizeable": ("Sizeable", ORANGE)}).items():
        chart.add_bar(x=table.index, y=table[column], name=name, marker={"color": color})
    ticks = [f"{count}<br>(truth)" if count == truth else str(count) for count in table.index]
    return chart.update_layout(
        xaxis={"tickvals": table.index, "ticktext": ticks, "tickangle": 0},
        yaxis={"range": [0, 1.02], "tickformat": ".0%"},
    )


def correlation_plot(table: pd.DataFrame, title: str) -> go.Figure:
    names = [label(name) for name in table.index]
    chart = figure(title, height=max(380, 130 + 16 * min(len(names), _MOST_NAMED_ITEMS)))
    chart.add_heatmap(
        z=table.to_numpy(),
        x=names,
        y=names,
        zmin=-1,
        zmax=1,
        colorscale=[[0, ORANGE], [0.5, translucent(GREY, 0.08)], [1, BLUE]],
        colorbar={"thickness": 10, "outlinewidth": 0},
        hovertemplate="%{x} and %{y}: %{z:.2f}<extra></extra>",
    )
    step = -(-len(names) // _MOST_NAMED_ITEMS)
    short = [label(name if len(name) <= 16 else f"{name[:15]}…") for name in table.index]
    axis = {
        "type": "category",
        "tickvals": names[::step],
        "ticktext": short[::step],
        "showgrid": False,
    }
    return chart.update_layout(
        xaxis=axis | {"tickangle": -90}, yaxis=axis | {"autorange": "reversed"}
    )


def ability_plot(densities: Mapping[str, pd.DataFrame], truth: pd.Series | None) -> go.Figure:
    chart = figure("How ability is spread (with 90% bands)", "Ability (log odds)", "Density")
    for (name, table), color, dash in zip(densities.items(), _COLORS, _DASHES, strict=False):
        chart.add_trace(band(table.index, table["q05"], table["q95"], color))
        line = {"color": color, "dash": dash, "width": 2.5}
        chart.add_scatter(x=table.index, y=table["mean"], mode="lines", line=line, name=name)
    if truth is not None:
        line = {"color": COLORS["truth"], "dash": "dot", "width": 2.5}
        chart.add_scatter(x=truth.index, y=truth, mode="lines", line=line, name="Truth")
    return chart


def item_curve_plot(curves: pd.DataFrame) -> go.Figure:
    chart = figure(
        "Each item's curve (point at one for its name)",
        "Ability (log odds)",
        "Probability of a yes",
    )
    for name, values in curves.items():
        chart.add_scatter(
            x=curves.index,
            y=values,
            mode="lines",
            line={"color": translucent(BLUE, 0.7), "width": 1.5},
            hovertext=label(name),
            hoverinfo="text",
        )
    return chart.update_layout(showlegend=False, yaxis={"range": [0, 1], "tickformat": ".0%"})


def score_plot(table: pd.DataFrame, title: str) -> go.Figure:
    """Each model's `difference` from the best, with two standard errors."""
    x = "Log score, less the best (± 2 SE)"
    chart = figure(title, x, height=120 + 55 * len(table))
    chart.add_scatter(
        x=table["difference"],
        y=np.arange(len(table)),
        error_x={"array": 2 * table["difference_se"], "width": 0},
        mode="markers",
        marker={"color": BLUE, "size": 11, "symbol": SYMBOLS[1]},
        hovertemplate="%{x:,.1f}<extra></extra>",
    )
    return chart.update_layout(yaxis=row_axis(list(table.index)), shapes=[reference_line(x=0)])
