"""Go down a published table, where a name with no estimate heads the rows below it."""

import re
from dataclasses import dataclass, replace

from adaptive_core.design.matrix import leaves
from adaptive_core.files.categories import match_level
from adaptive_core.files.names import find, key, quote
from adaptive_core.files.papers.published import Row
from adaptive_core.files.questions import Answer, Question
from adaptive_core.study.published.labels import Meaning, Names, product_of
from adaptive_core.study.rows.matching import Unmatched

_IN_A_SERIES = re.compile(r"[ivx]+[a-c]?|[a-z]?\d+[a-c]?")


def _unmatched(names: Names, row: Row, text: str, owner: str) -> Unmatched:
    reason = names.why_not(text)
    return Unmatched(
        f"{owner} has the term {quote(row.label)}, but {reason} Match the names (--match OLD=NEW), "
        "or say that this site does not record it (--unmeasured COL[=VALUE]). Otherwise a "
        "published term cannot be dropped, because the others are adjusted for it.",
        [getattr(reason, "column", text)],
        names.table.names,
        may_be_unmeasured=True,
    )


@dataclass
class Walk:
    """`heading` is the row that heads the next ones, and `about` what it means, if known."""

    names: Names
    owner: str
    heading: Row | None = None
    about: Meaning | None = None
    below: int = 0

    def _column(self) -> str | None:
        is_column = self.about and self.about.expression[0] == "column"
        return self.about.expression[1] if self.about and is_column else None

    def _under(self, about: Meaning, text: str) -> Meaning | None:
        """`text` as a level of the heading's column, or as the levels of its product."""
        kind, *factors = about.expression
        if kind == "column":
            found = self.names.meaning(text, factors[0])
            is_own = found and {leaf[1] for leaf in leaves(found.expression)} == {factors[0]}
            return found if is_own else None
        if kind not in (":", "*"):
            return None
        levels = [level.strip() for level in re.split(r"[#*✻]", text)]
        for at, factor in enumerate(factors):
            if levels and factor[0] == "column" and self.names.has_level(factor[1], levels[0]):
                factors[at] = ("level", factor[1], levels.pop(0))
        return None if levels else Meaning(product_of(factors))

    def _unseen_level(self, row: Row, column: str) -> Meaning:
        """A name under a heading that no patient has: a level, unless it is another predictor."""
        assert self.heading
        text, choices = row.term, self.names.choices
        is_level = (
            row.indent > self.heading.indent
            or _IN_A_SERIES.fullmatch(key(text))
            or not self.below
            or key(choices.answers.get(find(text, choices.answers) or "", "")) == "level"
        )
        if is_level:
            return Meaning(("level", column, text))
        levels = labels.levels if (labels := self.names.labels(column)) else ()
        spare = [name for name in self.names.table.names if key(name) != key(choices.outcome)]
        raise Question(
            f"{row.where}: {self.names.table.name} has no such column, and {quote(column)} has no "
            "such level. What is it?",
            [
                Answer(f"A level of {column} that no patient has", {"answers": {text: "level"}}),
                *(Answer(f"The level {v}", {"match": {f"{column}={text}": v}}) for v in levels[:8]),
                *(Answer(f"The column {name}", {"match": {text: name}}) for name in spare[:12]),
                Answer("A predictor that this site does not record", {"unmeasured": [text]}),
            ],
        )

    def _beside(self, row: Row) -> Meaning | None:
        """For a row whose level has a cell of its own."""
        about = self.names.meaning(row.term)
        found = about and self._under(about, row.level)
        if about and not found and about.expression[0] == "column":
            found = Meaning(("level", about.expression[1], row.level))
        if about and found:
            return _inheriting(found, about)
        return (
            self.names.meaning(row.level)
            if self.names.column(row.level)
            else self.names.meaning(row.label)
        )

    def _found(self, row: Row) -> Meaning | None:
        if row.level:
            return self._beside(row)
        found = self.about and self._under(self.about, row.term)
        if not found and (elsewhere := self.names.meaning(row.term)):
            return elsewhere
        column = self._column() if self.heading else None
        is_level = row.estimate is not None or row.is_reference or not self.below
        if not found and column and is_level and not self.names.is_measurement(column):
            found = self._unseen_level(row, column)
        self.below += 1
        return found and self.about and _inheriting(found, self.about)

    def meaning(self, row: Row) -> Meaning | None:
        """None for a heading, and for a line that is neither a term nor a level."""
        below, found = self.below, self._found(row)
        is_under = bool(found) and self.below > below
        could_head = not found or found.expression[0] in ("column", ":", "*")
        if row.estimate is None and could_head and not is_under:
            is_unknown_level = not found and row.is_reference
            self.heading = self._unknown_heading() if is_unknown_level else row
            self.about, self.below = found, 0
            return None
        if not found or self._is_borrowed(found, row):
            heading = self._unknown_heading() if not row.level and self._is_level(row) else None
            raise _unmatched(self.names, row, (heading or row).term, self.owner)
        if not is_under:
            # The next rows may go on with other levels of this one's column.
            is_level = found.expression[0] == "level"
            self.heading = self._unknown_heading()
            self.about = (
                Meaning(("column", found.expression[1])) if is_level and not self.heading else None
            )
        return found

    def _unknown_heading(self) -> Row | None:
        return None if self.about else self.heading

    def _is_level(self, row: Row) -> bool:
        """Whether some current column has this level, so that it is the heading that is unknown."""
        return any(self.names.has_level(name, row.term) for name in self.names.table.names)

    def _is_borrowed(self, found: Meaning, row: Row) -> bool:
        """A bare level under an unknown heading is that heading's, whichever column has it too."""
        is_bare = found.expression[0] == "level" and key(found.expression[2]) == key(row.term)
        is_sex = match_level(row.term, ["female", "male"])
        return is_bare and self._unknown_heading() is not None and not is_sex


def _inheriting(found: Meaning, heading: Meaning) -> Meaning:
    return replace(
        found,
        reference=found.reference or heading.reference,
        step=found.step or heading.step,
        unit=found.unit or heading.unit,
    )
