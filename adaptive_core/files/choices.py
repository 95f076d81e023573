"""What the user has said about how to read the data: every loading option, declared once.

A field of `Choices` is also a keyword of `load_study`, an option of the commands, an entry of a
saved analysis, and part of the command that a report prints.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Annotated, Any, Literal, get_args, get_origin

from adaptive_core.errors import InputError
from adaptive_core.files.names import find, key, number_text, quote

DEFAULT_IMPUTATIONS, MAX_IMPUTATIONS = 10, 100
# Where `--help` shows an option. All but the first two need a study, and not just one table.
DATA, COLUMNS, MODEL, HISTORY = "Data", "Columns and terms", "Model", "History"
DESIGN = "Outcome and design"
# The options that each of several histories may have for itself.
STUDY_SIZE = ("historical_n", "historical_events")
HOW_READ = ("historical_sheet", "historical_event", "interval_level")
OF_ONE_HISTORY = (*HOW_READ, *STUDY_SIZE)
_CONTRADICTIONS = {
    ("continuous", "time"): "A continuous outcome has no follow-up time",
    ("continuous", "event"): "A continuous outcome has no event",
    ("continuous", "historical_event"): "A continuous outcome has no event",
    ("continuous", "prevalence"): "A continuous outcome has no event rate",
    ("time", "prevalence"): "The population's rate corrects a yes/no outcome, not a time to event",
}
_COMPATIBLE = {("the outcome", "a category"), ("the outcome", "a number"), ("the time", "a number")}
_DESIGN_COLUMNS = {"time": "the time", "time_from": "the start", "centre": "the centre"}


def _text(value: object) -> str:
    return number_text(float(value)) if isinstance(value, Real) else str(value)


@dataclass(frozen=True)
class Option:
    """How a field of `Choices` is offered. Its flag is its name, unless it has a `singular`.

    `joints` part the two sides of a mapping's entry. `kind` is filled in from the field's type.
    """

    help: str
    metavar: str | None = None
    panel: str = DATA
    singular: str = ""
    joints: tuple[str, ...] = ("=",)
    kind: Any = None

    @property
    def allowed(self) -> tuple[Any, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()

    def settled(self, name: str, value: Any) -> Any:
        """`value` as the field's type has it, so that the level 2 is the level "2"."""
        kinds = get_args(self.kind) or (self.kind,)
        if get_origin(self.kind) is Sequence:
            items = [value] if isinstance(value, str | Real) else () if value is None else value
            return tuple(map(_text, items))
        if get_origin(self.kind) is Mapping:
            return {_text(left): _text(right) for left, right in dict(value or {}).items()}
        if value is None and type(None) in kinds:
            return None
        if self.allowed and value not in self.allowed:
            raise InputError(f"{name} must be {' or '.join(self.allowed)}, not {quote(value)}.")
        if {int, float} & set(kinds) and not isinstance(value, Real):
            raise InputError(f"{name} must be a number, not {quote(value)}.")
        return _text(value) if str in kinds else bool(value) if bool in kinds else value


@dataclass(frozen=True, kw_only=True)
class Choices:
    """Plain data, so that a saved analysis can hold it."""

    outcome: Annotated[str, Option("The outcome's column.", "COL")] = ""
    event: Annotated[str | None, Option("The outcome's value that is the event.", "VALUE")] = None
    time: Annotated[
        str | None, Option("The time to the event or the last contact, or its date.", "COL", DESIGN)
    ] = None
    time_from: Annotated[
        str | None, Option("The date on which follow-up began, if time is a date.", "COL", DESIGN)
    ] = None
    horizon: Annotated[
        float | None, Option("When the risk is wanted, in the time's own unit.", "T", DESIGN)
    ] = None
    continuous: Annotated[bool, Option("The outcome is a measurement.", panel=DESIGN)] = False
    centre: Annotated[
        str | None, Option("The column of centres, each with its own intercept.", "COL", DESIGN)
    ] = None
    prevalence: Annotated[
        float | None, Option("The population's event rate, if sampled by outcome.", "P", DESIGN)
    ] = None
    sheet: Annotated[str | None, Option("The workbook's sheet.", "NAME")] = None
    decimal: Annotated[
        str | None, Option("The decimal mark, if the file leaves it in doubt.", ".|,")
    ] = None
    ignore: Annotated[Sequence[str], Option("Columns to leave out.", "COL", COLUMNS)] = ()
    categorical: Annotated[
        Sequence[str], Option("Columns that are categories.", "COL", COLUMNS)
    ] = ()
    numeric: Annotated[Sequence[str], Option("Columns that are numbers.", "COL", COLUMNS)] = ()
    references: Annotated[
        Mapping[str, str],
        Option("A category's reference level.", "COL=LEVEL", COLUMNS, "reference"),
    ] = field(default_factory=dict)
    terms: Annotated[
        Sequence[str],
        Option("Derived terms: log(x), x^2, x>65, rcs(x,4) or x:z.", "TERM", COLUMNS, "term"),
    ] = ()
    missing: Annotated[
        Literal["impute", "complete"], Option("Impute gaps, or keep complete cases only.")
    ] = "impute"
    imputations: Annotated[int, Option("How many imputations.", "N")] = DEFAULT_IMPUTATIONS
    gap_codes: Annotated[
        Sequence[str],
        Option("Values that mean a gap: 999, or age=999 in one column.", "VALUE", DATA, "gap_code"),
    ] = ()
    detection_limits: Annotated[
        Literal["refuse", "limit", "half"], Option("What to do with a cell such as <0.01.")
    ] = "refuse"
    historical_sheet: Annotated[str | None, Option("The history's sheet.", "NAME", HISTORY)] = None
    historical_event: Annotated[
        str | None, Option("The history's event, if coded differently.", "VALUE", HISTORY)
    ] = None
    match: Annotated[
        Mapping[str, str],
        # A shell reads an unquoted > as a redirection, so OLD=NEW serves for columns.
        Option("The current name of an old column or level.", "OLD->NEW", HISTORY, "", ("->", "=")),
    ] = field(default_factory=dict)
    drop_historical: Annotated[
        Sequence[str], Option("Columns to leave out of the historical rows only.", "COL", HISTORY)
    ] = ()
    unmeasured: Annotated[
        Sequence[str],
        Option(
            "An old predictor that this site lacks, and a typical value.", "COL[=VALUE]", HISTORY
        ),
    ] = ()
    historical_n: Annotated[
        int | None, Option("The patients behind an equation with no standard errors.", "N", HISTORY)
    ] = None
    historical_events: Annotated[
        int | None, Option("How many of those patients had the event.", "E", HISTORY)
    ] = None
    interval_level: Annotated[
        float | None, Option("The level of a paper's intervals, if not 95.", "PERCENT", HISTORY)
    ] = None
    correlations: Annotated[
        Literal["current", "diagonal"],
        Option("Where a paper's correlations come from.", panel=HISTORY),
    ] = "current"
    standardize: Annotated[
        bool, Option("Centre and scale the terms inside the fit.", panel=MODEL)
    ] = True
    answers: Annotated[
        Mapping[str, str],
        Option("The answer to a question about the files.", "TOPIC=ANSWER", DATA, "answer"),
    ] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            object.__setattr__(self, name, option.settled(name, getattr(self, name)))
        if self.imputations not in range(DEFAULT_IMPUTATIONS, MAX_IMPUTATIONS + 1):
            raise InputError(
                f"imputations must be from {DEFAULT_IMPUTATIONS} to {MAX_IMPUTATIONS}, "
                f"not {self.imputations}."
            )
        self._check_design()
        roles: dict[str, str] = {key(self.outcome): "the outcome"}
        lists = {_DESIGN_COLUMNS[role]: [name] for role, name in self.design_columns.items()} | {
            "ignored": self.ignore,
            "a category": self.categorical,
            "a number": self.numeric,
        }
        for role, names in lists.items():
            for name in names:
                earlier = roles.setdefault(key(name), role)
                if earlier != role and (earlier, role) not in _COMPATIBLE:
                    raise InputError(f"{quote(name)} cannot be both {earlier} and {role}.")

    @property
    def design_columns(self) -> dict[str, str]:
        """The columns that are neither the outcome nor predictors, by their options."""
        return {role: name for role in _DESIGN_COLUMNS if (name := getattr(self, role))}

    def _check_design(self) -> None:
        for names, problem in _CONTRADICTIONS.items():
            if all(getattr(self, name) not in (None, False) for name in names):
                flags = " or ".join(f"--{name.replace('_', '-')}" for name in names)
                raise InputError(f"{problem}. Choose one ({flags}).")
        if self.time is None and (self.horizon is not None or self.time_from is not None):
            raise InputError("A horizon or a start date needs the follow-up's column (--time).")
        if self.horizon is not None and not 0 < self.horizon < float("inf"):
            raise InputError(f"The horizon must be a time above 0, not {self.horizon:g}.")
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise InputError(
                "The population's event rate must be above 0 and below 1, such as 0.05 for 5%, "
                f"not {self.prevalence:g}."
            )

    def changed(self) -> dict[str, Any]:
        """The keywords that differ from their defaults."""
        return {name: value for name, value in vars(self).items() if value != DEFAULTS[name]}

    def with_role(self, column: str, kind: str) -> "Choices":
        """These choices with `column` "ignored", a "category", "numeric" or a design column."""
        lists = {"ignore": "ignored", "categorical": "category", "numeric": "numeric"}
        changes: dict[str, Any] = {
            name: [other for other in getattr(self, name) if key(other) != key(column)]
            + [column] * (role == kind)
            for name, role in lists.items()
        }
        references = {c: level for c, level in self.references.items() if key(c) != key(column)}
        changes |= {
            role: None for role, name in self.design_columns.items() if find(name, [column])
        }
        if "time" in changes or kind == "time":
            changes |= {"time_from": None, "horizon": None}
        if kind == "time":
            changes |= {"continuous": False, "prevalence": None}
        if kind in _DESIGN_COLUMNS:
            changes[kind] = column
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
        for name in (*named, *self.design_columns.values()):
            if key(name) not in known:
                choices = choices.with_role(name, "")
        return choices

    @property
    def unmeasured_values(self) -> dict[str, str]:
        """Each unmeasured predictor's typical value, or ""."""
        # The sign of "age>=65" is part of a name.
        pairs = ([*re.split(r"(?<![<>])=", text, maxsplit=1), ""] for text in self.unmeasured)
        return {name.strip(): value.strip() for name, value, *_ in pairs}

    def gap_codes_of(self, column: str) -> tuple[str, ...]:
        """A code applies to every column, unless it is written `column=code`."""
        split = (code.rpartition("=") for code in self.gap_codes)
        return tuple(code for owner, _, code in split if key(owner) in ("", key(column)))


OPTIONS: dict[str, Option] = {
    each.name: replace(get_args(each.type)[1], kind=get_args(each.type)[0])
    for each in fields(Choices)
}
TABLE_OPTIONS = [name for name, option in OPTIONS.items() if option.panel in (DATA, COLUMNS)]
DEFAULTS = vars(Choices())
