"""What a column's heading suggests that it holds. The numbers have the last word."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import key


class Holds(Enum):
    TERM = auto()
    LEVEL = auto()
    REFERENCE = auto()
    PER = auto()
    MODEL = auto()
    CONFIDENCE = auto()
    ODDS_RATIO = auto()
    OTHER_RATIO = auto()
    LOG_ODDS = auto()  # Or any other model's coefficient.
    ESTIMATE = auto()  # On either scale.
    SE = auto()
    VARIANCE = auto()
    LOWER = auto()
    UPPER = auto()
    INTERVAL = auto()
    STATISTIC = auto()
    P = auto()
    NOTHING_NEEDED = auto()


EFFECTS = {Holds.ODDS_RATIO, Holds.OTHER_RATIO, Holds.LOG_ODDS, Holds.ESTIMATE}
LIMITS = {Holds.LOWER, Holds.UPPER, Holds.INTERVAL}
STATISTICS = EFFECTS | LIMITS | {Holds.SE, Holds.VARIANCE, Holds.STATISTIC, Holds.P}
INTERCEPTS = {"(intercept)", "intercept", "constant", "(constant)", "const", "cons"} | {
    "konstante",
    "constante",
    "costante",
}

_PERCENT = re.compile(r"(?<![\d.,])(\d\d?(?:[.,]\d+)?) ?%")
_QUANTILE = re.compile(r"\[?(?:q|x)?(0?\.\d+|\d\d?(?:[.,]\d+)?) ?(%|\]|\.\.)?")
_WITH_ITS_ERROR = re.compile(r"(?<=\S) ?(\((s\.?e\.?|standard error)\)|± ?se)$", re.IGNORECASE)
_COEFFICIENT = r"(coef(f?icients?|f)?|betas?|b|β|ß)"
_ODDS_RATIO = r"([acu]?ors?|odds ?ratio\w*|odds)"
# In order of precedence: "95% CI for OR, lower" is a limit, and "P for OR" a p-value.
_PATTERNS = {
    Holds.CONFIDENCE: r"^(ci|confidence|conf|interval) level$",
    Holds.LOWER: r"\b(lower(cl)?|low|lo|lcl|ll|lci|lb|lwr)\b|^l ci",
    Holds.UPPER: r"\b(upper(cl)?|high|hi|ucl|ul|uci|ub|upr)\b|^u ci",
    Holds.P: r"^(p|pr|prob(chisq)?|sig|significance|pval|pvalue)\b|\b[pq] val(ue)?s?\b|\bp$",
    Holds.NOTHING_NEEDED: (
        r"^(n|no|nobs|number|total|all|overall|count|events?|cases?|controls?|deaths?|patients"
        r"|percent|prevalence|frequency|mean(?! diff)|median|sd|iqr|range|min|max|missing|vif"
        r"|tolerance|points?$|score$|m$|fmi|lambda|riv|ubar|dfcom|rhat|r hat|ess|esttype|stars"
        r"|signif|notes?|comments?|description|label$|source|exp coef negative)\b"
        r"|\bd ?f$|^df\b|\bess$|\bstandardi[sz]ed\b"
    ),
    Holds.SE: r"^(robust |oim |linearized |bootstrap )?(se|s e|ses|stderr|(std|standard|est) "
    r"err(ors?)?|err(or)?)\b|\bse$",
    Holds.VARIANCE: r"^(total )?variance$",
    Holds.INTERVAL: r"^(ci )*(wald |profile \w+ )?(ci|c i|cl|ic|ki|cri|conf\w*|interval|limits)\b",
    Holds.STATISTIC: r"^(z|t)( val\w*| score| stat\w*)?$"
    r"|\b(statistic|wald\w*|chi ?sq\w*|chi2|χ2)\b",
    Holds.LOG_ODDS: rf"\b(log|ln) ?({_ODDS_RATIO}|hrs?|hazards?)\b|^logit$"
    r"|^((un)?adjusted )?(mean )?differences?\b",
    Holds.OTHER_RATIO: r"\b([as]?hrs?|haz(ard)?s?|a?rrs?|irr|rrr|(risk|rate|prevalence) ratios?"
    r"|relative risks?|exp coef)\b",
    Holds.ODDS_RATIO: rf"\b{_ODDS_RATIO}\b|\bexp (b|β|beta|est\w*)\b",
    Holds.ESTIMATE: rf"\b({_COEFFICIENT}|est|estimates?)\b",
    Holds.PER: r"^(per( units?)?|increments?|units?|diff|step size|unit of \w+)$",
    Holds.REFERENCE: r"^ref(erence)?( level| category| group)?$",
    Holds.LEVEL: r"^(levels?|category|categories|class ?val\d|level\d|comparison|contrast)$",
    Holds.MODEL: r"^(model|step|block)$",
    Holds.TERM: r"^((risk |prognostic |independent )?(term|variable|predictor|characteristic"
    r"|parameter|covariate|factor|effect|name)s?|dependent .*)$",
}
_COMPILED = {holds: re.compile(pattern) for holds, pattern in _PATTERNS.items()}
CRUDE = re.compile(r"\b(crude|un ?adjusted|unadj|(uni|bi)vari\w+|[cu] ?or)\b")
ADJUSTED = re.compile(r"\b(adjusted|adj|multivari\w+|multiple|a ?or)\b")


@lru_cache(maxsize=5000)
def words_of(heading: str) -> str:
    """A heading in plain words, with `ci` for any percentage and no footnote's number."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-zL])", " ", heading[:200]).replace(
        "(-coef", "(coef negative"
    )
    words = re.sub(r"[\W_]", " ", _PERCENT.sub(" ci ", key(spaced)))
    return " ".join(re.sub(r"\b(or|hr|ci|se|value)[1-4]\b", r"\1", words).split())


def _quantile(heading: str) -> float | None:
    """The percentage of a heading such as `2.5 %`, `[0.025` or `Q97.5`."""
    found = _QUANTILE.fullmatch(key(heading))
    number = parse_number(found[1]) if found and found[1] != found[0] else None
    percent = number * 100 if number and number < 1 and "%" not in heading else number
    return percent if percent and (percent <= 10 or 90 <= percent < 100) else None


@lru_cache(maxsize=5000)
def holds(heading: str) -> Holds | None:
    if percent := _quantile(heading):
        return Holds.LOWER if percent < 50 else Holds.INTERVAL
    if heading.strip() == "%":
        return Holds.NOTHING_NEEDED
    # "B (SE)" is an estimate, whose cells then show that they hold two numbers.
    words = words_of(_WITH_ITS_ERROR.sub("", heading))
    return next((kind for kind, pattern in _COMPILED.items() if pattern.search(words)), None)


def says_coefficient(heading: str) -> bool:
    """Unlike `estimate`, which programs also put over odds ratios."""
    return bool(re.search(rf"\b{_COEFFICIENT}\b", words_of(heading)))


def names_an_effect(headings: Iterable[str]) -> bool:
    """`Effect` names the terms' column, unless another heading does."""
    kinds = [holds(heading) for heading in headings]
    return bool(EFFECTS.intersection(kinds)) or kinds.count(Holds.TERM) > 1


def stated_level(heading: str) -> float | None:
    """The level of an interval, in percent, if the heading of one of its limits gives it."""
    if (percent := _quantile(heading)) and percent < 50:
        return 100 - 2 * percent
    if _quantile(heading) and "[" not in heading:
        return None  # An upper quantile, whose lower one says the same.
    found = _PERCENT.search(heading) or re.search(r"(?i:lower|upper) 0?\.(\d\d)\b", heading)
    level = parse_number(found[1]) if found else None
    return level if level and level >= 50 else None
