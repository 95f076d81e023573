"""Charts that any fit can use."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d

from adaptive_core.families.figures import difference_texts, figure_text, ratio_texts, with_limits
from adaptive_core.numerics.types import Array
from adaptive_core.plots.theme import COLORS, METHOD_DASHES, SERIES, figure, label, translucent

SYMBOLS = ["square", "diamond", "triangle-up", "circle", "cross", "star"]
DASHES = ["solid", "dash", "dot", "dashdot", "longdash", "longdashdot"]
_WIDEST_LOG_RATIO = 12.0
# An interval of ratios is cut off if it spans this many times the usual one, and a factor of 50.
_HUGE_IN_MEDIANS, _HUGE_LOG_WIDTH = 4.0, np.log(50)
_NAME_WIDTH, _NAME_LINES, _LINE_HEIGHT, _ROWS_MARGIN = 20, 4, 16, 110
_CHANGE = re.compile(r"(?<=, )(per \S+( [^\s(]+)?|\S+ vs \S+)")
_DENSITY_BINS = 240
_TRACE_POINTS = 1000


def series_colors(names: Sequence[str]) -> dict[str, str]:
    """A name that the theme knows, in any letter case, keeps its colour."""
    known = {name: COLORS[name.lower()] for name in names if name.lower() in COLORS}
    spare = cycle([color for color in SERIES if color not in known.values()])
    return {name: known.get(name) or next(spare) for name in names}


def _lines(name: str) -> list[str]:
    """A very long name loses its middle, since its end holds the level or the step."""
    unbroken = _CHANGE.sub(lambda change: change[0].replace(" ", "\u00a0"), name)
    lines = textwrap.wrap(unbroken, _NAME_WIDTH)
    return lines if len(lines) <= _NAME_LINES else [lines[0], f"{lines[1]}…", *lines[-2:]]


def row_axis(names: Sequence[str]) -> dict[str, object]:
    """A y axis with `names` at 0, 1, 2 and so on, from the top."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": ["<br>".join(map(label, _lines(name))) for name in names],
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
    }


def with_rows(chart: go.Figure, names: Sequence[str]) -> go.Figure:
    """`chart` with `row_axis`, and made taller if its names would overprint."""
    lines = np.array([0, *(len(_lines(name)) for name in names), 0])
    row_height = _LINE_HEIGHT * (lines[1:] + lines[:-1]).max() / 2 + 4
    height = max(chart.layout.height, round(_ROWS_MARGIN + len(names) * row_height))
    return chart.update_layout(yaxis=row_axis(names), height=height)


def reference_line(*, x: float | None = None, y: float | None = None) -> dict[str, object]:
    """A dotted line across the chart, as a layout shape (`add_vline` takes 20 ms)."""
    along, across, at = ("x", "y", x) if y is None else ("y", "x", y)
    return {
        "type": "line",
        f"{along}0": at,
        f"{along}1": at,
        f"{across}ref": "paper",
        f"{across}0": 0,
        f"{across}1": 1,
        "line": {"color": COLORS["reference"], "width": 1, "dash": "dot"},
    }


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, color: str) -> go.Scatter:
    """A shaded interval along a curve."""
    return go.Scatter(
        x=np.concatenate([x, np.flip(x)]),
        y=np.concatenate([low, np.flip(high)]),
        mode="none",
        fill="toself",
        fillcolor=translucent(color, 0.18),
        hoverinfo="skip",
        showlegend=False,
    )


def log_ticks(low: float, high: float) -> dict[str, object]:
    """A log axis with round, written-out ticks between `low` and `high`."""
    decades = np.log10(high / low)
    steps = [1] if decades > 3 else [1, 2, 5] if decades > 0.9 else [1, 1.5, 2, 3, 5, 7]
    ticks = [float(f"{step}e{power}") for power in range(-6, 7) for step in steps]
    if not 0.4 < decades < 8:
        return {"type": "log"}
    return {"type": "log", "tickvals": ticks, "ticktext": list(map(figure_text, ticks))}


def interval_plot(
    summaries: Mapping[str, pd.DataFrame],
    title: str,
    x: str,
    *,
    truth: Mapping[str, float] | None = None,
    ratios: bool = False,
    colors: Mapping[str, str] | None = None,
) -> go.Figure:
    """Mean and interval (`mean`, `q05`, `q95`) of each row, the tables side by side.

    With `ratios`, the values are logs and are shown as ratios on a log axis. An arrow then marks
    an interval that is cut off so as not to squash the others.
    """
    terms = list(dict.fromkeys(term for table in summaries.values() for term in table.index))
    row_of = {term: row for row, term in enumerate(terms)}
    everything = np.vstack([t[["mean", "q05", "q95"]].to_numpy(float) for t in summaries.values()])
    start, end = _window(everything, (truth or {}).values()) if ratios else (-np.inf, np.inf)

    def shown(values: ArrayLike) -> Array:
        return np.exp(np.clip(values, start, end)) if ratios else np.asarray(values)

    texts = ratio_texts if ratios else difference_texts
    colors = colors or series_colors(list(summaries))
    row_height = max(26, 8 + 9 * len(summaries))
    # On a phone the legend takes a line for each table.
    around = _ROWS_MARGIN + _LINE_HEIGHT * len(summaries)
    chart = figure(title, x, height=max(300, around + len(terms) * row_height))
    for index, (name, table) in enumerate(summaries.items()):
        values = table[["mean", "q05", "q95"]].to_numpy(float)
        centre, low, high = shown(values.T)
        offset = 0.7 * ((index + 0.5) / len(summaries) - 0.5)
        y = np.array([row_of[term] + offset for term in table.index])
        marker = {"color": colors[name], "size": 8, "symbol": SYMBOLS[index % len(SYMBOLS)]}
        # A mean beyond the axis would be misread if it were drawn at the edge.
        if (is_beyond := (values[:, 0] < start) | (values[:, 0] > end)).any():
            marker["opacity"] = np.where(is_beyond, 0, 1)
        chart.add_scatter(
            x=centre,
            y=y,
            error_x={"array": high - centre, "arrayminus": centre - low, "width": 0},
            mode="markers",
            marker=marker,
            name=label(name),
            hovertext=[
                f"{label(term)}: "
                + (texts(row[0])[0] if np.isnan(row[1]) else with_limits(*texts(*row)))
                for term, row in zip(table.index, values, strict=True)
            ],
            hoverinfo="text+name",
            legendgroup=name,
        )
        rows, sides = np.nonzero((values[:, 1:] < start) | (values[:, 1:] > end))
        if len(rows):
            arrows = np.where(values[rows, 1 + sides] < start, "arrow-left", "arrow-right")
            chart.add_scatter(
                x=shown(values[rows, 1 + sides]),
                y=y[rows],
                mode="markers",
                marker={"color": colors[name], "size": 11, "symbol": arrows},
                hoverinfo="skip",
                showlegend=False,
                legendgroup=name,
            )
    if truth:
        known = [term for term in terms if term in truth]
        chart.add_scatter(
            x=shown([truth[term] for term in known]),
            y=[row_of[term] for term in known],
            mode="markers",
            marker={
                "symbol": "line-ns",
                "size": 22,
                "line": {"color": COLORS["truth"], "width": 2},
            },
            name="Truth",
            hoverinfo="x+name",
        )
    chart.update_layout(shapes=[reference_line(x=float(ratios))], legend_traceorder="normal")
    if ratios:
        chart.update_layout(xaxis=log_ticks(*np.exp([start, end])))
    return with_rows(chart, terms)


def _window(intervals: Array, marks: Iterable[float]) -> tuple[float, float]:
    """The log ratios to draw: zero, `marks`, every ordinary interval and part of a huge one."""
    has_limits = ~np.isnan(intervals).any(axis=1)
    _, low, high = intervals[has_limits].T
    bare = intervals[~has_limits & ~np.isnan(intervals[:, 0]), 0]
    width = np.sort(high - low)
    widest = max(_HUGE_IN_MEDIANS * width[: (len(width) + 1) // 2].max(initial=0), _HUGE_LOG_WIDTH)
    is_huge = high - low > widest
    # A huge interval is drawn from its end nearest to 1, far enough to show which way it goes.
    nearest = np.clip(0, low, high)[is_huge]
    ends = np.r_[0, list(marks), bare, low[~is_huge], high[~is_huge]]
    ends = np.r_[
        ends, np.maximum(nearest - 1, low[is_huge]), np.minimum(nearest + 1, high[is_huge])
    ]
    ends = ends.clip(-_WIDEST_LOG_RATIO, _WIDEST_LOG_RATIO)
    return float(ends.min()), float(ends.max())


def density_plot(
    draws: Mapping[str, Array],
    title: str,
    x: str,
    *,
    bounds: tuple[float, float] | None = None,
) -> go.Figure:
    """A smoothed density of each set of draws. `bounds` are limits that no draw can pass."""
    if bounds is None:
        ends = np.array([np.quantile(values, [0.002, 0.998]) for values in draws.values()])
        margin = 0.08 * (ends.max() - ends.min()) or 1.0
        bounds = (ends.min() - margin, ends.max() + margin)
    edges = np.linspace(*bounds, _DENSITY_BINS + 1)
    width = edges[1] - edges[0]
    colors = series_colors(list(draws))
    chart = figure(title, x, "Density")
    for name, values in draws.items():
        heights = np.histogram(values, edges)[0] / (values.size * width)
        spread = min(values.std(), np.ptp(np.quantile(values, [0.25, 0.75])) / 1.34)
        bandwidth = max(1.2 * spread * values.size**-0.2 / width, 0.7)
        chart.add_scatter(
            x=edges[:-1] + width / 2,
            y=gaussian_filter1d(heights, bandwidth, mode="reflect"),
            mode="lines",
            line={"color": colors[name], "dash": METHOD_DASHES.get(name.lower(), "solid")},
            fill="tozeroy",
            fillcolor=translucent(colors[name], 0.12),
            name=label(name),
        )
    return chart


def trace_plot(draws: Array, title: str, y: str) -> go.Figure:
    """Each chain of (chains, draws) in the order drawn."""
    chart = figure(title, "Draw", y, height=320)
    kept = np.arange(0, draws.shape[1], max(1, draws.shape[1] // _TRACE_POINTS))
    for number, chain in enumerate(draws, start=1):
        chart.add_scatter(
            x=kept,
            y=chain[kept],
            mode="lines",
            line={"width": 1},
            opacity=0.7,
            name=f"Chain {number}",
        )
    return chart.update_layout(showlegend=len(draws) <= len(SERIES))
