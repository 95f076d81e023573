"""One look for every chart: colour-blind-safe, and legible on light and dark pages."""

import html

import plotly.graph_objects as go

from adaptive_core.borrowing.priors.kinds import KINDS

# Okabe and Ito's palette, with grey in place of black so that it shows on a dark page.
BLUE, ORANGE, GREEN, VERMILION = "#1F83C3", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, YELLOW, GREY = "#56B4E9", "#CC79A7", "#C4B400", "#8A8F98"
SERIES = [BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, YELLOW, GREY]
_NAMED = {"blue": BLUE, "orange": ORANGE, "purple": PURPLE, "red": VERMILION, "yellow": YELLOW}
COLORS = {
    "history": GREY,
    **{key: _NAMED[kind.colour] for key, kind in KINDS.items()},
    "pooled": GREEN,
    "prior": GREY,
    "posterior": BLUE,
    "truth": GREEN,
    "data": ORANGE,
    "reference": GREY,
    "warning": VERMILION,
}
# Without red or green cones, the purple looks much like the grey or the blue.
METHOD_DASHES = {"history": "dot"} | {key: kind.dash for key, kind in KINDS.items()}
SEQUENTIAL = "Cividis"
PLOT_CONFIG = {"displayModeBar": "hover", "displaylogo": False, "showSendToCloud": False}
PLOT_CONFIG["modeBarButtons"] = [["toImage"]]


def figure(title: str, x: str = "", y: str = "", *, height: int = 380) -> go.Figure:
    """An empty chart. Pass users' text in any of the titles through `label`."""
    return go.Figure(
        layout={
            "template": {"layout": {"colorway": SERIES}},
            "title": {"text": title, "x": 0, "yref": "container", "y": 1, "yanchor": "top"},
            "xaxis": {"title": {"text": x}, "automargin": True, "fixedrange": True},
            "yaxis": {"title": {"text": y}, "automargin": True, "fixedrange": True},
            # A swipe over a chart must scroll the page, and not zoom the chart.
            "dragmode": False,
            # The toolbar has the right margin to itself.
            "modebar": {"orientation": "v"},
            "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
            "margin": {"l": 10, "r": 32, "t": 30, "b": 10},
            "height": height,
        }
    )


def translucent(color: str, alpha: float) -> str:
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{alpha})"


def label(text: object) -> str:
    """Escape users' text for plotly, which reads tags, entities, maths and %{} templates."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")
