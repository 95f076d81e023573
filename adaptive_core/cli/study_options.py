"""The options that name a command's data: its files, and the fields of `Choices`.

A command under `@data_options` with a parameter such as `StudyFiles` or `DataFile` gets all of
that dataclass's fields as options, and calls `.load()` inside `reporting()`.
"""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adaptive_core import progress
from adaptive_core.cli.bundles import FILES
from adaptive_core.cli.output import tell, warn
from adaptive_core.errors import InputError
from adaptive_core.files.choices import DATA, DEFAULTS, HISTORY, OPTIONS, TABLE_OPTIONS
from adaptive_core.files.names import key
from adaptive_core.files.options import flag

if TYPE_CHECKING:
    from adaptive_core.borrowing.priors.prior import Prior
    from adaptive_core.study.cohort import Cohort
    from adaptive_core.study.inputs import Inputs
    from adaptive_core.study.study import Study


_READING_SHARE = 0.1
_MOST_EFFECTS = 40


def _option(help_text: str, panel: str = DATA) -> Any:
    return typer.Option(help=help_text, metavar="FILE", rich_help_panel=panel)


def _is_repeatable(name: str) -> bool:
    return isinstance(DEFAULTS[name], tuple | dict)


def _offered(name: str) -> Any:
    option = OPTIONS[name]
    return typer.Option(
        *[flag(name)] * bool(option.singular),
        help=option.help + " Repeatable." * _is_repeatable(name),
        metavar=option.metavar or "|".join(option.allowed) or None,
        rich_help_panel=option.panel,
    )


def _bundle(names: Iterable[str]) -> Any:
    """A dataclass with these fields of `Choices`, typed as a command line gives them."""
    members = []
    for name in names:
        kind = list[str] if _is_repeatable(name) else OPTIONS[name].kind
        kind = str if OPTIONS[name].allowed else kind
        default = None if DEFAULTS[name] in ((), {}, "") else DEFAULTS[name]
        members.append((name, Annotated[kind, _offered(name)], default))
    return make_dataclass("Options", members, frozen=True, kw_only=True)


SheetOption = Annotated[str | None, _offered("sheet")]
DecimalOption = Annotated[str | None, _offered("decimal")]
_TableOptions: Any = _bundle(TABLE_OPTIONS)
_StudyOptions: Any = _bundle(OPTIONS)


def _pairs(option: str, items: list[str]) -> dict[str, str]:
    pairs: dict[str, tuple[str, str]] = {}
    joints = OPTIONS[option].joints
    for item in items:
        joint = next((each for each in joints if each in item), None)
        if joint is None:
            raise InputError(
                f"{flag(option)} takes two names joined by '{joints[-1]}', not '{item}'."
            )
        name, value = item.split(joint, 1)
        if pairs.setdefault(key(name), (name, value))[1] != value:
            raise InputError(f"{flag(option)} is given twice for '{name}'. Keep one.")
    return dict(pairs.values())


def _keywords(options: Any) -> dict[str, Any]:
    """Those that the command line changes from their defaults."""
    return {
        name: _pairs(name, value) if DEFAULTS.get(name) == {} else value
        for name, value in asdict(options).items()
        if value is not None and value != getattr(type(options), name, None) and name != "analysis"
    }


def _loads(inputs: "Inputs") -> bool:
    try:
        return bool(inputs.study())
    except InputError:
        return False


@dataclass(frozen=True, kw_only=True)
class DataFile(_TableOptions):
    """DATA --outcome COL, for commands that take one table."""

    outcome: Annotated[str, _offered("outcome")] = field()
    source: Annotated[Path, typer.Argument(metavar="DATA", help="A table, one row a patient.")]

    def load(self, *, continuous_outcome: bool = False) -> "Cohort":
        from adaptive_core.study.load import load_cohort

        with progress.span(0, _READING_SHARE):
            cohort = load_cohort(**_keywords(self), continuous_outcome=continuous_outcome)
        tell(cohort.notes)
        return cohort


@dataclass(frozen=True, kw_only=True)
class StudyFiles(_StudyOptions):
    """--current FILE --outcome COL, with any --historical FILE and --historical-model FILE."""

    current: Annotated[Path | None, _option("The current patients, one a row.")] = None
    analysis: Annotated[
        Path | None, _option("A saved analysis, in place of the other data options.")
    ] = None
    historical: Annotated[
        list[Path] | None, _option("The historical patients. Repeatable.", HISTORY)
    ] = None
    historical_model: Annotated[
        list[Path] | None,
        _option("The old model: a table, an equation or a points score. Repeatable.", HISTORY),
    ] = None
    # No option: where there are several histories, this holds them in their order.
    histories: Sequence[dict[str, Any]] = ()

    @property
    def paths(self) -> list[Path | None]:
        """The data files, which no output may replace."""
        several = (each.get("historical") or each["historical_model"] for each in self.histories)
        histories = (*(self.historical or ()), *(self.historical_model or ()), *several)
        return [self.current, *map(Path, histories)]

    @functools.cached_property
    def inputs(self) -> "Inputs":
        from adaptive_core.results.analysis import load_analysis
        from adaptive_core.study.inputs import Inputs

        if self.analysis is not None:
            return self._answering(load_analysis(self.analysis).inputs)
        for option, value in (("--current FILE", self.current), ("--outcome COL", self.outcome)):
            if value is None:
                raise InputError(f"Missing option {option}.")
        return Inputs.of(**_keywords(self))

    def _answering(self, saved: "Inputs") -> "Inputs":
        """Beside --analysis, options can only answer a question about it."""
        given = _keywords(self)
        if given.keys() - {"answers"} and (given.keys() & {*FILES, "histories"} or _loads(saved)):
            raise InputError("--analysis holds the data, so it takes no other data options.")
        return saved.answered(given)

    def load_with(self, prior: "Prior") -> tuple["Study", "Prior"]:
        """The study, and the prior with its method settled."""
        from adaptive_core.borrowing.priors.choice import prior_for, why_this_method

        study = self.load()
        tell([why_this_method(study, prior)])
        return study, prior_for(study, prior)

    def load(self) -> "Study":
        from adaptive_core.study.published.words import figures_heading, in_words

        with progress.span(0, _READING_SHARE):
            study = self.inputs.study()
        for index, old in enumerate(study.histories):
            effects = in_words(study, index)
            more = [f"and {len(effects) - _MOST_EFFECTS} more"] * (len(effects) > _MOST_EFFECTS)
            name = old.source.name if len(study.histories) > 1 else "The old model"
            title = f"{name}, as understood ({figures_heading(study, index)}):"
            if effects:
                warn("\n  ".join([title, *effects[:_MOST_EFFECTS], *more]))
        tell(study.notes, *study.warnings)
        return study
