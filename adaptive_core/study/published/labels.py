"""What a published name means among the current columns, however a program or journal wrote it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

from adaptive_core.design.formulas import UnknownColumn, parse_terms
from adaptive_core.design.matrix import Expression
from adaptive_core.design.steps import Step
from adaptive_core.errors import InputError
from adaptive_core.files.categories import Labels, labels_of, match_level
from adaptive_core.files.cells import parse_number
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.names import find, key, quote, tidy
from adaptive_core.files.papers.cells import FOOTNOTE_MARKS
from adaptive_core.files.questions import ask
from adaptive_core.study.published.amounts import is_unit, read_step
from adaptive_core.study.published.bands import read_band
from adaptive_core.study.rows.matching import column_matches
from adaptive_core.study.rows.predictors import Unbound

FEW_LEVELS = 60
_LONGEST = 200
_WITH_UNIT = re.compile(r"(.+?) ?(?:\(([^()]*)\)|\[([^\[\]]*)\])")
_PER = re.compile(
    r"(.*(?:^|[ (\[,]))((?:per|for each|for every|each|every) .+)"
    r"|(.*(?:^|, |[(\[]))((?:\+?\d[^()]* )(?:in|de)cre(?:ase|ment)s?[)\]]?|\+\d[^()]*[)\]]?"
    r"|(?:5|10{1,3})[- ]?(?:y|yrs?|years?|mm ?hg|bpm|units?|kg|cm|%)[)\]]?)",
    re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"(.+?)[ ,;(\[]+(?:ref(?:erence|\.)?(?: level| category| group)?(?:[:=] ?| [:=]? ?)(.+?)[)\]]?"
    r"|\(?(?:ref(?:erence|\.)?|base)\)?())",
    re.IGNORECASE,
)
_VERSUS = re.compile(
    r"(.+?) (?:vs\.?|versus|v\.?|compared (?:with|to)) (.+?)([)\]]?)", re.IGNORECASE
)
_PRODUCT = re.compile(r" ?[:#*×✻] ?| (?:x|by) ")
# Each program's wrapping of a name, and what is left without it.
_WRAPPINGS = [
    (re.compile(pattern), bare)
    for pattern, bare in (
        (
            r"^(?:C|factor|as\.factor|relevel)\((?:factor\()?([^(),]+)\)?"
            r"(?:, ?(?:Treatment|ref).*?)?\)+(?=\[T\.|[^)]|$)",
            r"\1",
        ),
        (r"\[T\.(.*)\]$", r"[\1]"),
        (r"^(.+) \[(log|sqrt)\]$", r"\2(\1)"),
        (r"^\[(.+ ?= ?.+)\]$", r"\1"),
        (r"^(\d+)b?n?o?\.([^\W\d].*)", r"\2=\1"),
        (r"^[cio]\.(?=[^\W\d])|^_I(?=\w+_\d+$)|`|:$", ""),
    )
]
_GENERIC_LEVEL = re.compile(r"yes|no|y|n|true|false|present|absent|[ivx]+|\W*\d.*")


@dataclass(frozen=True)
class Meaning:
    """`step` is how much of a measurement the effect is for, and `unit` the paper's for it."""

    expression: Expression
    reference: str = ""
    step: Step | None = None
    unit: str = ""


def map_leaves(node: Expression, change: Callable[[Expression], Expression]) -> Expression:
    if node[0] in ("column", "level"):
        return change(node)
    return node if node[0] == "number" else (node[0], *(map_leaves(n, change) for n in node[1:]))


def _trimmed(text: str) -> str:
    """`text` without the punctuation that set it off from the rest of a name."""
    text = re.sub(r"^(?:[\s,;:_=]|[-–] )+|[\s,;:(\[]+$", "", text)
    if re.fullmatch(r"\([^()]*\)|\[[^\[\]]*\]", text) and not re.fullmatch(
        r".[\d.]+,[\d.]+.", text
    ):
        return _trimmed(text[1:-1])
    if text[:1] == "(" and ")" not in text and "]" not in text:
        return text[1:]
    return text + ")" * (text.count("(") - text.count(")")) * ("]" not in text)


def _step(per: re.Match[str]) -> Step:
    phrase = per[2] or per[4]
    is_enclosed = phrase.count(")") > phrase.count("(") or phrase.endswith("]")
    return read_step(phrase[:-1] if is_enclosed else phrase, per[1] or per[3] or "")


def unit_in_name(name: str) -> str:
    """The unit of `Age (years)` or `age_years`, or nothing."""
    found = _WITH_UNIT.fullmatch(name)
    unit = (found[2] or found[3]) if found else key(name).partition(" ")[2].rpartition(" ")[2]
    return unit if unit and is_unit(unit) and (found or len(unit) > 2) else ""


@dataclass(frozen=True, eq=False)
class Names:
    """`has_dummies` is whether the table's style is SPSS's, in which `x(1)` is not the level 1."""

    table: Table
    choices: Choices
    has_dummies: bool = False

    @cached_property
    def other_names(self) -> dict[str, str]:
        """Other names for current columns: the user's, and `Age` for a lone `Age (years)`."""
        matches = column_matches(self.choices, self.table)
        bare = [
            (found[1], name) for name in self.table.names if (found := _WITH_UNIT.fullmatch(name))
        ]
        keys = [key(short) for short, _ in bare]
        return {
            short: name
            for short, name in bare
            if keys.count(key(short)) == 1
            and not self.table.get(short)
            and not find(short, matches)
        } | matches

    @cached_property
    def _columns(self) -> dict[str, str]:
        pairs = [*zip(self.table.names, self.table.names, strict=True), *self.other_names.items()]
        return {key(name): column for name, column in pairs}

    def column(self, text: str) -> str | None:
        if (found := self._columns.get(key(text))) or text.count("~") != 1:
            return found
        start, end = key(text).split("~")  # Stata shortens a long name in its middle.
        fitting = {c for k, c in self._columns.items() if k.startswith(start) and k.endswith(end)}
        return fitting.pop() if len(fitting) == 1 else None

    def is_predictor(self, text: str) -> bool:
        column = self.column(text)
        return column is not None and self.table[column].distinct_count > 1

    def labels(self, column: str) -> Labels | None:
        """None for a column with too many values to be a category."""
        cells = self.table[column]
        return labels_of(cells) if cells.distinct_count <= FEW_LEVELS else None

    def is_measurement(self, column: str) -> bool:
        cells = self.table[column]
        is_chosen = find(column, self.choices.categorical) or cells.value_labels
        return not is_chosen and len(cells.distinct_numbers) > max(12, len(cells.word_counts))

    def has_level(self, column: str, text: str) -> bool:
        labels = None if self.is_measurement(column) else self.labels(column)
        given = (old.rpartition("=") for old in self.choices.match)
        return any(
            key(level) == key(text) and self.column(name) == column for name, _, level in given
        ) or bool(labels and match_level(text, labels.levels, labels.aliases))

    def _dummy(self, column: str, number: str) -> Meaning | None:
        labels = self.labels(column)
        if labels is None:
            return None
        name = f"{column}({number})"
        text = (
            f"Which level of {quote(column)} is the published {quote(name)}? SPSS numbers its "
            "dummy variables, and by default compares each with the last level. Its table "
            "'Categorical Variables Codings' has the answer."
        )
        options = {level: f"It is for {column} = {level}" for level in labels.levels}
        return Meaning(("level", column, ask(self.choices, name, text, options)))

    def _comparison(self, column: str, text: str) -> Meaning | None:
        """`male – female`, `male:female`, `1 = male` or `yes/no`."""
        codes = re.findall(r"([^,;=]+)=([^,;=]+)", text)
        named = {a.strip(): b.strip() for pair in codes for a, b in (pair, pair[::-1])}
        if "1" in named and "2" not in named and self.has_level(column, named["1"]):
            return Meaning(("level", column, named["1"]))
        pair = re.fullmatch(r"(.+?)(?: [-–] |:)(.+)|(y(?:es)?)/(no?)", text, re.IGNORECASE)
        level, reference = filter(None, pair.groups()) if pair else ("", "")
        is_known = self.has_level(column, level) or self.has_level(column, reference)
        if pair and is_known and not self.column(level):
            return Meaning(("level", column, level), reference)
        return None

    def qualified(self, column: str, text: str) -> Meaning | None:
        """What `text` says of `column`: a level, a comparison, a band or a unit."""
        dummy = re.fullmatch(r"( ?)\((\d+)\)", text)
        if dummy and (self.has_dummies or not dummy[1]) and not self.is_measurement(column):
            return self._dummy(column, dummy[2])
        for level in (text.strip(), text := _trimmed(text)):
            if self.has_level(column, level):
                return Meaning(("level", column, level))
        is_summary = re.fullmatch(r"(mean|median)\b.*|\[[-\d.]+, ?[-\d.]+\]|n \(%\)", key(text))
        if not text or is_summary or is_unit(text):
            return Meaning(("column", column), unit=text if is_unit(text) else "")
        if len(self.table[column].distinct_numbers) > 2 and (band := read_band(column, text)):
            return Meaning(band[0], unit=band[1])
        # A unit may come before the rest, as in `Age (years): >65`.
        if (parts := re.fullmatch(r"\(([^()]+)\)(.+)", text)) and is_unit(parts[1]):
            return self.qualified(column, parts[2])
        return self._comparison(column, text)

    def _formula(self, text: str) -> Meaning:
        terms = parse_terms(text, Unbound(self.table, tuple(self.other_names)))
        if len(terms) > 1 or re.search(r"rcs ?\([^,]+, ?\d ?\)", text, re.IGNORECASE):
            raise ManyTerms(
                f"The published term {quote(text)} must be one term with its own cut-points or "
                "knots, such as 50<=age<65 or rcs(age,45,60,75)[1]."
            )
        return Meaning(
            map_leaves(terms[0].expression, lambda leaf: (leaf[0], self.column(leaf[1]), *leaf[2:]))
        )

    def _column_and_more(self, text: str) -> Iterator[Meaning | None]:
        """`sexmale` and `Sex (male)`; then `Male sex`."""
        for at in range(len(text) - 1, 0, -1):
            if text[at - 1] != " " and (column := self.column(text[:at])):
                meaning = self.qualified(column, text[at:])
                # `aged` is not age in days, nor `age-50` a level of it.
                if meaning and (meaning.expression[0] == "level" or not text[at].isalpha()):
                    yield meaning
        for gap in re.finditer(" ", text):
            column, level = self.column(text[gap.end() :]), text[: gap.start()]
            if column and self.has_level(column, level):
                yield Meaning(("level", column, level))

    def _product(self, text: str) -> Meaning | None:
        factors = _PRODUCT.split(text)
        found = [self._plain(factor, None) for factor in factors] if len(factors) > 1 else []
        parts = [meaning.expression for meaning in found if meaning]
        return Meaning(product_of(parts)) if found and len(parts) == len(found) else None

    def _sole_owner(self, text: str) -> Meaning | None:
        """A level on its own, if it could only be one column's."""
        owners = [
            column.name
            for column in self.table.columns
            if (column.word_counts or column.value_labels) and self.has_level(column.name, text)
        ]
        is_telling = len(owners) == 1 and not _GENERIC_LEVEL.fullmatch(key(text))
        return Meaning(("level", owners[0], text)) if is_telling else None

    def _plain(self, text: str, heading: str | None) -> Meaning | None:
        """For a name with no step or reference in it."""
        if not (text or heading):
            return None
        if heading and (meaning := self.qualified(heading, text)):
            return meaning
        if column := self.column(text):
            return Meaning(("column", column))
        if (product := self._product(text)) and "#" in text:
            return product
        bare = reduce(lambda name, rule: rule[0].sub(rule[1], name), _WRAPPINGS, text)
        if column := self.column(bare):
            return Meaning(("column", column))
        if meaning := next(filter(None, self._column_and_more(bare)), None):
            return meaning
        try:
            return self._formula(bare)
        except ManyTerms:
            raise
        except InputError:
            return product

    def meaning(self, text: str, heading: str | None = None) -> Meaning | None:
        """What `text` means under `heading`, a column whose name stands above or beside it."""
        text = tidy(text)
        if column := self.column(text):
            # A matched name may hold a step; a current column's own name is only a name.
            per = None if self.table.get(text) else _PER.fullmatch(text)
            return replace(
                self._plain(text, heading) or Meaning(("column", column)), step=per and _step(per)
            )
        if len(text) > _LONGEST:
            return None
        text = re.sub(rf"[{FOOTNOTE_MARKS}]+(?=$|[ ,]*\(|,)", "", text).strip()
        if heading and self.has_level(heading, text):
            return self._plain(text, heading)
        if (per := _PER.fullmatch(text)) and not self._is_formula(text):
            name = _trimmed(per[1] or per[3] or "")
            if found := self.meaning(name, heading):
                return replace(found, step=_step(per))
        stated = _REFERENCE.fullmatch(text)
        if stated and (found := self.meaning(_trimmed(stated[1]), heading)):
            return replace(found, reference=stated[2] or "")
        if versus := _VERSUS.fullmatch(text):
            return self._versus(versus[1] + versus[3], versus[2], heading)
        return self._plain(text, heading) or (None if heading else self._sole_owner(text))

    def _versus(self, text: str, reference: str, heading: str | None) -> Meaning | None:
        """Between two levels, or between two values of a measurement."""
        values = re.fullmatch(r"(.*?)[ ,:(\[]*(-?[\d.,]+) ?([^\d()]*)[)\]]?", text)
        start = re.fullmatch(r"(-?[\d.,]+) ?(\D*)", reference)
        if values and start and (named := self.meaning(_trimmed(values[1]), heading)):
            high, low = parse_number(values[2]), parse_number(start[1])
            is_column = named.expression[0] == "column"
            if (
                is_column
                and self.is_measurement(named.expression[1])
                and high is not None
                and low is not None
                and high != low
            ):
                unit = start[2].strip() or values[3].strip() or named.unit
                return replace(named, step=Step(round(high - low, 10), unit))
        found = self.meaning(text, heading)
        return found and replace(found, reference=reference)

    def _is_formula(self, text: str) -> bool:
        try:
            return bool(self._formula(text))
        except InputError:
            return False

    def why_not(self, text: str) -> InputError:
        """The formula parser's reason why `text` has no meaning."""
        try:
            self._formula(text)
        except UnknownColumn as error:
            return error
        except InputError:
            pass
        return UnknownColumn(f"{self.table.name} has no column {quote(text)}.", text)


class ManyTerms(InputError):
    """A published name that stands for several terms."""


def product_of(factors: Sequence[Expression]) -> Expression:
    if len(factors) == 2 and factors[0] == factors[1]:
        return ("^", factors[0], ("number", 2.0))
    return (":", *factors)
