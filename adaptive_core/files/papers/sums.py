"""The right-hand side of an equation as a constant and a coefficient for each name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import key

NUMBER = r"(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_LEADING = re.compile(rf"({NUMBER}) ?(?=[^\W\d]|[(\[`])(.+)")
# A dash that is no minus: in 1e-3 and non-smoker. In spaced text, also in IL-6 and 50-64.
_JOINING = r"(?<=\d[eE])[-+](?=\d)|(?<=[^\W\d])-(?=[^\W\d])"
_JOINING_IF_SPACED = rf"{_JOINING}|(?<=[^\W\d])-(?=\d+(?![.,\d]))|(?<=\d)-(?=\d+(?![.,\d]))"
_CONDITION = re.compile(r"[<>=≤≥]|\b(if|for|per)\b|[^\W\d][ ,:]+[\d.]+ ?(- ?[\d.]+[^*]*|\+\D*)$")
_INDICATOR = re.compile(
    r"(?:1 )?(?:if|for|when) (?:the patient )?(?:is |has )?(.+?)"
    r"(?:[,;]? (?:and |else )?0(?: otherwise| if .+| for .+)?)?|[I1] ?[(\[](.+[<>=≤≥].+)[)\]]",
    re.IGNORECASE,
)


class NotASum(Exception):
    """The text is no sum of a number and of terms with their coefficients."""


@dataclass
class Sum:
    """`written` counts the coefficients that were written out, which prose has none of."""

    constant: float | None = None
    terms: dict[str, float] = field(default_factory=dict)
    written: int = 0

    def add(self, other: "Sum", factor: float) -> None:
        if other.constant is not None:
            self.constant = (self.constant or 0.0) + factor * other.constant
        for name, coefficient in other.terms.items():
            self.terms[name] = self.terms.get(name, 0.0) + factor * coefficient
        self.written += other.written


def outside_brackets(text: str) -> str:
    """`text` with whatever is in brackets or backticks hidden, and its length kept."""
    depth, is_quoted, shown = 0, False, []
    for character in text:
        depth -= character in ")]"
        is_quoted ^= character == "`"
        shown.append("\0" if depth > 0 or is_quoted else character)
        depth += character in "(["
    return "".join(shown)


def split(text: str, pattern: str) -> Iterator[tuple[str, str]]:
    """Each piece between the separators that lie outside brackets, after its own separator."""
    start, before = 0, ""
    for found in re.finditer(pattern, outside_brackets(text)):
        yield before, text[start : found.start()].strip()
        start, before = found.end(), found[0]
    yield before, text[start:].strip()


def unwrapped(text: str) -> str:
    while re.fullmatch(r"[(\[]\0*[)\]]", outside_brackets(text)):
        text = text[1:-1].strip()
    return text


def _summands(text: str) -> Iterator[tuple[float, str]]:
    is_spaced = re.search(r" [-+] ", outside_brackets(text))
    joining = _JOINING_IF_SPACED if is_spaced else _JOINING
    sign = 1.0
    for operator, piece in split(text, rf"(?!{joining})(?<![*/^<>=])(?<![*/^<>=] )[-+]"):
        sign *= -1 if operator == "-" else 1
        if piece:
            yield sign, piece
            sign = 1.0


def _label(text: str) -> str:
    """The name as a table would have it: `(1 if male, 0 otherwise)` is `male`."""
    text = unwrapped(text)
    if found := _INDICATOR.fullmatch(text):
        text = re.sub(r" is | ?== ?", "=", found[1] or found[2])
    elif (found := re.fullmatch(r"(.+?) ?\((.+)\)", text)) and (
        own := _INDICATOR.fullmatch(found[2])
    ):
        is_level = own[1] and (found[2][0] == "1" or found[2].startswith("if"))
        text = f"{found[1]} (1 = {own[1]})" if is_level else text
    text = re.sub(r"(?<=\w)(?:=| )present$", "", text)
    return text.replace("`", "") if text.count("`") == 2 and text[0] == text[-1] else text


def _factors(text: str) -> tuple[float | None, list[str]]:
    """The product of a summand's numbers, if it has any, and its other factors."""
    numbers, names = list[float](), list[str]()
    for operator, piece in split(text, r"[*/](?!(?<=[^\W\d]/)[^\W\d])"):
        if (number := parse_number(unwrapped(piece).replace(" ", ""))) is not None:
            if operator == "/" and not number:
                raise NotASum
            numbers.append(1 / number if operator == "/" else number)
        elif operator == "/" and names:
            names[-1] += f"/{piece}"
        elif operator == "/" or not piece:
            raise NotASum
        elif not numbers and (found := _LEADING.fullmatch(piece) or _bracketed_first(piece)):
            numbers.append(parse_number(found[1].replace(" ", "")) or 0.0)
            names.append(found[2])
        else:
            names.append(piece)
    product = 1.0
    for number in numbers:
        product *= number
    return (product if numbers else None), names


def _bracketed_first(text: str) -> re.Match[str] | None:
    return re.fullmatch(rf"\((-? ?{NUMBER})\) ?([^\W\d].*|\(.+)", text)


def _factor(text: str, definitions: Mapping[str, str], has_coefficient: bool) -> Sum:
    """A name, what the text defines it as, or a sum in brackets such as (age - 60)."""
    inner = unwrapped(text)
    if (meaning := definitions.get(key(inner))) is not None:
        others = {name: each for name, each in definitions.items() if name != key(inner)}
        if coded := re.match(r"1 (?:if|for) (.+?)(?:[,;]| and |$)", meaning):
            return Sum(terms={f"{inner} (1 = {coded[1]})": 1.0})
        # With a coefficient before it, `sex = 1` says how it is coded and is not its value.
        if not (has_coefficient and re.match(r"[-\d.]+($| [^-+*/])", meaning)):
            return read_sum(meaning, others)
    if inner != text and not _CONDITION.search(outside_brackets(inner)):
        return read_sum(inner, definitions)
    if "exp(" in inner.replace(" ", "") and not has_coefficient:
        raise NotASum
    return Sum(terms={_label(text): 1.0})


def read_sum(text: str, definitions: Mapping[str, str]) -> Sum:
    """`definitions` has the text of each name that another line defines, by its key."""
    total = Sum()
    for sign, summand in _summands(text):
        coefficient, names = _factors(summand)
        if not names:
            part = Sum(1.0)
        elif len(names) == 1:
            part = _factor(names[0], definitions, coefficient is not None)
        else:
            is_whole = [re.search(r"\S ?[-+]", unwrapped(name)) for name in names]
            labels = (n if whole else _label(n) for n, whole in zip(names, is_whole, strict=True))
            part = Sum(terms={"*".join(labels): 1.0})
        part.written += bool(names and coefficient is not None)
        total.add(part, sign * (1.0 if coefficient is None else coefficient))
    return total
