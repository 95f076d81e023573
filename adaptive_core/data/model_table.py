"""The cells of a historical model file: a paper's table, or estimates with their covariance."""

import math
import re

import numpy as np
from scipy.special import ndtri

from adaptive_core.data.cells import parse_number
from adaptive_core.data.columns import Column, Table
from adaptive_core.data.limits import MAX_TERMS
from adaptive_core.data.names import key, listing, quote
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array

_HEADERS = {
    "term": r"(term|variable|predictor|characteristic|parameter|covariate|(risk )?factor)s?",
    "estimate": r"estimates?|coef(ficient)?s?|beta|b|β|(log|ln) ?(or|odds( ratio)?)",
    "se": r"se|s e|std err(or)?|standard error|stderr",
    "odds_ratio": r"(adjusted |adj |a|multivariable )?(or|odds ?ratios?)|exp b",
    "lower": r"(conf )?(lower|low|lo|lcl|ll)( limit| bound)?",
    "upper": r"(conf )?(upper|high|hi|ucl|ul)( limit| bound)?",
    "interval": r"",
    "per": r"per( units?)?|increment",
    "reference": r"ref(erence)?( level| category| group)?",
    "level": r"level|category",
}
_LEVEL_IN_HEADER = re.compile(r"(\d\d(?:[.,]\d+)?) ?%")
_INTERVAL_WORDS = re.compile(r"\b(ci|c i|confidence( interval| level)?|interval( level)?|95)\b")
INTERCEPTS = {"(intercept)", "intercept", "constant", "(constant)", "const", "cons"}
_REFERENCE = re.compile(r"(1([.,]0*)? ?)?[(\[]?(ref|reference|referent|baseline)\.?[)\]]?|[-–—]")
_NUMBER = r"[-−]?(?:\d+(?:[.,·]\d+)?|[.·]\d+)"
_INTERVAL = re.compile(rf"[(\[]? ?({_NUMBER}) ?(?:to|[-–—;]|,) ?({_NUMBER}) ?[)\]]?")
_USUAL_LEVELS = (0.8, 0.9, 0.95, 0.99, 80, 90, 95, 99)
_NOT_IN_OWN_UNITS = re.compile(
    r"^\d+ ?(\^|[x×*] ?10)|\b(sd|standard deviation|iqr|doubling|fold|log|ln|[a-z]+ile)\b"
)
_DECREASE = re.compile(r"\b(decrease|decrement|lower|less|fall|drop|reduction|decline)\b")


def _field(header: str) -> str | None:
    words = " ".join(re.sub(r"[\W_]", " ", _LEVEL_IN_HEADER.sub(" ci ", key(header))).split())
    if re.fullmatch(r"(ci|confidence|conf|interval) level", words):
        return "confidence"
    bare = " ".join(_INTERVAL_WORDS.sub(" ", words).split())
    return next(
        (name for name, form in _HEADERS.items() if words and re.fullmatch(form, bare)), None
    )


def _z(level: float) -> float:
    percent = level * 100 if level < 1 else level
    if not 50 <= percent < 100:
        raise InputError(f"An interval's level must be from 50% to under 100%, not {level:g}.")
    return float(ndtri(0.5 + percent / 200))


def is_model_table(table: Table) -> bool:
    """Whether `table` lists terms and effects, not patients."""
    fields = {_field(column.name): column for column in table.columns}
    terms = fields.get("term", table.columns[0])
    # Patients too can have columns named OR and CI, but among many others.
    is_laid_out = "term" in fields or 2 * len(set(fields) - {None}) >= len(table.columns)
    has_effects = bool({"estimate", "odds_ratio"} & set(fields))
    return has_effects and is_laid_out and bool(terms.words) and len(table) <= 2 * MAX_TERMS


class ModelTable:
    """Finds the columns by their headers, and reads one row's numbers at a time."""

    def __init__(self, table: Table, interval_level: float | None) -> None:
        self.table, self.warnings = table, list[str]()
        terms = next((c for c in table.columns if _field(c.name) == "term"), table.columns[0])
        self.by_term = self._covariance_columns(terms)
        self.fields: dict[str, Column] = {"term": terms}
        self.unread: list[str] = []
        for column in table.columns:
            name = _field(column.name)
            is_unused = not column.is_filled.any() and name not in ("estimate", "odds_ratio")
            if column is terms or column in self.by_term.values() or is_unused:
                continue
            if name == "level" and not column.words and np.nanmin(column.numbers) in _USUAL_LEVELS:
                name = "confidence"
            if name is None:
                self.unread.append(column.name)
            elif self.fields.setdefault(name, column) is not column:
                both = listing([self.fields[name].name, column.name])
                raise InputError(f"{table.name} has two columns for one thing: {both}. Keep one.")
        if "per" in self.fields and (doubt := self.fields["per"].doubt):
            raise InputError(f"{table.name}, column 'per': {doubt}. Write it without a separator.")
        stated = _LEVEL_IN_HEADER.search(" ".join(c.name for c in self.fields.values()))
        in_header = parse_number(stated[1]) if stated else None
        if in_header and interval_level and not math.isclose(_z(in_header), _z(interval_level)):
            raise InputError(f"{table.name} says {in_header:g}% intervals, not {interval_level:g}.")
        self.z = _z(in_header or (95 if interval_level is None else interval_level))
        if not {"estimate", "odds_ratio"} & set(self.fields):
            raise InputError(
                f"{table.name} is not a model's table. It needs the column 'term', and then "
                "'odds_ratio', 'lower' and 'upper', or 'estimate' and 'se'. "
                f"It has {listing(table.names)}."
            )

    def _covariance_columns(self, terms: Column) -> dict[int, Column]:
        rows = [row for row in range(len(self.table)) if key(terms.text(row)) not in INTERCEPTS]
        found = {row: column for row in rows if (column := self.table.get(terms.text(row)))}
        found = {row: column for row, column in found.items() if column is not terms}
        if len(found) < len(rows) and any(_field(column.name) is None for column in found.values()):
            lacking = listing(terms.text(row) for row in rows if row not in found)
            raise InputError(f"{self.table.name} has no covariance column for {lacking}.")
        return found if len(found) == len(rows) else {}

    def text(self, name: str, row: int) -> str:
        return self.fields[name].text(row) if name in self.fields else ""

    def error(self, row: int, problem: str) -> InputError:
        where = f"{self.table.name}, row {self.table.lines[row]}"
        return InputError(f"{where}, term {quote(self.text('term', row))}: {problem}")

    def number(self, text: str, row: int) -> float | None:
        number = parse_number(text.rstrip("*†‡% "))
        if text and (number is None or not abs(number) < 1e100):
            raise self.error(row, f"{quote(text)} is not a number.")
        return number

    def per(self, text: str, row: int) -> float:
        """How many units the row's effect spans; negative if it is for a decrease."""
        words = key(text).removeprefix("per ")
        words = re.sub(r"(?<=\d) (?=\d{3}\b)", "", words)
        amount = re.match(r"[-−]?(\d+(?:[.,]\d+)*|\.\d+)(e[-+]?\d+)?", words)
        if _NOT_IN_OWN_UNITS.search(words):
            raise self.error(row, f"give 'per {words}' as a number of the column's own units.")
        if amount and re.fullmatch(r"[1-9]\d{0,2}([,.]\d{3})+", amount[0]):
            raise self.error(row, f"write {quote(amount[0])} without a separator.")
        spelled = {"decade": 10.0, "ten": 10.0, "five": 5.0, "hundred": 100.0, "thousand": 1000.0}
        size = self.number(amount[0], row) if amount else spelled.get(words.split(" ")[0], 1.0)
        if not size:
            raise self.error(row, "'per' cannot be zero.")
        return -size if _DECREASE.search(words) else size

    def effect(self, row: int, *, needs_se: bool = True) -> tuple[float, float] | None:
        """The log odds ratio and its standard error as printed, or None for a reference level."""
        is_ratio = bool(self.text("odds_ratio", row)) and not (
            self.text("estimate", row) and (self.text("se", row) or self.by_term or not needs_se)
        )
        value, _, inline = self.text("odds_ratio" if is_ratio else "estimate", row).partition("(")
        if not value or _REFERENCE.fullmatch(key(f"{value}({inline}" if inline else value)):
            return None
        point, bounds = self.number(value, row) or 0.0, self._bounds(row, inline)
        se = None if self.text("se", row) in ("-", "–") else self.number(self.text("se", row), row)
        if is_ratio and min([point, *(bounds or ())]) <= 0:
            raise self.error(row, "an odds ratio and its limits must be above zero.")
        scale = math.log if is_ratio else float
        if not needs_se or self.by_term:
            return scale(point), math.nan
        if scale(point) == 0 and not bounds and se is None:
            return None
        if bounds and (is_ratio or se is None):
            self._check_interval(row, point, *bounds, is_ratio)
            se = (scale(bounds[1]) - scale(bounds[0])) / (2 * self._row_z(row))
        elif is_ratio or se is None:
            raise self.error(row, "give an odds ratio with its interval, or an estimate and 'se'.")
        if not se > 0:
            raise self.error(row, f"the standard error must be above zero, not {se:g}.")
        return scale(point), se

    def lacks_estimate(self, row: int) -> bool:
        """Whether a row with no estimate has numbers that need one."""
        others = [self.text(name, row) for name in ("se", "lower", "upper", "interval")]
        is_marked = any(self.text(name, row) for name in ("estimate", "odds_ratio"))
        return bool(self.by_term) or (not is_marked and any(re.search(r"\d", t) for t in others))

    def _row_z(self, row: int) -> float:
        level = self.number(self.text("confidence", row), row)
        return self.z if level is None else _z(level)

    def _bounds(self, row: int, inline: str) -> tuple[float, float] | None:
        texts = [self.text("lower", row), self.text("upper", row)]
        written = inline or self.text("interval", row)
        if written and not any(texts) and not _REFERENCE.fullmatch(key(written)):
            ends = _INTERVAL.fullmatch(re.sub(r"^\d+ ?% ?ci:? ?", "", key(written)))
            if not ends:
                raise self.error(row, f"{quote(written)} is not an interval such as 1.2 to 3.4.")
            texts = list(ends.groups())
        if all(not text or _REFERENCE.fullmatch(key(text)) for text in texts):
            return None
        lower, upper = (self.number(text, row) for text in texts)
        if lower is None or upper is None:
            raise self.error(row, "the interval needs both of its limits.")
        return lower, upper

    def _check_interval(
        self, row: int, point: float, lower: float, upper: float, is_ratio: bool
    ) -> None:
        interval = f"{lower:g} to {upper:g}"
        if lower == upper:
            raise self.error(row, f"the interval {interval} has zero width. Give more decimals.")
        if lower > upper:
            raise self.error(row, f"the interval {interval} has its limits the wrong way round.")
        if not lower <= point <= upper:
            raise self.error(row, f"{point:g} lies outside its interval, {interval}.")
        off_centre = abs(point - (lower + upper) / 2) / (upper - lower)
        off_log_centre = math.inf
        if lower > 0:
            off_log_centre = abs(
                math.log(point / math.sqrt(lower * upper)) / math.log(upper / lower)
            )
        if not is_ratio and off_centre > 0.04 and off_log_centre < off_centre / 4:
            raise self.error(
                row,
                f"{point:g} ({interval}) looks like an odds ratio, but 'estimate' is a log odds "
                "ratio. Name the column 'odds_ratio'.",
            )
        if (off_log_centre if is_ratio else off_centre) > 0.2:
            self.warnings.append(
                f"In {self.table.name}, {point:g} is far from the middle of the interval "
                f"{interval} of {quote(self.text('term', row))}. Check for a typing error, or "
                "give more decimals."
            )

    def covariance(self) -> Array:
        rows = list(self.by_term)
        matrix = np.array(
            [[self.number(c.text(row), row) for c in self.by_term.values()] for row in rows], float
        )
        # One triangle is enough.
        matrix = np.where(np.isnan(matrix), matrix.T, matrix)
        if np.isnan(matrix).any():
            raise self.error(rows[np.isnan(matrix).any(axis=1).argmax()], "a covariance is blank.")
        return matrix
