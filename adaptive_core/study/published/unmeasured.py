"""Take out of a published model the predictors that the current site does not record."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from adaptive_core.design.matrix import Design, leaves
from adaptive_core.design.term_names import term_of
from adaptive_core.design.variables import Variable
from adaptive_core.errors import InputError
from adaptive_core.files.categories import match_level
from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import key, listing, quote
from adaptive_core.files.papers.published import Published, Row
from adaptive_core.files.tables import open_table
from adaptive_core.study.published.amounts import read_step
from adaptive_core.study.published.bands import adjoining
from adaptive_core.study.published.labels import Meaning, Names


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


def _rows_of(name: str, rows: Sequence[Row], names: Names) -> Iterator[int]:
    """Those that name the predictor, and the levels below one of those that has no estimate."""
    is_under = False
    for at, row in enumerate(rows):
        if _names_it(row, name, names):
            is_under = row.estimate is None or (is_under and not row.level)
        elif is_under:
            found = _meaning(names, row.term)
            is_bare = (
                found
                and found.expression[0] == "level"
                and (
                    key(found.expression[2]) == key(row.term)
                    and not match_level(row.term, ["female", "male"])
                )
            )
            is_heading = (
                row.estimate is None
                and not row.is_reference
                and not _names_it(rows[at - 1], name, names)
            )
            is_under = (not found or bool(is_bare)) and not is_heading and not row.level
            if not is_under:
                continue
        else:
            continue
        yield at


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
        meanings = [self._meaning(row) for row in rows]
        expressions = [found.expression for found in meanings if found]
        is_product = any(
            re.search(r"\S[:#*]\S| [x×] ", r.term) for r in rows if not self._meaning(r)
        )
        if is_product or any(leaf[1] != self.name for e in expressions for leaf in leaves(e)):
            return None
        pairs = list(zip(rows, meanings, strict=True))
        effects = [(row, found) for row, found in pairs if row.estimate is not None]
        levels = {self._level(row): row.estimate or 0.0 for row, found in pairs if not found}
        if any(not found for _, found in effects):
            if level := match_level(self.value, list(levels)):
                return levels[level]
            # A table need not name its reference level, and any other value is taken to be that.
            references = [row.reference for row in rows if row.reference]
            is_complete = references or not all(levels.values())
            if is_complete and not match_level(self.value, references):
                known = listing(dict.fromkeys([*references, *levels]))
                raise InputError(
                    f"The old {quote(self.name)} is one of {known}, not {quote(self.value)}."
                )
            return 0.0
        number = parse_number(match_level(self.value, ["0", "1"]) or self.value)
        design, total = Design((Variable(self.name),), ()), 0.0
        for row, found in effects:
            assert found
            term = term_of(adjoining(found.expression, expressions))
            step = found.step or (read_step(row.per, row.term) if row.per else None)
            value = design.evaluate(term, np.array([[np.nan if number is None else number]]))[0]
            total += (row.estimate or 0.0) * value / (step.size if step else 1.0)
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
