"""Charts for a clinician: effects, a hundred people, and what drives a risk."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from adaptive_core.evaluation.effects import Effects
from adaptive_core.numerics.types import Array
from adaptive_core.plots.common import with_rows
from adaptive_core.plots.posterior import effect_plot
from adaptive_core.plots.theme import BLUE, GREY, VERMILION, figure, label, translucent

FOREST_ROWS = 18
OLD_AND_UPDATED = {"Old": GREY, "Updated": BLUE}
_DRIVERS = 8


def forest_plot(effects: Effects) -> go.Figure:
    """With many predictors, those whose updated effects are clearest; a table can hold the rest."""
    updated = effects.updated
    clearness = (updated["mean"].abs() / (updated["q95"] - updated["q05"])).fillna(0)
    shown = updated.index[updated.index.isin(clearness.nlargest(FOREST_ROWS).index)]
    part = f" (the clearest {len(shown)} of {len(updated)})" if len(shown) < len(updated) else ""
    tables = {"Old": effects.old.reindex(shown).dropna(), "Updated": updated.loc[shown]}
    title = f"Old and updated {effects.family.effect}s, with 90% intervals{part}"
    chart = effect_plot(tables, title, effects.family, colors=OLD_AND_UPDATED)
    return chart.update_layout(
        height=max(chart.layout.height, 100 + 42 * len(shown)), xaxis_showgrid=True
    )


def _people(places: range) -> tuple[Array, Array]:
    """Outlines of a head and a body at each place of a 10 by 10 grid, with breaks between."""
    turn, arch = np.linspace(0, 2 * np.pi, 13), np.linspace(0, np.pi, 9)
    x = np.r_[0.17 * np.cos(turn), np.nan, 0.3, 0.3 * np.cos(arch), -0.3, 0.3, np.nan]
    y = np.r_[0.26 + 0.17 * np.sin(turn), np.nan, -0.42, 0.26 * np.sin(arch) - 0.22, -0.42, -0.42]
    rows, columns = np.divmod(np.array(places, float), 10)
    return (columns[:, None] + x).ravel(), (np.r_[y, np.nan] - rows[:, None]).ravel()


def icon_array(risk: float, event: str) -> go.Figure:
    """A hundred people, of whom the expected number with `event` are coloured."""
    count = round(100 * risk)
    about = "fewer than 1" if count == 0 else "nearly all" if count == 100 else f"about {count}"
    title = f"Of 100 patients like this, {about} would have the event “{label(event)}”"
    chart = figure(title, height=340)
    groups = [
        (f"{count} would", range(count), VERMILION),
        (f"{100 - count} would not", range(count, 100), translucent(GREY, 0.4)),
    ]
    for name, places, color in groups:
        x, y = _people(places)
        chart.add_scatter(
            x=x, y=y, mode="none", fill="toself", fillcolor=color, name=name, hoverinfo="skip"
        )
    hidden = {"visible": False}
    return chart.update_layout(
        xaxis={**hidden, "range": [-0.5, 9.5], "constrain": "domain", "constraintoward": "left"},
        yaxis={**hidden, "range": [-9.5, 0.5], "scaleanchor": "x", "constrain": "domain"},
        legend={"itemclick": False, "itemdoubleclick": False, "traceorder": "normal"},
        showlegend=True,
    )


def driver_plot(drivers: pd.Series) -> go.Figure:
    points = 100 * drivers.iloc[:_DRIVERS]
    chart = figure(
        "What drives this patient's risk",
        "Percentage points",
        height=80 + 44 * len(points),
    )
    chart.add_bar(
        x=points.to_numpy(),
        y=np.arange(len(points)),
        orientation="h",
        width=0.6,
        marker_color=np.where(points > 0, VERMILION, BLUE),
        texttemplate="%{x:+.1f}",
        textposition="outside",
        hoverinfo="skip",
        cliponaxis=False,
    )
    low, high = min(0, points.min()), max(0, points.max())
    room = 0.3 * (high - low)
    return with_rows(chart, list(points.index)).update_layout(
        xaxis={"range": [low - room * (low < 0), high + room], "zeroline": True},
        margin_t=15,
    )
