"""The rows of a published table as terms in the current columns, with effects per unit."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from adaptive_core.data.categories import match_level
from adaptive_core.data.design import Expression, leaves
from adaptive_core.data.matching import Unmatched
from adaptive_core.data.names import find, key, listing, number_text, quote
from adaptive_core.data.papers.amounts import RowFault, read_step, standard_unit
from adaptive_core.data.papers.bands import adjoining
from adaptive_core.data.papers.labels import Meaning, Names, map_leaves, product_of, unit_in_name
from adaptive_core.data.papers.published import Row
from adaptive_core.data.questions import Answer, Question, ask
from adaptive_core.data.steps import Step
from adaptive_core.errors import InputError

_IN_A_SERIES = re.compile(r"[ivx]+[a-c]?|[a-z]?\d+[a-c]?")
_BANDS = ("<", "<=", ">", ">=", "&")


@dataclass(frozen=True)
class Line:
    """A published row with its term in the current columns' names, and its levels as printed.

    The row's effect is as printed, for the `step` if it has one.
    """

    row: Row
    expression: Expression
    step: Step | None = None

    @property
    def size(self) -> float:
        return self.step.size if self.step else 1.0


def _unmatched(names: Names, row: Row, text: str, owner: str) -> Unmatched:
    reason = names.why_not(text)
    return Unmatched(
        f"{owner} has the term {quote(row.label)}, but {reason} Match the names (--match OLD=NEW). "
        "A published term cannot be dropped, because the others are adjusted for it.",
        [getattr(reason, "column", text)],
        names.table.names,
    )


@dataclass
class _Walk:
    """Goes down the rows. A name with no estimate heads the rows below it, as far as they fit."""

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


def _check_unit(names: Names, row: Row, column: str, unit: str) -> None:
    ours = unit_in_name(column)
    if len({standard_unit(unit), standard_unit(ours)} - {None}) > 1:
        ask(
            names.choices,
            f"unit of {column}",
            f"{row.where}: it is in {unit}, but {quote(column)} is in {ours}. Convert the column, "
            f"or give the row's step as a number of {ours}.",
            {"same": "Both are in the same unit after all"},
        )


def _yes_code(names: Names, leaf: Expression) -> Expression:
    """A paper's yes/no term is 1 for yes and 0 for no, which a column coded 1 and 2 is not."""
    if leaf[0] != "column":
        return leaf
    name, column = leaf[1], names.table[leaf[1]]
    codes = set(column.distinct_numbers.tolist())
    codes = {1.0, 2.0} if codes == {2.0} else codes
    is_coded = len(codes) == 2 and codes != {0, 1} and codes <= set(range(10))
    if not is_coded or column.value_labels or find(name, names.choices.numeric):
        return leaf
    low, high = map(number_text, sorted(codes))
    answer = ask(
        names.choices,
        name,
        f"The published model has one effect for {quote(name)}, but the current data code it as "
        f"{low} and {high}. Which code is the effect for?",
        {
            low: f"{low} is yes: the effect is for {low} against {high}",
            high: f"{high} is yes: the effect is for {high} against {low}",
            "number": "The paper used these same codes as a number",
        },
    )
    return leaf if answer == "number" else ("level", name, answer)


def _with_implied_level(names: Names, row: Row, expression: Expression) -> Expression:
    """`diabetes` means its yes; `sex` with the reference female means the other level."""
    name, labels = expression[1], names.labels(expression[1])
    levels = labels.levels if labels and not names.is_measurement(name) else ()
    known = match_level(row.reference, levels, labels.aliases) if labels and row.reference else None
    if not row.reference and (
        not labels or labels.are_numbers or match_level("yes", levels) or len(levels) != 2
    ):
        return expression
    if levels == ("0", "1") and known == "0":
        return expression
    if len(levels) == 2 and known:
        return ("level", name, min(set(levels) - {known}))
    if row.reference:
        raise InputError(
            f"The published term {quote(row.term)} has the reference {quote(row.reference)}, but "
            f"does not say which level it is for. Write it as {name}=LEVEL."
        )
    text = (
        f"The published model has one effect for {quote(name)}, which in the current data is "
        f"{listing(levels)}. Which level is it for? A table can say so as {name}=LEVEL."
    )
    options = {a: f"{a} against {b}" for a, b in (levels, levels[::-1])}
    return ("level", name, ask(names.choices, name, text, options))


def _line(names: Names, row: Row, found: Meaning, is_typed: bool) -> Line:
    """`is_typed` is false for a covariance file, which was made from columns like these."""
    row, expression = replace(row, reference=row.reference or found.reference), found.expression
    steps = [step for step in (found.step, row.per and read_step(row.per)) if step]
    if len({step.size for step in steps}) > 1:
        raise RowFault("its name and its own column disagree on the step.")
    step = replace(steps[0], unit=steps[0].unit or found.unit) if steps else None
    for kind, name, *level in leaves(expression):
        if kind == "level" and names.is_measurement(name):
            raise RowFault(f"{quote(name)} is a measurement, and has no level {quote(level[0])}.")
        if kind == "column" and expression[0] in ("column", *_BANDS):
            _check_unit(names, row, name, step.unit if step else found.unit)
    if expression[0] == "column":
        expression = _with_implied_level(names, row, expression)
    if expression[0] in ("column", ":") and is_typed and not step:
        expression = map_leaves(expression, lambda leaf: _yes_code(names, leaf))
    if step and step.size != 1 and expression[0] in ("level", *_BANDS):
        raise RowFault(f"a level cannot have an effect per {step}.")
    if not step and row.is_ratio:
        step = Step(1.0, found.unit)
    return Line(row, expression, step)


def _lines(names: Names, rows: Sequence[Row], owner: str, is_typed: bool) -> Iterator[Line]:
    walk = _Walk(names, owner)
    for row in rows:
        try:
            if found := walk.meaning(row):
                yield _line(names, row, found, is_typed)
            elif walk.heading is row and walk.about and not row.is_optional:
                yield Line(row, walk.about.expression)
        except RowFault as fault:
            if row.estimate is not None or names.column(row.term.split(" (")[0]):
                raise InputError(f"{row.where}: {fault}") from None
            walk.heading, walk.about = row, None


def paper_lines(names: Names, rows: Sequence[Row], owner: str, *, is_typed: bool) -> list[Line]:
    """Every term of the model, and the reference levels of its categories."""
    lines = list(_lines(names, rows, owner, is_typed))
    effects = [line.expression for line in lines if line.row.estimate is not None]
    used = {leaf[1] for expression in effects for leaf in leaves(expression)}
    used.add(names.table[names.choices.outcome].name)  # Stata heads its rows with the outcome.
    kept = []
    for line in lines:
        is_used = {leaf[1] for leaf in leaves(line.expression)} <= used
        if line.row.estimate is None and not is_used and not line.row.is_optional:
            raise InputError(
                f"{owner}: the term {quote(line.row.label)} needs an effect and interval."
            )
        if line.row.estimate is not None or (is_used and line.expression[0] == "level"):
            others = [other.expression for other in lines] if line.expression[0] == "&" else []
            kept.append(replace(line, expression=adjoining(line.expression, others)))
    return kept
