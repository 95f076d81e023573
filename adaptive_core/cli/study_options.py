"""The options that name a command's data, declared once.

A command under `@data_options` with a parameter such as `StudyFiles` or `DataFile` gets all of
that dataclass's fields as options, and calls `.load()` inside `reporting()`.
"""

import functools
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adaptive_core import progress
from adaptive_core.cli.output import warn
from adaptive_core.errors import InputError
from adaptive_core.files.names import key

if TYPE_CHECKING:
    from adaptive_core.study.cohort import Cohort
    from adaptive_core.study.inputs import Inputs
    from adaptive_core.study.study import Study


_READING_SHARE = 0.1
_MOST_EFFECTS = 40
_FILES = {"current", "outcome", "historical", "historical_model"}


def _option(help_text: str, metavar: str | None = None, *names: str, panel: str = "Data") -> Any:
    return typer.Option(*names, help=help_text, metavar=metavar, rich_help_panel=panel)


def _column_option(help_text: str, metavar: str, *names: str) -> Any:
    return _option(f"{help_text} Repeatable.", metavar, *names, panel="Columns and terms")


def _history_option(help_text: str, metavar: str | None = None) -> Any:
    return _option(help_text, metavar, panel="History")


SheetOption = Annotated[str | None, _option("The workbook's sheet.", "NAME")]
DecimalOption = Annotated[
    str | None, _option("The decimal mark, if the file leaves it in doubt.", ".|,")
]


def _pairs(items: list[str] | None, option: str, *separators: str) -> dict[str, str]:
    pairs: dict[str, tuple[str, str]] = {}
    for item in items or []:
        separator = next((each for each in separators if each in item), None)
        if separator is None:
            raise InputError(
                f"{option} takes two names joined by '{separators[-1]}', not '{item}'."
            )
        name, value = item.split(separator, 1)
        if pairs.setdefault(key(name), (name, value))[1] != value:
            raise InputError(f"{option} is given twice for '{name}'. Keep one.")
    return dict(pairs.values())


def _loads(inputs: "Inputs") -> bool:
    try:
        return bool(inputs.study())
    except InputError:
        return False


@dataclass(frozen=True, kw_only=True)
class _Columns:
    outcome: Annotated[str | None, _option("The outcome's column.", "COL")] = None
    event: Annotated[str | None, _option("The outcome's value that is the event.", "VALUE")] = None
    sheet: SheetOption = None
    decimal: DecimalOption = None
    missing: Annotated[
        str, _option("Impute gaps, or keep complete cases only.", "impute|complete")
    ] = "impute"
    imputations: Annotated[int, _option("How many imputations, 10 or more.", "N")] = 10
    gap_codes: Annotated[
        list[str] | None, _option("A value that means a gap, such as 999.", "VALUE", "--gap-code")
    ] = None
    detection_limits: Annotated[
        str, _option("What to do with a cell such as <0.01.", "refuse|limit|half")
    ] = "refuse"
    ignore: Annotated[list[str] | None, _column_option("Leave a column out.", "COL")] = None
    categorical: Annotated[
        list[str] | None, _column_option("Use a column as a category.", "COL")
    ] = None
    numeric: Annotated[list[str] | None, _column_option("Use a column as a number.", "COL")] = None
    references: Annotated[
        list[str] | None, _column_option("A reference level.", "COL=LEVEL", "--reference")
    ] = None
    terms: Annotated[
        list[str] | None,
        _column_option("A derived term: log(x), x^2, x>65, rcs(x,4) or x:z.", "TERM", "--term"),
    ] = None
    answers: Annotated[
        list[str] | None,
        _option("Answer a question about the files. Repeatable.", "TOPIC=ANSWER", "--answer"),
    ] = None

    def _keywords(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return given | {
            "references": _pairs(self.references, "--reference", "="),
            "answers": _pairs(self.answers, "--answer", "="),
        }


@dataclass(frozen=True, kw_only=True)
class DataFile(_Columns):
    """DATA --outcome COL, for commands that take one table."""

    outcome: Annotated[str, _option("The outcome's column.", "COL")] = field()
    source: Annotated[Path, typer.Argument(metavar="DATA", help="A table, one row a patient.")]

    def load(self, *, continuous_outcome: bool = False, **overrides: Any) -> "Cohort":
        from adaptive_core.study.load import load_cohort

        with progress.span(0, _READING_SHARE):
            keywords = self._keywords() | overrides
            cohort = load_cohort(**keywords, continuous_outcome=continuous_outcome)
        for note in cohort.notes:
            warn(f"Note: {note}")
        return cohort


@dataclass(frozen=True, kw_only=True)
class StudyFiles(_Columns):
    """--current FILE --outcome COL, with --historical FILE or --historical-model FILE."""

    current: Annotated[Path | None, _option("The current patients, one a row.", "FILE")] = None
    analysis: Annotated[
        Path | None, _option("A saved analysis, in place of the other data options.", "FILE")
    ] = None
    standardize: Annotated[bool, _option("Centre and scale the terms inside the fit.")] = True
    historical: Annotated[Path | None, _history_option("The historical patients.", "FILE")] = None
    historical_model: Annotated[
        Path | None, _history_option("The old model: a paper's table, or a covariance.", "FILE")
    ] = None
    historical_sheet: Annotated[str | None, _history_option("Its sheet.", "NAME")] = None
    historical_event: Annotated[
        str | None, _history_option("Its event, if coded differently.", "VALUE")
    ] = None
    match: Annotated[
        list[str] | None,
        _history_option("Match differently named columns or levels. Repeatable.", "OLD->NEW"),
    ] = None
    drop_historical: Annotated[
        list[str] | None,
        _history_option("Leave a column out of the historical rows only. Repeatable.", "COL"),
    ] = None
    interval_level: Annotated[
        float | None, _history_option("The level of a paper's intervals, if not 95.", "PERCENT")
    ] = None
    correlations: Annotated[
        str, _history_option("Where a paper's correlations come from.", "current|diagonal")
    ] = "current"

    @functools.cached_property
    def inputs(self) -> "Inputs":
        from adaptive_core.results.analysis import load_analysis
        from adaptive_core.study.inputs import Inputs

        if self.analysis is not None:
            return self._answering(load_analysis(self.analysis).inputs)
        for option, value in (("--current FILE", self.current), ("--outcome COL", self.outcome)):
            if value is None:
                raise InputError(f"Missing option {option}.")
        return Inputs.of(**self._keywords())

    def _keywords(self) -> dict[str, Any]:
        # A shell reads an unquoted > as a redirection, so OLD=NEW serves for columns.
        return super()._keywords() | {"match": _pairs(self.match, "--match", "->", "=")}

    def _answering(self, saved: "Inputs") -> "Inputs":
        """Beside --analysis, options can only answer a question about it."""
        unset = StudyFiles(analysis=self.analysis)._keywords()
        given = {name: v for name, v in self._keywords().items() if v != unset.get(name)}
        if given.keys() - {"answers"} and (given.keys() & _FILES or _loads(saved)):
            raise InputError("--analysis holds the data, so it takes no other data options.")
        return saved.answered(given)

    def load(self) -> "Study":
        from adaptive_core.study.published.words import in_words

        with progress.span(0, _READING_SHARE):
            study = self.inputs.study()
        if effects := in_words(study):
            more = [f"and {len(effects) - _MOST_EFFECTS} more"] * (len(effects) > _MOST_EFFECTS)
            title = "The old model, as understood (odds ratios with 95% limits):"
            warn("\n  ".join([title, *effects[:_MOST_EFFECTS], *more]))
        for note in study.notes:
            warn(f"{'Warning' if note in study.warnings else 'Note'}: {note}")
        return study
