"""Charts of how the answer depends on the prior."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.borrowing.sensitivity.conflict import Conflict
from adaptive_core.borrowing.sensitivity.sweep import Curves, Sensitivity
from adaptive_core.numerics.types import Array
from adaptive_core.plots.common import band, log_ticks, reference_line, with_rows
from adaptive_core.plots.theme import COLORS, SEQUENTIAL, figure, label
from adaptive_core.results.summary import STATISTICS
from adaptive_core.study.outcome_words import OutcomeWords

SETTING_NAMES = {
    "phi_mean": "Trust in history (phi_mean)",
    "phi_sd": "Doubt about it (phi_sd)",
    "c": "Global scale (c)",
    "d": "Slab scale (d)",
}


def quantity_names(words: OutcomeWords) -> dict[str, str]:
    return {
        "effect": words.family.effect.capitalize(),
        "risk": f"Patient's {words.prediction}",
        "phi": "Mean of φ",
        "patients_borrowed": "Patients borrowed",
        "loo_log_score": "Leave-one-out log score",
    }


@dataclass(frozen=True)
class Quantity:
    """One of `quantity_names`. A risk has a threshold.

    An effect is that of the sweep's contrast number `row`, whose label is `effect`.
    """

    words: OutcomeWords
    kind: str
    effect: str = ""
    row: int = 0
    threshold: float | None = None

    @property
    def title(self) -> str:
        name = quantity_names(self.words)[self.kind]
        return label(f"{name} for {self.effect}" if self.kind == "effect" else name)

    @property
    def _is_percent(self) -> bool:
        return self.kind == "risk" and self.words.family.is_risk

    @property
    def unit(self) -> str:
        axes = {
            "risk": self.words.title + " (%)" * self._is_percent,
            "loo_log_score": "Log score (lower is better)",
        }
        return label((quantity_names(self.words) | axes)[self.kind])

    @property
    def reference(self) -> float | None:
        if self.kind == "risk" and self.threshold is not None:
            return 100 * self.threshold
        return self.words.family.null if self.kind == "effect" else None

    def values(self, swept: Sensitivity) -> pd.DataFrame:
        """`mean`, and `q05` and `q95` where there is an interval, on the scale shown."""
        if self.kind == "effect":
            table = pd.DataFrame(swept.contrasts[:, self.row], columns=list(STATISTICS))
            return self.words.family.as_effect(table.drop(columns="sd"))
        table = swept.quantity(self.kind).filter(["mean", "q05", "q95"])
        return table * (100 if self._is_percent else 1)


def _setting_axis(setting: str, values: Array) -> dict[str, object]:
    is_linear = setting == "phi_mean" or values.min() <= 0
    return {} if is_linear else log_ticks(float(values.min()), float(values.max()))


def curve_plot(curves: Curves, setting: str, quantity: Quantity, color: str) -> go.Figure:
    """`quantity` along one setting. All four settings' charts share one vertical range."""
    everywhere, rows = quantity.values(curves.sweep), curves.points[setting]
    shown, x = everywhere.iloc[rows], curves.sweep.points[setting].to_numpy()[rows]
    title = f"{quantity.title}, along {setting}"
    chart = figure(title, SETTING_NAMES[setting], quantity.unit, height=260)
    if "q05" in shown:
        chart.add_trace(band(x, shown["q05"].to_numpy(), shown["q95"].to_numpy(), color))
    is_own = np.equal(rows, 0)
    chart.add_scatter(
        x=x,
        y=shown["mean"].to_numpy(),
        customdata=[[value] for value in x],
        mode="lines+markers",
        line={"color": color},
        marker={"size": np.where(is_own, 14, 7), "symbol": np.where(is_own, "diamond", "circle")},
        unselected={"marker": {"opacity": 1}},
        hovertemplate=f"{setting} %{{x:.2g}}: %{{y:.4g}}<extra></extra>",
    )
    ends = [np.nanmin(everywhere, initial=np.inf), np.nanmax(everywhere, initial=-np.inf)]
    if quantity.reference is not None:
        ends.append(quantity.reference)
        chart.update_layout(shapes=[reference_line(y=quantity.reference)])
    margin = 0.08 * np.ptp(ends)
    if np.isfinite(margin) and margin > 0:
        chart.update_layout(yaxis_range=[min(ends) - margin, max(ends) + margin])
    return chart.update_layout(xaxis=_setting_axis(setting, x), showlegend=False, margin_t=15)


def map_plot(swept: Sensitivity, x: str, y: str, quantity: Quantity) -> go.Figure:
    """A heat map. Crosses mark where the 90% interval includes the reference value."""
    values = quantity.values(swept)
    grid = swept.points[[x, y]].assign(mean=values["mean"]).pivot(index=y, columns=x)["mean"]
    title = f"{quantity.title}, over {x} and {y}"
    chart = figure(title, SETTING_NAMES[x], SETTING_NAMES[y], height=480)
    # A colour scale stretched over a trivial range would show only Monte Carlo noise.
    notable = (
        (values["q95"] - values["q05"]).median() / 2
        if "q05" in values
        else 0.05 * values["mean"].mean()
    )
    low, high = values["mean"].min(), values["mean"].max()
    padding = max(notable - (high - low), 0) / 2
    chart.add_heatmap(
        zmin=low - padding,
        zmax=high + padding,
        z=grid.to_numpy(),
        colorscale=SEQUENTIAL,
        colorbar={"title": {"text": quantity.unit, "side": "right"}, "thickness": 14},
        hoverinfo="skip",
    )
    unclear = np.zeros(len(values), bool)
    if quantity.reference is not None:
        unclear = (values["q05"] < quantity.reference) & (values["q95"] > quantity.reference)
    # A heat map's cells cannot be selected, so a marker lies on each.
    chart.add_scatter(
        x=grid.columns.get_indexer(swept.points[x]),
        y=grid.index.get_indexer(swept.points[y]),
        customdata=np.column_stack([swept.points[[x, y]], values["mean"].fillna(np.inf)]).tolist(),
        mode="markers",
        marker={
            "symbol": "x",
            "size": 8,
            "color": "white",
            "line": {"color": "black", "width": 0.5},
            "opacity": np.asarray(unclear, float),
        },
        hovertemplate=f"{x} %{{customdata[0]}}, {y} %{{customdata[1]}}: %{{customdata[2]:.4g}}"
        "<extra></extra>",
    )

    def ticks(settings: pd.Index) -> dict[str, object]:
        shown = range(0, len(settings), max(1, len(settings) // 5))
        return {
            "tickvals": list(shown),
            "ticktext": [f"{settings[index]:g}" for index in shown],
            "range": [-0.5, len(settings) - 0.5],
            "showgrid": False,
            "zeroline": False,
        }

    return chart.update_layout(xaxis=ticks(grid.columns), yaxis=ticks(grid.index), showlegend=False)


def evidence_plot(found: Conflict, color: str) -> go.Figure:
    phi = found.evidence["phi"].to_numpy()
    chart = figure("How well each φ explains the current data", "φ", "Log evidence (best is 0)")
    chart.add_scatter(x=phi, y=found.evidence["log_evidence"], mode="lines", line={"color": color})
    return chart.update_layout(xaxis=log_ticks(phi.min(), 1))


def disagreement_plot(found: Conflict) -> go.Figure:
    differences = found.disagreement
    chart = figure(
        "Which predictors disagree with the history",
        "Current less old, in standard errors",
        height=max(380, 120 + 28 * len(differences)),
    )
    flagged = differences.index.isin(found.disagreeing_terms)
    chart.add_bar(
        x=differences.to_numpy(),
        y=np.arange(len(differences)),
        orientation="h",
        marker_color=np.where(flagged, COLORS["warning"], COLORS["history"]),
        hovertemplate="%{x:.1f}<extra></extra>",
    )
    limits = [reference_line(x=sign * found.disagreement_limit) for sign in (-1, 1)]
    return with_rows(chart, list(differences.index)).update_layout(shapes=limits)


def prior_histogram(
    drawn: BorrowingFit, values: Array, title: str, x: str, is_share: bool = True
) -> go.Figure:
    """Prior draws of a share, which is between 0 and 1, or of a measurement."""
    low, high = (0, 1) if is_share else np.quantile(values, [0.01, 0.99])
    counts, edges = np.histogram(values, 20, (low, high))
    chart = figure(title, x, "Prior probability", height=300)
    chart.add_bar(
        x=(edges[1:] + edges[:-1]) / 2,
        y=counts / values.size,
        marker_color=COLORS[drawn.prior.method],
        hovertemplate="%{y:.1%}<extra></extra>",
    )
    return chart.update_layout(yaxis_tickformat=".0%", bargap=0.05)
