"""The step and the unit in phrases such as "per 10 years", "every decade" or "mmHg"."""

import re

from adaptive_core.design.steps import Step
from adaptive_core.errors import InputError
from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import key, quote, tidy

_NUMBER_WORDS = dict(
    zip(
        [
            "one",
            "two",
            "three",
            "four",
            "five",
            "six",
            "seven",
            "eight",
            "nine",
            "ten",
            "twelve",
            "fifteen",
            "twenty",
            "fifty",
        ],
        [*range(1, 11), 12, 15, 20, 50],
        strict=True,
    )
) | {"half": 0.5, "hundred": 100, "thousand": 1000}
_FILLER = re.compile(
    r"\b(per|for|each|every|an?|by|of|in|additional|extra|older|higher|more|greater|change|step"
    r"|difference|rise|incre(ase|ment)s?|continuous|linear)\b|(?<!\S)[+x×] ?(?=\d)",
    re.IGNORECASE,
)
_DECREASE = re.compile(
    r"\b(decre(ase|ment)s?|lower|less|younger|fall|drop|reduction|decline)\b", re.IGNORECASE
)
_NOT_IN_OWN_UNITS = re.compile(
    r"\d ?(\^|[x×*] ?10)|10[⁰-⁹²³]|\b(sds?|standard deviations?|iqr|interquartile|doubling|fold"
    r"|log\d*|ln|z|[a-z]+[ntc]iles?|category|class|level|group)\b",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"([-−]?(?:\d+(?:[.,·]\d+)*|\.\d+)(?:[eE][-+]?\d+)?)[- ]?(.*)")
_TIMES = {
    "years": "y|yrs?|years?( old)?",
    "months": "mos?|months?",
    "weeks": "wks?|weeks?",
    "days": "d|days?",
    "hours": "h|hrs?|hours?",
    "minutes": "mins?|minutes?",
}
_BASE = (
    r"(?:[kdcmμunp]?(?:g|l|m[23]?|mol|eq|osm|i?u|pa|s)|mm ?hg|cm ?h2o|mm3|bpm|%|°[cf]|lbs?|beats"
    rf"|breaths|cells|[x×]? ?10[\^e]?\d+|1\.73 ?m2|{'|'.join(_TIMES.values())})"
)
_UNIT = re.compile(
    rf"(?:in )?{_BASE}(?:(?: ?/ ?| per | ){_BASE})*|units?|points?|score|continuous|linear"
)


class RowFault(InputError):
    """What is wrong with a row, to follow the words that say which row it is."""


def is_unit(text: str) -> bool:
    """Whether `text` is a unit that leaves a number as it was measured."""
    return bool(len(text) < 40 and _UNIT.fullmatch(key(text).replace("^2", "2")))


def standard_unit(text: str) -> str | None:
    """One spelling for each unit, or None for words that name no particular one."""
    unit = key(text).removeprefix("in ").replace("^", "").replace(" per ", "/")
    if not is_unit(text) or re.fullmatch(r"units?|points?|score|continuous|linear", unit):
        return None
    if time := next((name for name, form in _TIMES.items() if re.fullmatch(form, unit)), None):
        return time
    unit = re.sub(r"\bu(?=[gml])", "μ", re.sub(r"[x× ]", "", unit))
    return unit.replace("beats/min", "bpm").replace("iu", "u")


def read_step(text: str, name: str) -> Step:
    """The step that `text` gives for the term `name`. It is negative for a decrease."""
    if _NOT_IN_OWN_UNITS.search(text):
        raise RowFault(f"give {quote(text)} as a number of the column's own units.")
    rest = tidy(_FILLER.sub(" ", _DECREASE.sub(" ", text))).strip(" -")
    rest = re.sub(r"(?<=\d) (?=\d{3}\b)", "", rest)
    size, is_counted = 1.0, False
    if amount := _AMOUNT.fullmatch(rest):
        if re.fullmatch(r"[1-9]\d{0,2}([,.]\d{3})+", amount[1]):
            whole, part = re.sub("[,.]", "", amount[1]), parse_number(amount[1])
            raise RowFault(
                f"{quote(amount[1])} could be {whole} or {part or 0:g}. Leave out the separator."
            )
        size, rest, is_counted = parse_number(amount[1]) or 0.0, amount[2], True
    words = rest.replace("-", " ").split()
    while (
        words
        and (word := key(words[0])) in _NUMBER_WORDS
        and (not is_counted or _NUMBER_WORDS[word] >= 100 or word == "half")
    ):
        size, words, is_counted = size * _NUMBER_WORDS[word], words[1:], True
    if words and key(words[0]) in ("decade", "decades"):
        size, words = size * 10, ["years", *words[1:]]
    unit = " ".join(words)
    # With no number, an unknown word could be one, unless it is what the term counts.
    is_noun = len(words) <= 2 if is_counted else key(unit)[:4] in key(name)
    is_clear = is_unit(unit) or (
        is_noun
        and not re.search(r"\d", unit)
        and _NUMBER_WORDS.keys().isdisjoint(key(unit).split())
    )
    if (time := standard_unit(unit)) in _TIMES:
        unit = time if size != 1 else time.removesuffix("s")
    if not is_clear or not 0 < abs(size) < 1e100:
        raise RowFault(
            f"it is not clear how many units {quote(text)} is. Write a number other than zero, "
            "such as 10."
        )
    return Step(-size if _DECREASE.search(text) else size, unit)
