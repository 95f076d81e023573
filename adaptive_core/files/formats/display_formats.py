"""What a number in a Stata, SPSS or SAS file stands for, which only its display format says."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from adaptive_core.numerics.types import Array

_Writer = Callable[[Array], np.ndarray]
_FURTHEST = 1e15


def _since(start: str, unit: str, counts: Array, step: float = 1) -> np.ndarray:
    moments = np.datetime64(start) + (counts * step).astype(f"timedelta64[{unit}]")
    if unit != "s" or (counts * step % 86_400 == 0).all():
        return np.datetime_as_string(moments, unit="M" if unit == "M" else "D")
    return np.char.replace(np.datetime_as_string(moments), "T", " ")


def _clock(seconds: Array) -> np.ndarray:
    return np.array(
        [
            f"{'-' * (s < 0)}{abs(s) // 3600:02}:{abs(s) // 60 % 60:02}:{abs(s) % 60:02}"
            for s in seconds.astype(int).tolist()
        ]
    )


def _period(letter: str, in_a_year: int, counts: Array) -> np.ndarray:
    whole = counts.astype(int).tolist()
    return np.array([f"{1960 + n // in_a_year}{letter}{n % in_a_year + 1}" for n in whole])


def _count(counts: Array) -> np.ndarray:
    return counts.astype(int).astype(str)


_DAYS = partial(_since, "1960-01-01", "D")
_SECONDS = partial(_since, "1960-01-01", "s")
_WIDTH = r"\d*\.?\d*"
_SAS: dict[str, _Writer] = {
    r"DATETIME|M?DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)|NLDATM[A-Z]*"
    r"|([BE]|IS)8601(D[NTXZ]|LX)|[A-Z]{3}DFDT": _SECONDS,
    r"TIME(AMPM)?|TOD|HHMM|HOUR|MMSS|NLTIM[A-Z]*|([BE]|IS)8601(T[MXZ]|LZ)": _clock,
    r"DATE|DAY|DOWNAME|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|JUL(DAY|IAN)|PDJUL[GI]"
    r"|MON(NAME|TH|YY)|QTRR?|(WEEK|WORD)DAT[EX]|WEEK(DAY|[UVW])|YEAR|YYMON|YYQZ|YYWEEK[UVW]"
    r"|NLDATE[A-Z]*|([BE]|IS)8601DA|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|MINGUO|NENGO"
    r"|H(EB)?DATE": _DAYS,
}
_DATES: dict[str, dict[str, _Writer]] = {
    "dta": {
        r"%-?t[cC].*": partial(_SECONDS, step=1e-3),
        r"%-?t?d.*": _DAYS,
        r"%-?tm.*": partial(_since, "1960-01", "M"),
        r"%-?tw.*": partial(_period, "w", 52),
        r"%-?tq.*": partial(_period, "q", 4),
        r"%-?th.*": partial(_period, "h", 2),
        r"%-?t[yb].*": _count,
    },
    "sav": {
        r"[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR": partial(_since, "1582-10-14", "s"),
        r"[DM]?TIME": _clock,
        r"WKDAY|MONTH": _count,
    },
    "sas7bdat": _SAS,
    "xport": _SAS,
}


def _texts(numbers: Array, write: _Writer) -> list[str | None]:
    """Each distinct number is written once. One that is too large for any calendar stays as is."""
    distinct, positions = np.unique(numbers, return_inverse=True)
    texts = distinct.astype(str).astype(object)
    texts[np.isnan(distinct)] = None
    if (usable := np.abs(distinct) < _FURTHEST).any():
        texts[usable] = write(distinct[usable])
    return texts[positions].tolist()


def as_dates(numbers: Array, kind: str, display: str) -> list[str | None] | None:
    """The cells as text, if `display` shows a date or a time in a file of this `kind`."""
    for pattern, write in _DATES[kind].items():
        if re.fullmatch(f"({pattern}){_WIDTH}", display if kind == "dta" else display.upper()):
            return _texts(numbers, write)
    return None


def with_leading_zeros(numbers: Array, display: str) -> list[str | None] | None:
    """The cells as text, if `display` pads whole numbers with zeros."""
    padded = re.fullmatch(r"(?:%0|[NZ])(\d{1,2})(\.0?f?)?", display)
    if not padded or (numbers % 1 > 0).any():
        return None
    return _texts(numbers, lambda whole: np.char.zfill(_count(whole), int(padded[1])))
