"""Take out of a published model the predictors that the current site does not record."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from adaptive_core.design.matrix import Design, leaves
from adaptive_core.design.steps import Step
from adaptive_core.design.term_names import term_of
from adaptive_core.design.variables import Variable
from adaptive_core.errors import InputError
from adaptive_core.files.categories import match_level
from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import key, listing, quote
from adaptive_core.files.papers.published import Published, Row
from adaptive_core.files.questions import ask
from adaptive_core.files.tables import open_table
from adaptive_core.study.published.amounts import read_step
from adaptive_core.study.published.bands import adjoining
from adaptive_core.study.published.labels import Meaning, Names

_PRODUCT = re.compile(r"\S[:#*]\S| [x×] ")


def _names_it(row: Row, name: str, names: Names) -> bool:
    """As a word of the row's name, or before a level, as in R's `sexmale`."""
    text, word = key(row.term), re.escape(key(name))
    if names.column(row.term):
        return False
    if re.search(rf"(?<![^\W\d]){word}(?![^\W\d])", text):
        return True
    return bool(re.search(rf"(^|:){word}", text)) and not _meaning(names, row.term)


def _meaning(names: Names, text: str, heading: str | None = None) -> Meaning | None:
    with suppress(InputError):
        return names.meaning(text, heading)
    return None


def _is_level(row: Row, is_first: bool, names: Names) -> bool:
    """Whether a row goes on with the heading above it, and is no heading or predictor itself."""
    if row.level or (row.estimate is None and not row.is_reference and not is_first):
        return False
    found = _meaning(names, row.term)
    if not found or found.expression[0] != "level":
        return not found
    # Another column may have a level of the same name, but only one has the sexes.
    is_bare = key(found.expression[2]) == key(row.term)
    return is_bare and not match_level(row.term, ["female", "male"])


def _rows_of(name: str, rows: Sequence[Row], names: Names) -> Iterator[int]:
    """Those that name the predictor, and the levels below one of those that has no estimate."""
    heading = None
    for at, row in enumerate(rows):
        if _names_it(row, name, names):
            heading = at if row.estimate is None and not row.level else None
            yield at
        elif heading is not None and _is_level(row, at == heading + 1, names):
            yield at
        else:
            heading = None


@dataclass(frozen=True)
class _Typical:
    """One patient's value of the predictor, from which each of its terms is worked out."""

    name: str
    value: str
    names: Names

    @classmethod
    def of(cls, name: str, value: str, names: Names) -> "_Typical":
        stand_in = open_table(pd.DataFrame({name: np.linspace(1, 2, 100)})).columns
        table = replace(names.table, columns=(*names.table.columns, *stand_in))
        return cls(name, value, replace(names, table=table))

    def _level(self, row: Row) -> str:
        rest = re.sub(re.escape(key(self.name)), "", key(row.label), count=1)
        return re.sub(r"^[\s=:,(\[]*(t\.)?|[\s.)\]]+$| vs\.? .*", "", rest)

    def _meaning(self, row: Row) -> Meaning | None:
        found = _meaning(self.names, row.label, self.name)
        return None if not found or found.expression[0] == "level" else found

    def share(self, rows: Sequence[Row]) -> float | None:
        """What the rows add to that patient's score. None if that depends on another predictor."""
        pairs = [(row, self._meaning(row)) for row in rows]
        amounts = [(row, found) for row, found in pairs if found]
        levels = [row for row, found in pairs if not found]
        columns = {leaf[1] for _, found in amounts for leaf in leaves(found.expression)}
        if columns - {self.name} or any(_PRODUCT.search(row.term) for row in levels):
            return None
        if any(row.estimate is not None for row in levels):
            return self._of_level(levels)
        return self._of_number(amounts)

    def _of_level(self, rows: Sequence[Row]) -> float:
        effects = {row.reference: 0.0 for row in rows if row.reference}
        effects |= {self._level(row): row.estimate or 0.0 for row in rows}
        if level := match_level(self.value, list(effects)):
            return effects[level]
        known = f"The old model's {quote(self.name)} has the levels {listing(effects)}"
        if not all(effects.values()):
            raise InputError(f"{known}, and not {quote(self.value)}. Give one of those.")
        text = f"{known}. Is {quote(self.value)} its reference level? If not, give one of those."
        ask(self.names.choices, f"reference of {self.name}", text, {self.value: "Yes, it is"})
        return 0.0

    def _of_number(self, amounts: Sequence[tuple[Row, Meaning]]) -> float:
        number = parse_number(match_level(self.value, ["0", "1"]) or self.value)
        values = np.array([[np.nan if number is None else number]])
        design, total = Design((Variable(self.name),), ()), 0.0
        for row, found in amounts:
            term = term_of(adjoining(found.expression, [each.expression for _, each in amounts]))
            step = found.step or (read_step(row.per, row.term) if row.per else Step(1.0))
            total += (row.estimate or 0.0) * design.evaluate(term, values)[0] / step.size
        if not np.isfinite(total):
            raise InputError(
                f"The old model cannot use {quote(self.value)} as the value of {quote(self.name)}. "
                "Give a typical number, in the paper's unit."
            )
        return float(total)


def without_unmeasured(
    model: Published, names: Names, unmeasured: Mapping[str, str]
) -> tuple[Published, float | None, dict[str, str]]:
    """The model without them, what they add to every score if that is known, and a remark each."""
    share: float | None = 0.0
    remarks = {}
    for name, value in unmeasured.items():
        own = list(_rows_of(name, model.rows, names))
        rows = [model.rows[at] for at in own]
        if all(row.estimate is None for row in rows):
            continue
        part = _Typical.of(name, value, names).share(rows) if value else None
        share = None if share is None or part is None else share + part
        kept = [at for at in range(len(model.rows)) if at not in own]
        covariance = None if model.covariance is None else model.covariance[np.ix_(kept, kept)]
        model = replace(model, rows=tuple(model.rows[at] for at in kept), covariance=covariance)
        dropped = listing(row.label for row in rows if row.estimate is not None)
        remarks[name] = (
            f"On your word, this site does not record {quote(name)}, so {model.name} is used "
            f"without {dropped}. Its other effects were adjusted for that, and may differ more "
            "from the current ones. "
        ) + (
            f"The old model's predictions take it to be {quote(value)} for every patient."
            if part is not None
            else "The old model's predictions get a new intercept"
            + (", since that predictor enters a product." if value else ".")
        )
    if all(row.estimate is None for row in model.rows):
        raise InputError(f"No predictor of {model.name} is left that this site records.")
    return model, share, remarks
