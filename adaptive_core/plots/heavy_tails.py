"""Charts that set the shrinkage priors side by side."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from adaptive_core.default_priors.linear.contours import SLOPES
from adaptive_core.default_priors.linear.priors import TITLES, ShrinkagePrior
from adaptive_core.default_priors.linear.shrinkage import ShrinkageFit
from adaptive_core.default_priors.linear.signal_path import SIGNALS
from adaptive_core.numerics.types import Array
from adaptive_core.plots.common import DASHES, interval_plot, log_ticks, reference_line, row_axis
from adaptive_core.plots.theme import (
    BLUE,
    COLORS,
    GREY,
    PURPLE,
    SKY,
    VERMILION,
    figure,
    label,
    translucent,
)

PRIOR_COLORS: dict[str, str] = dict(
    zip(ShrinkagePrior, [GREY, SKY, COLORS["horseshoe"], BLUE, PURPLE, VERMILION], strict=True)
)
_MOST_TERMS = 30


def slopes_plot(fits: Mapping[str, ShrinkageFit], truth: Mapping[str, float] | None) -> go.Figure:
    """The slopes under each prior. Of many terms, those clearest under the first are shown."""
    first = next(iter(fits.values()))
    shown = first.strongest_terms(_MOST_TERMS)
    which = "Slopes" if len(shown) == len(first.terms) else f"The {len(shown)} clearest slopes"
    return interval_plot(
        {TITLES[prior]: fit.per_sd().loc[shown] for prior, fit in fits.items()},
        f"{which}: posterior means and 90% intervals",
        f"Change in {label(first.settings['outcome'])} per SD",
        truth=truth and (pd.Series(truth)[list(first.terms)] * first.term_sds).to_dict(),
        colors={TITLES[prior]: PRIOR_COLORS[prior] for prior in fits},
    )


def contour_plot(prior: ShrinkagePrior, density: Array) -> go.Figure:
    """A prior of two slopes, with a contour at each half power of ten."""
    color, chart = PRIOR_COLORS[prior], figure(TITLES[prior], "Slope 1", "Slope 2", height=290)
    # The browser's time grows with the grid, and only near the axes does it need to be fine.
    outward = np.r_[0:4, 5:16:2, 18:40:3] + len(SLOPES) // 2
    kept = np.r_[len(SLOPES) - 1 - outward[::-1], outward]
    chart.add_contour(
        x=SLOPES[kept],
        y=SLOPES[kept],
        z=np.log10(np.maximum(density[np.ix_(kept, kept)], 1e-12)).astype(np.float32),
        contours={"start": -3.5, "end": -0.5, "size": 0.5},
        colorscale=[[0, translucent(color, 0)], [1, translucent(color, 0.5)]],
        line={"color": color, "width": 1},
        showscale=False,
        hoverinfo="skip",
    )
    axis = {"range": [-6, 6], "dtick": 3, "showgrid": False, "zeroline": False}
    axis |= {"constrain": "domain", "fixedrange": True}
    return chart.update_layout(
        xaxis=axis | {"constraintoward": "left"}, yaxis=axis | {"scaleanchor": "x"}, margin_t=12
    )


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
    chart = figure(title, "Slopes’ RMSE (noise SDs)", height=310)
    chart.add_bar(
        x=table["rmse"],
        y=list(range(len(table))),
        orientation="h",
        marker_color=[PRIOR_COLORS.get(method, translucent(GREY, 0.35)) for method in table.index],
        error_x={"array": table["error"], "color": GREY},
        hovertemplate="%{x:.3f}<extra></extra>",
    )
    names = [TITLES.get(method, "Least squares") for method in table.index]
    return chart.update_layout(xaxis={"range": [0, limit]}, yaxis=row_axis(names))
