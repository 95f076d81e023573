"""The observed course of a time to event."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import plotly.graph_objects as go

from adaptive_core.plots.common import DASHES, reference_line
from adaptive_core.plots.theme import BLUE, GREEN, GREY, ORANGE, figure, label
from adaptive_core.study.kaplan_meier import Curve


def kaplan_meier_plot(
    curves: Mapping[str, Curve], ticks: Sequence[float], time_name: str, horizon: float | None
) -> go.Figure:
    """The first curve is the current patients'."""
    chart = figure("Kaplan-Meier curves", label(time_name), "Without the event", height=340)
    looks = zip(cycle([BLUE, GREY, ORANGE, GREEN]), cycle(DASHES))
    for (name, curve), (color, dash) in zip(curves.items(), looks, strict=False):
        chart.add_scatter(
            x=curve.times,
            y=curve.share,
            mode="lines",
            line={"shape": "hv", "color": color, "dash": dash},
            name=label(name),
            hovertemplate="%{y:.1%} at %{x}",
        )
    return chart.update_layout(
        shapes=[reference_line(x=horizon)],
        xaxis={"tickvals": list(ticks), "rangemode": "tozero"},
        yaxis={"tickformat": ".0%", "range": [0, 1.02]},
        showlegend=True,
    )
