"""What a column's name suggests about its part in the study's design."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    """How far the name alone goes. The less it says, the more the values have to."""

    NONE = 0
    POSSIBLE = 1
    LIKELY = 2
    SURE = 3


_LONGEST_NAME = 12

_UNIT = (
    "time|days?|weeks?|wks?|months?|mnths?|mths?|mon|mos?|years?|yrs?|hours?|hrs?|duration|dur"
    "|length|len|period|interval|zeit|dauer|tage|monate|jahre|temps|duree|delai|jours|mois|tiempo"
    "|tempo|dias|meses|giorni|mesi|tijd"
)
_DEATH = "deaths?|dead|died|dth|deceased|expired|mort(ality)?|alive|tod|deces|muerte|obito"
_END = (
    f"{_DEATH}|surv(ival|ived|ivor)?|censor(ed|ing)?|cens|cnsr|events?|outcome|endpoint"
    "|os|pfs|dfs|rfs|efs|dss|css|dmfs|mfs|lrfs|uberlebens?|ueberlebens?|survie|supervivencia"
)
_FOLLOWED = (
    "follow(ed)? ?up|followed|follow|fol|fup?|last ?(contact|seen|visit)|at ?risk|tte|ttd|ttp"
    "|person|pyears|pyrs|nachbeobachtungs?|suivi|seguimiento"
)
_SETBACK = "relapsed?|recur(rence)?|progression|prog|failure|fail|exit|obs(ervation)?|study"
_FILLER = (
    "to|till?|until|of|in|on|or|and|last|known|total|overall|all|cause|any|free|disease|specific"
    "|log|ln|sqrt|per|int|exm"
)
_LETTER = "[dwmyt]"
_EARLIER = "since|prior|prev(ious)?|before|past|history|hx|family|predicted|expected|age"
_BASELINE = (
    f"{_EARLIER}|pro ?time|prothrombin|thromb[a-z]*|bleeding|clotting|coag[a-z]*|refill|symptoms?"
    "|onset|treat[a-z]*|therapy|surgery|operat[a-z]*|door|needle|balloon|wait[a-z]*|diagnos[a-z]*"
    "|admission|presentation|arrival|ischa?emi[ac]|bypass|clamp|school[a-z]*|educ[a-z]*|smok[a-z]*"
    "|pack|gest[a-z]*|birth|sleep|exercise|walk[a-z]*|deceleration|doubling|reaction|calendar"
)
_STATE = "status|stat|state|vital|ind(icator)?|flag|bin(ary)?|code|yn|hosp(ital)?|icu|final"

_NUMBERED = "id|ident(ifier)?|no|nr|num(ber|mer|ero)?|code|key"
_PERSON = "pat|patient(en)?|paciente|subj|subject|usubj|participant|person|individual|proband"
_CENTRE = (
    "inst|institut(e|ion)|site|cent(re|er|ro)|ctr|zentrum|hosp|hospital|hopital|clinic|klinik"
    "|facility|practice|provider|ward|cluster"
)
_CENTRE_KIND = "study|trial|clinical|medical|care|treating|recruit(ing|ment)|enroll?(ing|ment)|gp"


@lru_cache(maxsize=20_000)
def _words(name: str) -> str:
    """The name's words in plain lower case, without its digits and signs."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower()
    return " ".join(re.findall(r"[^\W\d_]+", spaced[:100])[:_LONGEST_NAME])


def _has(words: str, vocabulary: str) -> bool:
    return bool(re.search(rf"\b({vocabulary})\b", words))


def _consists_of(words: str, *needed: str, also: str) -> bool:
    """Whether `words`, spaced or run together, are one of each `needed` and any of `also`."""
    known = re.compile("|".join([*needed, also]))
    # For each position reached, the sets of needed vocabularies that were met on the way.
    reached: dict[int, set[frozenset[str]]] = {0: {frozenset()}}
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1) if start in reached else ():
            part = words[start:end]
            if part == " " or known.fullmatch(part):
                met = {vocabulary for vocabulary in needed if re.fullmatch(vocabulary, part)}
                reached.setdefault(end, set()).update(before | met for before in reached[start])
    return bool(words) and frozenset(needed) in reached.get(len(words), ())


def _own(outcome: str) -> str:
    """A vocabulary with the outcome's name, for `time_to_stroke` beside `stroke`."""
    words = _words(outcome)
    return f"|{words.replace(' ', ' ?')}" if len(words) > 1 else ""


def _without_letters(words: str) -> str:
    """Single letters, as in `fu_d` or `t_death`, stand for a unit of time."""
    return re.sub(rf"\b{_LETTER}\b", "days", words)


@lru_cache(maxsize=20_000)
def follow_up_hint(name: str, outcome: str) -> Hint:
    """Whether `name` is that of the time to the outcome, or to the end of follow-up."""
    words, end = _words(name), f"{_END}|{_FOLLOWED}{_own(outcome)}"
    spelled, rest = _without_letters(words), f"{_FILLER}|{_SETBACK}"
    if _consists_of(words, _UNIT, end, also=rest):
        return Hint.SURE
    if _consists_of(words, "age", f"{_DEATH}|{_FOLLOWED}|censor(ing)?|exit", also="at|of|last"):
        return Hint.LIKELY
    if _has(words, _EARLIER) and not re.search(rf"\b(to|until) .*\b({end})\b", words):
        is_in_study = re.search(r"since (random|baseline|enrol|entry|inclusion)", words)
        return Hint.POSSIBLE if is_in_study else Hint.NONE
    has_unit = _has(words, _UNIT) or bool(re.search(r"\btime|(time|days|months|years)\b", words))
    if (
        _consists_of(spelled, end, also=f"{rest}|{_UNIT}")
        or _consists_of(words, _UNIT, _SETBACK, also=_FILLER)
        or _consists_of(words, "([a-z] ?)?time|zeit|temps|tiempo", also=f"{_UNIT}|{_FILLER}")
        or (has_unit and (_has(words, end) or re.search(rf"\bto .*\b({_SETBACK})\b", words)))
    ):
        return Hint.LIKELY
    is_timed = has_unit or _has(words, "t|tt[a-z]?|los|stay|stop|tstop|aval")
    return Hint.POSSIBLE if is_timed and not _has(words, _BASELINE) else Hint.NONE


def outcome_hint(name: str, outcome: str) -> Hint:
    """Whether `name` is that of an outcome."""
    words, end = _words(name), f"{_END}{_own(outcome)}"
    if _has(words, _EARLIER):
        return Hint.NONE
    rest = f"{_FILLER}|{_STATE}|{_UNIT}|{_SETBACK}"
    if words == "y" or _consists_of(_without_letters(words), end, also=rest):
        return Hint.LIKELY
    is_possible = _has(words, f"{end}|relapsed?|recur(rence)?|discharge|disposition")
    state = f"{_STATE}|{_SETBACK}|delta|d|response|result|case|target|label|class"
    return Hint.POSSIBLE if is_possible or _consists_of(words, state, also=_UNIT) else Hint.NONE


def names_a_person(name: str) -> bool:
    """Whether rows that share a value of this column are meant to be one patient."""
    words = _words(name)
    numbered = f"{_PERSON}|pt|record|rec|case|study|nhs|chart|medical|unique|anon|rand|of"
    return (
        _consists_of(words, f"{_PERSON}|id|mrn|ssn|uuid|[pse]id|seqn", also=f"{_NUMBERED}|name")
        or _consists_of(words, _NUMBERED, numbered, also="mrn")
        or bool(re.fullmatch("hosp(ital)? ?(no|num|number)", words))
        or (_has(words, _PERSON) and _has(words, "id|identifier"))
    )


def names_an_end(name: str, outcome: str) -> bool:
    """Whether a date of this name may be the one on which follow-up ended."""
    words = re.sub(r"date|dt\b", " ", _words(name))
    return _has(words, f"{_END}|{_FOLLOWED}|last|end|exit|stop|lfu|dod{_own(outcome)}")


def names_censoring(name: str) -> bool:
    """Whether 1 may mean censored, as in CDISC's CNSR, though in other files it is the event."""
    return _has(_words(name), "censor(ed|ing)?|cens|cnsr")


@lru_cache(maxsize=20_000)
def names_a_centre(name: str) -> bool:
    return _consists_of(_words(name), _CENTRE, also=f"{_NUMBERED}|{_CENTRE_KIND}|cd|of")
