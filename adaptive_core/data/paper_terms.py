"""Find what each line of a published table names among the current columns."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from adaptive_core.data.categories import labels_of, match_level
from adaptive_core.data.columns import Table
from adaptive_core.data.design import Expression
from adaptive_core.data.formulas import UnknownColumn, parse_terms
from adaptive_core.data.matching import Unmatched
from adaptive_core.data.names import find, key, quote
from adaptive_core.data.predictors import Unbound
from adaptive_core.data.published import Row
from adaptive_core.errors import InputError

_VERSUS = re.compile(r"(.+?) (?:vs\.?|versus|v\.?) (.+?)(\)?)", re.IGNORECASE)
_UNIT = re.compile(r"(.+?) ?(?:\([^()]*\)|\[[^\[\]]*\])")
_FEW_LEVELS = 60


def map_leaves(node: Expression, change: Callable[[Expression], Expression]) -> Expression:
    if node[0] in ("column", "level"):
        return change(node)
    return node if node[0] == "number" else (node[0], *(map_leaves(n, change) for n in node[1:]))


@dataclass(frozen=True)
class Line:
    """A published row with its term in the current columns' names, and its levels as printed."""

    row: Row
    expression: Expression


@dataclass(frozen=True)
class PaperTerms:
    """`matches` are the user's pairs of a published name and a current one."""

    table: Table
    matches: dict[str, str]

    @cached_property
    def other_names(self) -> dict[str, str]:
        """Other names for current columns: the user's, and `Age` for a lone `Age (years)`."""
        bare = [(found[1], name) for name in self.table.names if (found := _UNIT.fullmatch(name))]
        keys = [key(short) for short, _ in bare]
        return {
            short: name
            for short, name in bare
            if keys.count(key(short)) == 1
            and not self.table.get(short)
            and not find(short, self.matches)
        } | self.matches

    def column(self, text: str) -> str | None:
        other = find(text, self.other_names)
        return self.other_names[other] if other else find(text, self.table.names)

    def reads_whole(self, text: str) -> bool:
        """Whether `text` is a term in the current columns' own names."""
        try:
            return bool(parse_terms(text, Unbound(self.table)))
        except InputError:
            return False

    def _has_level(self, column: str, text: str) -> bool:
        cells = self.table[column]
        if cells.distinct_count > _FEW_LEVELS:
            return False
        labels = labels_of(cells)
        return match_level(text, labels.levels, labels.aliases) is not None

    def _as_level(self, text: str, heading: str | None) -> Expression | None:
        """A level as papers and packages print it: `sex: male`, `sexmale`, `C(sex)[T.male]`."""
        text = re.sub(r"^(?:C|factor|as\.factor)\((.+?)\)", r"\1", text)
        for at in range(len(text) - 1, 0, -1) if len(text) < 200 else ():
            if column := self.column(text[:at]):
                level = re.sub(r"^\s*(\[T\.|[(\[:,_=]|[-–] )\s*|[)\]]$", "", text[at:]).strip()
                if self._has_level(column, level):
                    return ("level", column, level)
        if heading:
            return ("level", heading, text) if self._has_level(heading, text) else None
        owners = [
            column.name
            for column in self.table.columns
            if find(text, [*column.word_counts, *column.value_labels.values()][:_FEW_LEVELS])
        ]
        return ("level", owners[0], text) if len(owners) == 1 else None

    def _expression(self, text: str, heading: str | None) -> Expression:
        if column := self.column(text):
            return ("column", column)
        try:
            terms = parse_terms(text, Unbound(self.table, tuple(self.other_names)))
        except InputError:
            if level := self._as_level(text, heading):
                return level
            if heading:
                return ("level", heading, text)
            raise
        if len(terms) > 1 or re.search(r"rcs ?\([^,]+, ?\d ?\)", text, re.IGNORECASE):
            raise InputError(
                f"The published term {quote(text)} must be one term with its own cut-points or "
                "knots, such as 50<=age<65 or rcs(age,45,60,75)[1]."
            )
        return map_leaves(
            terms[0].expression, lambda leaf: (leaf[0], self.column(leaf[1]), *leaf[2:])
        )

    def lines(self, rows: tuple[Row, ...], owner: str) -> list[Line]:
        """Every row but the headings. A column's name with no estimate heads its levels."""
        lines, heading, headings = [], None, []
        for row in rows:
            text = row.term
            if not self.column(text) and (versus := _VERSUS.fullmatch(text)):
                text, row = versus[1] + versus[3], replace(row, reference=versus[2])
            if row.estimate is None and (column := self.column(text)):
                heading = column
                headings.append(row)
                continue
            try:
                expression = self._expression(text, heading)
            except UnknownColumn as error:
                if row.estimate is None:
                    continue
                raise Unmatched(
                    f"{owner} has the term {quote(row.term)}, but {error} Match the names "
                    "(--match OLD=NEW). A published term cannot be dropped, because the others "
                    "are adjusted for it.",
                    [error.column],
                    self.table.names,
                ) from None
            if expression[:2] != ("level", heading):
                heading = None
            elif not row.reference:
                row = replace(row, reference=headings[-1].reference)
            lines.append(Line(row, expression))
        headed = {line.expression[1] for line in lines if line.expression[0] == "level"}
        blank = [row for row in headings if self.column(row.term) not in headed] + [
            line.row
            for line in lines
            if line.row.estimate is None and line.expression[0] not in ("level", "<", "<=", "&")
        ]
        if blank:
            raise InputError(
                f"{owner}: the term {quote(blank[0].term)} needs an effect and interval."
            )
        return lines
