"""What holds on every page. `settle` checks it, so each test of a page checks it for free."""

import json
import re
from itertools import combinations

import numpy as np

from adaptive_core.plots.theme import COLORS, SERIES

CONTROLS = (
    *("button", "button_group", "checkbox", "download_button", "file_uploader", "multiselect"),
    *("number_input", "radio", "select_slider", "selectbox", "slider", "text_input", "toggle"),
)
# Machado, Oliveira and Fernandes (2009): protanopia and deuteranopia, in linear RGB.
COLOUR_BLINDNESS = np.array(
    [
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    ]
)
# On a scale of 0 to 1 a channel. Okabe and Ito's blue and green are 0.3 apart.
LEAST_COLOUR_DISTANCE = 0.2


def look_alike(first, second):
    colours = np.array([list(bytes.fromhex(colour[1:])) for colour in (first, second)]) / 255
    seen = (COLOUR_BLINDNESS @ colours.T**2.2).clip(0, 1) ** (1 / 2.2)
    return np.linalg.norm(seen[..., 0] - seen[..., 1], axis=1).min() < LEAST_COLOUR_DISTANCE


def _colour(trace):
    marker = trace.get("marker", {})
    found = trace.get("line", {}).get("color") or marker.get("color")
    found = found or marker.get("line", {}).get("color")
    return found if isinstance(found, str) and found.startswith("#") else None


def _shape(trace):
    line, marker = trace.get("line", {}), trace.get("marker", {})
    return trace["type"], line.get("dash", "solid"), line.get("width"), marker.get("symbol")


def chart_faults(title, spec):
    layout, traces = spec["layout"], spec["data"]
    for name in ("xaxis", "yaxis"):
        axis = layout.get(name, {})
        is_named = axis.get("title", {}).get("text") or "ticktext" in axis
        if not (is_named or axis.get("visible") is False or traces[0]["type"] == "heatmap"):
            yield f"{title}: the {name} has no title"
    coloured = [trace for trace in traces if _colour(trace)]
    for trace in coloured:
        # "SAB optimist" is SAB, but "Horseshoe, pooled data" is not the horseshoe.
        thing = re.sub(r",? (agnostic|optimist)$", "", trace.get("name", "")).lower()
        if _colour(trace) not in ([COLORS[thing]] if thing in COLORS else SERIES):
            yield f"{title}: {trace.get('name')} is not in the theme's colour"
    in_legend = [t for t in coloured if t.get("name") and t.get("showlegend", True)]
    for first, second in combinations(in_legend if layout.get("showlegend", True) else (), 2):
        if _shape(first) == _shape(second) and look_alike(_colour(first), _colour(second)):
            yield f"{title}: {first['name']} and {second['name']} look alike to the colour-blind"


def faults(app):
    for kind in CONTROLS:
        for control in app.get(kind):
            if not control.proto.help and control.proto.label != "View":
                yield f"{control.proto.label} has no help"
    for chart in app.get("plotly_chart"):
        if not chart.proto.alt:
            yield "A chart has no title"
        yield from chart_faults(chart.proto.alt, json.loads(chart.proto.spec))
