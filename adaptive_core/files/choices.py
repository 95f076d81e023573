"""What the user has said about how to read the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

from adaptive_core.errors import InputError
from adaptive_core.files.names import key, number_text, quote

DEFAULT_IMPUTATIONS, MAX_IMPUTATIONS = 10, 100
_ALLOWED = {
    "missing": ("impute", "complete"),
    "detection_limits": ("refuse", "limit", "half"),
    "correlations": ("current", "diagonal"),
}


def _text(value: object) -> str:
    return number_text(float(value)) if isinstance(value, Real) else str(value)


@dataclass(frozen=True, kw_only=True)
class Choices:
    """Plain data, so that a saved analysis can hold it. `load_study` describes each field."""

    outcome: str
    event: str | None = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    references: Mapping[str, str] = field(default_factory=dict)
    terms: Sequence[str] = ()
    missing: str = "impute"
    imputations: int = DEFAULT_IMPUTATIONS
    gap_codes: Sequence[str] = ()
    detection_limits: str = "refuse"
    historical_event: str | None = None
    match: Mapping[str, str] = field(default_factory=dict)
    drop_historical: Sequence[str] = ()
    interval_level: float | None = None
    correlations: str = "current"
    standardize: bool = True
    answers: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for about in fields(self):
            value = getattr(self, about.name)
            if about.default == ():
                items = [value] if isinstance(value, str | Real) else list(value or ())
                value = tuple(map(_text, items))
            elif about.default_factory is dict:
                value = {_text(name): _text(other) for name, other in dict(value or {}).items()}
            elif about.name in ("outcome", "event", "historical_event") and value is not None:
                value = _text(value)
            object.__setattr__(self, about.name, value)
        self._check()

    def _check(self) -> None:
        for name, allowed in _ALLOWED.items():
            if getattr(self, name) not in allowed:
                given = quote(getattr(self, name))
                raise InputError(f"{name} must be {' or '.join(allowed)}, not {given}.")
        if self.imputations not in range(DEFAULT_IMPUTATIONS, MAX_IMPUTATIONS + 1):
            raise InputError(
                f"imputations must be from {DEFAULT_IMPUTATIONS} to {MAX_IMPUTATIONS}, "
                f"not {self.imputations}."
            )
        if not isinstance(self.interval_level, Real | None):
            raise InputError(f"interval_level must be a number, not {quote(self.interval_level)}.")
        roles: dict[str, str] = {key(self.outcome): "the outcome"}
        lists = {"ignored": self.ignore, "a category": self.categorical, "a number": self.numeric}
        for role, names in lists.items():
            for name in names:
                earlier = roles.setdefault(key(name), role)
                if earlier != role and (earlier, role) != ("the outcome", "a category"):
                    raise InputError(f"{quote(name)} cannot be both {earlier} and {role}.")

    def with_role(self, column: str, kind: str) -> "Choices":
        """These choices with `column` "ignored", a "category" or "numeric"."""
        lists = {"ignore": "ignored", "categorical": "category", "numeric": "numeric"}
        changes: dict[str, Any] = {
            name: [other for other in getattr(self, name) if key(other) != key(column)]
            + [column] * (role == kind)
            for name, role in lists.items()
        }
        references = {c: level for c, level in self.references.items() if key(c) != key(column)}
        return replace(self, **changes, references=references)

    def answered(self, keywords: Mapping[str, Any]) -> "Choices":
        """These choices with an answer's `keywords`, which add to a list or a mapping."""
        changes: dict[str, Any] = {}
        for name, value in keywords.items():
            before = getattr(self, name)
            if isinstance(before, Mapping):
                value = {**before, **value}
            changes[name] = (*before, *value) if isinstance(before, tuple) else value
        return replace(self, **changes)

    def limited_to(self, columns: Sequence[str]) -> "Choices":
        """These choices without what they say of other columns."""
        known = set(map(key, columns))
        named = (*self.ignore, *self.categorical, *self.numeric, *self.references)
        choices = self
        for name in named:
            if key(name) not in known:
                choices = choices.with_role(name, "")
        return choices

    def gap_codes_of(self, column: str) -> tuple[str, ...]:
        """A code applies to every column, unless it is written `column=code`."""
        split = (code.rpartition("=") for code in self.gap_codes)
        return tuple(code for owner, _, code in split if key(owner) in ("", key(column)))
