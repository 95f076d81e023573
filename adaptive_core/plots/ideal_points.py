"""Charts of where the members of a chamber stand."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from adaptive_core.plots.common import SYMBOLS
from adaptive_core.plots.theme import (
    BLUE,
    GREEN,
    GREY,
    PURPLE,
    SERIES,
    VERMILION,
    figure,
    label,
    translucent,
)

_PARTY_COLORS = {"Democrat": BLUE, "Republican": VERMILION}
_PARTY_COLORS |= {"Left": BLUE, "Right": VERMILION, "Far left": GREEN, "Far right": PURPLE}
_HEIGHT = 420


def _groups(points: pd.DataFrame) -> Iterator[tuple[np.ndarray, dict[str, Any]]]:
    """Each group's rows, and the style of its markers."""
    groups = points["group"] if "group" in points else pd.Series("Members", points.index)
    names = list(dict.fromkeys(groups))
    if len(names) > len(SERIES):
        groups = groups.where(groups.isin(groups.value_counts().index[: len(SERIES) - 1]), "Others")
        names = list(dict.fromkeys(groups))
    spare = (color for color in SERIES if color not in map(_PARTY_COLORS.get, names))
    for index, name in enumerate(names):
        rows, color = (groups == name).to_numpy(), _PARTY_COLORS.get(name) or next(spare)
        marker = {"color": color, "symbol": SYMBOLS[index % len(SYMBOLS)], "opacity": 0.8}
        yield (
            rows,
            {
                "mode": "markers",
                "marker": marker | {"size": 8 if len(points) < 150 else 5},
                "name": label(name),
                "hovertext": [label(member) for member in points.index[rows]],
                "hoverinfo": "text+name",
            },
        )


def circle_plot(points: pd.DataFrame) -> go.Figure:
    """Members on the circle; those at nearly the same angle are stacked outwards."""
    chart = figure("Ideal points on the circle (the centre is at the top)", height=_HEIGHT)
    level = points.groupby(points["position"] // (4 if len(points) < 150 else 2)).cumcount()
    radii = 1 + level.to_numpy() * min(0.07, 0.55 / max(level.max(), 1))
    angles, ring = np.radians(points["position"].to_numpy()), np.linspace(0, 2 * np.pi, 121)
    line = {"color": GREY, "width": 1}
    chart.add_scatter(
        x=np.sin(ring), y=np.cos(ring), mode="lines", line=line, hoverinfo="skip", showlegend=False
    )
    marks = np.array([0, 90, 180, -90])
    chart.add_scatter(
        x=0.82 * np.sin(np.radians(marks)),
        y=0.88 * np.cos(np.radians(marks)),
        text=[f"{mark}°".replace("-", "−") for mark in marks],
        mode="text",
        textfont={"color": GREY},
        hoverinfo="skip",
        showlegend=False,
    )
    for rows, style in _groups(points):
        chart.add_scatter(
            x=(radii * np.sin(angles))[rows], y=(radii * np.cos(angles))[rows], **style
        )
    return chart.update_layout(
        xaxis={"visible": False}, yaxis={"visible": False, "scaleanchor": "x"}
    )


def line_plot(points: pd.DataFrame) -> go.Figure:
    title = "Ideal points on the line (with 90% intervals)"
    chart = figure(title, "Position (SDs)", "Rank, left to right", height=_HEIGHT)
    for rows, style in _groups(points):
        part = points[rows]
        error = {
            "array": part["q95"] - part["position"],
            "arrayminus": part["position"] - part["q05"],
            "width": 0,
            "thickness": 1,
            "color": translucent(style["marker"]["color"], 0.45),
        }
        chart.add_scatter(x=part["position"], y=part["rank"], error_x=error, **style)
    return chart


def map_plot(points: pd.DataFrame, title: str, *, spherical: bool) -> go.Figure:
    """The first two coordinates."""
    x, y = (
        ("Longitude (degrees)", "Latitude (degrees)")
        if spherical
        else ("First axis (SDs)", "Second axis (SDs)")
    )
    chart = figure(f"{title}: ideal points", x, y, height=_HEIGHT)
    for rows, style in _groups(points):
        chart.add_scatter(x=points["position"][rows], y=points["position_2"][rows], **style)
    if spherical:
        return chart.update_layout(
            xaxis={"range": [-185, 185], "dtick": 90}, yaxis={"range": [-92, 92], "dtick": 45}
        )
    return chart.update_layout(yaxis={"scaleanchor": "x"})


def ideal_point_plot(points: pd.DataFrame, title: str, *, spherical: bool) -> go.Figure:
    if "position_2" in points:
        return map_plot(points, title, spherical=spherical)
    return circle_plot(points) if spherical else line_plot(points)


def rank_plot(spherical: pd.DataFrame, euclidean: pd.DataFrame) -> go.Figure:
    """Members off the diagonal are those whom the geometries place differently."""
    chart = figure(
        "Where the geometries disagree", "Rank on the sphere or circle", "Euclidean rank"
    )
    for rows, style in _groups(spherical):
        chart.add_scatter(x=spherical["rank"][rows], y=euclidean["rank"][rows], **style)
    return chart
