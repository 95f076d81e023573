"""Charts of which predictors belong."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from adaptive_core.plots.common import interval_plot, log_ticks, reference_line, row_axis, with_rows
from adaptive_core.plots.theme import COLORS, figure, label

MAX_ROWS = 30
_ROW_HEIGHT = 26
_FARTHEST_ODDS_RATIO = 1e12


def _leading(strength: pd.Series) -> tuple[pd.Index, str]:
    """The strongest rows in order, and a note for the title if others are left out."""
    rows = strength.sort_values(ascending=False, kind="stable").index[:MAX_ROWS]
    return rows, f" (top {MAX_ROWS} of {len(strength)})" if len(strength) > MAX_ROWS else ""


def inclusion_plot(summary: pd.DataFrame, forced: Collection[str] = ()) -> go.Figure:
    """A bar for each predictor's `probability`, with twice its `mcse` either side."""
    rows, note = _leading(summary["probability"])
    probability, error = summary.loc[rows, ["probability", "mcse"]].to_numpy().T
    chart = figure(
        f"Probability that each predictor belongs{note}",
        "Probability ± 2 MC errors",
        height=110 + _ROW_HEIGHT * len(rows),
    )
    chart.add_bar(
        x=probability,
        y=np.arange(len(rows)),
        orientation="h",
        marker_color=[COLORS["reference" if name in forced else "posterior"] for name in rows],
        error_x={"array": 2 * error, "color": COLORS["data"], "width": 0},
        hovertext=[f"{label(name)}: {p:.3f}" for name, p in zip(rows, probability, strict=True)],
        hoverinfo="text",
    )
    names = [f"{name} (forced)" if name in forced else name for name in rows]
    return with_rows(chart, names).update_layout(
        xaxis={"range": [0, 1.02], "showgrid": True},
        shapes=[reference_line(x=0.5)],
    )


def inclusion_heat_map(inclusion: pd.DataFrame) -> go.Figure:
    """Predictors down, in the first method's order, and methods across."""
    rows, note = _leading(
        inclusion.max(axis=1) if len(inclusion) > MAX_ROWS else inclusion.iloc[:, 0]
    )
    shown = inclusion.loc[rows].sort_values(inclusion.columns[0], ascending=False, kind="stable")
    chart = figure(f"Inclusion probability by method{note}", height=130 + _ROW_HEIGHT * len(rows))
    chart.add_heatmap(
        z=shown.to_numpy(),
        x=list(shown.columns),
        zmin=0,
        zmax=1,
        colorscale="Blues",
        showscale=False,
        xgap=2,
        ygap=2,
        texttemplate="%{z:.2f}",
        hovertext=[
            [f"{label(name)}, {method}: {value:.3f}" for method, value in row.items()]
            for name, row in shown.iterrows()
        ],
        hoverinfo="text",
    )
    return with_rows(chart, list(shown.index)).update_layout(xaxis={"side": "top"})


def model_size_plot(shares: pd.Series) -> go.Figure:
    visited = shares.index[shares > 0]
    shown = shares.loc[max(0, visited.min() - 1) : visited.max() + 1]
    chart = figure(
        "How many predictors belong", "Predictors in the model", "Posterior probability", height=330
    )
    chart.add_bar(
        x=shown.index,
        y=shown,
        marker_color=COLORS["posterior"],
        hovertemplate="%{x} predictors: %{y:.3f}<extra></extra>",
    )
    return chart.update_xaxes(dtick=1 + len(shown) // 16)


def odds_ratio_plot(averaged: pd.DataFrame, if_included: pd.DataFrame) -> go.Figure:
    """Two tables from `Selection.odds_ratios`, side by side."""
    rows, note = _leading(averaged["inclusion"])
    tables = {
        name: np.log(
            table.loc[rows]
            .dropna()
            .rename(columns={"odds_ratio": "mean"})
            .clip(1 / _FARTHEST_ODDS_RATIO, _FARTHEST_ODDS_RATIO)
        )
        for name, table in [("Averaged over models", averaged), ("If included", if_included)]
    }
    return interval_plot(
        {name: table for name, table in tables.items() if len(table)},
        f"Model-averaged odds ratios, with 90% intervals{note}",
        "Odds ratio",
        ratios=True,
    )


def estimate_plot(
    table: pd.DataFrame, title: str, x: str, *, ideal: float | None = None, log: bool = False
) -> go.Figure:
    """Each row's `estimate` from `lower` to `upper`, and its `published` figure if there is one."""
    chart = figure(title, x, height=125 + _ROW_HEIGHT * len(table))
    rows, estimate = np.arange(len(table)), table["estimate"]
    # A log axis cannot show an interval that reaches zero.
    lower = table["lower"].clip(lower=estimate / 5) if log else table["lower"]
    chart.add_scatter(
        x=estimate,
        y=rows,
        error_x={"array": table["upper"] - estimate, "arrayminus": estimate - lower, "width": 0},
        mode="markers",
        marker={"color": COLORS["posterior"], "size": 8},
        name="This run",
        hovertext=[
            f"{name}: {row['estimate']:.3g} ({row['lower']:.3g} to {row['upper']:.3g})"
            for name, row in table.iterrows()
        ],
        hoverinfo="text",
    )
    if "published" in table:
        chart.add_scatter(
            x=table["published"],
            y=rows,
            mode="markers",
            marker={"color": COLORS["data"], "size": 10, "symbol": "diamond-open", "line_width": 2},
            name="Published",
            hoverinfo="x+name",
        )
    if log:
        chart.update_xaxes(log_ticks(lower.fillna(estimate).min(), table.max(axis=None)))
    return chart.update_layout(
        xaxis_showgrid=True,
        # Room for a legend, so that rows line up with those of a neighbouring chart.
        margin_t=45,
        yaxis=row_axis(list(table.index)),
        shapes=[] if ideal is None else [reference_line(x=ideal)],
    )
