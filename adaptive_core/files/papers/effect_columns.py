"""Which of a table's columns describe one model, and which model is the one to use."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from adaptive_core.files.choices import Choices
from adaptive_core.files.names import listing, quote
from adaptive_core.files.papers.cells import Cell
from adaptive_core.files.papers.fields import Field, Fields
from adaptive_core.files.papers.headings import (
    ADJUSTED,
    CRUDE,
    EFFECTS,
    STATISTICS,
    Holds,
    words_of,
)
from adaptive_core.files.papers.paper import Paper
from adaptive_core.files.questions import ask

_RATIOS = (Holds.ODDS_RATIO, Holds.OTHER_RATIO)
_BARE_RATIO = re.compile(r"(or|odds ratios?)( ci| c i| confidence interval)*")
_ONLY_CRUDE = re.compile(r"(?!.*(multi|\badj|\baor\b)).*\b(crude|unadjusted|univari\w+)\b.*")


@dataclass
class EffectColumns:
    """One model's `point` estimates, perhaps again as a `ratio`, and their other columns."""

    point: Field
    others: list[Field] = field(default_factory=list)
    ratio: Field | None = None

    @property
    def points(self) -> list[Field]:
        return [self.point, *([self.ratio] if self.ratio else [])]

    @property
    def words(self) -> str:
        return " ".join(words_of(column.title) for column in self.points)

    def of(self, *kinds: Holds) -> list[Field]:
        return [column for column in self.others if column.kind in kinds]


def _is_log_of(log: Cell, ratio: Cell) -> bool:
    return bool(log.point and ratio.point and log.point.gap(ratio.point.log()) < 0.005)


def _likeness(log: Field, ratio: Field) -> float:
    """The share of rows in which one is the other's logarithm; 1 if they share no row."""
    pairs = [
        pair for pair in zip(log.cells, ratio.cells, strict=True) if all(c.point for c in pair)
    ]
    return sum(_is_log_of(*pair) for pair in pairs) / len(pairs) if pairs else 1.0


def _models(fields: Fields) -> list[EffectColumns]:
    """A statistic goes with the effect before it, and a coefficient with its own odds ratio."""
    models = [EffectColumns(column) for column in fields.of(*EFFECTS)]
    for column in fields.of(*STATISTICS - EFFECTS) if models else ():
        before = [model for model in models if model.point.position < column.position]
        (before[-1] if before else models[0]).others.append(column)
    for model in [model for model in models if model.point.kind not in _RATIOS]:
        ratios = [other for other in models if other.point.kind in _RATIOS]
        twin = max(ratios, key=lambda other: _likeness(model.point, other.point), default=None)
        if twin and _likeness(model.point, twin.point) >= 0.5:
            model.ratio, model.others = twin.point, model.others + twin.others
            models.remove(twin)
    return [model for model in models if any(column.values for column in model.points)] or models[
        :1
    ]


def _adjusted(models: Sequence[EffectColumns]) -> EffectColumns | None:
    """The one model beside which every other is plainly crude."""
    candidates = [model for model in models if not CRUDE.search(model.words)]
    if any(ADJUSTED.search(model.words) for model in candidates):
        candidates = [model for model in candidates if not _BARE_RATIO.fullmatch(model.words)]
    return candidates[0] if len(candidates) == 1 else None


def choose_columns(
    fields: Fields, paper: Paper, choices: Choices
) -> tuple[EffectColumns, list[Field]]:
    """The model to use, and the other models' estimates."""
    models, owner = _models(fields), paper.name
    chosen = _adjusted(models)
    if chosen is None or (len(models) == 1 and _ONLY_CRUDE.fullmatch(paper.words)):
        titles = [model.point.title for model in models]
        names = [
            title if titles.count(title) == 1 else f"column {model.point.position + 1}"
            for title, model in zip(titles, models, strict=True)
        ]
        text = (
            f"{owner} has several sets of effects that do not agree: {listing(titles)}. Which "
            "belongs to the model that you want to update?"
            if len(models) > 1
            else f"{owner} seems to have only crude effects, under {quote(titles[0])}. Effects "
            "estimated one at a time do not make a model, so use the adjusted ones if the paper "
            "has them."
        )
        labels = {
            name: f"Use {quote(title)}, which starts with {model.point.values[0]:g}"
            for name, title, model in zip(names, titles, models, strict=True)
            if model.point.values
        }
        chosen = models[names.index(ask(choices, "effects", text, labels))]
    return chosen, [column for model in models if model is not chosen for column in model.points]
