"""The files that a command can write from a fit."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adaptive_core.cli.study_options import StudyFiles
from adaptive_core.errors import InputError

if TYPE_CHECKING:
    from adaptive_core.results.fit import Fit


def _file_option(help_text: str) -> Any:
    return typer.Option(help=help_text, metavar="FILE", rich_help_panel="Files to write")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any long work, a file that cannot be written or that would replace another."""
    from adaptive_core.files.writing import check_writable, full_path

    def identity(path: Path) -> object:
        """Windows and macOS take names that differ only in case for one file."""
        file = full_path(path)
        return (file.stat().st_dev, file.stat().st_ino) if file.exists() else str(file).casefold()

    taken = {identity(path) for path in inputs if path is not None}
    for path in (path for path in outputs if path is not None):
        if identity(path) in taken:
            raise InputError(f"{path} is already an input or an output. Choose another name.")
        check_writable(path)
        taken.add(identity(path))


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    out: Annotated[Path | None, _file_option("The model, for `predict`. No patient rows.")] = None
    out_table: Annotated[Path | None, _file_option("The coefficients, as CSV.")] = None
    out_draws: Annotated[Path | None, _file_option("The draws, as netCDF for ArviZ.")] = None
    out_historical_model: Annotated[
        Path | None, _file_option("The model as the history of the next update, as CSV.")
    ] = None
    out_analysis: Annotated[
        Path | None, _file_option("The data and settings, to reopen with --analysis.")
    ] = None

    def check(self, files: StudyFiles) -> None:
        # Saving an analysis over the one that was opened is ordinary.
        reopened = None if files.analysis == self.out_analysis else files.analysis
        check_outputs(vars(self).values(), [*files.paths, reopened])

    def write(self, fit: "Fit", files: StudyFiles, settings: dict[str, Any]) -> None:
        """`settings` are the prior's fields, the seed, and the numbers of chains and draws."""
        if not any(vars(self).values()):
            return
        from adaptive_core.results import export
        from adaptive_core.results.analysis import Analysis, save_analysis
        from adaptive_core.results.saving import save_fit

        if self.out:
            save_fit(fit, self.out)
        if self.out_analysis:
            save_analysis(Analysis(files.inputs, settings), self.out_analysis)
        if self.out_table:
            export.export_table(export.coefficient_table(fit), self.out_table)
        if self.out_draws:
            export.export_draws(fit, self.out_draws)
        if self.out_historical_model:
            export.export_historical_model(fit, self.out_historical_model)
