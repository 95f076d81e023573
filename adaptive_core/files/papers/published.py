"""A published table as rows, each with its effect on the log scale, as printed."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from adaptive_core.errors import InputError
from adaptive_core.files.choices import Choices
from adaptive_core.files.limits import check_terms
from adaptive_core.files.names import key, listing, quote
from adaptive_core.files.papers.cells import FOOTNOTE_MARKS
from adaptive_core.files.papers.effect_columns import choose_columns
from adaptive_core.files.papers.fields import Fields, asked_kind, read_fields
from adaptive_core.files.papers.headings import EFFECTS, INTERCEPTS, LIMITS, Holds, holds, words_of
from adaptive_core.files.papers.paper import Paper, PrintedTable
from adaptive_core.files.papers.readings import Effects
from adaptive_core.files.papers.scales import use_of
from adaptive_core.files.questions import Question, ask
from adaptive_core.numerics.types import Array

# Rows that describe the fit, or repeat the row above on the other scale.
_NOT_A_TERM = re.compile(
    r"n|(num\w*\.? ?(of )?)?obs\w*\.?|(pseudo |nagelkerke |tjur'?s? )?r2.*|[ab]ic|deviance"
    r"|auc|auroc|total|events"
    r"|(-2 ?)?log ?-?lik\w*\.?|c[- ](statistic|index)|brier.*|hosmer.*|odds ratio|scale|\(scale\)"
)
_MODEL_SECTION = re.compile(
    r"model \w\b|((uni|multi)vari\w+|(un)?adjusted|crude)( analys| model|$)"
)


@dataclass(frozen=True)
class Row:
    """A line of the table. A heading has no estimate, nor has a level that `is_reference`.

    `contrast` is this row's log odds ratio against its reference, where another table gives it.
    """

    where: str
    term: str
    level: str = ""
    per: str = ""
    reference: str = ""
    estimate: float | None = None
    se: float = math.nan
    is_reference: bool = False
    is_ratio: bool = False
    is_optional: bool = False
    indent: int = 0
    contrast: float | None = None
    mean: float | None = None

    @property
    def label(self) -> str:
        return f"{self.term} {self.level}".strip()


@dataclass(frozen=True, eq=False)
class Published:
    """`covariance` follows the rows, and is None for a paper's table. `headings` are in words."""

    name: str
    rows: tuple[Row, ...]
    covariance: Array | None
    intercept: float | None
    headings: frozenset[str]
    warnings: tuple[str, ...]
    origin: str
    has_size: bool
    could_be_ratios: bool

    @property
    def is_bare(self) -> bool:
        return self.covariance is None and all(math.isnan(row.se) for row in self.rows)


@dataclass(frozen=True)
class _Reader:
    """`is_predictor` tells a column named Constant or N from the intercept or the sample size."""

    paper: Paper
    is_predictor: Callable[[str], bool]
    choices: Choices
    effect: str

    def is_intercept(self, text: str) -> bool:
        name = key(text).strip(FOOTNOTE_MARKS)
        return name in INTERCEPTS and (name == "(intercept)" or not self.is_predictor(text))

    def _model_rows(self, fields: Fields) -> list[int]:
        """The rows of one model, where a table lists several steps or models below each other."""
        models: dict[str, list[int]] = {}
        name = ""
        cells = zip(*(column.cells for column in fields.of(*EFFECTS)), strict=True)
        has_numbers = [any(cell.point for cell in row) for row in cells]
        for row in range(len(has_numbers)):
            term = fields.text(Holds.TERM, row)
            if has_numbers[row]:
                name = fields.text(Holds.MODEL, row).strip() or name
            elif _MODEL_SECTION.match(key(term)) and not self.is_predictor(term):
                name = term.strip()
            if self.is_predictor(term) or not _NOT_A_TERM.fullmatch(key(term)):
                models.setdefault(name, []).append(row)
        terms = {
            name: [
                term
                for row in rows
                if has_numbers[row] and not self.is_intercept(term := fields.text(Holds.TERM, row))
            ]
            for name, rows in models.items()
        }
        labels = {
            name or "first": f"{name or 'The first rows'}: {listing(filter(None, own))}"
            for name, own in terms.items()
            if own
        }
        if len(labels) > 1:
            text = f"{self.paper.name} lists several models. Which one do you want to update?"
            name = ask(self.choices, "model", text, labels)
            return models.get(name) or models[""]
        name = next((name for name, own in terms.items() if own), name)
        return sorted({*models.get("", []), *models.get(name, [])})

    def _covariance(self, fields: Fields, where: Callable[[int], str]) -> Array:
        rows, matrix = list(fields.covariance), []
        for row in rows:
            cells = [column.cells[row] for column in fields.covariance.values()]
            if word := next((cell for cell in cells if cell.is_word), None):
                raise InputError(f"{where(row)}: {quote(word.text)} is not a number.")
            matrix.append([cell.point.value if cell.point else math.nan for cell in cells])
        # One triangle is enough.
        both = np.where(np.isnan(matrix), np.transpose(matrix), matrix)
        if np.isnan(both).any():
            blank = rows[np.isnan(both).any(axis=1).argmax()]
            raise InputError(f"{where(blank)}: a covariance is blank.")
        return both

    def _labels(self, table: PrintedTable, fields: Fields) -> Iterator[Row]:
        """Each row without its numbers. A level with no term beside it has the one above."""
        term, means = "", [f for f in fields.columns if re.match(r"mean\b(?! diff)", f.words)]
        for at, line in enumerate(table.lines):
            typed, level = fields.text(Holds.TERM, at), fields.text(Holds.LEVEL, at).strip()
            term = typed.strip() or (term if level else "")
            yield Row(
                f"{self.paper.name}, row {line}, term {quote(f'{term} {level}'.strip())}",
                term,
                level,
                fields.text(Holds.PER, at).strip(),
                fields.text(Holds.REFERENCE, at).strip(),
                indent=len(typed) - len(typed.lstrip()),
                mean=next((point.value for f in means if (point := f.cells[at].point)), None),
            )

    def read(self, table: PrintedTable) -> Published:
        name, choices = self.paper.name, self.choices
        fields = read_fields(table, self.paper, self.is_intercept, choices)
        if not fields.of(*EFFECTS):
            for unknown in fields.of(None):
                asked_kind(unknown, choices, name)
            raise InputError(f"{name} has no column of odds ratios or of estimates.")
        columns, rivals = choose_columns(fields, self.paper, choices)
        labelled, chosen = list(self._labels(table, fields)), self._model_rows(fields)
        check_terms(len(chosen) // 2, name)
        intercepts = [at for at in chosen if self.is_intercept(labelled[at].term)]
        if len(intercepts) > 1:
            raise InputError(f"{labelled[intercepts[1]].where}: the intercept is given twice.")
        signs = {"is_export": bool(fields.origin), "has_intercept": bool(intercepts)}
        use = use_of(columns, self.paper, choices, self.effect, **signs)
        warnings = list(use.warnings)
        effects = Effects(
            columns,
            fields.of(Holds.CONFIDENCE),
            chosen,
            intercepts,
            [row.label for row in labelled],
            lambda at: labelled[at].where,
            choices,
            name,
            self.effect,
        )
        for unknown in fields.of(None):
            if not effects.explains(unknown):
                asked_kind(unknown, choices, name)
        rows, intercept = [], None
        for at in chosen:
            row, effect = labelled[at], effects.effect(at)
            if at in intercepts:
                intercept = effect.estimate if effect and math.isfinite(effect.estimate) else None
                if effect and intercept is None:
                    warnings.append(f"{row.where}: it is rounded to zero, so it is not used.")
            elif effect and not row.term:
                raise InputError(f"{row.where}: the term has no name.")
            elif effect:
                is_ratio = effects.reading.is_ratio or bool(effects.printed[at].ratio)
                rows.append(replace(row, estimate=effect.estimate, se=effect.se, is_ratio=is_ratio))
            elif fields.covariance and at in fields.covariance:
                rows.append(replace(row, estimate=_zero(columns.point.cells[at].point, row)))
            elif re.search("omitted|empty", columns.point.texts[at] + fields.text(Holds.SE, at)):
                continue  # Stata could not estimate it, so it is no reference either.
            elif row.term and not any(rival.cells[at].limits for rival in rivals):
                is_marked = not all(column.cells[at].is_blank for column in columns.points)
                rows.append(replace(row, is_reference=is_marked, is_optional=bool(rivals)))
        return Published(
            name,
            tuple(rows),
            self._covariance(fields, lambda at: labelled[at].where) if fields.covariance else None,
            intercept if use.has_intercept or self.paper.is_score else None,
            frozenset(words_of(column.title) for column in fields.columns),
            tuple(warnings),
            fields.origin,
            use.has_size,
            effects.could_be_ratios and not effects.reading.is_ratio,
        )


def _zero(point: object, row: Row) -> float:
    if point is None:
        raise InputError(f"{row.where}: the estimate is blank.")
    return 0.0


def _with_repeat(model: Published, other: Published) -> Published | None:
    """`model` with the comparisons that `other` spells out, if that is the same model again."""
    rows = list(model.rows)
    for repeat in (row for row in other.rows if row.estimate is not None):
        label, _, reference = key(repeat.label).partition(" vs ")
        at = next((at for at, row in enumerate(rows) if key(row.label) == label), None)
        estimate = None if at is None else rows[at].estimate
        if at is None or estimate is None or repeat.estimate is None:
            return None
        if reference:
            rows[at] = replace(rows[at], reference=reference, contrast=repeat.estimate)
        elif abs(estimate - repeat.estimate) > 0.006 + 0.01 * abs(estimate):
            return None
    count = sum(row.estimate is not None for row in other.rows)
    is_whole = count in (0, sum(row.estimate is not None for row in rows))
    return replace(model, rows=tuple(rows)) if is_whole else None


def _one_table(reader: _Reader) -> Published:
    """A printout may give one model in two tables. Any other second table is a question."""
    tables = reader.paper.tables
    if len(tables) == 1:
        return reader.read(tables[0])
    try:
        models = sorted(map(reader.read, tables), key=lambda m: (not m.rows, m.intercept is None))
        model: Published | None = models[0]
        for other in models[1:]:
            model = model and _with_repeat(model, other)
    except Question:
        if len({table.headings for table in tables}) == len(tables):
            raise
        model = None
    except InputError:
        model = None
    labels = {str(n): f"The table at row {t.lines[0]}" for n, t in enumerate(tables, start=1)}
    text = f"{reader.paper.name} has {len(tables)} tables of effects. Which is the model to update?"
    return model or reader.read(tables[int(ask(reader.choices, "table", text, labels)) - 1])


def read_published(
    paper: Paper, is_predictor: Callable[[str], bool], choices: Choices, effect: str
) -> Published:
    """`effect` names an effect on the current outcome, such as "odds ratio"."""
    if not paper.tables:
        raise InputError(
            f"{paper.name} is not a model's table. It needs a column of terms, and then {effect}s, "
            f"estimates or points; or else an equation such as -4 + 0.03*age. It starts with "
            f"{listing(paper.prose[:1]) or 'nothing'}."
        )
    model = _one_table(_Reader(paper, is_predictor, choices, effect))
    effects = [row for row in model.rows if row.estimate is not None]
    if not effects:
        raise InputError(f"{paper.name} has no term with an estimate.")
    bare = [row for row in effects if math.isnan(row.se) and model.covariance is None]
    # A lone row that leaves its table's columns of errors blank is more likely unfinished.
    titles = (" ".join(heading) for table in paper.tables for heading in table.headings)
    is_unfinished = len(effects) == 1 and any(holds(t) in {*LIMITS, Holds.SE} for t in titles)
    if bare and (len(bare) < len(effects) or is_unfinished):
        raise InputError(
            f"{bare[0].where}: it has no standard error. Give the {effect} with its interval, or "
            "an estimate and 'se'."
        )
    return model
