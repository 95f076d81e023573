"""A plotly chart of lines, points and bars as a picture. Matplotlib draws it, with no browser."""

import base64
import html
import io
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from adaptive_core.numerics.types import Array
from adaptive_core.plots.theme import SERIES

_DOTS_AN_INCH, _POINTS_A_PIXEL, _FONT_SIZE = 220, 0.7, 8
_DASHES = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-."}
_DASHES_LONG = {"longdash": (0, (8, 3)), "longdashdot": (0, (8, 2, 1, 2))}
_SYMBOLS = {"circle": "o", "square": "s", "diamond": "D", "triangle-up": "^", "cross": "P"}
_SYMBOLS |= {"star": "*", "arrow-left": "<", "arrow-right": ">"}
# After the first, whichever of these is installed supplies Chinese, Japanese and Korean letters.
_FONTS = ("DejaVu Sans", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Noto Sans CJK JP")
Spec = Mapping[str, Any]


def picture(chart: Spec, width: float, height: float) -> bytes:
    """A PNG of so many inches, from the chart's JSON."""
    figure, layout = Figure((width, height), layout="constrained"), chart["layout"]
    axes, legend = figure.subplots(), []
    for at, trace in enumerate(chart["data"]):
        drawn = _TRACES[trace["type"]](axes, trace, SERIES[at % len(SERIES)])
        if trace.get("name") and trace.get("showlegend", True):
            legend.append((drawn, _text(trace["name"])))
    for shape in layout.get("shapes", ()):
        draw, end = (axes.axvline, "x0") if shape.get("yref") == "paper" else (axes.axhline, "y0")
        draw(shape[end], **_line(shape["line"], "grey"))
    for name in "xy":
        _set_axis(axes, name, layout.get(f"{name}axis", {}))
    axes.spines[["top", "right"]].set_visible(False)
    if layout.get("showlegend", len(legend) > 1) and legend:
        longest = max(len(name) for _, name in legend)
        columns = max(1, int(width / (0.6 + 0.06 * longest)))
        handles, names = zip(*legend, strict=True)
        place: Spec = {"loc": "outside upper left", "ncols": columns, "fontsize": _FONT_SIZE}
        figure.legend(handles, names, frameon=False, **place)
    installed = {font.name for font in font_manager.fontManager.ttflist}
    for text in figure.findobj(Text):
        text.set(parse_math=False, family=[font for font in _FONTS if font in installed])
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=_DOTS_AN_INCH)
    return buffer.getvalue()


def _text(markup: str) -> str:
    return html.unescape(markup.replace("<br>", "\n"))


def _numbers(values: Any) -> Array:
    if isinstance(values, dict):
        values = np.frombuffer(base64.b64decode(values["bdata"]), values["dtype"])
    return np.array(values, float)


def _colour(css: str) -> Any:
    if not css.startswith("rgba"):
        return css
    *channels, alpha = map(float, re.findall(r"[\d.]+", css))
    return (*(channel / 255 for channel in channels), alpha)


def _line(line: Spec, colour: str) -> dict[str, Any]:
    return {
        "color": _colour(line.get("color", colour)),
        "linewidth": _POINTS_A_PIXEL * line.get("width", 2),
        "linestyle": {**_DASHES, **_DASHES_LONG}[line.get("dash", "solid")],
    }


def _scatter(axes: Axes, trace: Spec, colour: str) -> Any:
    x, y = _numbers(trace["x"]), _numbers(trace["y"])
    drawn: Any = None
    marker, line = trace.get("marker", {}), trace.get("line", {})
    colour = marker.get("color") or line.get("color") or colour
    if trace.get("fill") == "tozeroy":
        axes.fill_between(x, y, color=_colour(trace["fillcolor"]), linewidth=0)
    elif trace.get("fill"):
        for part in np.split(np.column_stack([x, y]), np.flatnonzero(np.isnan(x + y))):
            corners = part[~np.isnan(part).any(axis=1)].T
            drawn = [*axes.fill(*corners, color=_colour(trace["fillcolor"]), lw=0), drawn][0]
    if "lines" in trace.get("mode", "lines"):
        (drawn,) = axes.plot(x, y, **_line(line, colour))
    if bars := trace.get("error_x"):
        low, high = x - _numbers(bars["arrayminus"]), x + _numbers(bars["array"])
        axes.hlines(y, low, high, color=colour, linewidth=1.2)
    if "markers" in trace.get("mode", ""):
        sizes = _POINTS_A_PIXEL * _numbers(marker.get("size", 6))
        each = x, y, sizes, marker.get("symbol", "circle"), _numbers(marker.get("opacity", 1))
        for across, up, size, symbol, alpha in zip(*np.broadcast_arrays(*each), strict=True):
            style = {"marker": _SYMBOLS.get(symbol, "o"), "markersize": size, "alpha": alpha}
            (point,) = axes.plot(across, up, color=colour, linestyle="", mew=0, **style)
            drawn = drawn or (point if alpha else None)
    return drawn or axes.plot([], [], color=colour)[0]


def _bar(axes: Axes, trace: Spec, colour: str) -> Any:
    """Horizontal bars."""
    colours = trace.get("marker", {}).get("color", colour)
    bars = axes.barh(
        _numbers(trace["y"]), _numbers(trace["x"]), trace.get("width", 0.8), color=colours
    )
    if form := re.fullmatch(r"%\{x(:.*)\}", trace.get("texttemplate", "")):
        axes.bar_label(bars, fmt=f"{{{form[1]}}}", padding=2, fontsize=_FONT_SIZE)
    return bars


_TRACES = {"scatter": _scatter, "bar": _bar}


def _set_axis(axes: Axes, name: str, about: Spec) -> None:
    axis, is_log = getattr(axes, f"{name}axis"), about.get("type") == "log"
    if is_log:
        axes.set(**{f"{name}scale": "log"})
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axis.set_minor_locator(ticker.NullLocator())
    ends = axis.get_view_interval().copy()
    if "range" in about:
        ends = 10 ** _numbers(about["range"]) if is_log else _numbers(about["range"])
    if "ticktext" in about:
        axis.set_ticks(_numbers(about["tickvals"]), list(map(_text, about["ticktext"])))
    else:
        if is_log and ends[1] < 4 * ends[0]:
            axis.set_major_locator(ticker.AutoLocator())
        size, sign = (100, "%") if about.get("tickformat", "").endswith("%") else (1, "")
        axis.set_major_formatter(lambda value, _: f"{round(size * value, 10) + 0:,.10g}{sign}")
    axes.set(**{f"{name}lim": ends})
    axis.set_label_text(_text(about.get("title", {}).get("text", "")), fontsize=_FONT_SIZE + 1)
    axis.set_tick_params(labelsize=_FONT_SIZE)
    axes.set_axisbelow(True)
    if about.get("showgrid", True):
        axis.grid(color="#e6e8eb", linewidth=0.6)
    if about.get("scaleanchor"):
        axes.set_aspect("equal", anchor="W")
    if about.get("visible") is False:
        axis.set_visible(False)
        axes.spines["bottom" if name == "x" else "left"].set_visible(False)
