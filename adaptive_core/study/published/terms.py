"""The rows of a published table as terms in the current columns, with effects per unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from adaptive_core.design.matrix import Expression, leaves
from adaptive_core.design.steps import Step
from adaptive_core.errors import InputError
from adaptive_core.files.categories import match_level
from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import find, listing, number_text, quote
from adaptive_core.files.papers.published import Row
from adaptive_core.files.questions import ask
from adaptive_core.study.published.amounts import RowFault, read_step, standard_unit
from adaptive_core.study.published.bands import adjoining
from adaptive_core.study.published.labels import Meaning, Names, map_leaves, unit_in_name
from adaptive_core.study.published.walk import Walk

BANDS = ("<", "<=", ">", ">=", "&")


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
    steps = [step for step in (found.step, row.per and read_step(row.per, row.term)) if step]
    if len({step.size for step in steps}) > 1:
        raise RowFault("its name and its own column disagree on the step.")
    step = replace(steps[0], unit=steps[0].unit or found.unit) if steps else None
    for kind, name, *level in leaves(expression):
        if kind == "level" and names.is_measurement(name):
            raise RowFault(f"{quote(name)} is a measurement, and has no level {quote(level[0])}.")
        if kind == "column" and expression[0] in ("column", *BANDS):
            _check_unit(names, row, name, step.unit if step else found.unit)
    if expression[0] == "column":
        expression = _with_implied_level(names, row, expression)
    if expression[0] in ("column", ":") and is_typed and not step:
        expression = map_leaves(expression, lambda leaf: _yes_code(names, leaf))
    if step and step.size != 1 and expression[0] in ("level", *BANDS):
        raise RowFault(f"a level cannot have an effect per {step}.")
    if not step and row.is_ratio:
        step = Step(1.0, found.unit)
    return Line(row, expression, step)


def _lines(names: Names, rows: Sequence[Row], owner: str, is_typed: bool) -> Iterator[Line]:
    walk = Walk(names, owner)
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


def _as_contrast(names: Names, line: Line, lines: Sequence[Line]) -> Line:
    """`nodes (5 vs 1)`, alone, may be four units of a count and not one of its levels."""
    if line.expression[0] != "level":
        return line
    _, name, level = line.expression
    high, low = parse_number(level), parse_number(line.row.reference)
    column = names.table[name]
    is_count = len(column.distinct_numbers) > 2 and not column.value_labels
    is_alone = sum(other.expression[:2] == ("level", name) for other in lines) == 1
    if high is None or low is None or high == low or not is_count or not is_alone:
        return line
    answer = ask(
        names.choices,
        name,
        f"{line.row.where}: {quote(name)} has other values too. Is it a number or a category?",
        {
            "number": f"A number: the effect is for {high - low:g} units",
            "category": f"A category: the effect is for the level {level} alone",
        },
    )
    if answer == "category":
        return line
    return Line(replace(line.row, reference=""), ("column", name), Step(high - low))


def paper_lines(names: Names, rows: Sequence[Row], owner: str, *, is_typed: bool) -> list[Line]:
    """Every term of the model, and the reference levels of its categories."""
    lines = list(_lines(names, rows, owner, is_typed))
    if is_typed:
        lines = [_as_contrast(names, line, lines) for line in lines]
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
