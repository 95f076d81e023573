"""What each column of a published table holds. A column that might matter is never passed over."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise

from adaptive_core.errors import InputError
from adaptive_core.files.choices import Choices
from adaptive_core.files.names import ORIGIN, key, listing, quote
from adaptive_core.files.papers.cells import Cell, read_cell
from adaptive_core.files.papers.headings import (
    EFFECTS,
    LIMITS,
    STATISTICS,
    Holds,
    holds,
    words_of,
)
from adaptive_core.files.papers.paper import Paper, PrintedTable
from adaptive_core.files.questions import ask

_USUAL_LEVELS = {0.8, 0.9, 0.95, 0.99, 80, 90, 95, 99}
_MODEL_NAME = re.compile(r"(step|model|block|schritt|stap|pas+o?) ?\d+ ?[a-z]?|[mh][01]")
_CHANGES_MEANING = re.compile(r"\b(per|every|each|vs|versus|ref|reference|compared|log)\b")
_MEANINGS = {
    "nothing": (Holds.NOTHING_NEEDED, "Nothing that changes the effects"),
    "level": (Holds.LEVEL, "The level, comparison or unit that each row is for"),
    "reference": (Holds.REFERENCE, "The reference level"),
    "per": (Holds.PER, "The number of units that each effect is for"),
    "odds-ratio": (Holds.ODDS_RATIO, "Odds ratios"),
    "log-odds-ratio": (Holds.LOG_ODDS, "Log odds ratios"),
    "se": (Holds.SE, "Standard errors"),
    "lower": (Holds.LOWER, "Lower limits"),
    "upper": (Holds.UPPER, "Upper limits"),
}


@dataclass(frozen=True, eq=False)
class Field:
    """One column, with those of its `texts` that are `beside_numbers` in their row.

    `kind` is None while it is not known what it holds.
    """

    position: int
    heading: tuple[str, ...]
    texts: tuple[str, ...]
    beside_numbers: tuple[str, ...]
    kind: Holds | None = None

    @cached_property
    def title(self) -> str:
        return " ".join(self.heading) or f"column {self.position + 1}"

    @property
    def words(self) -> str:
        return words_of(self.title)

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        return tuple(map(read_cell, self.texts))

    def mostly(self, test: Callable[[Cell], object]) -> bool:
        """Whether most of the cells that say something pass `test`."""
        said = [cell for cell in self.cells if cell.has_number or cell.is_word]
        return 2 * sum(bool(test(cell)) for cell in said) > len(said)

    @property
    def values(self) -> list[float]:
        return [cell.point.value for cell in self.cells if cell.point]


@dataclass(frozen=True)
class Fields:
    """`covariance` has a column for each row of a term, if the table has one."""

    columns: tuple[Field, ...]
    covariance: dict[int, Field]
    origin: str

    def of(self, *kinds: Holds | None) -> list[Field]:
        return [field for field in self.columns if field.kind in kinds]

    def text(self, kind: Holds, row: int) -> str:
        """The row's cells in the columns of one kind. Only an interaction has several levels."""
        said = (
            f.texts[row] for f in self.of(kind) if not f.cells[row].is_blank or kind is Holds.TERM
        )
        return "#".join(filter(None, said))


def asked_kind(field: Field, choices: Choices, owner: str) -> Holds:
    """What the user says of a column that neither its heading nor its numbers explain."""
    if field.mostly(lambda cell: cell.is_word):
        options = ["level", "reference", "nothing"]
    elif field.mostly(lambda cell: cell.point and cell.limits):
        options = ["odds-ratio", "log-odds-ratio", "nothing"]
    else:
        options = list(_MEANINGS)
    sample = listing([cell.text.strip() for cell in field.cells if not cell.is_blank][:3])
    answer = ask(
        choices,
        field.title,
        f"In {owner}, what does {quote(field.title)} hold? It starts with {sample}, and could "
        "change what the effects mean.",
        {option: _MEANINGS[option][1] for option in options},
    )
    return _MEANINGS[answer][0]


def _by_heading(field: Field, others: set[str]) -> Holds | None:
    """`others` are all the table's headings, which can give a short one another sense."""
    if not field.heading:
        return None
    own, whole = words_of(field.heading[-1]), holds(field.title)
    if "ubar" in others and own in ("b", "t"):  # Rubin's between and total variances.
        return Holds.VARIANCE if own == "t" else Holds.NOTHING_NEEDED
    if "diff" in others and own in ("low", "high", "effect"):  # A contrast between two values.
        return Holds.ESTIMATE if own == "effect" else Holds.NOTHING_NEEDED
    if own in ("sd", "iqr") and not others & {"mean", "median"}:
        return None  # It could be the step of each effect, or its error.
    kind = holds(field.heading[-1])
    is_qualified = kind is Holds.ESTIMATE and whole in {*EFFECTS, Holds.NOTHING_NEEDED}
    return whole if kind is None or is_qualified else kind


def _counts_rows(field: Field) -> bool:
    numbers = field.values
    return numbers[:1] in ([0], [1]) and all(b == a + 1 for a, b in pairwise(numbers))


def _describes_patients(field: Field) -> bool:
    """Counts, shares and means, such as 400 (80.0), 12/90 or 1283."""
    if field.mostly(lambda cell: cell.bracketed or re.match(r"\d+ ?/ ?\d|[\d.,]+ ?%$", cell.text)):
        return True
    values = field.values
    is_whole = all(value % 1 == 0 and value >= 0 for value in values)
    return is_whole and any(value > 20 and value % 5 for value in values)


def _label_kind(field: Field, earlier: Sequence[Field]) -> Holds | None:
    """For a column that stands before the numbers and has no telling heading."""
    named = [text for text in map(key, field.beside_numbers) if text and text != "total"]
    if named and all(map(_MODEL_NAME.fullmatch, named)) and not earlier:
        return Holds.MODEL
    if not earlier and _counts_rows(field) and not any(read_cell(t).is_word for t in named):
        return Holds.NOTHING_NEEDED
    if not any(other.kind is Holds.TERM for other in earlier):
        return Holds.TERM if any(cell.is_word for cell in field.cells) else None
    return None if field.heading else Holds.LEVEL


def _kind(field: Field, earlier: Sequence[Field], others: set[str]) -> Holds | None:
    kind, is_words = _by_heading(field, others), field.mostly(lambda cell: cell.is_word)
    is_words |= not earlier and any(cell.is_word for cell in field.cells)  # Levels may be codes.
    before_numbers = not any(other.kind in STATISTICS for other in earlier)
    has_term = any(other.kind is Holds.TERM for other in earlier)
    if kind is Holds.TERM and has_term:
        return Holds.LEVEL if is_words else Holds.ESTIMATE
    is_bare = kind is Holds.LEVEL or words_of(field.title) == "ci"
    if is_bare and field.values and not before_numbers and set(field.values) <= _USUAL_LEVELS:
        return Holds.CONFIDENCE
    if kind is Holds.NOTHING_NEEDED and is_words:
        has_meaning = any(_CHANGES_MEANING.search(key(text)) for text in field.texts)
        return Holds.TERM if not has_term else None if has_meaning else kind
    # A title may stand over the terms' column, and a model's name is no term.
    is_named = kind is not None and any(holds(other) is Holds.TERM for other in others)
    if is_words and not has_term and before_numbers and not is_named:
        return (
            kind
            if kind is Holds.MODEL and len(set(field.texts)) < len(field.texts)
            else _label_kind(field, earlier)
        )
    if kind is not None:
        return kind
    if field.mostly(lambda cell: cell.limits and not cell.point):
        return Holds.INTERVAL
    if not field.heading and earlier and earlier[-1].kind in LIMITS and not is_words:
        return Holds.INTERVAL
    if field.mostly(lambda cell: cell.point and cell.limits):
        return None
    if before_numbers and not field.heading:
        return _label_kind(field, earlier)
    is_constant = is_words and len(set(field.texts)) == 1 < len(field.texts)
    if _describes_patients(field) or (
        is_constant and not _CHANGES_MEANING.search(key(field.texts[0]))
    ):
        return Holds.NOTHING_NEEDED
    return None


def _covariance(
    fields: Sequence[Field], terms: Field, is_intercept: Callable[[str], bool], owner: str
) -> dict[int, Field]:
    """A term may be named like a heading, and then its column is the last of that name."""
    by_name = {
        key(field.heading[-1]): field for field in fields if field.heading and field is not terms
    }
    rows = [row for row, text in enumerate(terms.texts) if text and not is_intercept(text)]
    found = {row: field for row in rows if (field := by_name.get(key(terms.texts[row])))}
    if len(found) < len(rows) and any(f.kind is None and f.values for f in found.values()):
        lacking = listing(terms.texts[row] for row in rows if row not in found)
        raise InputError(f"{owner} has no covariance column for {lacking}.")
    return found if len(found) == len(rows) else {}


def _classified(table: PrintedTable) -> Iterator[Field]:
    others = {words_of(heading[-1]) for heading in table.headings if heading}
    earlier: list[Field] = []
    numbered = [any(read_cell(cell).has_number for cell in row[1:]) for row in table.rows]
    for position, texts in enumerate(zip(*table.rows, strict=True)):
        field = Field(position, table.headings[position], texts, tuple(compress(texts, numbered)))
        if not all(cell.is_blank for cell in field.cells) or holds(field.title) is Holds.TERM:
            earlier.append(replace(field, kind=_kind(field, earlier, others)))
            yield earlier[-1]
        elif holds(field.title) in EFFECTS:
            yield replace(field, kind=holds(field.title))


def read_fields(
    table: PrintedTable, paper: Paper, is_intercept: Callable[[str], bool], choices: Choices
) -> Fields:
    """Only a column of plain numbers may stay unknown: it may yet turn out to repeat another."""
    fields, owner = list(_classified(table)), paper.name
    terms = next((field for field in fields if field.kind is Holds.TERM), None)
    if terms is None:
        raise InputError(f"{owner} has no column that names its terms.")
    covariance = _covariance(fields, terms, is_intercept, owner)
    origin = next((field for field in fields if field.heading[-1:] == (ORIGIN,)), None)
    apart = {origin, *covariance.values()}
    columns = []
    for field in fields:
        if field in apart or (covariance and is_intercept(field.title)):
            continue
        is_answered = key(field.title) in map(key, choices.answers)
        is_plain = field.mostly(lambda cell: cell.point and not cell.limits)
        is_effect = field.mostly(lambda cell: cell.point and cell.limits)
        if field.kind is None and is_effect and not is_answered and "odds ratio" in paper.words:
            field = replace(field, kind=Holds.ODDS_RATIO)
        if field.kind is None and (is_answered or not is_plain):
            field = replace(field, kind=asked_kind(field, choices, owner))
        if covariance and field.kind is Holds.ESTIMATE:
            field = replace(field, kind=Holds.LOG_ODDS)
        columns.append(field)
    return Fields(tuple(columns), covariance, origin.texts[0] if origin else "")
