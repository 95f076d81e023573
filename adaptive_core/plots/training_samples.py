"""Charts of Bayes factors and of the priors that training samples give."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from adaptive_core.default_priors.linear.factors import BayesFactor, written_factor
from adaptive_core.default_priors.linear.priors import TITLES
from adaptive_core.default_priors.linear.vague import WIDTHS, TrainedPaths
from adaptive_core.numerics.types import Array
from adaptive_core.plots.common import DASHES, log_ticks, reference_line, row_axis
from adaptive_core.plots.theme import BLUE, GREY, SERIES, VERMILION, figure, label, translucent

_FACTOR = "Bayes factor for the tested predictors"


def _factor_axis(logs: Array) -> dict[str, object]:
    """Label an axis of natural logs with the Bayes factors themselves."""
    low, high = np.min(logs) / np.log(10), np.max(logs) / np.log(10)
    step = max(1, round((high - low) / 5))
    powers = range(int(np.floor(low / step)) * step, int(high) + step + 1, step)
    return {
        "tickvals": [power * np.log(10) for power in powers],
        "ticktext": [f"{10.0**p:g}" if abs(p) < 4 else f"10<sup>{p}</sup>" for p in powers],
        "zeroline": False,
    }


def _width_chart(
    title: str, path: Array, at: int, shown: Array, color: str, name: str
) -> go.Figure:
    chart = figure(title, "Prior SD of each tested slope (standardized)", _FACTOR)
    chart.add_scatter(
        x=WIDTHS,
        y=path,
        mode="lines+markers",
        line={"color": color, "width": 3},
        marker={"size": np.where(np.arange(len(WIDTHS)) == at, 14, 0), "opacity": 1},
        name=name,
        hovertext=list(map(written_factor, path)),
        hoverinfo="x+text",
        zorder=1,
    )
    margin = 0.06 * np.ptp(shown)
    return chart.update_layout(
        xaxis={"type": "log", "dtick": 2, "exponentformat": "power", "minor": {"showgrid": False}},
        yaxis=_factor_axis(shown) | {"range": [shown.min() - margin, shown.max() + margin]},
        shapes=[reference_line(y=0)],
        showlegend=True,
    )


def vague_plot(path: Array, at: int) -> go.Figure:
    """The log Bayes factor at each prior width, with width number `at` marked."""
    title = "The evidence as the prior widens"
    return _width_chart(title, path, at, path, VERMILION, "No training")


def trained_plot(trained: TrainedPaths, untrained: Array, at: int) -> go.Figure:
    """As `vague_plot`, with a line for each of a few training samples."""
    title, shown = "The same, after training", np.append(trained.paths, untrained)
    chart = _width_chart(title, trained.median_path, at, shown, BLUE, "Median sample")
    gaps = np.full((len(trained.paths), 1), np.nan)
    return chart.add_scatter(
        x=np.tile(np.append(WIDTHS, np.nan), len(gaps)),
        y=np.hstack([trained.paths, gaps]).ravel(),
        mode="lines",
        line={"color": translucent(GREY, 0.55), "width": 1},
        name="Other samples",
        hoverinfo="skip",
    )


def averages_plot(limits: Array, averages: Sequence[BayesFactor]) -> go.Figure:
    """How the log Bayes factor varies among training samples, and its averages."""
    centres = [average.log_bayes_factor for average in averages]
    ends = np.append(np.quantile(limits, [0.002, 0.998]), centres)
    counts, edges = np.histogram(limits, 60, (ends.min(), ends.max()))
    shares = 100 * counts / len(limits)
    chart = figure("Each training sample gives its own answer", _FACTOR, "Training samples (%)")
    chart.add_bar(
        x=(edges[1:] + edges[:-1]) / 2,
        y=shares,
        marker_color=translucent(GREY, 0.5),
        showlegend=False,
        hoverinfo="skip",
    )
    for average, centre, color, dash in zip(averages, centres, SERIES, DASHES, strict=False):
        chart.add_scatter(
            x=[centre, centre],
            y=[0, 1.05 * shares.max()],
            mode="lines",
            line={"color": color, "dash": dash, "width": 2.5},
            name=TITLES[average.prior].split()[0],
            hovertext=written_factor(centre),
            hoverinfo="text+name",
        )
    return chart.update_layout(xaxis=_factor_axis(ends), bargap=0.05)


def slope_priors_plot(slopes: Array, densities: Mapping[str, Array]) -> go.Figure:
    """Each prior's density of one slope, on a log axis so that the tails show."""
    chart = figure("The prior on one slope", "Slope (noise SDs per predictor SD)", "Prior density")
    for (prior, density), color, dash in zip(densities.items(), SERIES, DASHES, strict=False):
        line = {"color": color, "dash": dash, "width": 2.5}
        chart.add_scatter(x=slopes, y=density, mode="lines", line=line, name=TITLES[prior])
    top = np.log10(max(density.max() for density in densities.values())) + 0.1
    return chart.update_layout(yaxis=log_ticks(1e-4, 10) | {"range": [-3.3, top]})


def probability_bars(table: pd.DataFrame, title: str) -> go.Figure:
    """A bar for each row's `probability`, with a whisker of two standard `error`s."""
    names, values = list(table.index), table["probability"].to_numpy()
    lines = max(len(name) for name in names) // 18 + 1
    chart = figure(title, "Posterior probability", height=90 + len(names) * max(30, 16 * lines))
    chart.add_bar(
        x=values,
        y=list(range(len(names))),
        orientation="h",
        marker_color=BLUE,
        error_x={"array": 2 * table["error"], "width": 0, "color": GREY},
        text=[f"  {value:.2f}" for value in values],
        textposition="outside",
        cliponaxis=False,
        hovertext=list(map(label, names)),
        hoverinfo="text+x",
    )
    ticks = {"range": [0, 1.18], "tickvals": [0, 0.25, 0.5, 0.75, 1]}
    return chart.update_layout(xaxis=ticks, yaxis=row_axis(names))
