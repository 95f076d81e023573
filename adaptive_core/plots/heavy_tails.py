"""Charts that set the shrinkage priors side by side."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from adaptive_core.linear.contours import SLOPES
from adaptive_core.linear.priors import TITLES, ShrinkagePrior
from adaptive_core.linear.signal_path import SIGNALS
from adaptive_core.numerics.types import Array
from adaptive_core.plots.common import log_ticks, reference_line, row_axis
from adaptive_core.plots.theme import (
    BLUE,
    COLORS,
    GREEN,
    GREY,
    PURPLE,
    SKY,
    VERMILION,
    figure,
    translucent,
)
from adaptive_core.plots.training_samples import DASHES

PRIOR_COLORS: dict[str, str] = dict(
    zip(ShrinkagePrior, [SKY, BLUE, COLORS["horseshoe"], GREEN, PURPLE, VERMILION], strict=True)
)


def contour_plot(densities: Mapping[ShrinkagePrior, Array]) -> go.Figure:
    """Priors of two slopes in a row, with a contour at each half power of ten."""
    chart = figure("", height=290)
    axis = {"range": [-6, 6], "tickvals": [-4, 0, 4], "showgrid": False, "zeroline": False}
    axis |= {"constrain": "domain", "fixedrange": True}
    layout: dict[str, object] = {}
    names, width = [], 1 / len(densities)
    for index, (prior, density) in enumerate(densities.items()):
        n, color = index + 1 if index else "", PRIOR_COLORS[prior]
        chart.add_contour(
            x=SLOPES,
            y=SLOPES,
            z=np.log10(np.maximum(density, 1e-12)).astype(np.float32),
            contours={"start": -3.5, "end": -0.5, "size": 0.5},
            colorscale=[[0, translucent(color, 0)], [1, translucent(color, 0.6)]],
            line={"color": color, "width": 1},
            showscale=False,
            hoverinfo="skip",
            xaxis=f"x{n}",
            yaxis=f"y{n}",
        )
        domain = [width * index + 0.01, width * (index + 1) - 0.01]
        layout[f"xaxis{n}"] = axis | {"domain": domain, "anchor": f"y{n}", "title": "Slope 1"}
        side = {"showticklabels": False} if index else {"title": "Slope 2"}
        layout[f"yaxis{n}"] = axis | side | {"anchor": f"x{n}", "scaleanchor": f"x{n}"}
        place = {"xref": f"x{n}", "yref": f"y{n}", "x": 0, "y": 6, "yanchor": "bottom"}
        names.append(place | {"text": f"<b>{TITLES[prior]}</b>", "showarrow": False})
    return chart.update_layout(layout, annotations=names)


def signal_plot(curves: Mapping[str, Array], title: str, y: str, reference: float) -> go.Figure:
    """One curve a prior, against the size of the growing signal."""
    chart = figure(title, "Least-squares estimate of slope 1 (noise SDs)", y, height=430)
    for prior, curve in curves.items():
        dash = DASHES[list(PRIOR_COLORS).index(prior)]
        line = {"color": PRIOR_COLORS[prior], "dash": dash, "width": 2.5}
        chart.add_scatter(x=SIGNALS, y=curve, mode="lines", line=line, name=TITLES[prior])
    return chart.update_layout(
        xaxis=log_ticks(SIGNALS[0], SIGNALS[-1]),
        yaxis={"zeroline": False},
        shapes=[reference_line(y=reference)],
    )


def rmse_plot(table: pd.DataFrame, title: str, limit: float) -> go.Figure:
    """Each method's `rmse`, with a whisker of one standard `error`, on an axis up to `limit`."""
    chart = figure(title, "RMSE of the slopes (noise SDs; lower is better)", height=310)
    chart.add_bar(
        x=table["rmse"],
        y=list(range(len(table))),
        orientation="h",
        marker_color=[PRIOR_COLORS.get(method, translucent(GREY, 0.6)) for method in table.index],
        error_x={"array": table["error"], "color": GREY},
        hovertemplate="%{x:.3f}<extra></extra>",
    )
    names = [TITLES.get(method, "Least squares") for method in table.index]
    return chart.update_layout(xaxis={"range": [0, limit]}, yaxis=row_axis(names))
