"""A historical model file as effects per unit, on the log scale."""

import math
import re
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from adaptive_core.data.columns import Table
from adaptive_core.data.historical import ORIGIN
from adaptive_core.data.limits import check_terms
from adaptive_core.data.model_table import INTERCEPTS, ModelTable
from adaptive_core.data.names import key, listing
from adaptive_core.data.steps import Step
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array

_PER_IN_TERM = re.compile(r"(.+[ (])(?:per|for each|for every) (.+)", re.IGNORECASE)
_STEP_IN_TERM = re.compile(r"(.+(?:, |\())(\d[^()]* (?:in|de)cre(?:ase|ment)s?\)?)", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    """A line of the table. A reference level or a heading has no estimate."""

    term: str
    estimate: float | None = None
    se: float = math.nan
    reference: str = ""
    step: Step | None = None


@dataclass(frozen=True, eq=False)
class Published:
    """`covariance` follows the rows, and is None for a paper's table."""

    name: str
    rows: tuple[Row, ...]
    covariance: Array | None
    intercept: float | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    origin: str = ""


class Names(Protocol):
    """What the current data make of a published name."""

    def column(self, text: str) -> str | None: ...
    def reads_whole(self, text: str) -> bool: ...


def _split_per(cells: ModelTable, at: int, term: str, names: Names) -> tuple[str, float]:
    """The term without its "per 10 years", and the units that its effect spans."""
    sizes = {cells.per(cells.text("per", at), at)} if cells.text("per", at) else set()
    inline = _PER_IN_TERM.fullmatch(term) or _STEP_IN_TERM.fullmatch(term)
    if inline and not names.reads_whole(term):
        sizes.add(cells.per(inline[2].rstrip(")"), at))
        if not names.column(term):
            term = inline[1].rstrip(" ,;(")
            term += ")" * (term.count("(") - term.count(")"))
    if len(sizes) > 1:
        raise cells.error(at, "its name and the column 'per' disagree.")
    return term, sizes.pop() if sizes else 1.0


def read_published(table: Table, names: Names, interval_level: float | None = None) -> Published:
    """`names` tells "Cigarettes per day", a column, from "Age per 10 years", a unit."""
    check_terms(len(table) // 2, table.name)
    cells = ModelTable(table, interval_level)
    rows, sizes, intercepts, term = [], [], [], ""
    for at in range(len(table)):
        level = cells.text("level", at)
        term = cells.text("term", at) or (term if level else "")
        if key(term) in INTERCEPTS and not names.column(term):
            intercepts.append(cells.effect(at, needs_se=False))
            if len(intercepts) > 1:
                raise cells.error(at, "the intercept is given twice.")
            continue
        effect = cells.effect(at)
        if effect is None and cells.lacks_estimate(at):
            raise cells.error(at, "the estimate is blank.")
        if not term:
            if effect is None:
                continue
            raise cells.error(at, "the term has no name.")
        name, size = _split_per(cells, at, f"{term}={level}" if level else term, names)
        estimate, se = (effect[0] / size, effect[1] / abs(size)) if effect else (None, math.nan)
        rows.append(
            Row(
                name,
                estimate,
                se,
                cells.text("reference", at),
                Step(abs(size)) if cells.text("odds_ratio", at) else None,
            )
        )
        sizes.append(size)
    if all(row.estimate is None for row in rows):
        raise InputError(f"{table.name} has no term with an estimate.")
    cells.unread = [name for name in cells.unread if name != ORIGIN]
    unread = f"{table.name}: no use was made of {listing(cells.unread)}."
    return Published(
        table.name,
        tuple(rows),
        cells.covariance() / np.outer(sizes, sizes) if cells.by_term else None,
        intercepts[0][0] if intercepts and intercepts[0] else None,
        (*table.notes, *([unread] if cells.unread else [])),
        tuple(cells.warnings),
        origin.text(0) if (origin := table.get(ORIGIN)) else "",
    )
