"""Charts for a clinician: effects, a hundred people, and what drives a risk."""

import numpy as np
import plotly.graph_objects as go

from adaptive_core.borrowing.sensitivity.old_effects import numbered
from adaptive_core.evaluation.effects import Effects
from adaptive_core.evaluation.moves import Moves
from adaptive_core.evaluation.patient import PatientRisk
from adaptive_core.families.figures import decimals_for
from adaptive_core.numerics.types import Array
from adaptive_core.plots.common import band, density_plot, interval_plot, reference_line, with_rows
from adaptive_core.plots.posterior import effect_plot
from adaptive_core.plots.theme import BLUE, GREY, VERMILION, figure, label, translucent
from adaptive_core.study.outcome_words import OutcomeWords

FOREST_ROWS = 18
OLD_AND_UPDATED = {"Old": GREY, "Updated": BLUE}
_DRIVERS = 8


def forest_plot(effects: Effects) -> go.Figure:
    """With many predictors, those whose updated effects are clearest; a table can hold the rest."""
    updated = effects.updated
    clearness = (updated["mean"].abs() / (updated["q95"] - updated["q05"])).fillna(0)
    shown = updated.index[updated.index.isin(clearness.nlargest(FOREST_ROWS).index)]
    part = f" (the clearest {len(shown)} of {len(updated)})" if len(shown) < len(updated) else ""
    olds = [each.reindex(shown).dropna(subset="mean") for each in effects.histories.values()]
    tables = dict(zip(numbered("Old", len(olds)), olds, strict=True))
    colors = dict.fromkeys(tables, GREY) | OLD_AND_UPDATED
    which = "Old and updated" if olds else "The model's"
    title = f"{which} {effects.family.effect}s, with 90% intervals{part}"
    chart = effect_plot(
        tables | {"Updated": updated.loc[shown]}, title, effects.family, None, colors
    )
    return chart.update_layout(
        height=max(chart.layout.height, 100 + 42 * len(shown)), xaxis_showgrid=True
    )


def moves_plot(moves: Moves) -> go.Figure:
    family = moves.contrasts.family
    axis = f"{family.effect.capitalize()} now {'÷' if family.has_ratios else '−'} old"
    title = "How far each old effect has moved, with 90% intervals"
    tables = {"Change": moves.change}
    chart = interval_plot(tables, title, axis, ratios=family.has_ratios, colors={"Change": BLUE})
    return chart.update_layout(showlegend=False)


def _people(places: range) -> tuple[Array, Array]:
    """Outlines of a head and a body at each place of a 10 by 10 grid, with breaks between."""
    turn, arch = np.linspace(0, 2 * np.pi, 13), np.linspace(0, np.pi, 9)
    x = np.r_[0.17 * np.cos(turn), np.nan, 0.3, 0.3 * np.cos(arch), -0.3, 0.3, np.nan]
    y = np.r_[0.26 + 0.17 * np.sin(turn), np.nan, -0.42, 0.26 * np.sin(arch) - 0.22, -0.42, -0.42]
    rows, columns = np.divmod(np.array(places, float), 10)
    return (columns[:, None] + x).ravel(), (np.r_[y, np.nan] - rows[:, None]).ravel()


def icon_array(risk: float, words: OutcomeWords) -> go.Figure:
    """A hundred people, of whom the expected number with `event` are coloured."""
    count = round(100 * risk)
    about = "fewer than 1" if count == 0 else "nearly all" if count == 100 else f"about {count}"
    title = f"Of 100 patients like this, {about} would have the event “{words.name}”"
    chart = figure(label(title + words.by), height=340)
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


def survival_plot(result: PatientRisk) -> go.Figure:
    words = result.words
    title = label(f"This patient's chance of staying free of the event “{words.name}”")
    axis = f"Time ({words.time_unit})" if words.time_unit else label(words.time_name)
    chart = figure(title, axis, "Free of the event", height=340)
    for key, curve in result.curves.items():
        name = key.capitalize()
        color = OLD_AND_UPDATED[name]
        if curve["q05"].notna().all():
            chart.add_trace(band(curve.index, curve["q05"], curve["q95"], color))
        chart.add_scatter(
            x=curve.index,
            y=curve["mean"],
            mode="lines",
            line={"color": color, "dash": "dash" if name == "Old" else "solid"},
            name=name,
            hovertemplate="%{y:.0%} at %{x:,.4~r}",
        )
    return chart.update_layout(
        yaxis={"tickformat": ".0%", "range": [0, 1.02]},
        shapes=[reference_line(x=words.horizon)],
        legend_traceorder="normal",
        showlegend=len(result.curves) > 1,
    )


def outcome_plot(result: PatientRisk) -> go.Figure:
    """Where a measurement may fall. Dotted lines bound the prediction interval."""
    assert result.outcomes is not None and result.individual is not None
    name = label(result.words.outcome)
    chart = density_plot({"Updated": result.outcomes}, f"How {name} varies in such patients", name)
    ends = [reference_line(x=end) for end in (result.individual.q05, result.individual.q95)]
    return chart.update_layout(height=340, shapes=ends, showlegend=False, yaxis_visible=False)


def picture_of(result: PatientRisk) -> go.Figure:
    """The updated prediction, among patients like this one."""
    is_risk = result.words.family.is_risk
    return icon_array(result.updated.mean, result.words) if is_risk else outcome_plot(result)


def driver_plot(result: PatientRisk) -> go.Figure:
    words, is_risk = result.words, result.words.family.is_risk
    points = (100 if is_risk else 1) * result.drivers.iloc[:_DRIVERS]
    decimals = 1 if is_risk else decimals_for(points.abs().max(), 2)
    chart = figure(
        label(f"What drives this patient's {words.prediction}"),
        "Percentage points" if is_risk else label(f"Difference in {words.outcome}"),
        height=80 + 44 * len(points),
    )
    chart.add_bar(
        x=points.to_numpy(),
        y=np.arange(len(points)),
        orientation="h",
        width=0.6,
        marker_color=np.where(points > 0, VERMILION, BLUE),
        texttemplate=f"%{{x:+,.{decimals}f}}",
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
