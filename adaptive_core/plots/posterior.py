"""Charts of one posterior under the borrowing priors."""

from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from adaptive_core.borrowing.priors.phi import log_phi_density
from adaptive_core.borrowing.priors.prior import METHOD_NAMES
from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.borrowing.sensitivity.side_by_side import SideBySide
from adaptive_core.families import Family
from adaptive_core.numerics.types import Array
from adaptive_core.plots.common import (
    density_plot,
    interval_plot,
    log_ticks,
    reference_line,
    with_rows,
)
from adaptive_core.plots.theme import COLORS, SKY, figure, label
from adaptive_core.results.fit import Fit

_SHARE_STYLES = {
    "data": ("Current data", COLORS["data"]),
    "history": ("History", COLORS["history"]),
    "zero": ("Pull to zero", SKY),
}
_RANK_BINS, _CENTRES_AT_AN_END = 20, 15
_HISTORY_SYMBOLS = ("square", "circle", "cross", "star")


def _rows_height(rows: int) -> int:
    return 120 + 30 * rows


def effect_plot(
    summaries: dict[str, pd.DataFrame],
    title: str,
    family: type[Family],
    truth: dict[str, float] | None = None,
    colors: dict[str, str] | None = None,
) -> go.Figure:
    """From coefficients by label."""
    axis, ratios = family.effect.capitalize(), family.has_ratios
    return interval_plot(summaries, title, axis, truth=truth, ratios=ratios, colors=colors)


def centres_plot(fit: Fit) -> go.Figure:
    """The centres in order, or with many those at either end; and then a new centre."""
    table, family = fit.centres(), fit.family
    known, title = table.iloc[:-1].sort_values("mean"), "Each centre's intercept"
    if len(known) > 2 * _CENTRES_AT_AN_END:
        title = f"The intercepts of the {2 * _CENTRES_AT_AN_END} outermost centres of {len(known)}"
        known = pd.concat([known.head(_CENTRES_AT_AN_END), known.tail(_CENTRES_AT_AN_END)])
    shown = {"Centres": pd.concat([known, table.iloc[-1:]])}
    chart = effect_plot(shown, f"{title}, with 90% intervals", family)
    axis = f"{family.effect.capitalize()} against the average"
    return chart.update_layout(xaxis_title_text=axis, showlegend=False)


def one_effect_plot(side_by_side: SideBySide, effect: str, truth: float | None) -> go.Figure:
    axis = side_by_side.effects.family.coefficient.capitalize()
    chart = density_plot(side_by_side.draws_of(effect), f"{label(effect)} under each method", axis)
    chart.update_layout(shapes=[reference_line(x=0)])
    for name, table in side_by_side.histories.items():
        if effect in table.index[table["q05"].isna() & table["mean"].notna()]:
            style = {"color": COLORS["history"], "width": 3, "dash": "dash"}
            line = reference_line(x=table["mean"][effect]) | {"line": style}
            chart.add_shape(**line, name=name, showlegend=True)
    if truth is not None:
        line = reference_line(x=truth) | {"line": {"color": COLORS["truth"], "width": 2}}
        chart.add_shape(**line, name="Truth", showlegend=True)
    return chart


def phi_plot(side_by_side: SideBySide, history: int, phi_mean: float, phi_sd: float) -> go.Figure:
    draws = {
        name: fit.histories[history].phi
        for name, fit in side_by_side.fits.items()
        if fit.prior.samples_phi
    }
    which = (
        list(side_by_side.histories)[history] if len(side_by_side.histories) > 1 else "the history"
    )
    title = f"Trust in {which.lower()} (φ): prior against posterior"
    chart = density_plot(
        draws, title, "φ (0 ignores the history, 1 uses it in full)", bounds=(0, 1)
    )
    grid = np.linspace(0, 1, 201)
    return chart.add_scatter(
        x=grid,
        y=np.exp(log_phi_density(grid, phi_mean, phi_sd)),
        mode="lines",
        line={"color": COLORS["prior"], "dash": "dash"},
        name="Prior",
    )


def kappa_plot(fit: BorrowingFit, summary: pd.DataFrame, title: str) -> go.Figure:
    name = fit.prior.kind.name
    chart = interval_plot({name: summary}, title, "κ (0 is left alone, 1 is shrunk to zero)")
    return chart.update_layout(xaxis_range=[-0.02, 1.02], showlegend=False, shapes=[])


def shares_plot(fit: BorrowingFit) -> go.Figure:
    table = fit.shrinkage
    title = "What holds each coefficient in place"
    chart = figure(title, "Share of its precision", height=_rows_height(len(table)))
    for column, (name, color) in _SHARE_STYLES.items():
        chart.add_bar(
            x=table[column].to_numpy(),
            y=np.arange(len(table)),
            orientation="h",
            name=name,
            marker_color=color,
            hovertemplate="%{x:.0%}",
        )
    return with_rows(chart, list(table.index)).update_layout(
        barmode="stack",
        xaxis={"tickformat": ".0%", "range": [0, 1]},
        legend_traceorder="normal",
    )


def path_plot(side_by_side: SideBySide, method: str) -> go.Figure:
    """An arrow from each current-only estimate to the updated one, with the history beside it."""
    terms, name = side_by_side.effects.labels, METHOD_NAMES[method]
    family = side_by_side.effects.family
    means = {
        key: family.as_effect(table["mean"].reindex(terms))
        for key, table in side_by_side.summaries.items()
    }
    rows = np.arange(len(terms))
    chart = figure(
        "From the current data alone to the updated model",
        family.effect.capitalize(),
        height=_rows_height(len(terms)),
    )
    gaps = np.full(len(terms), np.nan)
    chart.add_scatter(
        x=np.column_stack([means["Horseshoe"], means[name], gaps]).ravel(),
        y=np.repeat(rows, 3),
        mode="lines",
        line={"color": COLORS[method], "width": 3},
        showlegend=False,
        hoverinfo="skip",
    )
    pointing = np.where(means[name] > means["Horseshoe"], "triangle-right", "triangle-left")
    symbols = dict(zip(side_by_side.histories, cycle(_HISTORY_SYMBOLS), strict=False))
    for key, symbol in {**symbols, "Horseshoe": "diamond", name: pointing}.items():
        marker = {"color": COLORS.get(key.lower(), COLORS["history"]), "symbol": symbol, "size": 11}
        chart.add_scatter(
            x=means[key], y=rows, mode="markers", marker=marker, name=key, hoverinfo="x+name"
        )
    shown = pd.concat(means)
    ticks = log_ticks(min(shown.min(), 1), max(shown.max(), 1)) if family.has_ratios else {}
    return with_rows(chart, terms).update_layout(
        xaxis=ticks, shapes=[reference_line(x=family.null)]
    )


def rank_plot(draws: Array, title: str) -> go.Figure:
    """Where each chain's draws rank among all of them: flat lines mean that the chains agree."""
    bins = draws.ravel().argsort().argsort().reshape(draws.shape) * _RANK_BINS // draws.size
    chart = figure(title, "Rank among all draws (percentile)", "Draws", height=320)
    for number, chain in enumerate(bins, start=1):
        counts = np.bincount(chain, minlength=_RANK_BINS)
        chart.add_scatter(
            x=np.linspace(0, 100, _RANK_BINS + 1),
            y=np.append(counts, counts[-1]),
            mode="lines",
            line_shape="hv",
            name=f"Chain {number}",
        )
    even = reference_line(y=draws.shape[1] / _RANK_BINS)
    return chart.update_layout(shapes=[even], yaxis_rangemode="tozero")
