"""A nomogram: a scale for each predictor, whose points add up to a prediction."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from adaptive_core.files.names import number_text
from adaptive_core.numerics.rounding import multiples, round_size
from adaptive_core.numerics.types import Array
from adaptive_core.report.exports.description import Accuracy, Description
from adaptive_core.report.exports.drawing import LEFT, LINE, MARGIN, RIGHT, WIDTH, Drawing, width_of
from adaptive_core.report.exports.scales import Part, band_text, parts_of, thresholds

_POINTS, _TICKS = 100, 16
_RISKS = (0.5, 0.1, 0.01, 0.9, 0.05, 0.2, 0.3, 0.7, 0.001, 0.99, 0.4, 0.6, 0.8, 0.02, 0.95, 0.005)
Marks = Sequence[tuple[float, str]]


def _stretches(part: Part) -> Iterator[tuple[str, Array]]:
    """The main input's ticks between its thresholds, each stretch with its name."""
    each = part.main
    step = max(round_size((each.high - each.low) / _TICKS), float(each.is_whole))
    ticks = multiples(each.low, each.high, step)
    for start, end in pairwise([None, *sorted(thresholds(part.model, each)), None]):
        low = start.start if start else each.low
        high = end.start if end else max(each.high, low)
        if end:
            high = high - 1 if each.is_whole else np.nextafter(high, -np.inf)
        inner = ticks[(ticks > low) & (ticks < high)]
        yield band_text(each, start, end), np.unique([min(low, high), *inner, high])


def _ends(part: Part) -> tuple[float, float]:
    main = np.array(part.main.codes or np.concatenate([at for _, at in _stretches(part)]))
    scores = [part.along(row, main) for row in part.rows]
    return float(np.nanmin(scores)), float(np.nanmax(scores))


def _layout(model: Description) -> tuple[list[Part], Array, float]:
    """The parts, each one's lowest and highest score, and the score that one point is worth."""
    parts = parts_of(model)
    ends = np.array(list(map(_ends, parts)))
    return parts, ends, float(np.ptp(ends, axis=1).max()) / _POINTS or 1.0


def accuracy(model: Description) -> Accuracy:
    (parts, ends, unit), values = _layout(model), model.values
    read = np.array([part.looked_up(values, values[:, part.main.position]) for part in parts])
    total = ((read - ends[:, :1]) / unit).round().sum(axis=0)
    for each in (part.main for part in parts):
        total[(values[:, each.position] < each.low) | (values[:, each.position] > each.high)] = (
            np.nan
        )
    predictions = model.fit.family.mean(model.single[0] + ends[:, 0].sum() + unit * total)
    return model.accuracy_of(predictions, "With each scale read to the nearest point")


def _axis(drawing: Drawing, title: str, marks: Marks, names: bool = False) -> None:
    """Marks lie from 0 to 1. A number with no room for its label goes without; `names` stack."""
    y, taken = drawing.y + LINE, list[tuple[int, float, float]]()
    places = [LEFT + (RIGHT - LEFT) * place for place, _ in marks]
    drawing.line(min(places), y, max(places), y)
    for x, (_, text) in zip(places, marks, strict=True):
        half = width_of(text) / 2 + 2.5
        middle = min(max(x, LEFT - MARGIN + half if half > 2 * MARGIN else x), WIDTH - half)
        blocked = {tier for tier, a, b in taken if middle - half < b and middle + half > a}
        tier = min(set(range(len(blocked) + 1)) - blocked)
        # The second tier is above the line, and the others are below.
        side, depth = (-1, 0) if tier == 1 else (1, max(tier - 1, 0))
        if names or not tier or (tier == 1 and len(taken) == 1):
            taken.append((tier, middle - half, middle + half))
            drawing.text(middle, y - 7 if side < 0 else y + 16 + LINE * depth, text)
            drawing.line(x, y, x, y + 5 * side)
            if depth:
                drawing.line(x, y + 5, x, y + 6 + LINE * depth, "#bbbbbb")
        else:
            drawing.line(x, y, x, y + 2)
    below = y + 8 + LINE * max(1, *(tier for tier, _, _ in taken))
    drawing.y = max(below, drawing.block(title, y - LINE + 4, LEFT - 3 * MARGIN, bold=True)) + 6


def _scales(
    part: Part, row: tuple[int, ...], low: float, span: float
) -> Iterator[tuple[str, Marks, bool]]:
    """A curve gets a scale for each stretch over which it only rises or only falls."""
    title, each = part.title(row), part.main
    if each.levels:
        places = (part.along(row, np.array(each.codes)) - low) / span
        yield title, [mark for mark in zip(places, each.levels, strict=True) if mark[0] >= 0], True
        return
    flat, runs = [], []
    for name, values in _stretches(part):
        places = (part.along(row, values) - low) / span
        values, places = values[~np.isnan(places)], places[~np.isnan(places)]
        if len(places) and np.ptp(places) < 0.5 / _POINTS:
            flat.append((float(places.mean()), name))
        elif len(places):
            turns = 1 + np.flatnonzero(np.diff(np.diff(places) > 0))
            spans = pairwise([0, *turns, len(places) - 1])
            runs += [(values[a : b + 1], places[a : b + 1]) for a, b in spans]
    if flat:
        yield title, flat, True
    for values, places in runs:
        texts = [f"{value:.12g}" for value in values]
        # The ends are labelled first, and then the roundest numbers.
        inner = sorted(range(1, len(texts) - 1), key=lambda at: len(texts[at].strip("-0.")))
        marks = [(places[at], texts[at]) for at in (0, -1, *inner)]
        above = ">" * (float(values[0]) > float(texts[0]))
        below = "<" * (float(values[-1]) < float(texts[-1]))
        is_alone = len(runs) + len(flat) == 1
        yield (
            title if is_alone else f"{title} ({above}{texts[0]} to {below}{texts[-1]})",
            marks,
            False,
        )


def _ruler(most: float, step: float) -> Marks:
    return [(value / most, number_text(value)) for value in multiples(0, most, step)]


def nomogram(model: Description) -> bytes:
    (parts, ends, unit), family = _layout(model), model.fit.family
    drawing = Drawing(model.title)
    drawing.paragraph(model.title, bold=True)
    top = drawing.y + LINE
    _axis(drawing, "Points", _ruler(_POINTS, 5))
    for part, low in zip(parts, ends[:, 0], strict=True):
        for row in part.rows:
            for scale in _scales(part, row, low, unit * _POINTS):
                if scale[1]:
                    _axis(drawing, *scale)
    grid = np.linspace(LEFT, RIGHT, 11)
    drawing.lines[:0] = [(x, top, x, drawing.y, "#e8e8e8") for x in grid.tolist()]
    most = max(float(np.ptp(ends, axis=1).sum()) / unit, 1)
    step, base = round_size(most / 14), model.single[0] + ends[:, 0].sum()
    most = step * np.ceil(most / step - 1e-9)
    drawing.y += LINE
    _axis(drawing, "Total points", _ruler(most, step))
    lowest, highest = family.mean(base + unit * np.array([0, most]))
    values = [risk for risk in _RISKS if model.is_risk and lowest <= risk <= highest]
    if len(values) < 4:
        values = multiples(lowest, highest, round_size((highest - lowest) / 10)).tolist() or [
            lowest
        ]
    texts = [f"{100 * value:.6g}%" if model.is_risk else f"{value:.12g}" for value in values]
    with np.errstate(divide="ignore"):
        places = ((family.linear(np.array(values)) - base) / unit / most).clip(0, 1)
    _axis(drawing, model.words.title, list(zip(places, texts, strict=True)))
    drawing.paragraph(
        "Find each of the patient's values on its scale, and read the points straight above it. "
        "Where a predictor has several scales, use the one that fits the patient. Add the points, "
        f"and read the {family.prediction} below the total. {accuracy(model).text} That leaves out "
        "patients with a value beyond a scale's end, for whom the chart should not be used."
    )
    drawing.paragraph(" ".join(model.warnings))
    return drawing.svg()
