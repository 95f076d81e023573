"""A model that is written out as an equation, with any wrapping that turns it into a risk."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from adaptive_core.errors import InputError
from adaptive_core.files.names import INTERCEPT, key, quote, tidy
from adaptive_core.files.papers.sums import (
    NUMBER,
    NotASum,
    Sum,
    outside_brackets,
    read_sum,
    split,
    unwrapped,
)

_MOST_CHARACTERS = 20_000
_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\\(?:text|mathrm|operatorname)\{([^{}]*)\}", r"\1"),
        (r"\\frac\{1\}", "1/"),
        (r"\\left|\\right|\$|\\[,; ]", " "),
        (r"\\times|\\cdot", "*"),
        (r"\\(?=[a-z_])", ""),
        (r"(?<=\d)·(?=\d)", "."),
        (r"\*\*", "^"),
        (r"[×✕∗⋅·]|(?<=[\w)]) [xX] (?=[\w(\[])", "*"),
        (r"<-", "="),
        (r"[−–—‐‑]", "-"),
        (r"\{", "("),
        (r"\}", ")"),
        (r"₀", "0"),
        (r"\b(?:e ?\^|e(?= ?\()|(?:np\.|math\.)?(?i:exp)) ?(?=[(\[])", "exp"),
        (r"\be ?\^ ?(-? ?\w+)", r"exp(\1)"),
    )
]
_EQUALS = r"(?<![<>=])=(?!=)"
_GROUP = r"([(\[].*[)\]])"
# Each wrapping, with the sign of the linear predictor in it and the model's name.
_WRAPPINGS = [
    (re.compile(pattern), sign, model)
    for pattern, sign, model in (
        (rf"1(?:00)? ?/ ?[(\[] ?1 ?\+ ?exp{_GROUP} ?[)\]]", -1, "logistic"),
        (rf"1 ?/ ?1 ?\+ ?exp{_GROUP}", -1, "logistic"),
        (rf"[(\[] ?1 ?\+ ?exp{_GROUP} ?[)\]] ?\^ ?\(?-1\)?", -1, "logistic"),
        (rf"\(?exp{_GROUP}\)? ?/ ?[(\[] ?1 ?\+ ?exp\1 ?[)\]]", 1, "logistic"),
        (rf"(?:plogis|expit|invlogit|logistic) ?{_GROUP}", 1, "logistic"),
        (rf"h_?0 ?\(t\) ?\*? ?exp{_GROUP}", 1, "Cox"),
        (rf"exp{_GROUP}", 1, ""),
    )
]
_SURVIVAL = re.compile(rf"(?:1 ?- ?)?(.+?) ?\^ ?\(? ?exp{_GROUP}")
_PERCENT = re.compile(r"^100 ?%? ?\* ?| ?\* ?100 ?%?$")
_LOG_ODDS = re.compile(r"logit|odds|\b(log|ln) ?[(\[] ?\w+ ?/ ?[(\[] ?1 ?-")


@dataclass(frozen=True)
class Equation:
    """Its `rows` of names and coefficients, and its other statements as a table's `notes` do."""

    rows: list[list[str]]
    notes: list[str]
    is_score: bool


@dataclass(frozen=True)
class _Reading:
    left: str
    total: Sum
    model: str = ""
    baseline: str = ""


def _statements(text: str) -> list[str]:
    """A line goes on in the next if either has a sign or a bracket left hanging."""
    for pattern, plain in _SPELLINGS:
        text = pattern.sub(plain, text)
    # e^-(...) has no bracket of its own.
    while found := re.search(r"\b(?:e ?\^|exp) ?- ?(?=[(\[])", text):
        group = re.match(r"[(\[]\0*[)\]]?", outside_brackets(rest := text[found.end() :]))
        end = group.end() if group else 0
        text = f"{text[: found.start()]}exp(-{rest[:end]}){rest[end:]}"
    lines: list[str] = []
    for line in filter(None, (tidy(line).strip('"') for line in text.splitlines())):
        last = lines[-1] if lines else ""
        is_open = sum(map(last.count, "([")) > sum(map(last.count, ")]"))
        if lines and (line[0] in "+-*/=" or last[-1] in "+-*/=" or is_open):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
    # A comma or an "and" ends a statement only if another name is then defined.
    ends = r";|,? ?\b[Ww]here\b:?|(?:[,.]|,? and) (?=[^\W\d][\w ]{0,30}(?:\(\0*\))? ?=)"
    return [piece.rstrip(".,") for line in lines for _, piece in split(line, ends) if piece]


def _sides(statement: str) -> tuple[list[str], str]:
    """The names on the left, and the right-hand side, in which `0.4*sex=male` stays whole."""
    sides = [side for _, side in split(statement, _EQUALS)]
    has_term = (at for at, side in enumerate(sides) if re.search(r"\d ?\*|\d\.\d+ ?[^\W\d]", side))
    first = min(next(has_term, len(sides)), len(sides) - 1)
    return [side.rpartition(": ")[2] for side in sides[:first]], "=".join(sides[first:])


def _reading(left: str, right: str, definitions: Mapping[str, str]) -> _Reading:
    right = unwrapped(_PERCENT.sub("", right))
    if found := _SURVIVAL.fullmatch(right):
        argument = found[2][:-1] if found[2].count(")") > found[2].count("(") else found[2]
        base = unwrapped(found[1])
        baseline = f"{left} {base}" if re.fullmatch(NUMBER, base) else ""
        return _Reading(left, read_sum(unwrapped(argument), definitions), "Cox", baseline)
    for pattern, sign, model in _WRAPPINGS:
        if (found := pattern.fullmatch(right)) and unwrapped(found[1]) != found[1]:
            total = Sum()
            total.add(read_sum(unwrapped(found[1]), definitions), sign)
            return _Reading(left, total, model)
    return _Reading(left, read_sum(right, definitions))


def _readings(statements: Sequence[str]) -> Iterator[tuple[str, _Reading]]:
    sides = list(map(_sides, statements))
    for statement, (names, right) in zip(statements, sides, strict=True):
        others = {key(n): text for own, text in sides if own is not names for n in own}
        with suppress(NotASum, RecursionError):
            reading = _reading(" = ".join(names), right, others)
            total = reading.total
            is_sum = len(total.terms) + (total.constant is not None) > 1
            is_no_prose = names or reading.model or "*" in right or total.written > 1
            if total.terms and total.written and (is_sum or reading.model) and is_no_prose:
                yield statement, reading


def _notes(reading: _Reading, is_wrapped: bool) -> list[str]:
    model = reading.model or "logistic" * bool(_LOG_ODDS.search(key(reading.left)))
    notes = [f"{model} regression"] if model else []
    if reading.baseline:
        notes.append(f"Baseline survival {reading.baseline}")
    if is_wrapped:
        notes.append(f"Mean linear predictor {-(reading.total.constant or 0.0):.12f}")
    return notes


def read_equation(text: str, name: str) -> Equation | None:
    """None if no line of `text` is a sum of terms with their coefficients."""
    statements = _statements(text) if len(text) < _MOST_CHARACTERS else []
    found = dict(_readings(statements))
    if not found:
        for each in statements:
            if re.search(r"\d ?\*", each) and each.count("(") != each.count(")"):
                raise InputError(f"In {name}, the brackets of {quote(each)} do not pair up.")
        return None
    statement, best = max(found.items(), key=lambda p: (len(p[1].total.terms), bool(p[1].model)))
    words = set(re.findall(r"\w+", key(" ".join(_sides(each)[1] for each in statements))))
    unused = [
        each
        for each, other in found.items()
        if each != statement and not words.issuperset(re.findall(r"\w+", key(other.left)) or " ")
        if other.total.terms != best.total.terms
    ]
    stray = [each for each in statements if re.fullmatch(r"[\d.]+ ?\*[^=]*", each)]
    if others := [each for each in (*unused, *stray) if each != statement]:
        raise InputError(
            f"{name} has more than one equation: {quote(statement)} and {quote(others[0])}. Keep "
            "the one to update. A line that goes on with it must start with + or -."
        )
    if not best.model and (left := key(best.left)):
        # A wrapping that is not understood could reverse the signs.
        for each in statements:
            right = key(_sides(each)[1])
            if "exp" in right and each not in found and re.search(rf"\b{re.escape(left)}\b", right):
                raise InputError(
                    f"In {name}, {quote(each)} is not a known way to turn a score into a risk. "
                    "Write it as 1/(1+exp(-score)), or as 1-0.9^exp(score), or leave it out."
                )
    is_wrapped = best.model == "Cox" and "^" in statement
    total = replace(best.total, constant=None) if best.model == "Cox" else best.total
    is_whole = all(coefficient % 1 == 0 for coefficient in total.terms.values())
    is_score = is_whole and not best.model and bool(re.search("score|points", key(best.left)))
    rows = [[term, f"{coefficient:.12g}"] for term, coefficient in total.terms.items()]
    if total.constant is not None:
        rows.append([INTERCEPT, f"{total.constant:.12g}"])
    prose = [each for each in statements if each not in found]
    return Equation(rows, [*_notes(best, is_wrapped), *prose], is_score)
