"""A chart of whole points for each band of each predictor, and the prediction for each total."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from adaptive_core.families.figures import decimals_for, fixed_text
from adaptive_core.numerics.types import Array
from adaptive_core.report.exports.description import Accuracy, Description
from adaptive_core.report.exports.drawing import (
    LEFT,
    LINE,
    MARGIN,
    WIDTH,
    Drawing,
    width_of,
    wrapped,
)
from adaptive_core.report.exports.scales import Bands, Part, parts_of

_POINTS, _BANDS = 20, 12
_START, _WIDEST_CELL = LEFT - 2 * MARGIN, 150


@dataclass(frozen=True, eq=False)
class _Chart:
    """`points` has a table (rows, bands) for each part, and `totals` is each patient's."""

    parts: list[tuple[Part, Bands]]
    points: list[Array]
    totals: Array
    base: float
    unit: float


def _chart(model: Description) -> _Chart:
    parts = [(part, Bands.of(model, part.main, _BANDS)) for part in parts_of(model)]
    tables = [np.array([part.along(row, b.values) for row in part.rows]) for part, b in parts]
    lowest = [np.nanmin(table) for table in tables]
    unit = max(np.nanmax(t) - low for t, low in zip(tables, lowest, strict=True)) / _POINTS or 1.0
    points = [((table - low) / unit).round() for table, low in zip(tables, lowest, strict=True)]
    totals = np.zeros(len(values := model.values))
    for (part, bands), low in zip(parts, lowest, strict=True):
        scores = part.looked_up(values, bands.values[bands.of_patients(values)])
        totals += ((scores - low) / unit).round()
    # Rounding then errs as much one way as the other.
    base = np.nanmean(model.patients.x @ model.single - unit * totals)
    return _Chart(parts, points, totals, float(base), float(unit))


def _shown(model: Description, chart: _Chart, totals: Array) -> tuple[Array, list[str]]:
    """The predictions for these totals, rounded as the chart prints them."""
    exact = model.fit.family.mean(chart.base + chart.unit * totals)
    if not model.is_risk:
        decimals = decimals_for(chart.unit, 2)
        return exact.round(decimals), [fixed_text(value, decimals) for value in exact]
    risks = np.where(exact < 0.0995, exact.round(3), exact.round(2))
    ends = {0: "<0.1%", 1: ">99%"}
    return risks, [ends.get(risk) or f"{risk:.{int(risk < 0.1)}%}" for risk in risks]


def accuracy(model: Description) -> Accuracy:
    chart = _chart(model)
    return model.accuracy_of(_shown(model, chart, chart.totals)[0], "With bands and whole points")


def _runs(texts: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The first and last position of each run of equal texts."""
    for text, run in groupby(range(len(texts)), texts.__getitem__):
        positions = list(run)
        yield positions[0], positions[-1], text


def _strip(drawing: Drawing, title: str, cells: Sequence[tuple[str, str]]) -> None:
    """Each cell is a heading over a figure. They wrap like words."""
    drawing.line(MARGIN, drawing.y, WIDTH - MARGIN, drawing.y)
    title_end = drawing.block(title, drawing.y + 1, _START - 2 * MARGIN, bold=True)
    width = min(_WIDEST_CELL, max(width_of(text) for cell in cells for text in cell))
    across = int((WIDTH - MARGIN - _START) // (width + 8))
    step = min((WIDTH - MARGIN - _START) / min(across, len(cells)), max(width + 8, 68))
    for start in range(0, len(cells), across):
        line = [(wrapped(heading, width), text) for heading, text in cells[start : start + across]]
        if start:
            drawing.line(_START, drawing.y, WIDTH - MARGIN, drawing.y, "#cccccc")
        bottom = drawing.y + 1 + LINE * (1 + max(len(heading) for heading, _ in line))
        for at, (heading, text) in enumerate(line):
            x = _START + step * (at + 0.5)
            for depth, words in enumerate(heading, start=1):
                drawing.text(x, drawing.y + 1 + LINE * depth, words)
            drawing.text(x, bottom, text, bold=True)
        drawing.y = bottom + 6
    drawing.y = max(drawing.y, title_end + 6)


def points_chart(model: Description) -> bytes:
    chart, drawing = _chart(model), Drawing(model.title)
    drawing.paragraph(model.title, bold=True)
    for (part, bands), table in zip(chart.parts, chart.points, strict=True):
        for row, points in zip(part.rows, table, strict=True):
            texts = ["–" if np.isnan(each) else f"{each:.0f}" for each in points]
            apart = [(at, at, text) for at, text in enumerate(texts)]
            runs = apart if part.main.levels else _runs(texts)
            _strip(drawing, part.title(row), [(bands.text(a, b), text) for a, b, text in runs])
    drawing.line(MARGIN, drawing.y, WIDTH - MARGIN, drawing.y)
    drawing.y += LINE
    totals = np.arange(sum(np.nanmax(table) for table in chart.points) + 1)
    runs = _runs(_shown(model, chart, totals)[1])
    cells = [(f"{a}–{b}" if a < b else str(a), text) for a, b, text in runs]
    _strip(drawing, f"Total points, and the {model.words.prediction}", cells)
    drawing.line(MARGIN, drawing.y, WIDTH - MARGIN, drawing.y)
    drawing.y += LINE / 2
    drawing.paragraph(
        "Add the bold points under each of the patient's values. Where a predictor has several "
        f"rows, use the one that fits the patient. {accuracy(model).text}"
    )
    drawing.paragraph(" ".join(model.warnings))
    return drawing.svg()
