"""What one cell of a published table says, with the rounding of each number."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import key

FOOTNOTE_MARKS = "*†‡§¶#ᵃᵇᶜᵈᵉ⁺"
# Nearly every cell of a large table, which is worth knowing before anything else is tried.
PLAIN_NUMBER = re.compile(r"-?[0-9]+\.[0-9]+(e[-+][0-9]{2})?")
_DIGITS = r"(?:\d+(?:[.,·]\d+)?|[.·]\d+)(?:e[-+−]? ?\d{1,3})?"
_NUMBER = rf"[-−–+]?{_DIGITS}"
# A dash is tried as the separator before it is tried as a minus sign.
_INTERVALS = [
    re.compile(rf"[(\[]? ?({_NUMBER}){separator}({_NUMBER}) ?[)\]]?")
    for separator in (r"(?: ?(?:to|[—;~…]|,) ?|[-–−]| ?[-–−] )", " ", r" [-–]")
]
_POINT_AND_MORE = re.compile(rf"({_NUMBER})(?: ?(?=[(\[±])|[,;]? )(.+)")
_IN_BRACKETS = re.compile(rf"[(\[] ?({_NUMBER}) ?%? ?[)\]]|± ?({_NUMBER})")
_P_VALUE = re.compile(rf"[,;]? ?(?:\(p ?[<=>] ?{_NUMBER}\)|\bp ?[<=>] ?{_NUMBER})")
_NAMED_LEVEL = re.compile(r"(?:(\d\d(?:\.\d)?) ?% ?)?\bci\b[:,=]? ?")
_DECIMALS = re.compile(r"[.,·](\d*)$")
_BLANK = re.compile(r"[.·…]*|<?n/?a>?|nan|n\.?s\.?|not (included|in (the )?model|selected)")
_REFERENCE = re.compile(
    r"([01]([.,·]0*)? ?)?[(\[]?(ref(eren(ce|t))?( group| category| level)?|base(line)?|omitted"
    r"|empty|[-–—]+( ?[,-] ?[-–—])?)\.?[)\]]?"
)
# A number with no decimals may have lost its zeros in a spreadsheet: 2 is then 2.0 at the least.
_COARSEST_SMALL = 0.05


@dataclass(frozen=True, slots=True)
class Rounded:
    """A `value` that was anywhere from `low` to `high` before it was printed."""

    value: float
    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low

    def log(self) -> "Rounded":
        numbers = (self.value, self.low, self.high)
        return Rounded(*(math.log(number) if number > 0 else -math.inf for number in numbers))

    def times(self, factor: float) -> "Rounded":
        return Rounded(self.value * factor, *sorted((self.low * factor, self.high * factor)))

    def plus(self, other: "Rounded") -> "Rounded":
        return Rounded(self.value + other.value, self.low + other.low, self.high + other.high)

    def over(self, other: "Rounded") -> "Rounded":
        """This divided by a number that is above zero."""
        divisors = (max(other.low, 1e-300), max(other.high, 1e-300))
        ends = [end / divisor for end in (self.low, self.high) for divisor in divisors]
        return Rounded(self.value / max(other.value, 1e-300), min(ends), max(ends))

    def gap(self, other: "Rounded") -> float:
        """How far apart the two are, beyond their rounding."""
        return max(0.0, self.low - other.high, other.low - self.high)


@dataclass(frozen=True, slots=True)
class Cell:
    """A `point` may have `limits`, at a stated `level`, or one `bracketed` number after it."""

    text: str
    point: Rounded | None = None
    limits: tuple[Rounded, Rounded] | None = None
    bracketed: Rounded | None = None
    level: float | None = None
    is_bound: bool = False
    is_reference: bool = False
    is_blank: bool = False

    @property
    def has_number(self) -> bool:
        return bool(self.point or self.limits or self.is_bound)

    @property
    def is_word(self) -> bool:
        return not (self.has_number or self.is_reference or self.is_blank)


def rounded(text: str) -> Rounded | None:
    text = text.replace(" ", "") if "e" in text else text
    value = float(text) if PLAIN_NUMBER.fullmatch(text) else parse_number(text)
    if value is None or not abs(value) < 1e100:
        return None
    digits, _, exponent = text.replace("−", "-").partition("e")
    decimals = _DECIMALS.search(digits)
    half = 0.5 * 10.0 ** (min(int(exponent or 0), 99) - (len(decimals[1]) if decimals else 0))
    if abs(value) < 10:
        half = min(half, _COARSEST_SMALL)
    return Rounded(value, value - half, value + half)


def _limits(text: str) -> tuple[Rounded, Rounded] | None:
    matches = (pattern.fullmatch(text) for pattern in _INTERVALS)
    pairs = [(rounded(match[1]), rounded(match[2])) for match in matches if match]
    found = [(lower, upper) for lower, upper in pairs if lower and upper]
    return min(found, key=lambda pair: pair[0].value > pair[1].value, default=None)


@lru_cache(maxsize=20_000)
def read_cell(text: str) -> Cell:
    if PLAIN_NUMBER.fullmatch(text):
        return Cell(text, rounded(text))
    bare = key(re.sub(f"[{FOOTNOTE_MARKS}]", "", text)) if len(text) < 200 else "long"
    bare = re.sub(r"(?<=\d) ?× ?10\^?(?=[-−+]\d)", "e", bare)
    if point := rounded(bare):
        return Cell(text, point)
    if _BLANK.fullmatch(bare):
        return Cell(text, is_blank=True)
    if _REFERENCE.fullmatch(bare):
        return Cell(text, is_reference=True)
    if re.fullmatch(rf"(p ?)?[<>≤] ?{_NUMBER}", bare):
        return Cell(text, is_bound=True)
    stated = _NAMED_LEVEL.search(bare)
    level = float(stated[1]) if stated and stated[1] else None
    bare = _P_VALUE.sub("", _NAMED_LEVEL.sub("", bare))
    bare = re.sub(r"(?<=[\d)\]]) ?[a-d%]$", "", bare).strip()  # A footnote's letter.
    if point := rounded(bare):
        return Cell(text, point)
    if limits := _limits(bare):
        return Cell(text, limits=limits, level=level)
    if (parts := _POINT_AND_MORE.fullmatch(bare)) and (point := rounded(parts[1])):
        if single := _IN_BRACKETS.fullmatch(parts[2]):
            return Cell(text, point, bracketed=rounded(single[1] or single[2]))
        if limits := _limits(parts[2]):
            return Cell(text, point, limits, level=level)
    return Cell(text)
