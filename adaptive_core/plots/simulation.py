"""Charts of the borrowing study and of a plan."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from adaptive_core.plots.common import SYMBOLS, band, log_ticks, reference_line
from adaptive_core.plots.theme import COLORS, figure, label, translucent
from adaptive_core.simulation.planning import Plan, method_label
from adaptive_core.simulation.replicate import ADAPTIVE
from adaptive_core.simulation.results import METHOD_LABELS, RATIOS, Simulation

METHOD_COLORS = {
    "history": COLORS["history"],
    "horseshoe": COLORS["horseshoe"],
    **{name: COLORS[prior.method] for name, prior in ADAPTIVE.items()},
}
# A method has its colour on every page, so its two presets differ by their fill.
HOLLOW = tuple(name for name in ADAPTIVE if name.endswith("optimist"))
_GROUP_WIDTH = 0.84
_ROW_HEIGHT = 185


def shared_range(simulation: Simulation, score: str, reference: float | None) -> list[float]:
    """A y range that holds every value, and the reference."""
    values = [*simulation.rows[score].dropna(), *([] if reference is None else [reference])]
    low, high = (min(values), max(values)) if values else (0.0, 1.0)
    margin = 0.05 * (high - low) or 0.5
    return [low - margin, high + margin]


def score_boxes(
    simulation: Simulation,
    scenario: str,
    score: str,
    axis_title: str,
    *,
    reference: float | None = None,
    y_range: list[float] | None = None,
) -> go.Figure:
    """One column of the paper's Figures S1 and S2: n_hist along, and a row for each n_curr.

    A cross marks a value that rests on a fit that failed its checks.
    """
    every, truth = simulation.rows, simulation.scenarios[scenario]
    n_hist, n_curr = (sorted(every[size].unique()) for size in ("n_hist", "n_curr"))
    methods = [method for method in METHOD_COLORS if (every["method"] == method).any()]
    rows = every[every["scenario"] == scenario].dropna(subset=score)
    step, traces = _GROUP_WIDTH / len(methods), []
    for (size, method), part in rows.groupby(["n_curr", "method"]):
        panel, color = n_curr.index(size) + 1, METHOD_COLORS[method]
        offset = (methods.index(method) + 0.5) * step - _GROUP_WIDTH / 2
        x, y = np.searchsorted(n_hist, part["n_hist"]) + offset, part[score].to_numpy()
        shared = {"yaxis": f"y{panel}", "name": METHOD_LABELS[method]}
        traces.append(
            go.Box(
                x=x,
                y=y,
                width=0.8 * step,
                line={"color": color, "width": 1.2},
                marker={"size": 3},
                fillcolor=translucent(color, 0 if method in HOLLOW else 0.55),
                hoverinfo="y+name",
                yhoverformat=".2f",
                **shared,
            )
        )
        sound = part["ratio_ok"] if score in RATIOS.values() else part["status"] == "ok"
        if (failed := ~sound.to_numpy()).any():
            marker = {"symbol": "x-thin", "size": 6, "line": {"color": color, "width": 1.5}}
            hover = "%{y:.2f}: a fit failed its checks"
            traces.append(
                go.Scatter(
                    x=x[failed],
                    y=y[failed],
                    mode="markers",
                    marker=marker,
                    hovertemplate=hover,
                    **shared,
                )
            )
    title = f"{label(scenario)}: {len(truth.original)} original, {len(truth.added)} added"
    frame = figure(title, height=75 + _ROW_HEIGHT * len(n_curr)).layout.to_plotly_json()
    layout = frame | _panels(n_hist, n_curr, axis_title, y_range, reference)
    return go.Figure(traces, layout)


def _panels(
    n_hist: list[int],
    n_curr: list[int],
    y_title: str,
    y_range: list[float] | None,
    reference: float | None,
) -> dict[str, Any]:
    """Stacked axes, laid out directly: `make_subplots` would take most of the page's time."""
    small, share = {"font": {"size": 12}, "standoff": 8}, 1 / len(n_curr)
    layout: dict[str, Any] = {
        "xaxis": {
            "title": {"text": "Historical patients", **small},
            "tickvals": list(range(len(n_hist))),
            "ticktext": [f"{size:,}" for size in n_hist],
            "range": [-0.55, len(n_hist) - 0.45],
            "zeroline": False,
            "anchor": f"y{len(n_curr)}",
            "automargin": True,
        },
        "annotations": [],
        "shapes": [],
        "showlegend": False,
        "margin": {"l": 52, "r": 0, "t": 10, "b": 10},
    }
    for panel, size in enumerate(n_curr, start=1):
        bottom = max(1 - panel * share, 0)
        top = bottom + 0.86 * share
        layout[f"yaxis{panel if panel > 1 else ''}"] = {
            "title": {"text": y_title, **small},
            "domain": [bottom, top],
            "range": y_range,
            "zeroline": False,
            "automargin": True,
        }
        place = {"xref": "paper", "yref": "paper", "x": 0.5, "y": top, "yanchor": "bottom"}
        text = {"text": f"{size:,} current patients", "font": {"size": 12}, "showarrow": False}
        layout["annotations"].append(place | text)
        if reference is not None:
            layout["shapes"].append(reference_line(y=reference) | {"yref": f"y{panel}"})
    return layout


def plan_plot(plan: Plan, measure: str, target: float, axis_title: str) -> go.Figure:
    title = "Expected error by size of cohort, with 90% simulation bands"
    chart, curves = figure(title, "Current patients in all", axis_title), plan.curve(measure)
    for index, (method, curve) in enumerate(curves.groupby("method")):
        sizes, color = curve.index.get_level_values("n_curr").tolist(), COLORS[method]
        chart.add_trace(band(sizes, curve["lower"].to_numpy(), curve["upper"].to_numpy(), color))
        chart.add_scatter(
            x=sizes,
            y=curve["mean"],
            mode="lines+markers",
            line={"color": color},
            marker={"symbol": SYMBOLS[index], "size": 8},
            name=method_label(method),
            hovertemplate="%{x:,} patients: %{y:.3g}",
        )
    sizes = sorted(plan.rows["n_curr"].unique())
    chart.add_scatter(
        x=[sizes[0], sizes[-1]],
        y=[target, target],
        mode="lines",
        line={"color": COLORS["reference"], "dash": "dot"},
        name="Target",
        hoverinfo="y+name",
    )
    return chart.update_layout(
        xaxis={"type": "log", "tickvals": sizes, "ticktext": [f"{size:,}" for size in sizes]},
        yaxis=log_ticks(min(curves["mean"].min(), target), max(curves["mean"].max(), target)),
    )
