"""What a paper says of a Cox model's baseline, in a row of its table or in a note."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import key, number_text

_N = r"\d*[.,·]?\d+(?:e[-+]?\d+)?"
_BASELINE = re.compile(
    r"(?P<log>log cumulative hazard)|(?P<hazard>(?:baseline cumulative|cumulative baseline) hazard)"
    r"|baseline (?:[\w-]+ ){0,2}survival|\bs ?0\b"
)
_MEAN = re.compile(
    r"(?:(?:mean|average) (?:of the )?(?:linear predictor|lp|pi|prognostic index|(?:risk )?score)"
    rf"|cent(?:er|r)ing constant)[^\d−-]{{0,30}}([-−]?{_N})"
)
_TIME = re.compile(rf"(?<![\d.])({_N})[ -]?(y(?:ea)?r?s?\b|months?\b|weeks?\b|days?\b)?")
_VALUE = re.compile(
    rf"(?<![\d.,·])(?:({_N}) ?%|({_N}(?<=e-\d\d)|0?[.,·]\d+))(?![\d.]*[ -]?(?:y|month|week|day))"
)


@dataclass(frozen=True)
class Baseline:
    """The log cumulative hazard of the paper's reference patient by a `time`, if it names one."""

    log_hazard: float
    time: float | None
    unit: str
    is_uncentred: bool = False

    @property
    def when(self) -> str:
        return "an unstated time" if self.time is None else f"{self.time:g} {self.unit}".strip()


def intercept_label(horizon: float) -> str:
    """The name of a row that holds a time-to-event model's intercept, and reads back."""
    return f"Log cumulative hazard at {number_text(horizon)}"


def _has_decimals(cell: str) -> bool:
    return bool(re.search(r"[.,·]\d", cell))


def without_baseline(grid: list[list[str]]) -> list[list[str]]:
    """A term may have such a name too, but then it has errors, or the table has no baseline."""
    labels = [key(row[0]) if row and sum(map(_has_decimals, row[1:])) < 2 else "" for row in grid]
    if not any(map(_BASELINE.search, labels)):
        return grid
    is_note = (_BASELINE.search(label) or _MEAN.match(f"{label} 0") for label in labels)
    return [[] if found else row for row, found in zip(grid, is_note, strict=True)]


def stated_time(text: str) -> tuple[float | None, str]:
    found = max(_TIME.finditer(key(text)), key=lambda each: bool(each[2]), default=None)
    return (parse_number(found[1]), found[2] or "") if found else (None, "")


def stated_baselines(prose: Sequence[str]) -> Iterator[Baseline]:
    for line in (key(line[:2000]) for line in prose):
        if not (label := _BASELINE.search(line)):
            continue
        for piece in re.split(r"[;,.] | and ", re.sub(r"\bs ?0\b", " ", _MEAN.sub(" ", line))):
            if label["log"] and (found := re.search(rf"at ({_N}) (-?{_N})$", piece)):
                yield Baseline(parse_number(found[2]) or 0.0, parse_number(found[1]), "", True)
            elif not label["log"] and (found := _VALUE.search(piece)):
                value = (parse_number(found[1] or found[2]) or 0.0) / (100 if found[1] else 1)
                if 0 < value < 1:
                    hazard = value if label["hazard"] else -math.log(value)
                    rest = piece[: found.start()] + piece[found.end() :]
                    yield Baseline(math.log(hazard), *stated_time(rest))


def stated_mean(prose: Sequence[str]) -> float | None:
    """The paper's mean linear predictor, at which its baseline holds."""
    found = next(filter(None, (_MEAN.search(key(line[:2000])) for line in prose)), None)
    return parse_number(found[1]) if found else None
